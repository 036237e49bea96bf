"""Blocking a file against itself, and weighing each pair once."""

from dataclasses import dataclass

import numpy as np

from linkage.blocking.blocks import Blocks, block, block_keys, pair_limit, refuse_if_too_many
from linkage.blocking.weighing import Found, SurveyBlocks, weigh_candidates
from linkage.core.arrays import Flags, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.duplicates.weigher import CopyWeigher, in_order
from linkage.spec import Pass


def blocks_within(itself: Records, blocking_pass: Pass, sought: Flags) -> Blocks:
    """A pass's blocks for the `sought` records. If all are sought, each pair is in one order."""
    if sought.all():
        blocks = _earlier_in_block(itself, blocking_pass)
        if 2 * blocks.pairs + len(sought) <= pair_limit(itself):
            return blocks
    blocks = block(itself, blocking_pass.keys, survey=np.flatnonzero(sought))
    refuse_if_too_many(itself, blocking_pass, blocks)
    return blocks


def _earlier_in_block(itself: Records, blocking_pass: Pass) -> Blocks:
    """Blocks that pair each record with those before it, by one sort of keys and positions.

    A position takes the place of its key's last bits. The few strangers who then share a block
    are weighed like any others.
    """
    size = len(itself.census)
    keys = block_keys(itself, blocking_pass.keys, slice(None), slice(0))[0]
    bits = np.uint64(size.bit_length())
    keyed = (keys >> bits << bits | np.arange(size, dtype=np.uint64))[keys != 0]
    keyed.sort()
    follows = np.zeros(len(keyed) + 1, bool)
    follows[1:-1] = (keyed[1:] ^ keyed[:-1]) >> bits == 0
    shared = np.flatnonzero(follows[:-1] | follows[1:])
    members = (keyed[shared] & np.uint64((1 << int(bits)) - 1)).astype(np.int32)
    places = np.arange(len(members), dtype=np.int32)
    first = np.maximum.accumulate(np.where(follows[shared], 0, places))
    start, earlier = np.zeros(size, np.int32), np.zeros(size, np.int32)
    start[members], earlier[members] = first, places - first
    return Blocks(members, start, earlier)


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
