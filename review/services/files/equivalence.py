"""Which columns and values two versions of a file share, however each was saved."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.roles.shapes import DATE
from linkage.standardise.coded import Coded
from linkage.standardise.dates import UnknownOrderError, is_possible, parse_dates
from linkage.standardise.reconcile import with_centuries, with_epoch
from linkage.standardise.text import unpadded, whole_numbers

SAMPLE = 200


def same_headings(old: list[str], new: list[str]) -> dict[str, str]:
    """The old name of each new column that has one, in any letter case."""
    by_name = {name.casefold(): name for name in old if name not in new}
    shared = {name: name if name in old else by_name.pop(name.casefold(), "") for name in new}
    return {name: old_name for name, old_name in shared.items() if old_name}


def renamed(
    old: pa.Table, new: pa.Table, shared: dict[str, str], earlier: Ints | None
) -> dict[str, str]:
    """Of the columns not yet shared, those with mostly the same values under a new heading.

    `earlier` has each new row's old row. Without it, a column must also have kept its place.
    """
    fresh = [name for name in new.column_names if name not in shared]
    lost = [name for name in old.column_names if name not in shared.values()]
    if earlier is None:
        return {
            name: was
            for name, was in zip(new.column_names, old.column_names, strict=False)
            if name in fresh and was in lost
            if np.mean(pc.is_in(*comparable(new[name], old[was]))) > 0.5
        }
    rows = _spread(np.flatnonzero(earlier != MISSING))
    now = {name: _cells(new[name].take(rows)) for name in fresh}
    before = {was: _cells(old[was].take(earlier[rows])) for was in lost}
    agreeing = {(name, was): len(now[name] & before[was]) for name in fresh for was in lost}
    found: dict[str, str] = {}
    for name, was in sorted(agreeing, key=lambda pair: -agreeing[pair]):
        if agreeing[name, was] * 2 < max(len(rows), 1):
            break
        if name not in found and was not in found.values():
            found[name] = was
    return found


def plain(values: pa.ChunkedArray) -> pa.Array:
    """Without surrounding spaces, and with 00024, 24.0 and 2.4E+01 as 24."""
    trimmed = pc.utf8_trim_whitespace(values.combine_chunks())
    whole = whole_numbers(trimmed)
    return unpadded(pc.if_else(pc.equal(whole, ""), trimmed, whole))


def comparable(*versions: pa.ChunkedArray) -> list[pa.Array]:
    """Versions of a column, in a form in which values are equal if they say the same."""
    texts = list(map(plain, versions))
    dates = _dates(*versions)
    return list(map(pc.coalesce, dates, texts)) if dates else texts


def read_otherwise(whole: pa.ChunkedArray, parts: list[pa.ChunkedArray]) -> bool:
    """Whether joining the parts changes what their dates say: a column is read in one order."""
    joined, start = _dates(whole), 0
    for part in parts:
        alone, span = _dates(part), slice(start, start := start + len(part))
        if alone and (not joined or pc.not_equal(alone[0], joined[0][span]).true_count):
            return True
    return False


def _dates(*versions: pa.ChunkedArray) -> list[pa.Array]:
    """Each version's whole dates, with null for its other values; none unless they are dates."""
    if not any(map(_holds_dates, versions)):
        return []
    try:
        parsed = [parse_dates(Coded.of(version), None) for version in versions]
    except UnknownOrderError:
        return []
    dates = []
    for own, other in zip(parsed, reversed(parsed), strict=True):
        read = with_centuries(with_epoch(own, other), other)
        days = [day if day.isdigit() and is_possible(day) else None for day in read.values.tolist()]
        dates.append(pa.array(days, pa.string()).take(read.codes))
    return dates


def _holds_dates(column: pa.ChunkedArray) -> bool:
    sample = column.take(_spread(np.flatnonzero(pc.not_equal(column, ""))))
    dated = pc.match_substring_regex(sample, rf"^\s*({DATE})\s*$", ignore_case=True)
    return int(np.count_nonzero(dated)) > 0.8 * len(sample)


def _cells(column: pa.ChunkedArray) -> set[tuple[int, str]]:
    return set(enumerate(comparable(column)[0].to_pylist()))


def _spread(rows: Ints) -> Ints:
    return rows[:: len(rows) // SAMPLE + 1]
