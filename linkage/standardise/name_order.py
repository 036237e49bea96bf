"""Putting first names first, where people write their two names in either order.

Each record is taken to hold a given name and a surname, exchanged with some chance, and EM finds
which words are which. Where the same words serve as both, as in a chain of fathers, nothing
outweighs the order as written, so Ahmed Mohamed and Mohamed Ahmed stay two names.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from linkage.core.arrays import Flags
from linkage.core.columns import Column
from linkage.core.sides import SIDES, BySide, Side

LEAST_EXCHANGED = 0.04
"""Up to this share, exchanged names are slips, which the comparison of first names allows for."""
FEWEST_NAMES = 50
NAMES_TRIED = 20_000
STEPS = 12
UNSEEN = 0.5
"""Every word counts as this many given names and surnames, so that a rare one decides little."""


def put_in_order(columns: dict[str, Column], split: Collection[Side]) -> list[str]:
    """Move leading surnames to the last name, in place, and return a note if any were moved.

    `split` are the files whose parts come from a full name.
    """
    first, middle, last = (columns.get(f"{part}_name") for part in ("first", "middle", "last"))
    if first is None or last is None or (exchanged := _exchanged_records(first, last)) is None:
        return []
    firsts, middles, lasts = [], [], []
    for side in SIDES:
        turned, given = exchanged[side], last[side]
        if middle:
            # After a leading surname, the given names follow in their own order.
            several = turned & (middle[side] >= 0) & (side in split)
            given = np.where(several, middle[side], given)
            middles.append(np.where(several, last[side], middle[side]))
        firsts.append(np.where(turned, given, first[side]))
        lasts.append(np.where(turned, first[side], last[side]))
    for key, codes in (("first_name", firsts), ("middle_name", middles), ("last_name", lasts)):
        if codes:
            columns[key] = replace(columns[key], census=codes[0], survey=codes[1])
    return [
        f"Names are written in either order, so those of {exchanged.census.sum():,} census records "
        f"and {exchanged.survey.sum():,} survey records are compared the other way round."
    ]


def _exchanged_records(first: Column, last: Column) -> BySide[Flags] | None:
    """The records whose surname stands first, or None if order seldom varies."""
    size = len(first.values)
    if not _order_varies(first, last):
        return None
    a, b = (np.concatenate([part.census, part.survey]).astype(np.int64) for part in (first, last))
    named = (a >= 0) & (b >= 0)
    side = np.repeat([0, 1], [len(first.census), len(first.survey)])[named]
    # Each distinct name counts once in a file, so that namesakes do not vouch for each other.
    distinct, inverse = np.unique((a[named] * size + b[named]) * 2 + side, return_inverse=True)
    (a, b), side = np.divmod(distinct // 2, size), distinct % 2
    turned = np.where(side, 0.3, 0.1)
    for _ in range(STEPS):
        given = np.bincount(a, 1 - turned, size) + np.bincount(b, turned, size) + UNSEEN
        family = np.bincount(b, 1 - turned, size) + np.bincount(a, turned, size) + UNSEEN
        rate = ((np.bincount(side, turned) + 1) / (np.bincount(side) + 2))[side]
        straight = (1 - rate) * (given[a] - 1 + turned) * (family[b] - 1 + turned)
        crosswise = rate * (given[b] - turned) * (family[a] - turned)
        turned = crosswise / (straight + crosswise)
    if not _two_kinds_of_word(given, family):
        return None
    exchanged = np.zeros(len(named), bool)
    exchanged[named] = (turned > 0.5)[inverse]
    return BySide(*np.split(exchanged, [len(first.census)]))


def _two_kinds_of_word(given: np.ndarray, family: np.ndarray) -> bool:
    """Whether words mostly keep to one part: at most one use in ten is in the other."""
    return bool(
        (np.minimum(given, family) - UNSEEN).sum() < 0.1 * (given + family - 2 * UNSEEN).sum()
    )


def _order_varies(first: Column, last: Column) -> bool:
    """Whether many of the survey's names are in the census only the other way round."""
    from linkage.core.hashes import scramble

    step = np.uint64(len(first.survey) // NAMES_TRIED + 1)
    drawn = []
    for side in SIDES:
        a, b = first[side], last[side]
        kept = (a >= 0) & (b >= 0) & (scramble((a + b).astype(np.uint64)) % step == 0)
        drawn.append((a[kept].astype(np.int64), b[kept].astype(np.int64)))
    (a, b), (x, y) = drawn
    census = a << 32 | b
    straight = np.isin(x << 32 | y, census)
    crosswise = np.isin(y << 32 | x, census) & ~straight
    found = int(straight.sum() + crosswise.sum())
    return found >= FEWEST_NAMES and bool(crosswise.sum() > LEAST_EXCHANGED * found)
