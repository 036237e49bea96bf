import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from linkage.names.grades import Grade
from review.models import Lease
from review.services import projects
from review.services.cases.queue import Reason
from tests.screens import words


def listed(tab, **query):
    html = tab.client.get(tab.town.url("queue"), query).text
    return re.findall(r'class="whole-row"[^>]*>([^<]*)', html)


def test_the_queue_is_ranked_and_each_filter_narrows_it(town, carl, clerk):
    town.correct("s6", cluster="2")
    town.run("s1 c1 4", "s4 c4 9", "s6 c6 2")
    ruiz, adams, bell = "12 ELM ST", "3 OAK ST", "9 ELM ST"
    assert listed(carl) == [ruiz, adams, bell]
    assert listed(carl, reason=Reason.HOUSEHOLD.value) == [bell]
    assert listed(carl, cluster="002") == [adams]
    assert listed(carl, lowest=3) == [ruiz]
    assert listed(carl, highest=3) == [adams]
    town.correct("s6", last_name="ZWICKY", first_name="OTTO")
    town.run("s1 c1 4", "s4 c4 9", "s6 c6 2")
    assert listed(carl, grade=Grade.IDENTICAL.value) == [ruiz]
    assert carl.next(cluster="2").focus == "s6 c6"
    assert listed(carl, clerk=clerk.pk) == [adams]
    carl.label("s6 c6")
    assert listed(carl, queue="decided", clerk=clerk.pk) == [adams]
    assert listed(carl, queue="decided", clerk=town.manager.pk) == []
    assert "1 of 3 decided" in words(carl.client.get(town.url("queue")).text)


def test_a_bad_filter_says_so_and_filters_nothing(carl):
    assert len(listed(carl, lowest="heavy", clerk="9" * 30 + "x", queue="other")) == 3
    assert "Enter a number" in carl.client.get(carl.town.url("queue"), {"lowest": "heavy"}).text


@pytest.mark.parametrize("name", ["queue", "next-case", "search", "audit-case"])
def test_before_a_run_the_pages_say_so(project, clerk_client, name):
    assert "not linked yet" in clerk_client.get(reverse(name, args=[project.pk])).text


def test_each_clerk_is_handed_a_different_case_until_a_lease_lapses(carl, dora):
    assert [carl.next().focus, dora.next().focus] == ["s1 c1", "s5 c5"]
    assert "carl is working on this case" in dora.open("s1").text
    Lease.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert dora.next().focus == "s1 c1"


def test_a_case_only_fetched_ahead_is_given_up_to_a_clerk_who_has_none(town, carl, dora, maria):
    carl.next()
    assert carl.next(current=town.household("s1")).focus == "s5 c5"
    assert [dora.next().focus, maria.next().focus] == ["s6 c6", "s5 c5"]
    assert "held" in carl.open("s5").data


def test_skipped_cases_are_passed_over_and_then_counted(town, carl):
    keys = [str(town.household(record)) for record in ("s1", "s5", "s6")]
    assert carl.next(skipped=keys[0]).focus == "s5 c5"
    assert "3 cases are with other clerks, or passed over" in carl.next(skipped=",".join(keys)).text


def test_an_empty_queue_leads_to_the_wider_search(town, carl):
    town.run("s7 c7 -3", "s7 c8 -5 rival", "s6 c6 -1")
    assert "Start the wider search" in carl.next().text
    for pair in ("s6 c6", "s7 c7", "s7 c8"):
        screen = carl.next(queue="wider")
        assert (screen.questions, screen.data["reason"]) == ([pair], "wider")
        assert carl.label(pair, "nonmatch", finish=True).status_code == 204


def test_the_wider_search_reaches_people_for_whom_the_run_kept_no_pair(town, carl):
    town.run("s1 c1 9", "s2 c2 9", "s3 c3 9", "s4 c4 9", "s5 c5 9", "s6 c6 9")
    asked = []
    while (screen := carl.next(queue="wider")).focus:
        asked += screen.questions
        carl.label(screen.focus, "nonmatch", finish=True)
    assert (asked[0], sorted(asked)) == ("s7 c7", ["s7 c7", "s7 c8", "s7 c9"])


def test_skipping_the_second_last_case_frees_it_and_keeps_the_last(town, carl, dora, maria):
    maria.next()
    skipped, last = town.household("s5"), town.household("s6")
    assert [carl.next().focus, carl.next(current=skipped).focus] == ["s5 c5", "s6 c6"]
    assert carl.next(current=last, skipped=skipped).focus is None
    assert dora.next().focus == "s5 c5"
    assert dora.next(skipped=skipped).focus is None


def test_a_removed_members_leases_end(town, carl, dora, clerk):
    carl.next()
    projects.set_role(town.member(clerk), None, town.manager)
    assert dora.next().focus == "s1 c1"
