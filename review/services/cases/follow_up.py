"""The list of records that goes out to the field. `importing` reads it when it comes back."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.core.sides import SIDES
from linkage.writing.formats import Rows, with_fields
from review.models import DecisionEvent
from review.models.decisions import Kind, Label
from review.services.decisions.importing import ANSWERS
from review.services.decisions.status import Standing
from review.services.files import versions
from review.services.files.versions import row_numbering


def awaiting(standing: Standing) -> Ints:
    """The nodes that a clerk has sent for follow-up."""
    return standing.outcomes.record[standing.outcomes.label == Label.FOLLOW_UP]


def unmatched(standing: Standing) -> Ints:
    """Survey nodes with no link, and with no outcome that says why there can be none."""
    graph, outcomes = standing.graph, standing.outcomes
    wanted = standing.partner == MISSING
    explained = (Label.FOLLOW_UP, Label.DUPLICATE, Label.OUT_OF_SCOPE, Label.TEXT)
    wanted[outcomes.record[np.isin(outcomes.label, explained)]] = False
    return np.flatnonzero(wanted[graph.census_size :]) + graph.census_size


def follow_up_list(standing: Standing, unmatched_too: bool = False) -> Rows:
    """Records by household, survey first, with their fields and blank columns for the answers.

    The answers start blank so that a list which comes back late cannot undo newer decisions.
    """
    graph, waiting = standing.graph, awaiting(standing)
    nodes = np.concatenate([waiting, unmatched(standing)]) if unmatched_too else waiting
    nodes = nodes[np.lexsort((nodes, graph.home[nodes], nodes < graph.census_size))]
    in_census = nodes < graph.census_size
    rows = {
        "census": pa.array(graph.rows(nodes), mask=~in_census),
        "survey": pa.array(graph.rows(nodes), mask=in_census),
    }
    written = DecisionEvent.objects.filter(decision__project=graph.run.project_id, kind=Kind.NOTE)
    notes = dict(written.values_list("record", "text"))
    table = {
        **{f"{side}_id": graph.tables[side]["id"].take(rows[side]) for side in SIDES},
        **dict.fromkeys(ANSWERS, pa.nulls(len(nodes), pa.string())),
        "listed_for": pc.if_else(np.isin(nodes, waiting), "follow-up", "no link"),
        "clerk_note": pa.array(map(notes.get, graph.records[nodes].tolist()), pa.string()),
        **{f"{side}_row": rows[side] for side in SIDES},
    }
    if numbering := row_numbering(graph.run):
        table["numbering"] = pa.repeat(numbering, len(nodes))
    sources = (versions.source_table(getattr(graph.run, f"{side}_file")).data for side in SIDES)
    return with_fields(pa.table(table), *sources)
