"""Sending decisions back to the queue: when values change, or a clerk's work is voided."""

from collections.abc import Iterable

import numpy as np
from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from numpy.typing import ArrayLike

from linkage.core.arrays import MISSING
from review.models import Action, DecisionEvent, Project, Run, SecondReview
from review.models.decisions import Kind, Label
from review.services.accuracy import audits
from review.services.decisions import groups, status, write
from review.services.decisions.in_force import decisions_in_force
from review.services.decisions.write import Change
from review.services.files import versions
from review.services.runs.index import index_of
from review.services.storage import activity

State = SecondReview.State


def decisions_touching(project: Project, records: ArrayLike) -> int:
    """How many labels and outcomes would reopen if these records changed."""
    entries = decisions_in_force(project).about(records)
    return int(np.sum((entries["kind"] <= Kind.OUTCOME) & (entries["label"] != Label.REOPENED)))


def reopen_changed(project: Project, user: User | None) -> int:
    """Reopen each decision made on values that have since changed. Returns how many.

    A decision about a record that is no longer in its file is withdrawn. Notes stay, and so
    does the choice of a record to stand, which no queue would ask for again.
    """
    gone = Q(record__present=False) | Q(other__present=False)
    changed = ~Q(record_digest=F("record__digest")) | (
        Q(other__isnull=False) & ~Q(other_digest=F("other__digest"))
    )
    with write.writing(project):
        events = _in_force(project).exclude(kind=Kind.NOTE)
        changes = [_reopened(event, False) for event in events.filter(gone)]
        still_there = events.filter(changed).exclude(label__in=[Label.REOPENED, Label.STANDS])
        withdrawn = {change.subject for change in changes}
        reopened = (_reopened(event, True) for event in still_there)
        changes += [change for change in reopened if change.subject not in withdrawn]
        if project.one_file and withdrawn:
            changes += _left_open(project)
        return _append(project, user, Action.Cause.CHANGE, changes)


def _left_open(project: Project) -> list[Change]:
    """Questions about records that clerks joined, or kept apart, by way of a removed record."""
    answers = groups.answers_in(decisions_in_force(project).of_kind(Kind.PAIR, groups.FIRM))
    gone = set(project.records.filter(present=False).values_list("id", flat=True))
    pairs = groups.left_open(answers, gone)
    return [Change(Kind.PAIR, *pair, Label.REOPENED).in_order() for pair in pairs]


def void_clerk(project: Project, clerk: User, manager: User) -> int:
    """Take back everything that one clerk decided, and queue it again. Returns how much."""
    with write.writing(project):
        events = list(_in_force(project).filter(clerk=clerk).exclude(label=Label.REOPENED))
        questions = _questions(project, events)
        changes = [_reopened(event, event.pk not in questions) for event in events]
        count = _append(project, manager, Action.Cause.VOID, changes)

        project.actions.filter(user=clerk).update(undone=True)
        project.leases.filter(holder=clerk).delete()
        reviews = project.second_reviews
        reviews.filter(first_clerk=clerk).delete()
        for review in reviews.filter(second_clerk=clerk):
            # A ruling needs no second opinion, and only a case's latest review can be asked again.
            later = reviews.filter(household=review.household, pk__gt=review.pk)
            if review.state == State.ADJUDICATED or later.exists():
                review.delete()
                continue
            review.state, review.second_clerk = State.WAITING, None
            review.save()
        answered = project.actions.filter(user=clerk, blind=True).values("household")
        for review in reviews.filter(state=State.WAITING, household__in=answered):
            review.seen_by.add(clerk)
        audits.void_answers(project, clerk)
        activity.record(project, manager, "work_voided", clerk=clerk.username, decisions=count)
        return count


def end_stranded_reviews(project: Project, user: User | None) -> None:
    """End the second reviews of households that a newly adopted run does not have.

    Nobody could open those. An answer that two clerks disputed is asked again; the rest stand.
    """
    with write.writing(project):
        reviews = list(project.second_reviews.filter(state__in=SecondReview.UNSETTLED))
        for review in reviews:
            if index_of(status.adopted_run(project)).homes([review.household])[0] != MISSING:
                continue
            if review.state == State.WAITING:
                review.delete()
                continue
            disputed = _in_force(project).filter(
                household=review.household, action__gte=review.first_action_id, kind__lte=Kind.SEEN
            )
            _append(project, user, Action.Cause.CHANGE, [_reopened(e, True) for e in disputed])
            review.state = State.ADJUDICATED
            review.save(update_fields=["state"])


def reopen_for_late_members(project: Project, previous: Run, user: User | None) -> None:
    """Ask again about unmatched survey members whose census household has gained somebody.

    A clerk who finished their case could not see a person whom the previous run did not have.
    """
    with write.writing(project):
        seen = decisions_in_force(project).of_kind(Kind.SEEN)
        if not len(seen) or previous.census_file_id == status.adopted_run(project).census_file_id:
            return
        statuses = status.statuses_of(project)
        index, unmatched = statuses.index, statuses.needs_match(status.Purpose.REVIEW)
        census = index.records[: index.census_size]
        late = np.isin(census, versions.record_pks(previous.census_file), invert=True)
        homes = np.unique(index.home[np.flatnonzero(late & unmatched[: index.census_size])])
        linked = statuses.partner[index.members(homes)]
        members = index.members(np.unique(index.home[linked[linked != MISSING]]))
        waiting = np.intersect1d(index.records[members[unmatched[members]]], seen["record"])
        changes = [Change(Kind.SEEN, pk, None, Label.WITHDRAWN) for pk in waiting.tolist()]
        _append(project, user, Action.Cause.CHANGE, changes)


def _in_force(project: Project) -> QuerySet[DecisionEvent]:
    return DecisionEvent.objects.filter(decision__project=project)


def _questions(project: Project, events: Iterable[DecisionEvent]) -> set[int]:
    """The answers "no" to pairs that were never more than a question of the wider search.

    Withdrawing one asks the question again, without raising the pair to a possible link.
    """
    rejected = [e for e in events if e.label == Label.NONMATCH and e.replaces_id is None]
    if project.adopted_run is None or not rejected:
        return set()
    statuses = status.statuses_of(project)
    labels, stored = statuses.labels, statuses.stored
    quiet = stored == MISSING
    quiet[~quiet] = statuses.computer[stored[~quiet]] == status.NONLINK
    return {event.pk for event in rejected}.intersection(labels.entries["id"][quiet].tolist())


def _reopened(event: DecisionEvent, ask_again: bool) -> Change:
    label = write.reopened(event.kind) if ask_again else Label.WITHDRAWN
    other = None if event.kind == Kind.OUTCOME else event.other_id
    return Change(Kind(event.kind), event.record_id, other, label)


def _append(project: Project, user: User | None, cause: Action.Cause, changes: list[Change]) -> int:
    if changes:
        write.append(write.new_action(project, user, cause), decisions_in_force(project), changes)
    return sum(change.kind <= Kind.OUTCOME for change in changes)
