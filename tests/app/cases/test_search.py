import re

import pytest


def found(tab, query, side="census"):
    html = tab.client.get(tab.town.url("search"), {"q": query, "side": side}).text
    return re.findall(r'class="whole-row"[^>]*>([^<]*)', html)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("luis ruiz", "c2"),
        ("RIUZ, Luís", "c2"),
        ("thomas bell", "c4"),
        ("bell 68", "c5"),
        ("adms oak", "c6"),
        ("1 ash road", "c9"),
        ("you", "c7"),
        ("c8", "c8"),
    ],
)
def test_search_forgives_slips_nicknames_and_order(carl, query, first):
    assert found(carl, query)[0] == first


@pytest.mark.parametrize("query", ["xylophone", "%", "\0", "'", "李", "a " * 500, "9" * 5000])
def test_odd_queries_are_no_fault(carl, query):
    assert carl.client.get(carl.town.url("search"), {"q": query}).status_code == 200


def test_either_file_is_searched_and_results_say_who_is_linked(town, carl):
    assert found(carl, "susan", "survey") == ["s5"]
    assert found(carl, "xylophone") == []
    assert "linked to TOM BELL" in carl.client.get(town.url("search"), {"q": "tom"}).text


def test_a_case_offers_those_on_screen_then_the_most_alike_wherever_they_live(town, carl):
    town.add("census", "c10,T,EVE,RUIZ,10,700 FAR AVE,9")
    town.run("s1 c1 4")
    carl.open("s3")
    assert "c10" in carl.find("s3")[:2]
    assert carl.find("s3", near=town.key("c8 s1"))[0] == "c8"
    assert carl.find("s3", q="adams") == ["c6"]
    assert "s3" not in carl.find("s3", side="survey")


def test_a_household_id_finds_its_members(town, carl):
    town.add("census", "c10,07-112,PAT,LEE,50,2 FAR AVE,9", "c11,07-112,SAM,LEE,8,2 FAR AVE,9")
    town.run()
    assert found(carl, "07-112")[:2] == found(carl, "07 112")[:2] == ["c10", "c11"]


def test_a_list_that_is_cut_short_says_so_and_can_be_lengthened(town, carl):
    town.add("census", *(f"cd{n},D{n},PAT,LEE,20,1 HALL RD,3" for n in range(30)))
    town.run()
    first, whole = (
        carl.client.get(town.url("search"), {"q": "pat lee", **more}).text
        for more in ({}, {"more": 1})
    )
    assert ("Only the best 25" in first, "Only the best" in whole) == (True, False)
    assert whole.count("whole-row") == 30
