"""Blocking a file against itself: choosing the passes, and weighing each pair once."""

from dataclasses import dataclass

import numpy as np

from linkage.blocking.planning import choose_passes
from linkage.blocking.weighing import Found, SurveyBlocks, weigh_candidates
from linkage.core.arrays import Flags, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.duplicates.starting import COUNTED, halves, plain_copies
from linkage.duplicates.weigher import CopyWeigher, in_order
from linkage.spec import Pass

FEWEST_PLANNED = 300  # Fewer records show too little to choose passes by, and have few pairs.


def propose_passes(itself: Records) -> tuple[Pass, ...]:
    """The passes that would link one half of the households to the other.

    Where people have many rows, the halves are thinned, or their true pairs alone would use up
    a link's budget.
    """
    size = len(itself.census)
    if size < FEWEST_PLANNED:
        return _every_column(itself)
    parts = halves(itself, max(1 / max(1, plain_copies(itself)), min(1, COUNTED / size)))
    filled = min(len(parts.census), len(parts.survey)) > FEWEST_PLANNED / 4
    return choose_passes(itself.among(parts) if filled else itself)


def _every_column(itself: Records) -> tuple[Pass, ...]:
    """In a small file, any pair that agrees on anything is worth comparing."""
    return tuple(Pass((name,)) for name in [*itself.key_codes, *itself.columns][:30])


@dataclass(frozen=True)
class _EachOnce:
    """Weighs a pair of two sought records in one order only, and counts what it weighs."""

    weigher: CopyWeigher
    sought: Flags
    compared: Ints

    @property
    def floor(self) -> float:
        return self.weigher.floor

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        pairs = pairs.take((pairs.census < pairs.survey) | ~self.sought[pairs.census])
        self.compared[:] += np.bincount(pairs.found_by, minlength=len(self.compared))
        return self.weigher.weigh(records, pairs)


def search(itself: Records, weigher: CopyWeigher, sought: Flags, blocked: SurveyBlocks) -> Found:
    """The hopeful pairs of some blocks, which were made for part of the `sought` records."""
    once = _EachOnce(weigher, sought, np.zeros(len(blocked.passes), np.int64))
    return Found(in_order(weigh_candidates(itself, once, blocked).pairs), once.compared)
