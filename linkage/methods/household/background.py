"""A weighted sample that stands for all possible pairs, whatever the blocking.

Plain random pairs almost never share a rare name or a home, so more are drawn from among the
pairs that agree on each field. A pair then counts for 1 / (its chance of being drawn).
"""

from typing import NamedTuple

import numpy as np

from linkage.blocking.blocks import block, block_keys, random_pairs
from linkage.core.arrays import Positions
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.threads import in_threads
from linkage.methods.household.comparisons import Comparisons

NEARLY = ("soundex", "initial")
"""Random pairs of a whole country hold too few nearly equal names to measure their u."""


class Draws(NamedTuple):
    """How many pairs to draw at large, and of those alike in a field, a home or nearly a name."""

    broad: int
    field: int
    home: int
    near: int


DRAWS = Draws(25_000, 2_000, 8_000, 4_000)


def draw_background(
    records: Records, comparisons: Comparisons, survey: Positions, draws: Draws = DRAWS
) -> Pairs:
    """Pairs of the given survey records, with the fact `stands_for`."""
    columns = records.columns
    near = ("cluster",) if "cluster" in columns else ()
    strata: dict[tuple[str, ...], int] = {}
    for comparison in comparisons.each:
        if comparison.home:
            strata[comparison.name,] = draws.home // 2
        elif comparison.kind != "category":
            strata[*near, comparison.name] = draws.field
            for key in (f"{comparison.name}:{part}" for part in NEARLY):
                if key in records.key_codes and not near and comparison.kind == "words":
                    strata[*near, key] = draws.near
    for keys in (("house_number", "street"), (*near, "house_number"), (*near, "box")):
        if columns.keys() >= set(keys):
            strata[keys] = draws.home
    strata[()] = strata[near] = draws.broad

    def draw(stratum: tuple[int, tuple[str, ...]]) -> tuple[Pairs, float]:
        seed, keys = stratum
        blocks = block(records, keys, survey=survey)
        drawn = random_pairs(blocks, survey, strata[keys], np.random.default_rng(seed))
        return drawn, len(drawn) / max(1, blocks.pairs)

    drawn, rates = zip(*in_threads(draw, enumerate(strata)), strict=True)
    pairs = merge(drawn)
    passed_over = np.ones(len(pairs))
    for keys, rate in zip(strata, rates, strict=True):
        first, second = block_keys(records, keys, pairs.census, pairs.survey)
        passed_over *= 1 - rate * ((first == second) & (first != 0))
    return pairs.having(stands_for=1 / (1 - passed_over))
