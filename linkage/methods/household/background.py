"""A weighted sample that stands for all possible pairs, whatever the blocking.

Plain random pairs almost never share a rare name or a home, so more are drawn from among the
pairs that agree on each field. A pair then counts for 1 / (its chance of being drawn).
"""

import numpy as np

from linkage.blocking.blocks import block, block_keys, random_pairs
from linkage.core.arrays import Positions
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.threads import in_threads
from linkage.methods.household.comparisons import Comparisons

BROAD_DRAWS, FIELD_DRAWS, HOME_DRAWS = 25_000, 2_000, 8_000
NEARLY, NEAR_DRAWS = ("soundex", "initial"), 4_000
"""Random pairs of a whole country hold too few nearly equal names to measure their u."""


def draw_background(records: Records, comparisons: Comparisons, survey: Positions) -> Pairs:
    """Pairs of the given survey records, with the fact `stands_for`."""
    columns = records.columns
    near = ("cluster",) if "cluster" in columns else ()
    strata: dict[tuple[str, ...], int] = {}
    for comparison in comparisons.each:
        if comparison.home:
            strata[comparison.name,] = HOME_DRAWS // 2
        elif comparison.kind != "category":
            strata[*near, comparison.name] = FIELD_DRAWS
            for key in (f"{comparison.name}:{part}" for part in NEARLY):
                if key in records.key_codes and not near and comparison.kind == "words":
                    strata[*near, key] = NEAR_DRAWS
    for keys in (("house_number", "street"), (*near, "house_number"), (*near, "box")):
        if columns.keys() >= set(keys):
            strata[keys] = HOME_DRAWS
    strata[()] = strata[near] = BROAD_DRAWS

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
