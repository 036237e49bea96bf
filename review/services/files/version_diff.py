"""What a new upload would do to a file: who is added, changed and left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags, Ints
from linkage.errors import InputError
from linkage.reading import SourceTable, record_ids
from linkage.reading.layout import roomy
from linkage.reading.table import name_rows
from linkage.standardise.coded import flags
from linkage.strings.text import side_by_side
from review.models import DataFile, Mode, Record
from review.models.records import unpack_columns
from review.services.files import choices, records, versions
from review.services.files.equivalence import (
    Orders,
    comparable,
    plain,
    read_otherwise,
    renamed,
    same_headings,
)

MOST_CONFUSED = 0.2
"""Columns in which more of a file's people look alike do not identify even the rest."""


@dataclass(frozen=True)
class Changes:
    """The next version of a file, row by row, against the current one."""

    data: pa.Table
    ids: pa.StringArray
    earlier: Ints
    """Each row's row in the current version, or MISSING if it is new."""
    retyped: Flags
    """Whether a value differs at all, in a column that both versions have."""
    changed: Flags
    """Whether it differs by more than what saving in a spreadsheet does to it."""
    removed: Ints
    """The rows of the current version that the next leaves out."""
    shared: dict[str, str]
    """The current name of each column that both versions have."""
    corrections: dict[str, Ints]
    """The rows that are changed in each column."""


def plan(current: DataFile | None, table: SourceTable, id_column: str, mode: str) -> Changes:
    """Compare an upload with the current version, by id or else by identical values."""
    data, ids = table.data, record_ids(table, unpack_columns(id_column))
    earlier = np.full(len(ids), MISSING)
    retyped, changed = np.zeros((2, len(ids)), bool)
    if current is None:
        return Changes(data, ids, earlier, retyped, changed, earlier[:0], {}, {})
    old = versions.source_table(current).data
    shared = same_headings(current.columns, data.column_names)
    orders = choices.date_orders(current)
    key = unpack_columns(id_column)
    if (places := _places_by_key(current, data, key, shared, ids)) is not None:
        earlier = places
        if mode == Mode.REPLACE:
            shared |= renamed(old, data, shared, earlier, orders)
    elif mode == Mode.REPLACE:
        shared |= renamed(old, data, shared, None, orders)
        earlier = _places_by_values(old, data, shared, orders)

    kept, corrections = np.flatnonzero(earlier != MISSING), {}
    for name, old_name in shared.items():
        differs = np.asarray(
            pc.not_equal(data[name].take(kept), old[old_name].take(earlier[kept])), bool
        )
        if len(rows := kept[differs]):
            now, before = comparable(data[name], old[old_name], orders.get(old_name))
            corrections[name] = rows[
                flags(pc.not_equal(now.take(rows), before.take(earlier[rows])))
            ]
            retyped[rows] = changed[corrections[name]] = True
    # Ids often run from 1 in any file: alone they do not show that these are the same people.
    exchanged = min(old.num_columns, data.num_columns) - len(shared)
    if mode == Mode.REPLACE and exchanged > len(shared.keys() - set(key)):
        retyped[kept] = changed[kept] = True
    left_out = np.ones(current.rows, bool)
    left_out[earlier[kept]] = False
    removed = np.flatnonzero(left_out)
    replacement = Changes(data, ids, earlier, retyped, changed, removed, shared, corrections)
    if mode == Mode.REPLACE:
        return replacement
    _check_appendable(current, table, key, replacement)
    return _appended(current, old, replacement, orders)


def _places_by_key(
    current: DataFile, data: pa.Table, key: Sequence[str], shared: dict[str, str], ids: pa.Array
) -> Ints | None:
    """Each row's old row by its id, if the old rows have such ids or can be given them.

    An id of several columns is compared part by part, in whatever order the columns now stand.
    """
    was = [shared.get(name) for name in key]
    if key and all(was) and (len(key) > 1 or was != list(current.id_columns)):
        old = versions.source_table(current).data.select(was).columns
        if _distinct(_side_by_side(old)):
            return _places_by_id(data.select(key).columns, old)
    if key and current.id_column:
        return _places_by_id([pa.chunked_array([ids])], [versions.source_ids(current)])
    return None


def _places_by_id(new: list[pa.ChunkedArray], old: list[pa.ChunkedArray]) -> Ints:
    """Each id's old row, ignoring leading zeros unless some ids would then coincide."""
    places = _places(_side_by_side(new), _side_by_side(old))
    if np.count_nonzero(places != MISSING) < min(len(places), len(old[0])):
        both = [_side_by_side(list(map(plain, parts))) for parts in (new, old)]
        if all(map(_distinct, both)):
            return _places(*both)
    return places


def _side_by_side(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    return side_by_side(parts, Record.SEPARATOR) if parts[1:] else parts[0]


def _distinct(values: pa.ChunkedArray) -> bool:
    return len(pc.unique(values)) == len(values)


def _places(wanted: pa.Array | pa.ChunkedArray, among: pa.Array | pa.ChunkedArray) -> Ints:
    places = pc.index_in(wanted, among).fill_null(MISSING)
    return places.to_numpy().astype(np.int64)


def _places_by_values(old: pa.Table, new: pa.Table, shared: dict[str, str], orders: Orders) -> Ints:
    """Each row's identical old row, in order; none if only a lost column told them apart."""
    nowhere = np.full(len(new), MISSING)
    if not shared:
        return nowhere
    pairs = (comparable(new[name], old[was], orders.get(was)) for name, was in shared.items())
    columns = zip(*pairs, strict=True)
    now, before = (records.pack(pa.table(list(side), list(shared))) for side in columns)
    copies = _copies(before)
    places = _places(_numbered(now, _copies(now)), _numbered(before, copies))
    if len(shared) == old.num_columns:
        return places
    confused = np.asarray(pc.is_in(before, before.filter(copies != _copies(records.pack(old)))))
    if confused.mean() > MOST_CONFUSED:
        return nowhere
    return np.where(confused[places], MISSING, places)


def _copies(rows: pa.ChunkedArray) -> Ints:
    """How many earlier rows are the same as each."""
    first, least = (pc.rank(rows, tiebreaker=rule).to_numpy() for rule in ("first", "min"))
    return first - least


def _numbered(rows: pa.ChunkedArray, copies: Ints) -> pa.ChunkedArray:
    return side_by_side([rows, pa.array(copies).cast(pa.string())], "#")


def _check_appendable(
    current: DataFile, table: SourceTable, key: Sequence[str], new: Changes
) -> None:
    if {new.shared.get(name, name) for name in key} != set(current.id_columns):
        named = " + ".join(current.id_columns)
        wanted = f'the id column "{named}"' if current.id_column else "row numbers"
        raise InputError(f"To be appended, {table.name} must also use {wanted} as its ids.")
    if absent := [column for column in current.columns if column not in new.shared.values()]:
        raise InputError(
            f"{table.name} cannot be appended, as it lacks these columns: {', '.join(absent)}. "
            "Give it the same headings as the present file, even over empty columns."
        )
    # A late batch that numbers its people from 1 again must not overwrite the first batch.
    if len(clashes := np.flatnonzero(new.changed)):
        raise InputError(
            f"{table.name} cannot be appended: the present file has other values under the same "
            f'ids, starting with "{new.ids[clashes[0]]}" ({name_rows(table, clashes)}). Give new '
            "people new ids. To correct records, replace the file."
        )


def _appended(current: DataFile, old: pa.Table, new: Changes, orders: Orders) -> Changes:
    """The present rows, and then those of the upload that are not there already."""
    names = [new.shared.get(column, column) for column in new.data.column_names]
    fresh = new.data.rename_columns(names).filter(new.earlier == MISSING)
    both = pa.concat_tables([old, fresh], promote_options="permissive")
    data = roomy(pa.table([column.fill_null("") for column in both.columns], both.column_names))
    for name in current.columns:
        if read_otherwise(old[name], fresh[name], orders.get(name)):
            raise InputError(
                f'The file cannot be appended: its dates in "{name}" have the day, month and year '
                "in another order than the present file's. Write them alike, or as 1909-08-10."
            )
    ids = record_ids(SourceTable(current.name, data), current.id_columns)
    earlier = np.concatenate([np.arange(len(old)), np.full(len(fresh), MISSING)])
    shared = {name: name for name in current.columns}
    nobody = np.zeros(len(ids), bool)
    return Changes(data, ids, earlier, nobody, nobody, earlier[:0], shared, {})


def earlier_headings(earlier: DataFile, later: DataFile) -> dict[str, str]:
    """The heading in an earlier version of each column that a later version shares with it."""
    old, new = (versions.source_table(version).data for version in (earlier, later))
    rows = _places(*(pa.array(versions.record_pks(version)) for version in (later, earlier)))
    shared = same_headings(earlier.columns, later.columns)
    return shared | renamed(old, new, shared, rows, {})
