"""Which kinds of record are likely to be in both files.

Two files seldom cover the same people alike: a register of soldiers has no children, and a survey
misses young men. A record's *leaning* is the log of how much likelier than the rest of its file it
is to have a partner, going by its own common values. Each field adds to it.
"""

import numpy as np

from linkage.core.arrays import MISSING, Floats, Positions
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.core.sides import SIDES, Side

USUAL_MATCHES = 30.0
"""A value leans only as far as it has many more matches than this, or was expected to have."""
LEAST_FREE = 0.1
"""Keeps leanings small where nearly everyone has a match, and a few free records would set them."""

Leanings = dict[str, Floats]
"""For each field, one file's leaning for each value, and last for a blank."""


def leaning(records: Records, side: Side, leanings: Leanings, chosen: Positions) -> Floats:
    total = np.zeros(len(chosen), np.float32)
    for name, table in leanings.items():
        total += table.take(records.columns[name][side].take(chosen))
    return total


def pair_leaning(records: Records, leanings: tuple[Leanings, Leanings], pairs: Pairs) -> Floats:
    census, survey = (
        leaning(records, s, own, pairs[s]) for s, own in zip(SIDES, leanings, strict=True)
    )
    return census + survey


def estimate_leanings(
    records: Records, side: Side, names: list[str], before: Leanings, counts: Floats, free: Floats
) -> Leanings:
    """One sweep of iterative scaling.

    `counts` is what each record counts for in the fit, and `free` its chance of having no partner.
    """
    chosen = np.flatnonzero(counts)
    matched = ((1 - free) * counts)[chosen]
    free = (np.maximum(free, LEAST_FREE) * counts)[chosen]
    expected = free * np.exp(leaning(records, side, before, chosen))
    leanings = dict(before)
    for name in names:
        column = records.columns[name]
        size = len(column.values) + 1
        codes = column[side].take(chosen) % size
        expected *= (matched.sum() + 1) / expected.sum()
        if name in before:
            expected /= np.exp(before[name]).take(codes)
        seen, due = (np.bincount(codes, each, size) + USUAL_MATCHES for each in (matched, expected))
        seen[MISSING] = due[MISSING]
        expected *= (seen / due).take(codes)
        leanings[name] = np.log(seen / due).astype(np.float32)
    if names:
        mean = np.average(np.exp(leaning(records, side, leanings, chosen)), weights=free)
        leanings[names[0]] -= np.float32(np.log(mean))
    return leanings
