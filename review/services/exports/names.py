"""Name grades and match-score codes for exported pairs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.accuracy.truth import pair_keys
from linkage.core.arrays import Ints
from linkage.core.sides import SIDES, Side
from linkage.names.as_compared import grade_typed, spelt_for_codes
from linkage.names.codes import suggest_codes
from linkage.names.texts import NamePart
from linkage.writing.formats import in_batches
from review.services.decisions import status_tables
from review.services.decisions.status import Statuses
from review.services.runs import people
from review.services.runs.index import RunIndex

_PARTS: tuple[NamePart, ...] = ("first", "last")


def with_name_grades(table: pa.Table, statuses: Statuses) -> pa.RecordBatchReader:
    """Add each name's grade, measures and code, a clerk's code in place of the suggested one."""
    changed = status_tables.name_codes(statuses)
    return in_batches(table, lambda part: _graded(part, statuses.index, changed))


def _graded(table: pa.Table, index: RunIndex, changed: pa.Table) -> pa.Table:
    paired = np.asarray(pc.and_(table["census_row"].is_valid(), table["survey_row"].is_valid()))
    rows = {side: table[f"{side}_row"].filter(paired).to_numpy() for side in SIDES}
    back = pa.array(paired.cumsum() - 1, mask=~paired)
    names = {side: _names(index, side, rows[side]) for side in SIDES}
    others = [[names[side][part] for part in names[side] if part != "first"] for side in SIDES]
    for part in _PARTS:
        census, survey = (names[side][part] for side in SIDES)
        suggested = pa.array(suggest_codes(*spelt_for_codes(census, survey), part, *others))
        chosen = changed.filter(pc.equal(changed["part"], part))
        keys = pair_keys(*(chosen[f"{side}_row"].to_numpy() for side in SIDES))
        place = pc.index_in(pair_keys(rows["census"], rows["survey"]), pa.array(keys))
        graded = grade_typed(census, survey, part)
        columns = {
            "grade": graded.labels(),
            "measures": graded.measure_labels(),
            "code": pc.coalesce(chosen["code"].take(place), suggested),
        }
        for name, column in columns.items():
            table = table.append_column(f"{part}_name_{name}", column.take(back))
    return table


def _names(index: RunIndex, side: Side, rows: Ints) -> dict[str, pa.ChunkedArray]:
    """The names that the review screen grades. Encoded, each distinct one is folded only once."""
    parts = ["first", "last"]
    if (middle := people.facets_of(index).get("middle")) and middle.sources[side]:
        parts.append("middle")
    nodes = rows + index.span(side).start
    return {part: people.names(index, side, part, nodes).dictionary_encode() for part in parts}
