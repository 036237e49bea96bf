"""Which columns and values two versions of a file share, however each was saved."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.roles.shapes import DATE
from linkage.standardise.coded import Coded
from linkage.standardise.dates import Order, UnknownOrderError, is_possible, parse_dates
from linkage.standardise.reconcile import with_centuries, with_epoch
from linkage.standardise.text import unpadded, whole_numbers
from linkage.strings.text import of_one_type

SAMPLE = 200
Orders = Mapping[str, Order]
"""The orders that a manager has given for a file's dates, by the columns' present headings."""


def same_headings(old: list[str], new: list[str]) -> dict[str, str]:
    """The old name of each new column that has one, in any letter case."""
    by_name = {name.casefold(): name for name in old if name not in new}
    shared = {name: name if name in old else by_name.pop(name.casefold(), "") for name in new}
    return {name: old_name for name, old_name in shared.items() if old_name}


def renamed(
    old: pa.Table, new: pa.Table, shared: dict[str, str], earlier: Ints | None, orders: Orders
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
            if np.mean(pc.is_in(*comparable(new[name], old[was], orders.get(was)))) > 0.5
        }
    rows = _spread(np.flatnonzero(earlier != MISSING))
    now = {name: _cells(new[name].take(rows), None) for name in fresh}
    before = {was: _cells(old[was].take(earlier[rows]), orders.get(was)) for was in lost}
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


def comparable(new: pa.ChunkedArray, old: pa.ChunkedArray, order: Order | None) -> list[pa.Array]:
    """Two versions of a column, in a form in which values are equal if they say the same.

    `order` is the one that a manager gave for the old version's dates.
    """
    texts = [plain(new), plain(old)]
    dates = _dates((new, order_after(new, old, order)), (old, order))
    if not dates:
        return texts
    # A mistyped date may be read in one version only, and must still equal itself in the other.
    unread = [text.filter(read.is_null()) for text, read in zip(texts, dates, strict=True)]
    return [
        pc.if_else(pc.is_in(text, others), text, pc.coalesce(read, text))
        for text, read, others in zip(texts, dates, unread[::-1], strict=True)
    ]


def order_after(new: pa.ChunkedArray, old: pa.ChunkedArray, order: Order | None) -> Order | None:
    """The order given for the old dates, unless the new ones, unlike them, plainly have another."""
    return None if order and _contradicts(new, order) and not _contradicts(old, order) else order


def _contradicts(column: pa.ChunkedArray, order: Order) -> bool:
    own, given = _dates((column, None)), _dates((column, order))
    return bool(own and pc.not_equal(own[0], given[0].fill_null("")).true_count)


def read_otherwise(old: pa.ChunkedArray, batch: pa.ChunkedArray, order: Order | None) -> bool:
    """Whether appending a batch changes what its dates or the old ones say.

    A column is read in one order: the one given, or the one that all its values show.
    """
    if order:
        return order_after(batch, old, order) is None
    chunks = [chunk for part in of_one_type(old, batch) for chunk in part.chunks]
    joined, start = _dates((pa.chunked_array(chunks), None)), 0
    for part in (old, batch):
        alone, span = _dates((part, None)), slice(start, start := start + len(part))
        if alone and (not joined or pc.not_equal(alone[0], joined[0][span]).true_count):
            return True
    return False


def _dates(*versions: tuple[pa.ChunkedArray, Order | None]) -> list[pa.Array]:
    """Each version's whole dates, with null for its other values; none unless they are dates."""
    if not any(_holds_dates(column) for column, _ in versions):
        return []
    try:
        parsed = [parse_dates(Coded.of(column), order) for column, order in versions]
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


def _cells(column: pa.ChunkedArray, order: Order | None) -> set[tuple[int, str]]:
    """Each row with its value as typed and, if it is a date, also in the standard form."""
    forms = [plain(column), *_dates((column, order))]
    return {
        (row, text)
        for form in forms
        for row, text in enumerate(form.to_pylist())
        if text is not None
    }


def _spread(rows: Ints) -> Ints:
    return rows[:: len(rows) // SAMPLE + 1]
