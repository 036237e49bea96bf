"""Rulings: the decisions by which a manager settles a doubt or overrules someone.

Only a manager changes one. It lapses like any other decision if the records' values change, or
if the manager's work is voided.
"""

from collections.abc import Sequence

from django.db.models import F

from review.models import Action, DecisionEvent
from review.models.decisions import CLOSING_OUTCOMES, Kind, Label
from review.services.decisions.in_force import NONE, InForce
from review.services.decisions.write import Change, batches, by_subject, named_records


def overturning(in_force: InForce, changes: Sequence[Change]) -> set[Change]:
    """The changes that would replace a ruling, or close a record that a ruling left open."""
    current = by_subject(in_force, named_records(changes))
    ruled = {subject for subject, entry in current.items() if entry["ruling"]}
    closing = [change for change in changes if change.label in CLOSING_OUTCOMES]
    cleared = DecisionEvent.objects.filter(
        ruling=True,
        kind=Kind.OUTCOME,
        label=Label.WITHDRAWN,
        action__undone=False,
        action__cause__in=[Action.Cause.REVIEW, Action.Cause.FINISH],
        record_digest=F("record__digest"),
    ).exclude(replaces__label=Label.REOPENED)
    left_open = {
        record
        for batch in batches([change.record for change in closing])
        for record in cleared.filter(record__in=batch).values_list("record", flat=True)
    }
    return {change for change in changes if change.subject in ruled} | {
        change for change in closing if change.record in left_open
    }


def overrules(in_force: InForce, changes: Sequence[Change], user: int) -> bool:
    """Whether these changes settle an unsure pair, or replace someone else's answer."""
    current = by_subject(in_force, named_records(changes))
    replaced = (current[c.subject] for c in changes if c.settles and c.subject in current)
    return any(
        entry["label"] == Label.UNSURE or entry["clerk"] not in (user, NONE) for entry in replaced
    )
