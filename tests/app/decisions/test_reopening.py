"""Decisions meet corrected files, new runs and voiding."""

import pytest

from linkage.errors import InputError
from review.models.decisions import Label
from review.services.decisions import contradictions
from review.services.workflow import reopening


def test_decisions_follow_ids_not_rows_and_reopen_only_where_values_changed(office, clerk):
    office.run("s4 c4 3", "s6 c6 3", "s7 c7 3")
    for survey, census in (("s4", "c4"), ("s6", "c6"), ("s7", "c7")):
        office.label(clerk, survey, census)
    office.outcome(clerk, "c8", Label.OUT_OF_SCOPE)
    office.people["census"].reverse()
    office.correct("c6", age="60")
    office.correct("c8", age="53")
    office.correct("c7")
    office.run("s4 c5 9", "s6 c6 9")
    assert office.pairs() == {"s4 c4": "link", "s6 c6": "possible"}
    assert office.cases()[:2] == [("s6", "reopened"), ("c8", "reopened")]


def test_a_record_that_has_left_its_file_cannot_be_linked(office, clerk):
    office.run("s6 c6 3")
    office.correct("c6")
    with pytest.raises(InputError, match="no longer has"):
        office.label(clerk, "s6", "c6")
    office.label(clerk, "s6", "c6", Label.NONMATCH)
    assert office.cases() == []


def test_voiding_queues_one_clerks_work_again_and_leaves_the_others(office, clerk, dora):
    office.run("s1 c1 9", "s4 c4 9", "s6 c6 3", "s7 c7 -3")
    office.label(clerk, "s1", "c1", Label.NONMATCH)
    office.label(clerk, "s2", "c8")
    office.label(clerk, "s7", "c7", Label.NONMATCH)
    office.finish(clerk, "s5")
    office.label(dora, "s6", "c6")
    assert reopening.void_clerk(office.project, clerk, office.manager) == 3
    assert office.pairs() == {
        **dict.fromkeys(["s1 c1", "s2 c8"], "possible"),
        **dict.fromkeys(["s4 c4", "s6 c6"], "link"),
    }
    assert office.cases() == [("s1", "reopened"), ("s5", "household")]
    assert office.cases("wider") == [("s7", "wider")]
    with pytest.raises(InputError, match="nothing to undo"):
        office.undo(clerk)


def test_undo_does_not_bring_back_voided_work(office, clerk, dora):
    office.run()
    office.label(clerk, "s6", "c6")
    office.label(dora, "s6", "c6", Label.NONMATCH)
    reopening.void_clerk(office.project, clerk, office.manager)
    office.undo(dora)
    assert office.pairs() == {"s6 c6": "possible"}


def test_undo_does_not_bring_back_a_decision_on_values_that_have_changed(office, clerk):
    office.run()
    office.label(clerk, "s6", "c6")
    office.label(clerk, "s6", "c6", Label.WITHDRAWN)
    office.correct("c6", first_name="PAT")
    office.undo(clerk)
    assert office.pairs() == {"s6 c6": "possible"}


def found(office, run):
    return [
        (" ".join(office.ids([each.survey, each.census])), each.links)
        for each in contradictions.contradictions(office.project, run)
    ]


def test_a_new_run_shows_the_decisions_it_contradicts_and_they_stand(office, clerk):
    first = office.run("s1 c1 3", "s2 c2 3", "s3 c3 3", "s4 c4 9", "s6 c6 3")
    for survey, census in (("s1", "c1"), ("s3", "c3"), ("s6", "c6"), ("s5", "c9")):
        office.label(clerk, survey, census)
    office.label(clerk, "s4", "c4", Label.NONMATCH)
    office.outcome(clerk, "s7", Label.NO_MATCH)
    assert found(office, first) == []

    second = office.run("s1 c1 9", "s2 c3 8", "s4 c4 7", "s7 c7 6", "s6 c6 -2")
    assert found(office, second) == [
        *[(pair, True) for pair in ("s2 c3", "s4 c4", "s7 c7")],
        ("s6 c6", False),
    ]
    assert office.pairs() == dict.fromkeys(["s1 c1", "s3 c3", "s6 c6", "s5 c9"], "link")


def test_a_kept_decision_is_no_longer_listed_and_is_still_its_clerks(office, clerk):
    office.run("s6 c6 3")
    office.label(clerk, "s6", "c6")
    second = office.run("s6 c7 9")
    (listed,) = contradictions.contradictions(office.project, second)
    for kept in (1, 0):
        assert contradictions.keep(office.project, office.manager, [listed.event]) == kept
    assert (found(office, second), office.pairs(column="decided_by")) == ([], {"s6 c6": "carl"})
    office.undo(clerk)
    assert office.pairs() == {"s6 c7": "link"}
