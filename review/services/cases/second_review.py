"""Drawing cases for a blind second review, comparing the answers, and settling a dispute."""

import hashlib

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet

from linkage.core.arrays import MISSING
from review.models import Action, DecisionEvent, Project, SecondReview
from review.models.decisions import Kind, Label
from review.services.decisions import write
from review.services.decisions.in_force import InForce, of_kind, without
from review.services.decisions.status import GroupStatuses, Statuses, derive
from review.services.decisions.write import Change
from review.services.storage import activity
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
    project, clerk, household = action.project, action.user_id, action.household
    assert clerk and household is not None
    seed = f"{project.created.timestamp():.0f} {household}".encode()
    lot = int.from_bytes(hashlib.sha256(seed).digest()[:6]) / 2**48
    if lot < project.second_review_share:
        review = project.second_reviews.create(
            household=household, first_action=_start_of_visit(action), first_clerk_id=clerk
        )
        review.seen_by.add(clerk)


def _start_of_visit(answer: Action) -> Action:
    """The earliest of the clerk's notes, name codes and undone answers that led up to an answer."""
    earlier = answer.project.actions.filter(household=answer.household, id__lt=answer.pk)
    standing = set(_answering(earlier).values_list("id", flat=True))
    start = answer
    for action in earlier.order_by("-id"):
        if action.user_id != answer.user_id or action.blind or action.pk in standing:
            break
        start = action
    return start


def _answering(actions: QuerySet[Action]) -> QuerySet[Action]:
    """Those that are more than a note or a name code, and have not been undone."""
    standing = actions.filter(blind=False, undone=False, events__kind__lte=Kind.SEEN)
    return standing.exclude(cause=Action.Cause.UNDO)


def with_blind_answers(in_force: InForce, review: SecondReview, clerk: int) -> InForce:
    """The decisions in force, with a second clerk's answers in place of the first clerk's."""
    since = DecisionEvent.objects.filter(
        action__project=review.project_id,
        action__household=review.household,
        action__gte=review.first_action_id,
    )
    answers = since.filter(action__user=clerk, action__blind=True).values_list("id", flat=True)
    # A reopened question that the first clerk answered must be put to the second as well.
    answered = since.filter(action__blind=False, replaces__label=Label.REOPENED)
    questions = answered.exclude(replaces__in=since).values_list("replaces", flat=True)
    events = DecisionEvent.objects.filter(pk__in=[*questions, *answers])
    hidden = without(review.project, in_force, ((review.household, review.first_action_id),))
    return hidden.after(events)


def second_statuses(first: Statuses, review: SecondReview, clerk: int) -> Statuses:
    in_force = with_blind_answers(first.in_force, review, clerk)
    return derive(first.index, in_force, first.cutoffs, first.seeks_in_movers)


def disagreements(first: Statuses, second: Statuses, household: int) -> Nodes:
    """The nodes for which the two sets of statuses come to different ends.

    Ends are compared, not keystrokes: confirming a computer link agrees with leaving it, and
    "no match after search" with leaving someone unmatched.
    """
    named = []
    for statuses in (first, second):
        entries = statuses.in_force.made_in([household])
        entries = entries.compress(entries["kind"] <= Kind.OUTCOME)
        named += [entries["record"], entries["other"]]
    nodes = np.setdiff1d(first.index.nodes(np.concatenate(named)), [MISSING])
    differ = [verdict(first, node) != verdict(second, node) for node in nodes.tolist()]
    return nodes[np.array(differ, bool)]


def verdict(statuses: Statuses, node: int) -> Verdict:
    index, found, outcome = statuses.index, statuses.of_node, None
    entries = of_kind(statuses.in_force.about([index.records[node]]), Kind.OUTCOME)
    for event, record, other, label in entries[["id", "record", "other", "label"]].tolist():
        # A duplicate that would close a circle is no outcome.
        if index.node(record) == node and Label.NO_MATCH != label == found.outcome[node]:
            outcome = label, index.node(other), DecisionEvent.objects.get(pk=event).text
    partner = found.partner[node]
    if isinstance(statuses, GroupStatuses):
        partner = statuses.records_of(node)[0]
    return int(partner), bool(found.in_question[node]), outcome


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
        if not _answering(later).exists():
            review.delete()


def compared(action: Action) -> bool:
    """Whether a second clerk has finished the case, by this action or since."""
    return _finishes(action).filter(blind=True, id__gte=action.pk).exists()


def _finishes(action: Action) -> QuerySet[Action]:
    """The times that anyone finished the action's case."""
    actions = action.project.actions
    return actions.filter(household=action.household, cause=Action.Cause.FINISH, undone=False)


def settle(review: SecondReview, first: Statuses, action: Action) -> None:
    """End a dispute. Where the clerks still differ, what stands becomes the manager's ruling."""
    assert review.second_clerk_id
    second = second_statuses(first, review, review.second_clerk_id)
    nodes = disagreements(first, second, review.household)
    entries = first.in_force.about(first.index.records[nodes])
    standing = DecisionEvent.objects.filter(pk__in=entries["id"].tolist(), ruling=False)
    upheld = [
        Change(Kind(event.kind), event.record_id, event.other_id, Label(event.label), event.text)
        for event in standing.order_by("id")
    ]
    refused = np.setdiff1d(np.intersect1d(nodes, second.outcomes.record), first.outcomes.record)
    upheld += [
        Change(Kind.OUTCOME, record, None, Label.WITHDRAWN)
        for record in first.index.records[refused].tolist()
    ]
    write.append(action, first.in_force, [c for c in upheld if c.settles], ruling=True)
    review.state = State.ADJUDICATED
    review.save(update_fields=["state"])


def settled_by(action: Action) -> SecondReview | None:
    """The dispute that an action ended, if it is the case's latest review."""
    assert action.household is not None
    review = action.project.second_reviews.filter(household=action.household).order_by("id").last()
    if action.cause != Action.Cause.FINISH or not review or review.state != State.ADJUDICATED:
        return None
    previous = _finishes(action).filter(id__lt=action.pk).order_by("id").last()
    return review if previous and previous.blind else None


def dispute_again(review: SecondReview) -> None:
    review.state = State.DISPUTED
    review.save(update_fields=["state"])


def waiting(project: Project) -> QuerySet[SecondReview]:
    return project.second_reviews.filter(state=State.WAITING)


def without_reviewer(project: Project) -> QuerySet[SecondReview]:
    """The waiting reviews whose first answers every member knows."""
    known = Count("seen_by", filter=Q(seen_by__in=project.members.values("user")))
    counted = waiting(project).annotate(known=known).filter(known=project.members.count())
    return waiting(project).filter(pk__in=counted.values("pk"))


def drop(project: Project, manager: User, reviews: QuerySet[SecondReview]) -> int:
    """Give up those of these reviews that still wait. Their first answers stand."""
    with write.writing(project):
        _, deleted = reviews.filter(state=State.WAITING).delete()
        if count := deleted.get(SecondReview._meta.label, 0):
            activity.record(project, manager, "second_reviews_dropped", cases=count)
        return count
