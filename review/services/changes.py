"""What a new upload would do to a file: who is added, changed and left out."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import MISSING, Flags, Ints
from linkage.errors import InputError
from linkage.reading import SourceTable, record_ids
from linkage.reading.table import name_rows
from review.models import DataFile, Mode
from review.services import files, records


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


def plan(current: DataFile | None, table: SourceTable, id_column: str, mode: str) -> Changes:
    """Records are known by their ids. Without ids, only identical values make the same record."""
    data, ids = table.data, record_ids(table, id_column or None)
    earlier = np.full(len(ids), MISSING)
    retyped, changed = np.zeros((2, len(ids)), bool)
    if current is None:
        return Changes(data, ids, earlier, retyped, changed, earlier[:0], {})
    old = files.source_table(current).data
    shared = _shared_columns(current.columns, data.column_names, mode)
    if current.id_column and id_column:
        earlier = _places_by_id(ids, files.source_ids(current))
    elif mode == Mode.REPLACE and shared:
        earlier = _places(_keys(data.select(list(shared))), _keys(old.select(shared.values())))

    kept = np.flatnonzero(earlier != MISSING)
    for name, old_name in list(shared.items()):
        now, before = data[name].take(kept), old[old_name].take(earlier[kept])
        differs = pc.not_equal(now, before)
        rows = kept[differs.to_numpy().astype(bool)]
        matters = pc.not_equal(plain(now.filter(differs)), plain(before.filter(differs)))
        really = rows[matters.to_numpy().astype(bool)]
        if name.casefold() != old_name.casefold() and len(really) > len(kept) / 2:
            del shared[name]  # Not a new heading, but another column in the old one's place.
        else:
            retyped[rows] = changed[really] = True
    left_out = np.ones(current.rows, bool)
    left_out[earlier[kept]] = False
    replacement = Changes(data, ids, earlier, retyped, changed, np.flatnonzero(left_out), shared)
    if mode == Mode.REPLACE:
        return replacement
    _check_appendable(current, table, id_column, replacement)
    return _appended(current, old, replacement)


def _shared_columns(old: list[str], new: list[str], mode: str) -> dict[str, str]:
    """Pair columns by name, in any case; or by place, where only the heading has changed."""
    by_name = {name.casefold(): name for name in old if name not in new}
    shared = {name: name if name in old else by_name.pop(name.casefold(), "") for name in new}
    if len(old) == len(new) and mode == Mode.REPLACE:
        for name, old_name in zip(new, old, strict=True):
            if not shared[name] and old_name not in shared.values():
                shared[name] = old_name
    return {name: old_name for name, old_name in shared.items() if old_name}


def plain(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Without surrounding spaces, and with 00024 and 24.0 as 24."""
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(values), r"^0*(\d+)(\.0+)?$", r"\1")


def _places_by_id(ids: pa.Array, old_ids: pa.ChunkedArray) -> Ints:
    """Ids that a spreadsheet has stripped of their zeros still count, unless some then coincide."""
    places = _places(ids, old_ids)
    if np.count_nonzero(places != MISSING) < min(len(ids), len(old_ids)):
        both = plain(ids), plain(old_ids)
        if all(len(pc.unique(some)) == len(some) for some in both):
            return _places(*both)
    return places


def _places(wanted: pa.Array | pa.ChunkedArray, among: pa.ChunkedArray) -> Ints:
    places = pc.index_in(wanted, among).fill_null(MISSING)
    return places.to_numpy().astype(np.int64)


def _keys(data: pa.Table) -> pa.ChunkedArray:
    """Each row's values, with a count that tells identical rows apart."""
    packed = records.pack(pa.table(list(map(plain, data.columns)), data.column_names))
    copy = pc.subtract(pc.rank(packed, tiebreaker="first"), pc.rank(packed, tiebreaker="min"))
    return pc.binary_join_element_wise(packed, copy.cast(pa.string()), "#")


def _check_appendable(current: DataFile, table: SourceTable, id_column: str, new: Changes) -> None:
    if new.shared.get(id_column, id_column) != current.id_column:
        wanted = f'the id column "{current.id_column}"' if current.id_column else "row numbers"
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


def _appended(current: DataFile, old: pa.Table, new: Changes) -> Changes:
    """The present rows, and then those of the upload that are not there already."""
    names = [new.shared.get(column, column) for column in new.data.column_names]
    fresh = new.data.rename_columns(names).filter(new.earlier == MISSING)
    both = pa.concat_tables([old, fresh], promote_options="default")
    data = pa.table([column.fill_null("") for column in both.columns], both.column_names)
    ids = record_ids(SourceTable(current.name, data), current.id_column or None)
    earlier = np.concatenate([np.arange(len(old)), np.full(len(fresh), MISSING)])
    shared = {name: name for name in current.columns}
    nobody = np.zeros(len(ids), bool)
    return Changes(data, ids, earlier, nobody, nobody, earlier[:0], shared)
