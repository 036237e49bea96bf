"""Blind second reviews, and the agreement that they measure."""

import pytest

from review.models import Action
from review.models.decisions import Label
from review.services.cases import pace, second_review
from review.services.workflow import reopening


@pytest.fixture
def office(office):
    office.configure(second_review_share=1, outcome_codes=["Moved", "Died"])
    office.run("s6 c6 3", "s7 c7 3", "s4 c4 9")
    return office


def states(office):
    return list(office.project.second_reviews.order_by("id").values_list("state", flat=True))


def test_the_first_answer_counts_at_once_but_other_clerks_do_not_see_it(office, clerk, dora):
    office.label(clerk, "s6", "c6", finish=True)
    seen = [office.pairs(user)["s6 c6"] for user in (clerk, office.manager, dora)]
    assert seen == ["link", "link", "possible"]


def test_agreement_is_on_how_a_case_ends_not_on_keystrokes(office, clerk, dora):
    office.label(clerk, "s4", "c4")
    office.outcome(clerk, "s5", Label.NO_MATCH)
    office.finish(clerk, "s4")
    office.finish(dora, "s4")
    assert states(office) == ["agreed"]


def test_an_answer_and_finishing_in_one_save_are_compared_together(office, clerk, dora):
    for user in (clerk, dora):
        office.label(user, "s6", "c6", finish=True)
    assert states(office) == ["agreed"]


def test_a_disagreement_changes_nothing_until_a_manager_rules(office, clerk, dora):
    office.label(clerk, "s6", "c6", finish=True)
    office.label(dora, "s6", "c6", Label.NONMATCH)
    office.finish(dora, "s6")
    assert (states(office), office.pairs()["s6 c6"]) == (["disputed"], "link")
    office.label(office.manager, "s6", "c6", Label.NONMATCH, finish=True)
    assert (states(office), "s6 c6" in office.pairs()) == (["adjudicated"], False)
    assert pace.agreement_by_pair(office.project) == {("carl", "dora"): pace.Agreement(1)}


@pytest.mark.parametrize(("code", "state"), [("Moved", "agreed"), ("Died", "disputed")])
def test_a_projects_own_outcomes_are_told_apart(office, clerk, dora, code, state):
    for user, text in ((clerk, "Moved"), (dora, code)):
        office.outcome(user, "s6", Label.TEXT, text=text)
        office.finish(user, "s6")
    assert states(office) == [state]


def test_a_reopened_question_is_put_to_the_second_clerk_too(office, clerk, dora, add_clerk):
    office.label(voided := add_clerk("vic"), "s1", "c9", finish=True)
    reopening.void_clerk(office.project, voided, office.manager)
    office.label(clerk, "s1", "c9", finish=True)
    review = office.project.second_reviews.get()
    blind = second_review.second_statuses(office.statuses(), review, dora.pk)
    assert office.pairs(statuses=blind)["s1 c9"] == "possible"


def test_voiding_the_second_clerk_asks_someone_else(office, clerk, dora, add_clerk):
    office.label(clerk, "s6", "c6", finish=True)
    office.finish(dora, "s6")
    reopening.void_clerk(office.project, dora, office.manager)
    assert states(office) == ["waiting"]
    assert office.pairs(add_clerk("eve"))["s6 c6"] == "possible"


def test_reviews_of_households_that_a_new_run_lacks_are_not_left_open(office, clerk, dora):
    for survey, census in (("s6", "c6"), ("s7", "c7"), ("s4", "c4")):
        office.label(clerk, survey, census, finish=True)
    office.label(dora, "s7", "c7", Label.NONMATCH, finish=True)
    for person in office.people["survey"][-2:]:
        person["household"] = "regrouped"
    office.run()
    assert states(office) == ["adjudicated", "waiting"]
    assert office.pairs() == {"s4 c4": "link", "s6 c6": "link", "s7 c7": "possible"}


def test_about_the_share_asked_for_is_drawn(office, clerk):
    office.configure(second_review_share=0.25)
    for household in range(400):
        fields = {"token": str(household), "household": household, "cause": Action.Cause.REVIEW}
        second_review.draw(office.project.actions.create(user=clerk, **fields))
    # The lots depend on when the project was made; this is over five standard errors wide.
    assert 55 < len(states(office)) < 145
