import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from review.screens.question_limit import MOST_QUESTIONS
from review.services.workflow.loading import add_file
from tests.screens import PAIRS, words


def test_a_household_is_aligned_eldest_first_with_the_question_in_focus(carl):
    screen = carl.next()
    assert list(screen.rows.items()) == [
        ("s2 c2", "link"),
        ("s1 c1", "question open"),
        ("s3 c3", "suggestion open"),
    ]
    assert (screen.focus, screen.sweep) == ("s1 c1", ["s1 c1"])
    assert "EV<mark>E RUIZ</mark>" in screen.html


def test_unmatched_members_who_are_not_alike_stand_alone(town, carl):
    town.correct("c3", first_name="BORIS", age="80")
    town.run(*PAIRS)
    rows = carl.open("s1").rows
    assert (rows["s3"], rows["c3"]) == ("alone", "alone")


def test_a_field_is_still_shown_after_its_heading_is_changed(town, carl):
    path = town.folder / "census.csv"
    path.write_text(path.read_text().replace("first_name", "given").replace("LUIS", "LUCAS"))
    add_file(town.project, town.manager, "census", path)
    assert "LUCAS" in re.sub("</?mark>", "", carl.open("s1").html)


def test_the_detail_grades_names_explains_the_weight_and_lists_rivals(carl):
    carl.open("s6")
    text = carl.detail("s6 c6")
    assert "First name identical" in text
    assert "Why this weight 2.00 Prior \N{MINUS SIGN}4.0 Name +6.0" in text
    assert "Rivals 1 JOE YOUNG , 25 1.00" in text
    assert "did not keep this pair" in carl.detail("s6 c1")
    assert "Nobody is paired" in carl.detail("s6")


def test_the_help_says_how_often_a_possible_match_was_wrong(town, clerk_client):
    page = clerk_client.get(town.url("next-case"), follow=True)
    assert "a first name graded possible match was wrong 12 times in 28" in words(page.text)


def test_hidden_weights_are_on_no_screen_of_a_clerks(town, carl, maria):
    town.run("s1 c1 4.37", "s1 c3 1.59 rival")
    town.configure(hide_weights=True)
    for tab, shown in ((maria, True), (carl, False)):
        seen = tab.open("s1").html + tab.detail("s1 c1") + tab.client.get(town.url("queue")).text
        assert [part in seen for part in ("4.37", "1.59", "+8.4", "Chance")] == [shown] * 4
    assert "ANNA" in words(carl.client.get(town.url("queue"), {"lowest": 100}).text)


def test_one_key_accepts_only_the_likeliest_pair_of_each_person(town, carl):
    town.run("s4 c4 3 tie", "s4 c5 2 rival tie", "s5 c5 2.5 tie", "s5 c4 1 rival tie")
    screen = carl.next()
    assert len(screen.questions) == 4
    assert screen.sweep == ["s4 c4", "s5 c5"]


def test_duplicates_are_one_question_and_wait_for_the_pairs(town, carl):
    town.run("s4 c4 3", duplicates={"s4": "s5", "s5": "s4"})
    screen = carl.open("s4")
    assert screen.questions == ["s4 c4"]
    carl.label("s4 c4")
    assert carl.screen.rows["s4 s5"] == "question open", "The one with a link is the primary."
    assert "s5 s4" not in carl.screen.rows
    carl.answer("outcome", "duplicate", "s5 s4")
    assert not carl.screen.questions
    assert "duplicate of s4" in carl.screen.text


def test_duplicates_flagged_from_both_households_are_asked_in_either(town, carl):
    town.run("s1 c1 9", duplicates={"s6": "s7", "s7": "s6"})
    assert (carl.open("s6").questions, carl.open("s7").questions) == (["s7 s6"], ["s6 s7"])


def test_any_pair_can_be_shown_with_its_household(town, carl):
    screen = carl.open("s6", show=town.key("s6 c4"))
    assert (screen.focus, screen.rows["s6 c4"]) == ("s6 c4", "candidate")
    assert "linked to TOM BELL" in screen.text
    assert "c5" in screen.rows
    rival = carl.open("s6", show=town.key("s7 c6"))
    assert (rival.focus, rival.questions) == ("s7 c6", ["s6 c6"])


@pytest.mark.parametrize(("record", "focus"), [("s2", "s2 c2"), ("c4", "s4 c4"), ("c9", "c9")])
def test_a_record_opens_in_its_case(town, carl, record, focus):
    assert carl.visit(town.url("record-case", town.pk(record))).focus == focus


def add_dormitory(town, size):
    for side, letter in (("census", "c"), ("survey", "s")):
        rows = (f"{letter}d{n},DORM,NAME{n},STUDENT{n},20,1 HALL RD,3" for n in range(size))
        town.add(side, *rows)
    town.run(*PAIRS, *(f"sd{n} cd{n} {3 if n == size - 9 else 9}" for n in range(size)))


def test_a_dormitory_shows_its_questions_first_and_the_rest_on_request(town, carl):
    add_dormitory(town, 300)
    screen = carl.open("sd0")
    assert (next(iter(screen.rows)), len(screen.rows)) == ("sd291 cd291", 10)
    assert "290 more rows" in screen.text
    assert len(carl.open("sd0", everyone=1).rows) == 300
    assert carl.visit(town.url("record-case", town.pk("cd200"))).focus == "sd200 cd200"


def test_query_counts_do_not_grow_with_the_data(town, carl, clerk):
    def counts(record, pair):
        requests = [
            lambda: carl.client.get(town.url("queue")),
            lambda: carl.client.get(town.url("search"), {"q": "1 hall rd ruiz"}),
            lambda: carl.next(current=1),
            lambda: carl.open(record, everyone=1),
            lambda: carl.get(carl.below("detail").split("?")[0], of=pair),
        ]
        found = []
        for request in requests:
            request()
            with CaptureQueriesContext(connection) as queries:
                request()
            found.append(len([q for q in queries if "django_session" not in q["sql"]]))
        return found

    def saving(*pairs):
        answers = [
            {"kind": "pair", "label": "match", "record": town.pk(survey), "other": town.pk(census)}
            for survey, census in map(str.split, pairs)
        ]
        with CaptureQueriesContext(connection) as queries:
            assert carl.save(*answers).status_code == 200
        return len([q for q in queries if "django_session" not in q["sql"]])

    town.label(clerk, "s2", "c2")
    town.label(clerk, "s4", "c4")
    small = [*counts("s1", town.key("s2 c2")), saving("s1 c1")]
    add_dormitory(town, 200)
    for n in range(30):
        town.label(clerk, f"sd{n}", f"cd{n}")
    large = counts("sd0", town.key("sd0 cd0"))
    large.append(saving(*(f"sd{n} cd{n}" for n in range(40, 80))))
    assert all(many <= few for few, many in zip(small, large, strict=True)), (small, large)


@pytest.mark.parametrize("query", ["show=x", "ask=1,2,3,4", "show=" + "9" * 30, "show=-5", "ask=,"])
def test_a_mangled_address_is_no_fault(town, clerk_client, query):
    response = clerk_client.get(f"{town.url('case', town.household('s1'))}?{query}")
    assert response.status_code in (200, 404, 422)


def test_an_unknown_household_is_said_to_be_so(town, clerk_client):
    assert "not in the adopted run" in clerk_client.get(town.url("case", 12)).text
    assert clerk_client.get(town.url("case", "9" * 19)).status_code == 404


def test_a_page_asks_a_bounded_number_of_questions_and_the_rest_come_round(town, carl, clerk):
    size = MOST_QUESTIONS + 20
    for side, letter in (("census", "c"), ("survey", "s")):
        town.add(side, *(f"{letter}d{n},DORM,ANN,LEE,20,1 HALL RD,3" for n in range(size)))
    town.run(*PAIRS, *(f"sd{n} cd{n} {4 - n / 100}" for n in range(size)))
    screen = carl.open("sd0")
    assert {key for key in screen.rows if "sd" in key} == {
        f"sd{n} cd{n}" for n in range(MOST_QUESTIONS)
    }
    assert "will come round again: 20" in screen.text
    town.label(clerk, "sd0", "cd0")
    assert f"sd{MOST_QUESTIONS} cd{MOST_QUESTIONS}" in carl.open("sd0").rows


def test_records_that_are_set_aside_are_marked_and_not_paired(town, carl):
    for side, letter in (("census", "c"), ("survey", "s")):
        town.add(side, *(f"{letter}d{n},HOME,RESIDENT,ABBEY,80,1 HALL RD,3" for n in range(3)))
    town.run(*PAIRS, "sd0 cd0 3", set_aside=("sd1", "sd2", "cd1", "cd2"))
    screen = carl.open("sd0")
    assert [key for key in screen.rows if "sd" in key and "cd" in key] == ["sd0 cd0"]
    assert "too little to identify" in screen.text
