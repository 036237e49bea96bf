"""Which households are cases, and in what order."""

from review.models.decisions import Label
from review.services.cases import queue


def test_a_case_is_a_household_and_ranks_by_its_highest_open_pair(office, clerk):
    office.run("s1 c1 1", "s2 c2 4", "s4 c4 3", "s6 c6 2")
    assert office.cases() == [("s2", "possible"), ("s4", "possible"), ("s6", "possible")]
    office.label(clerk, "s2", "c2")
    assert office.cases() == [("s4", "possible"), ("s6", "possible"), ("s1", "possible")]


def test_linked_households_with_unmatched_members_on_both_sides_are_a_case(office, clerk):
    office.run("s1 c1 9", "s2 c2 9", "s4 c4 9", "s7 c5 9")
    assert office.cases() == [("s3", "household")]
    office.finish(clerk, "s3")
    assert office.cases() == []
    office.undo(clerk)
    assert queue.workload(office.statuses()).household == 1


def test_a_clerks_link_can_make_such_a_case_and_another_clerks_link_can_end_it(office, clerk):
    office.run()
    office.label(clerk, "s4", "c4")
    assert office.cases() == [("s5", "household")]
    office.label(clerk, "s7", "c5")
    assert office.cases() == []


def test_a_finished_case_stays_finished_in_a_run_on_reordered_files(office, clerk):
    office.run("s4 c4 9")
    key = office.household("s5")
    office.finish(clerk, "s5")
    office.people["survey"].reverse()
    office.upload("survey")
    office.run("s4 c4 8")
    assert (office.household("s5"), office.cases()) == (key, [])


def test_a_flagged_duplicate_is_a_case_until_it_is_answered(office, clerk):
    office.run("s6 c6 9", duplicates={"c7": "c6", "c9": "c8"})
    assert sorted(office.cases()) == [("c7", "duplicate"), ("c9", "duplicate")]
    office.outcome(clerk, "c9", Label.DUPLICATE, "c8")
    office.finish(clerk, "s6")
    assert office.cases() == []


def test_the_wider_search_asks_the_likeliest_first_and_nothing_twice(office, clerk):
    office.run("s6 c6 -4", "s6 c8 -6 rival", "s7 c7 -2", "s4 c4 9", "s1 c4 -1 rival")
    assert office.cases("wider") == [("s7", "wider"), ("s6", "wider")]
    office.label(clerk, "s7", "c7", Label.NONMATCH)
    office.label(clerk, "s6", "c6", Label.NONMATCH)
    assert office.ids(queue.queue_of(office.statuses()).wider.other) == ["c8"]
    office.outcome(clerk, "s6", Label.NO_MATCH)
    assert office.cases("wider") == []
