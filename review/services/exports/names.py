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
from linkage.strings.text import as_strings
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
    for part in _PARTS:
        census, survey = (_names(index, side, part, rows[side]) for side in SIDES)
        judged, judged_as = _worth_judging(census, survey)
        census, survey = census.take(judged), survey.take(judged)
        others = [_others(index, side, rows[side][judged]) for side in SIDES if part == "first"]
        suggested = suggest_codes(*spelt_for_codes(census, survey), part, *others)
        chosen = changed.filter(pc.equal(changed["part"], part))
        keys = pair_keys(*(chosen[f"{side}_row"].to_numpy() for side in SIDES))
        place = pc.index_in(pair_keys(rows["census"], rows["survey"]), pa.array(keys))
        graded, at = grade_typed(census, survey, part), pa.array(judged_as).take(back)
        columns = {
            "grade": graded.labels().take(at),
            "measures": graded.measure_labels().take(at),
            "code": pc.coalesce(chosen["code"].take(place), suggested[judged_as]).take(back),
        }
        for name, column in columns.items():
            table = table.append_column(f"{part}_name_{name}", column)
    return table


def _worth_judging(census: pa.StringArray, survey: pa.StringArray) -> tuple[Ints, Ints]:
    """The pairs whose names differ, and one of each name that is the same on both sides.

    With them comes each pair's place among those.
    """
    alike = census.dictionary_encode().indices.to_numpy()
    kinds = np.where(np.asarray(pc.equal(census, survey)), alike, -1 - np.arange(len(census)))
    return np.unique(kinds, return_index=True, return_inverse=True)[1:]


def _names(index: RunIndex, side: Side, part: str, rows: Ints) -> pa.StringArray:
    """The names that the review screen grades."""
    return as_strings(people.names(index, side, part, rows + index.span(side).start))


def _others(index: RunIndex, side: Side, rows: Ints) -> list[pa.StringArray]:
    """The names with which a first name may have been exchanged."""
    middle = people.facets_of(index).get("middle")
    parts = ["last", "middle"] if middle and middle.sources[side] else ["last"]
    return [_names(index, side, part, rows) for part in parts]
