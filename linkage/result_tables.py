"""The tables of a `Result`, from a run's records and its resolved pairs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints, Positions
from linkage.core.columns import Column
from linkage.core.gathering import taken
from linkage.core.pairs import Pairs
from linkage.core.records import ADDRESS, Records
from linkage.core.sides import SIDES, Side
from linkage.prepare import SHOWN, Prepared

FACTS = ("weight", "own_weight", "probability", "assigned", "needs_review", "ruling", "rules")


def pair_table(records: Records, pairs: Pairs) -> pa.Table:
    rows = {f"{side}_row": taken(records[side].rows, pairs[side]) for side in SIDES}
    return pa.table(rows | {name: pairs.facts[name] for name in FACTS})


def record_table(prepared: Prepared, side: Side, repeated: Positions, details: bool) -> pa.Table:
    """One file's table. `repeated` has the record that each may be a copy of, or MISSING."""
    ids, aside = prepared.ids[SIDES.index(side)], prepared.aside[SIDES.index(side)]
    rows, file = prepared.records[side].rows, prepared.listed[side]
    duplicate, reason = np.full(len(ids), MISSING, np.int32), np.zeros(len(ids), np.int8)
    duplicate[rows[repeated >= 0]] = rows[repeated[repeated >= 0]]
    duplicate[aside.rows], reason[aside.rows] = aside.copy_of, aside.reason
    columns = {"id": ids, "duplicate_of": duplicate, "set_aside": reason}
    if details:
        known, at = prepared.listed.columns, file.positions()
        columns["household"] = file.keys.take(taken(file.household, at))
        columns |= {name: _decoded(known.get(name), side, at) for name in SHOWN}
        columns["address"] = _address(known, side, at)
    return pa.table(columns)


def _decoded(column: Column | None, side: Side, at: Positions) -> pa.DictionaryArray:
    if column is None:
        return pa.nulls(len(at), pa.dictionary(pa.int32(), pa.string()))
    return _coded(taken(column[side], at), column.values)


def _coded(codes: Ints, values: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), values, safe=False)


def _address(columns: dict[str, Column], side: Side, at: Positions) -> pa.DictionaryArray:
    """The parts of the address in one line, as in 12 OAK ST 4 or RR 2 BOX 17."""
    parts = {name: columns[name] for name in ADDRESS if name in columns}
    # Housemates stand together, so a line is written once for each run of records that share it.
    opens = np.arange(len(at)) == 0
    for column in parts.values():
        opens[1:] |= column[side][1:] != column[side][:-1]
    first = np.flatnonzero(opens)
    line = pa.repeat("", len(first))
    for name, column in parts.items():
        lead = {"route": " RR ", "box": " BOX "}.get(name, " ")
        part = _decoded(column, side, first).dictionary_decode()
        line = pc.coalesce(pc.binary_join_element_wise(line, part, lead), line)
    lines = pc.if_else(pc.equal(line, ""), None, pc.ascii_ltrim(line, " ")).dictionary_encode()
    runs = taken(np.cumsum(opens, dtype=np.int32) - 1, at)
    return _coded(taken(lines.indices.fill_null(MISSING).to_numpy(), runs), lines.dictionary)
