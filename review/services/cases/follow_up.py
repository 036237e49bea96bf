"""The list of records that goes out to the field. `importing` reads it when it comes back."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.sides import SIDES
from linkage.writing.formats import Tabular, with_fields
from review.models import DecisionEvent
from review.models.decisions import Kind, Label
from review.services.decisions.importing import ANSWERS
from review.services.decisions.status import Purpose, Statuses
from review.services.files import versions
from review.services.files.versions import row_numbering
from review.services.storage.numbering import Nodes


def awaiting(statuses: Statuses) -> Nodes:
    """The nodes that a clerk has sent for follow-up."""
    return statuses.with_outcome(Label.FOLLOW_UP)


def unmatched(statuses: Statuses) -> Nodes:
    """Survey nodes with no link, and with no outcome that says why there can be none."""
    index, wanted = statuses.index, statuses.needs_match(Purpose.FIELD)
    return np.flatnonzero(wanted[index.census_size :]) + index.census_size


def follow_up_list(statuses: Statuses, unmatched_too: bool = False) -> Tabular:
    """Records by household, survey first, with their fields and blank columns for the answers.

    The answers start blank so that a list which comes back late cannot undo newer decisions.
    """
    index, waiting = statuses.index, awaiting(statuses)
    nodes = np.concatenate([waiting, unmatched(statuses)]) if unmatched_too else waiting
    nodes = nodes[np.lexsort((nodes, index.home[nodes], nodes < index.census_size))]
    in_census = nodes < index.census_size
    rows = {
        "census": pa.array(index.rows(nodes), mask=~in_census),
        "survey": pa.array(index.rows(nodes), mask=in_census),
    }
    written = DecisionEvent.objects.filter(decision__project=index.project_id, kind=Kind.NOTE)
    notes = dict(written.values_list("record", "text"))
    table = {
        **{f"{side}_id": index.tables[side]["id"].take(rows[side]) for side in SIDES},
        **dict.fromkeys(ANSWERS, pa.nulls(len(nodes), pa.string())),
        "listed_for": pc.if_else(np.isin(nodes, waiting), "follow-up", "no link"),
        "clerk_note": pa.array(map(notes.get, index.records[nodes].tolist()), pa.string()),
        **{f"{side}_row": rows[side] for side in SIDES},
    }
    if numbering := row_numbering(index.run):
        table["numbering"] = pa.repeat(numbering, len(nodes))
    sources = (versions.source_table(index.files[side]).data for side in SIDES)
    return with_fields(pa.table(table), *sources)
