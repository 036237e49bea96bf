"""Drawing cases for a blind second review, and comparing the two clerks' answers."""

import hashlib
from collections.abc import Iterable

import numpy as np

from linkage.core.arrays import MISSING, Ints
from review.models import Action, DecisionEvent, Member, Project, SecondReview
from review.models.decisions import Kind, Label
from review.services.decisions.in_force import InForce, without
from review.services.decisions.status import Statuses, derive

State = SecondReview.State
Verdict = tuple[int, bool, tuple[int, int, str] | None]
"""A record's partner, whether it has a possible link, and its outcome with any primary or code."""


def open_review(project: Project, household: int) -> SecondReview | None:
    """The case's review, if one is waiting or disputed."""
    reviews = project.second_reviews
    return reviews.filter(household=household, state__in=[State.WAITING, State.DISPUTED]).first()


def draw(action: Action) -> None:
    """HiddenCase the case of a first clerk's action, if it falls in the manager's share.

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


def reveal(member: Member, households: Iterable[int | None]) -> None:
    """Note that a member has been shown hidden answers, and so cannot review them blind."""
    waiting = member.project.second_reviews.filter(state=State.WAITING)
    for review in waiting.filter(household__in=[key for key in households if key is not None]):
        review.seen_by.add(member.user_id)


def with_blind_answers(in_force: InForce, review: SecondReview, clerk: int) -> InForce:
    """The in_force with a second clerk's answers in place of the first clerk's."""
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
    hidden = without(in_force, ((review.household, review.first_action_id),))
    return InForce(hidden.after(events), in_force.place, in_force.token)


def second_statuses(first: Statuses, review: SecondReview, clerk: int) -> Statuses:
    return derive(first.index, with_blind_answers(first.in_force, review, clerk), first.cutoffs)


def disagreements(first: Statuses, second: Statuses, household: int) -> Ints:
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
    """The second clerk has finished: the case is agreed, or goes to a manager."""
    differing = disagreements(first, second_statuses(first, review, clerk), review.household)
    review.state = State.DISPUTED if len(differing) else State.AGREED
    review.second_clerk_id = clerk
    review.save(update_fields=["state", "second_clerk"])


def take_back(review: SecondReview | None) -> None:
    """A case whose first answers have all been undone has nothing to review a second time."""
    if review and review.state == State.WAITING:
        later = Action.objects.filter(
            project=review.project_id, household=review.household, id__gte=review.first_action_id
        )
        if not later.filter(blind=False, undone=False).exclude(cause=Action.Cause.UNDO).exists():
            review.delete()
