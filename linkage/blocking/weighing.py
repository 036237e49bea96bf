"""Weighing the pairs of some blocking passes, and dropping those too light to matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from linkage.blocking.blocks import Blocks, bounded_block, candidates
from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.core.sides import BySide, Side
from linkage.core.threads import in_threads, share_of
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
        return self._only(share_of(len(self.survey), number, parts))

    def within(self, positions: slice) -> "SurveyBlocks":
        """The part whose survey records lie in a range."""
        return self._only(slice(*np.searchsorted(self.survey, [positions.start, positions.stop])))

    def _only(self, chosen: slice) -> "SurveyBlocks":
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
        above = 0
        for pair in range(start, end):
            kept[pair] = weight[pair] > floor
            above += kept[pair]
        if above > MOST_PER_RECORD:
            kept[start:end], above = False, 0
        for rank in range(above, BEST_FEW if above else MOST_PER_RECORD):
            best, bar = -1, lowest if rank < BEST_FEW else floor
            for pair in range(start, end):
                if weight[pair] > bar and not kept[pair]:
                    best, bar = pair, weight[pair]
            if best < 0:
                break
            kept[best] = True
        start = end
    return kept


def left_over(records: Records, settled: Pairs) -> BySide[Positions]:
    """The records that are in no settled pair."""

    def of(side: Side) -> Positions:
        is_open = np.ones(len(records[side]), bool)
        is_open[settled[side]] = False
        return np.flatnonzero(is_open).astype(np.int32)

    return BySide.of(of)


def leftover_blocks(
    records: Records, passes: Sequence[Pass], settled: Pairs, survey: Positions | None = None
) -> SurveyBlocks:
    """Each pass's blocks among the records in no settled pair, or just those of `survey`."""
    left = left_over(records, settled)
    survey = left.survey if survey is None else survey[~np.isin(survey, settled.survey)]
    blocks = in_threads(lambda each: bounded_block(records, each, left.census, survey), passes)
    return SurveyBlocks(survey, blocks, leftover=True)
