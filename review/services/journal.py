"""Writing to the history of decisions. Every writer holds the project's lock and comes here."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from review.models import Action, Decision, DecisionEvent, Project, Record
from review.models.decisions import PAIR_KINDS, Kind, Label
from review.services.ledger import Ledger

BATCH = 5_000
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


def subject(kind: int, record: int, other: int | None) -> Subject:
    """What a decision is about. A later decision on the same subject replaces it."""
    return kind, record, other if kind in PAIR_KINDS else None


def named_records(changes: Iterable[Change]) -> list[int]:
    return sorted({pk for change in changes for pk in (change.record, change.other) if pk})


def in_force(ledger: Ledger, records: Sequence[int]) -> dict[Subject, np.void]:
    """The ledger's entries that name these records, by subject."""
    entries = ledger.about(records)
    subjects = (subject(*key) for key in entries[["kind", "record", "other"]].tolist())
    return dict(zip(subjects, entries, strict=True))


@contextmanager
def writing(project: Project) -> Iterator[None]:
    """One writer at a time, so that events commit in the order of their ids."""
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).only("id").get(pk=project.pk)
        yield


def new_action(project: Project, user: User | None, cause: Action.Cause) -> Action:
    """An unsaved action, for work that no browser could send twice."""
    return Action(project=project, user=user, cause=cause, token=uuid.uuid4().hex)


def append(action: Action, ledger: Ledger, changes: Sequence[Change]) -> None:
    """Save the action, and these changes as its user's decisions on today's values."""
    action.save()
    current = in_force(ledger, named_records(changes))
    remaining = iter({change.subject: change for change in changes}.values())
    # Links come last, as an earlier change may be what frees their records.
    remaining = iter(sorted(remaining, key=lambda change: change.label == Label.MATCH))
    while batch := list(islice(remaining, BATCH)):
        named = Record.objects.filter(pk__in=named_records(batch))
        digests = dict(named.values_list("id", "digest"))
        commit(
            action,
            [
                DecisionEvent(
                    kind=change.kind,
                    record_id=change.record,
                    other_id=change.other,
                    label=change.label,
                    text=change.text,
                    clerk_id=None if change.label == Label.REOPENED else action.user_id,
                    household=action.household,
                    run_id=action.project.adopted_run_id,
                    record_digest=digests[change.record],
                    other_digest=digests.get(change.other),
                    replaces_id=int(current[change.subject]["id"])
                    if change.subject in current
                    else None,
                )
                for change in batch
                if change.label != Label.WITHDRAWN or change.subject in current
            ],
        )


def commit(action: Action, events: Sequence[DecisionEvent]) -> None:
    """Add events to a saved action and, unless it is blind, put them in force."""
    for event in events:
        event.project_id, event.action = action.project_id, action
    DecisionEvent.objects.bulk_create(events)
    if action.blind:
        return
    if replaced := [event.replaces_id for event in events if event.replaces_id]:
        Decision.objects.filter(event__in=replaced).delete()
    Decision.objects.bulk_create(
        Decision(
            event=event,
            project_id=event.project_id,
            kind=event.kind,
            record_id=event.record_id,
            other_id=event.other_id,
            label=event.label,
        )
        for event in events
        if event.label != Label.WITHDRAWN
    )
