"""Weighing the pairs of some blocking passes, and dropping those too light to matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from linkage.blocking.blocks import Blocks, block, candidates, refuse_if_too_many
from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.core.threads import in_threads
from linkage.spec import Pass

BEST_FEW = 3
MOST_PER_RECORD = 50
FAINT = 8.0
"""How far below the floor a leftover record's best few may weigh."""


class Weigher(Protocol):
    """The part of a model that weighs pairs."""

    @property
    def floor(self) -> float: ...

    def weigh(self, records: Records, pairs: Pairs) -> Pairs: ...


@dataclass(frozen=True)
class SurveyBlocks:
    """Some survey records, and their blocks in each pass."""

    survey: Positions
    passes: list[Blocks]
    leftover: bool = False

    def part(self, number: int, parts: int) -> "SurveyBlocks":
        chosen = slice(len(self.survey) * number // parts, len(self.survey) * (number + 1) // parts)
        passes = [blocks.part(chosen) for blocks in self.passes]
        return SurveyBlocks(self.survey[chosen], passes, self.leftover)


@dataclass(frozen=True)
class Found:
    """The pairs that were kept, and (passes,) how many new pairs each pass gave."""

    pairs: Pairs
    compared: Ints


def weigh_candidates(records: Records, weigher: Weigher, blocked: SurveyBlocks) -> Found:
    kept, compared = [], np.zeros(len(blocked.passes), np.int64)
    for chunk in candidates(blocked.passes, blocked.survey, len(records.census)):
        compared += np.bincount(chunk.found_by, minlength=len(compared))
        pairs = weigher.weigh(records, chunk)
        lowest = weigher.floor - FAINT if blocked.leftover else weigher.floor
        weight = pairs.weight.astype(np.float32)
        kept.append(pairs.take(_hopeful(pairs.survey, weight, weigher.floor, lowest)))
    return Found(join(kept), compared)


@njit(cache=True, nogil=True)
def _hopeful(survey: Positions, weight: Floats, floor: float, lowest: float) -> Flags:
    """Which pairs to keep: those above `floor`, and each survey record's best above `lowest`."""
    kept = np.zeros(len(survey), np.bool_)
    start = 0
    while start < len(survey):
        end = start
        while end < len(survey) and survey[end] == survey[start]:
            end += 1
        for rank in range(min(MOST_PER_RECORD, end - start)):
            best, bar = -1, lowest if rank < BEST_FEW else floor
            for pair in range(start, end):
                if weight[pair] > bar and not kept[pair]:
                    best, bar = pair, weight[pair]
            if best < 0:
                break
            kept[best] = True
        start = end
    return kept


def leftover_blocks(
    records: Records, passes: Sequence[Pass], settled: Pairs, survey: Positions | None = None
) -> SurveyBlocks:
    """Each pass's blocks among the records in no settled pair, or just those of `survey`."""
    census_open = np.ones(len(records.census), bool)
    survey_open = np.ones(len(records.survey), bool)
    census_open[settled.census] = survey_open[settled.survey] = False
    census = np.flatnonzero(census_open).astype(np.int32)
    left = np.flatnonzero(survey_open) if survey is None else survey[survey_open[survey]]

    def blocks_of(blocking_pass: Pass) -> Blocks:
        blocks = block(records, blocking_pass.keys, census, left)
        refuse_if_too_many(records, blocking_pass, blocks)
        return blocks

    return SurveyBlocks(left.astype(np.int32), in_threads(blocks_of, passes), leftover=True)
