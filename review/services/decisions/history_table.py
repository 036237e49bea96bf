"""The history of decisions as a table, for export."""

from itertools import islice

import pyarrow as pa

from review.models import DecisionEvent, Project
from review.models.decisions import Kind, Label

_COLUMNS = {
    "time": ("action__created", pa.timestamp("us", "UTC")),
    "user": ("action__user__username", pa.string()),
    "cause": ("action__cause", pa.string()),
    "second_review": ("action__blind", pa.bool_()),
    "subject": ("kind", pa.int8()),
    "side": ("record__side", pa.string()),
    "record_id": ("record__source_id", pa.string()),
    "other_id": ("other__source_id", pa.string()),
    "answer": ("label", pa.int8()),
    "text": ("text", pa.string()),
    "decided_by": ("clerk__username", pa.string()),
    "run": ("run__number", pa.int32()),
}


def decision_history(project: Project, place: int | None = None) -> pa.Table:
    """One row for each event, oldest first. `other_id` is a pair's census id, or a primary's id."""
    events = DecisionEvent.objects.filter(project=project).order_by("id")
    if place is not None:
        events = events.filter(id__lte=place)
    rows = events.values_list(*(field for field, _ in _COLUMNS.values())).iterator(20_000)
    schema = pa.schema((name, kind) for name, (_, kind) in _COLUMNS.items())
    batches = []
    while batch := list(islice(rows, 20_000)):
        batches.append(pa.record_batch(list(map(list, zip(*batch, strict=True))), schema=schema))
    table = pa.Table.from_batches(batches, schema)
    words = {
        "subject": ["", *(kind.name.lower() for kind in Kind)],
        "answer": [label.code for label in Label],
    }
    for name, choices in words.items():
        table = table.set_column(
            schema.names.index(name), name, pa.array(choices).take(table[name])
        )
    return table
