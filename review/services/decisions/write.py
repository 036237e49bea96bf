"""Writing to the history of decisions. Every writer holds the project's lock and comes here."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils.translation import gettext

from linkage.errors import InputError
from review.models import Action, Decision, DecisionEvent, Project, Record
from review.models.decisions import PAIR_KINDS, Kind, Label
from review.services.decisions.in_force import InForce

BATCH = 5_000
REMOVED = -1
"""The digest of a record that a corrected file has left out."""
Item = TypeVar("Item")
Subject = tuple[int, int, int | None]


@dataclass(frozen=True)
class Change:
    """A decision about Record ids. For a pair, `record` is the survey's, `other` the census's."""

    kind: Kind
    record: int
    other: int | None
    label: Label
    text: str = ""

    @property
    def subject(self) -> Subject:
        return subject(self.kind, self.record, self.other)

    def in_order(self) -> "Change":
        """A change about two records of one file, which are one subject in either order."""
        if self.kind in PAIR_KINDS and self.other is not None and self.other > self.record:
            return replace(self, record=self.other, other=self.record)
        return self

    @property
    def settles(self) -> bool:
        """Whether it answers a question about a pair or a record, or clears such an answer."""
        return self.kind <= Kind.OUTCOME and self.label not in (Label.UNSURE, Label.REOPENED)


def subject(kind: int, record: int, other: int | None) -> Subject:
    """What a decision is about. A later decision on the same subject replaces it."""
    return kind, record, other if kind in PAIR_KINDS else None


def named_records(changes: Iterable[Change]) -> list[int]:
    return sorted({pk for change in changes for pk in (change.record, change.other) if pk})


def by_subject(in_force: InForce, records: Sequence[int]) -> dict[Subject, np.void]:
    """The decisions in force that name these records, by subject."""
    entries = in_force.about(records)
    subjects = (subject(*key) for key in entries[["kind", "record", "other"]].tolist())
    return dict(zip(subjects, entries, strict=True))


@contextmanager
def writing(project: Project) -> Iterator[None]:
    """A transaction that holds the project's lock, so that events commit in order of id."""
    with transaction.atomic():
        project.lock()
        yield


def new_action(project: Project, user: User | None, cause: Action.Cause) -> Action:
    """An unsaved action, for work that no browser could send twice."""
    return Action(project=project, user=user, cause=cause, token=uuid.uuid4().hex)


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Slices of `items`, each short enough for one query's parameters."""
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def append(
    action: Action, in_force: InForce, changes: Sequence[Change], ruling: bool = False
) -> None:
    """Save the action, and these changes as its user's decisions on today's values.

    The answers among them are rulings if `ruling` is set, or if they replace one.
    """
    action.save()
    entries = by_subject(in_force, named_records(changes))
    current = {subject: int(entry["id"]) for subject, entry in entries.items()}
    ruled = {subject for subject, entry in entries.items() if entry["ruling"]}
    wanted = [
        change
        for change in {change.subject: change for change in changes}.values()
        if change.label != Label.WITHDRAWN
        or change.subject in current
        or (ruling and change.kind == Kind.OUTCOME)
    ]
    # Links come last, as an earlier change may be what frees their records.
    for batch in batches(sorted(wanted, key=lambda change: change.label == Label.MATCH)):
        digests = _digests(named_records(batch))
        events = [
            DecisionEvent(
                kind=change.kind,
                record_id=change.record,
                other_id=change.other,
                label=change.label,
                text=change.text,
                clerk_id=None if change.label == Label.REOPENED else action.user_id,
                ruling=change.settles and (ruling or change.subject in ruled),
                household=action.household,
                run_id=action.project.adopted_run_id,
                record_digest=digests.get(change.record, REMOVED),
                other_digest=change.other and digests.get(change.other, REMOVED),
                replaces_id=current.get(change.subject),
            )
            for change in batch
        ]
        if any(
            event.label in (Label.MATCH, Label.DUPLICATE)
            and REMOVED in (event.record_digest, event.other_digest)
            for event in events
        ):
            raise InputError(gettext("A corrected file no longer has one of these records."))
        commit(action, events)


def commit(action: Action, events: Sequence[DecisionEvent]) -> None:
    """Add events to a saved action and, unless it is blind, put them in force."""
    for event in events:
        event.project_id, event.action = action.project_id, action
    _reopen_lapsed([event for event in events if event.restores_id])
    DecisionEvent.objects.bulk_create(events)
    if action.blind:
        return
    if replaced := [event.replaces_id for event in events if event.replaces_id]:
        Decision.objects.filter(event__in=replaced).delete()
    try:
        Decision.objects.bulk_create(
            Decision(
                event=event,
                project_id=event.project_id,
                kind=event.kind,
                record_id=event.record_id,
                other_id=event.other_id,
                label=event.label,
                one_file=action.project.one_file,
            )
            for event in events
            if event.label != Label.WITHDRAWN
        )
    except IntegrityError as error:
        # Conflicts are sought within the adopted run, which may be older than the files.
        raise InputError(
            gettext(
                "One of these people is linked to a record that the adopted run does not "
                "have. Adopt a run of the latest files to change that link."
            )
        ) from error


def reopened(kind: int) -> Label:
    """The label for a lapsed decision: pairs and outcomes reopen, and others are withdrawn."""
    return Label.REOPENED if kind <= Kind.OUTCOME else Label.WITHDRAWN


def _reopen_lapsed(restored: Sequence[DecisionEvent]) -> None:
    """Reopen restored decisions that were voided, or made on values that have changed."""
    if not restored:
        return
    originals = DecisionEvent.objects.filter(
        pk__in=[e.restores_id for e in restored if e.restores_id]
    )
    voided = set(originals.filter(action__undone=True).values_list("id", flat=True))
    digests = _digests([pk for e in restored for pk in (e.record_id, e.other_id) if pk])
    for event in restored:
        now = digests.get(event.record_id), event.other_id and digests.get(event.other_id)
        changed = event.kind != Kind.NOTE and now != (event.record_digest, event.other_digest)
        if event.kind == Kind.STANDING:  # The choice outlasts a correction, but not a removal.
            changed = event.record_id not in digests
        if changed or event.restores_id in voided:
            lapse(event)


def lapse(event: DecisionEvent) -> None:
    """Make an unsaved event ask its question again, in place of restoring an answer."""
    event.label, event.text, event.clerk_id, event.ruling = reopened(event.kind), "", None, False
    if event.kind == Kind.OUTCOME:
        event.other_id = event.other_digest = None


def _digests(records: Sequence[int]) -> dict[int, int]:
    """The digests of those records that are still in their file."""
    return dict(Record.objects.filter(pk__in=records, present=True).values_list("id", "digest"))
