"""Reading what a run found: its spec, its report and its tables."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from linkage.core.sides import SIDES, Side
from linkage.results import Level, Report, TableName, Term
from linkage.spec import Spec
from review.models import Run
from review.services.files import versions
from review.services.storage import tables

_FURTHER = {"first_name": "by another name", "last_name": "by another name"}
"""How a term came by its level, where not by its own columns."""


class Part(NamedTuple):
    """One addend of a pair's weight. `level` is None for a blank field or a term without levels."""

    term: Term
    level: Level | None
    weight: float


def outdated(run: Run) -> bool:
    """Whether a file has been replaced or appended to since the run."""
    current = [versions.current_file(run.project, side) for side in SIDES]
    return current != [run.census_file, run.survey_file]


def spec_of(run: Run) -> Spec:
    return msgspec.convert(run.spec, Spec)


def report_of(run: Run) -> Report:
    return msgspec.convert(run.report, Report)


def run_table(run: Run, name: TableName) -> pa.Table:
    """One of a `Result`'s tables, mapped into memory. A file's table gains `record`, its ids."""
    name = "census" if run.one_file and name == "survey" else name
    table = tables.load_table(f"{run.folder}/{name}.arrow")
    if name == "pairs":
        if "ruling" not in table.column_names:  # Version 0.1.0 had no rules.
            table = table.append_column("ruling", pa.array(np.zeros(len(table), np.int8)))
            table = table.append_column("rules", pa.array(np.zeros(len(table), np.int32)))
        return table
    if "set_aside" not in table.column_names:  # Version 0.1.0 set no record aside.
        table = table.append_column("set_aside", pa.array(np.zeros(len(table), np.int8)))
    return table.append_column("record", pa.array(versions.record_pks(run.files[name])))


def pairs_holding(run: Run, side: Side, record_pks: Sequence[int]) -> pa.Table:
    """The run's pairs that hold any of these records, with `census` and `survey` as Record ids."""
    wanted = np.isin(versions.record_pks(run.files[side]), record_pks)
    pairs, sides = run_table(run, "pairs"), SIDES if run.one_file else [side]
    held = np.any([wanted[pairs[f"{end}_row"].to_numpy()] for end in sides], axis=0)
    pairs = pairs.filter(held)
    for end in SIDES:
        pks = versions.record_pks(run.files[end])[pairs[f"{end}_row"].to_numpy()]
        pairs = pairs.append_column(end, pa.array(pks))
    return pairs


def explain(report: Report, pairs: pa.Table, row: int) -> list[Part]:
    """The parts that add up to the weight of one row of the run's pairs (`Pair.row`)."""
    levels, parts = pairs["levels"][row].as_py(), pairs["parts"][row].as_py()
    # Version 0.1.0 compared no further columns.
    further = pairs["further"][row].as_py() if "further" in pairs.column_names else ()
    rows = zip_longest(report.fit.terms, levels, parts, further)
    return [Part(term, _level(term, at, other), weight) for term, at, weight, other in rows]


def _level(term: Term, number: int, further: bool) -> Level | None:
    if not 0 <= number < len(term.levels):
        return None
    level = term.levels[number]
    if not further:
        return level
    how = _FURTHER.get(term.name, "by a further column")
    return msgspec.structs.replace(level, label=f"{level.label}, {how}")
