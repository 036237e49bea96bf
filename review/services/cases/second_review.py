"""Drawing cases for a blind second review, and comparing the two clerks' answers."""

import hashlib

import numpy as np

from linkage.core.arrays import MISSING
from review.models import Action, DecisionEvent, Project, SecondReview
from review.models.decisions import Kind, Label
from review.services.decisions.in_force import InForce, without
from review.services.decisions.status import Statuses, derive
from review.services.storage.numbering import Nodes

State = SecondReview.State
Verdict = tuple[int, bool, tuple[int, int, str] | None]
"""A record's partner, whether it has a possible link, and its outcome with any primary or code."""


def open_review(project: Project, household: int) -> SecondReview | None:
    """The case's review, if one is waiting or disputed."""
    reviews = project.second_reviews
    return reviews.filter(household=household, state__in=SecondReview.UNSETTLED).first()


def draw(action: Action) -> None:
    """Send the case of a first clerk's action to second review, if it falls in the manager's share.

    The lot depends only on the household, so more keystrokes do not make a draw likelier.
    """
    project, clerk, household = action.project, action.user, action.household
    assert clerk and household is not None
    seed = f"{project.created.timestamp():.0f} {household}".encode()
    lot = int.from_bytes(hashlib.sha256(seed).digest()[:6]) / 2**48
    if lot < project.second_review_share:
        review = project.second_reviews.create(
            household=household, first_action=action, first_clerk=clerk
        )
        review.seen_by.add(clerk)


def with_blind_answers(in_force: InForce, review: SecondReview, clerk: int) -> InForce:
    """The decisions in force, with a second clerk's answers in place of the first clerk's."""
    since = DecisionEvent.objects.filter(
        action__project=review.project_id,
        action__household=review.household,
        action__gte=review.first_action_id,
    )
    answers = since.filter(action__user=clerk, action__blind=True).values_list("id", flat=True)
    # A reopened question that the first clerk answered must be put to the second as well.
    questions = since.filter(
        action__blind=False,
        replaces__label=Label.REOPENED,
        replaces__action__lt=review.first_action_id,
    ).values_list("replaces", flat=True)
    events = DecisionEvent.objects.filter(pk__in=[*questions, *answers])
    hidden = without(review.project, in_force, ((review.household, review.first_action_id),))
    return InForce(hidden.after(events), in_force.place, in_force.token)


def second_statuses(first: Statuses, review: SecondReview, clerk: int) -> Statuses:
    return derive(first.index, with_blind_answers(first.in_force, review, clerk), first.cutoffs)


def disagreements(first: Statuses, second: Statuses, household: int) -> Nodes:
    """The nodes for which the two sets of statuses come to different ends.

    Ends are compared, not keystrokes: confirming a computer link agrees with leaving it, and
    "no match after search" with leaving someone unmatched.
    """
    named = []
    for statuses in (first, second):
        entries = statuses.in_force.entries
        entries = entries[(entries["household"] == household) & (entries["kind"] <= Kind.OUTCOME)]
        named += [entries["record"], entries["other"]]
    nodes = np.setdiff1d(first.index.nodes(np.concatenate(named)), [MISSING])
    differ = [verdict(first, node) != verdict(second, node) for node in nodes.tolist()]
    return nodes[np.array(differ, bool)]


def verdict(statuses: Statuses, node: int) -> Verdict:
    outcomes, possible = statuses.outcomes, statuses.possible
    outcome = None
    for own in np.flatnonzero((outcomes.record == node) & (outcomes.label != Label.NO_MATCH)):
        code = DecisionEvent.objects.get(pk=outcomes.entries["id"][own]).text
        outcome = int(outcomes.label[own]), int(outcomes.other[own]), code
    return int(statuses.partner[node]), bool(np.any(possible.survey == node)), outcome


def conclude(review: SecondReview, first: Statuses, clerk: int) -> None:
    """Mark a finished second review as agreed, or as disputed for a manager to settle."""
    differing = disagreements(first, second_statuses(first, review, clerk), review.household)
    review.state = State.DISPUTED if len(differing) else State.AGREED
    review.second_clerk_id = clerk
    review.save(update_fields=["state", "second_clerk"])


def take_back(review: SecondReview | None) -> None:
    """Cancel a waiting second review if its first answers have all been undone."""
    if review and review.state == State.WAITING:
        later = Action.objects.filter(
            project=review.project_id, household=review.household, id__gte=review.first_action_id
        )
        if not later.filter(blind=False, undone=False).exclude(cause=Action.Cause.UNDO).exists():
            review.delete()
