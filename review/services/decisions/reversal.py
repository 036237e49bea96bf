"""The events that put back what some actions replaced, for undo and for taking back an import."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from review.models import Action, DecisionEvent
from review.models.decisions import Label
from review.services.decisions import groups, write
from review.services.decisions.conflicts import claimed
from review.services.decisions.in_force import InForce

_COPIED = (
    *("kind", "record_id", "other_id", "label", "text", "ruling"),
    *("clerk_id", "household", "run_id", "record_digest", "other_digest"),
)


@dataclass(frozen=True)
class Reversal:
    """Unsaved `events`, less those for the `overtaken` decisions, which have changed since.

    `clashing` are the events that would go against a link, an outcome or an answer made since.
    """

    events: list[DecisionEvent]
    overtaken: int
    clashing: list[DecisionEvent]


def reversal_of(in_force: InForce, actions: Sequence[Action]) -> Reversal:
    made = DecisionEvent.objects.filter(action__in=actions).select_related("replaces")
    first: dict[write.Subject, DecisionEvent] = {}
    last: dict[write.Subject, DecisionEvent] = {}
    for event in made.order_by("id"):
        subject = write.subject(event.kind, event.record_id, event.other_id)
        first.setdefault(subject, event)
        last[subject] = event
    entries = write.by_subject(in_force, [event.record_id for event in last.values()])
    current = DecisionEvent.objects.in_bulk([int(entry["id"]) for entry in entries.values()])

    events = []
    for subject, event in last.items():
        now = current[int(entries[subject]["id"])] if subject in entries else None
        expected = None if event.label == Label.WITHDRAWN else event.pk
        if (now and (now.restores_id or now.pk)) != expected:
            continue
        earlier = first[subject].replaces
        undoing = DecisionEvent(**{name: getattr(earlier or event, name) for name in _COPIED})
        undoing.replaces = now
        if earlier:
            undoing.restores_id = earlier.restores_id or earlier.pk
        else:
            undoing.label, undoing.text, undoing.ruling = Label.WITHDRAWN, "", False
        events.append(undoing)
    clashing = (_contradicting if actions[0].project.one_file else _clashing)(in_force, events)
    return Reversal(events, len(last) - len(events), clashing)


def _contradicting(in_force: InForce, events: list[DecisionEvent]) -> list[DecisionEvent]:
    """In one file, the events that would make two records both one person and two people."""
    restored = {
        groups.Answer(event.record_id, event.other_id, event.label == Label.MATCH): event
        for event in events
        if event.other_id and event.label in groups.FIRM
    }
    if not restored:
        return []
    named = [(answer.record, answer.other) for answer in restored]
    near = groups.answers_around(in_force, np.ravel(named), [e.replaces_id or 0 for e in events])
    refused = groups.contradicted([*groups.answers_in(near), *restored])
    return [restored[answer] for answer in refused if answer in restored]


def _clashing(in_force: InForce, events: list[DecisionEvent]) -> list[DecisionEvent]:
    claims = [claimed(event.label, event.record_id, event.other_id) for event in events]
    replaced = {event.replaces_id for event in events}
    about = in_force.about([record for records in claims for record in records])
    taken = {
        record
        for pk, *entry in about[["id", "label", "record", "other"]].tolist()
        if pk not in replaced
        for record in claimed(*entry)
    }
    return [event for event, own in zip(events, claims, strict=True) if taken.intersection(own)]
