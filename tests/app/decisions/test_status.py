"""Final status: a person's decision if there is one, else the cutoffs on the adopted run."""

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from linkage.errors import InputError
from review.models import Decision, DecisionEvent
from review.models.decisions import Kind, Label
from review.services.decisions import status
from review.services.decisions.history_table import decision_history


def test_the_cutoffs_decide_what_nobody_has(office):
    office.run("s1 c1 5.01", "s2 c2 5", "s4 c4 0", "s5 c5 -0.01", "s6 c1 8 rival")
    assert office.pairs() == {"s1 c1": "link", "s2 c2": "possible", "s4 c4": "possible"}
    counts = office.statuses().counts
    assert (counts.links, counts.possible, counts.nonlinks, counts.survey_unlinked) == (1, 2, 2, 6)


def test_moving_a_cutoff_rewrites_no_pair_and_no_decision(office, clerk):
    office.run("s1 c1 9", "s2 c2 3", "s4 c4 3", "s6 c6 3")
    office.label(clerk, "s4", "c4", Label.NONMATCH)
    office.label(clerk, "s6", "c6")
    with CaptureQueriesContext(connection) as queries:
        office.set_cutoffs(1, 1)
    assert not [q for q in queries if "review_pair" in q["sql"] or "review_decision" in q["sql"]]
    assert office.pairs() == {"s1 c1": "link", "s2 c2": "link", "s6 c6": "link"}
    office.set_cutoffs(20, 10)
    assert office.pairs(column="decided_by") == {"s6 c6": "carl"}


def test_a_clerks_link_suppresses_both_records_computer_links(office, clerk):
    office.run("s1 c1 9", "s2 c2 9")
    office.label(clerk, "s1", "c2")
    assert office.pairs() == {"s1 c2": "link"}
    assert office.pairs(column="weight") == {"s1 c2": None}


def test_a_rejected_pair_brings_up_the_next_candidates_in_turn_and_never_as_links(office, clerk):
    office.run("s1 c1 20", "s1 c6 15 rival", "s1 c7 9 rival", "s1 c8 -1 rival", "s7 c1 8 rival")
    office.label(clerk, "s1", "c1", Label.NONMATCH)
    assert office.pairs() == {"s1 c6": "possible", "s7 c1": "possible"}
    office.label(clerk, "s1", "c6", Label.NONMATCH)
    assert office.pairs() == {"s1 c7": "possible", "s7 c1": "possible"}
    office.label(clerk, "s1", "c7", Label.NONMATCH)
    assert office.pairs() == {"s7 c1": "possible"}
    assert ("s1", "wider") in office.cases("wider")


def test_a_displaced_record_gets_its_next_candidate_that_is_free(office, clerk):
    office.run("s1 c1 20", "s4 c4 20", "s1 c4 12 rival", "s1 c6 10 rival")
    office.label(clerk, "s7", "c1")
    assert office.pairs() == {"s7 c1": "link", "s4 c4": "link", "s1 c6": "possible"}


def test_no_cutoff_overrides_a_tie(office, clerk):
    office.run("s1 c1 9 tie", "s2 c1 9 rival tie")
    for cutoff in (-50, 50):
        office.set_cutoffs(cutoff, cutoff)
        assert office.pairs() == {"s1 c1": "possible", "s2 c1": "possible"}
    office.label(clerk, "s2", "c1")
    assert office.pairs() == {"s2 c1": "link"}


def test_an_unsure_pair_is_a_possible_link_and_a_managers_to_settle(office, clerk):
    office.run("s6 c6 9")
    office.label(clerk, "s6", "c6", Label.UNSURE)
    assert office.pairs() == {"s6 c6": "possible"}
    assert (office.cases(), office.cases("unsure")) == ([], [("s6", "unsure")])


def test_not_this_pair_nobody_there_and_not_yet_seen_are_three_facts(office, clerk):
    office.run("s6 c6 3", "s7 c7 3")
    office.label(clerk, "s6", "c6", Label.NONMATCH)
    office.outcome(clerk, "s7", Label.NO_MATCH)
    outcome, by = office.records("outcome"), office.records("decided_by")
    facts = [(outcome[record], by[record]) for record in ("s6", "s7", "s1")]
    assert facts == [("", "carl"), ("no_match", "carl"), ("", "computer")]


def test_outcomes_that_close_a_record_take_its_link_and_the_rest_set_it_aside(office, clerk):
    office.configure(outcome_codes=["Moved away"])
    office.run("s1 c1 9", "s2 c2 9", "s4 c4 9", "s6 c6 3", "s7 c7 3")
    office.outcome(clerk, "s1", Label.OUT_OF_SCOPE)
    office.outcome(clerk, "c2", Label.DUPLICATE, "c3")
    office.outcome(clerk, "s4", Label.UNRESOLVED)
    office.outcome(clerk, "s6", Label.FOLLOW_UP)
    office.outcome(clerk, "s7", Label.TEXT, text="Moved away")
    assert office.pairs() == {"s4 c4": "link", "s6 c6": "possible", "s7 c7": "possible"}
    assert office.cases() == [("s5", "household")]
    assert (office.records("outcome")["s7"], office.records("primary_row")["c2"]) == (
        "Moved away",
        2,
    )


@pytest.mark.parametrize(("survey", "census"), [("s1", "c2"), ("s2", "c1")])
def test_the_database_itself_refuses_a_second_link(office, clerk, survey, census):
    office.run()
    office.label(clerk, "s1", "c1")
    event = DecisionEvent.objects.get()
    event.pk = None
    event.save()
    second = {"record_id": office.pk(survey), "other_id": office.pk(census), "label": Label.MATCH}
    with pytest.raises(IntegrityError), transaction.atomic():
        Decision.objects.create(event=event, project=office.project, kind=Kind.PAIR, **second)


def test_history_only_grows_and_any_place_in_it_can_be_read_again(office, clerk):
    office.run("s1 c1 3")
    office.label(clerk, "s1", "c1")
    place = status.place(office.project)
    office.label(office.manager, "s1", "c1", Label.NONMATCH)
    office.undo(office.manager)
    office.undo(clerk)
    history = decision_history(office.project).select(["user", "cause", "answer", "decided_by"])
    assert [tuple(row.values()) for row in history.to_pylist()] == [
        ("carl", "review", "match", "carl"),
        ("maria", "review", "nonmatch", "maria"),
        ("maria", "undo", "match", "carl"),
        ("carl", "undo", "withdrawn", "carl"),
    ]
    assert office.pairs() == {"s1 c1": "possible"}
    assert office.pairs(statuses=status.statuses_of(office.project, place=place)) == {
        "s1 c1": "link"
    }


def test_a_save_that_is_rolled_back_leaves_no_trace_in_memory(office, clerk):
    office.run("s1 c1 3", "s4 c4 3")
    with transaction.atomic():
        office.label(clerk, "s1", "c1")
        assert office.pairs()["s1 c1"] == "link"
        transaction.set_rollback(True)
    office.label(clerk, "s4", "c4")
    assert office.pairs() == {"s1 c1": "possible", "s4 c4": "link"}


def test_a_later_run_changes_nothing_until_adopted_and_then_has_its_own_cutoffs(office, clerk):
    office.run("s1 c1 3", "s4 c4 3")
    office.set_cutoffs(1, 0)
    office.label(clerk, "s1", "c1")
    candidate = office.run("s1 c2 9", "s4 c4 3", adopt=False)
    assert office.pairs() == {"s1 c1": "link", "s4 c4": "link"}
    office.adopt(candidate)
    assert office.pairs() == {"s1 c1": "link", "s4 c4": "possible"}


def test_a_link_to_a_late_record_holds_under_a_run_that_is_older_than_it(office, clerk):
    older = office.run("s1 c1 9")
    office.people["census"].append(office.people["census"][0] | {"id": "c10"})
    office.upload("census")
    office.run()
    office.label(clerk, "s1", "c10")
    office.adopt(older)
    assert office.pairs() == {}
    with pytest.raises(InputError, match="adopted run does not have"):
        office.label(clerk, "s1", "c1")
