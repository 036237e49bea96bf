"""Areas assigned to clerks, on a town whose clusters have keys of two parts."""

import pytest

from review.services.accuracy import audits
from review.services.cases import assignments
from review.services.cases.area_progress import by_area
from review.services.cases.worklists import Worklists
from review.services.projects import set_role
from tests.app.cases.test_queue import listed
from tests.screens import PAIRS, Town, words

RUIZ, BELL, ADAMS = "12 ELM ST", "9 ELM ST", "3 OAK ST"
CLUSTERS = {"A": "1-2", "B": "1-20", "C": "12-1"}


@pytest.fixture
def town(project, manager, tmp_path):
    town = Town(project, manager, tmp_path)
    for side, people in town.people.items():
        for person in people:
            person["cluster"] = CLUSTERS.get(person["household"], "3-1")
        town.upload(side)
    town.run(*PAIRS)
    return town


def assign(tab, user, areas):
    return tab.client.post(tab.town.url("areas"), {f"areas-{user.pk}": areas})


def test_the_queue_filters_by_several_areas_of_any_level(carl):
    assert listed(carl, cluster="01") == [RUIZ, BELL]
    assert listed(carl, cluster="01-002") == [RUIZ]
    assert listed(carl, cluster="1-20, 12") == [BELL, ADAMS]
    assert listed(carl, cluster="2") == listed(carl, cluster="-") == []


def test_next_case_keeps_to_a_clerk_s_areas_until_they_ask_for_more(carl, maria, clerk):
    assert assign(maria, clerk, "012").status_code == 302
    assert listed(carl) == [ADAMS]
    assert listed(carl, everywhere=1) == [RUIZ, BELL, ADAMS]
    assert carl.next().focus == "s6 c6"
    carl.label("s6 c6")
    carl.finish()
    assert "Nothing is left in your areas" in carl.next().text
    assert "Help in other areas" in carl.screen.text
    assert carl.next(everywhere=1).focus == "s1 c1"


def test_someone_without_areas_starts_on_those_that_are_nobody_s(dora, maria, clerk, town):
    assign(maria, clerk, "1")
    assert dora.next().focus == "s6 c6"
    set_role(town.member(clerk), None, town.manager)
    assert assignments.by_member(town.project) == {}


def test_second_reviews_and_audits_cross_areas(town, carl, dora, maria, clerk):
    other = town.project.members.get(user__username="dora").user
    assign(maria, clerk, "12")
    assign(maria, other, "3")
    town.configure(second_review_share=1)
    carl.next()
    carl.label("s6 c6")
    carl.finish()
    assert dora.next().data["reason"] == "second"
    audits.draw(town.project, town.manager, 4, 4)
    assert audits.next_item(town.project, other)


def test_an_area_with_no_record_is_refused(maria, clerk, town):
    assert "No record is in 7, 1-3." in assign(maria, clerk, "1, 7, 1-3").text
    assert assignments.by_member(town.project) == {}


def test_progress_by_area(town, carl, maria, clerk):
    assign(maria, clerk, "1-20")
    carl.open("s6")
    carl.label("s6 c6")
    carl.finish()

    def rows(within):
        found = by_area(Worklists(town.member(town.manager)), within).rows
        return [(r.area, r.progress.decided, r.progress.left, r.clerks) for r in found]

    assert rows("") == [("1", 0, 2, ["carl"]), ("12", 1, 0, [])]
    assert rows("1") == [("1-2", 0, 1, []), ("1-20", 0, 1, ["carl"])]
    assert "1 carl 0 2 12 Nobody 1 0" in words(maria.client.get(town.url("dashboard")).text)
    assert "outside everyone's areas: 1" in words(maria.client.get(town.url("areas")).text)
