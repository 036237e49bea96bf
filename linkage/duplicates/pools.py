"""The values that groups of one file's records pool, as the groups grow."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from linkage.core.arrays import MISSING, Flags, Ints, Positions
from linkage.core.gathering import read_only
from linkage.core.kernels import njit
from linkage.core.records import Records
from linkage.core.sides import BySide, Side


class Pools:
    """A file against itself, in which a group's first record holds its commonest values.

    The census side can hold trial groups, which `settle` then keeps or undoes. A group is a chain
    from its first record, as long as its size on that side, so joining two costs one step.
    `usual` says for some columns how common each value is in the whole file.
    """

    def __init__(self, itself: Records, group: Ints, usual: Mapping[str, Ints]) -> None:
        order = np.argsort(group, kind="stable").astype(np.int32)
        self._following, self._last = np.zeros_like(order), np.zeros_like(order)
        self._following[order[:-1]], self._last[group[order]] = order[1:], order
        self.sizes = BySide.of(lambda _: np.bincount(group, minlength=len(group)).astype(np.int32))
        columns = {
            name: column.rearranged(lambda one, other: (one.copy(), other.copy()))
            for name, column in itself.columns.items()
        }
        self.itself, self.records = itself, replace(itself, columns=columns)
        self._arrays = []
        for name, column in columns.items():
            own = itself.columns[name]
            frequency = read_only(usual[name] if name in usual else own.counts("census"))
            sides = (
                map(read_only, own.every("census")),
                column.every("census"),
                column.every("survey"),
            )
            self._arrays += [(frequency, *each) for each in zip(*sides, strict=True)]
        self._votes = np.zeros(max(len(each[0]) for each in self._arrays) + 1, np.int32)
        several = np.flatnonzero(self.sizes.census > 1).astype(np.int32)
        self._pool(several)
        for _, _, trial, settled in self._arrays:
            settled[several] = trial[several]

    def attempt(self, first: Positions, second: Positions) -> None:
        """Try each of these groups with its `second`. No group may be named twice."""
        self._following[self._last[first]] = second
        self.sizes.census[first] += self.sizes.survey[second]
        self._pool(first)

    def settle(self, first: Positions, second: Positions, good: Flags) -> None:
        """Keep the `good` ones of the groups that were tried."""
        kept, undone = first[good], first[~good]
        self._last[kept] = self._last[second[good]]
        for *_, trial, settled in (*self._arrays, (self.sizes.census, self.sizes.survey)):
            settled[kept], trial[undone] = trial[kept], settled[undone]

    def _pool(self, groups: Positions) -> None:
        chains = self._following, groups, self.sizes.census
        for frequency, own, trial, _ in self._arrays:
            _commonest(own, *chains, frequency, self._votes, trial)

    def share(self, labels: Ints, first: Positions, second: Positions) -> Flags:
        """Whether each pair of groups has two members with one label, such as a household.

        The labels count up from 0 along the records.
        """
        sizes = self.sizes.census[first], self.sizes.survey[second]
        return _share(
            read_only(labels), int(labels[-1]) + 1, self._following, first, second, *sizes
        )

    def borne_out(self, name: str, side: Side, groups: Positions) -> Flags:
        """Whether two or more members of each group have its pooled value of a field."""
        own, pooled = self.itself.columns[name][side], self.records.columns[name][side][groups]
        at, left, holders = groups, self.sizes[side][groups], np.zeros(len(groups), np.int32)
        while ((left > 0) & (holders < 2)).any():
            holders += (left > 0) & (own[at] == pooled)
            at, left = self._following[at], left - 1
        return holders > 1


@njit(cache=True, nogil=True)
def _commonest(
    codes: Ints,
    following: Positions,
    groups: Positions,
    sizes: Ints,
    frequency: Ints,
    votes: Ints,
    pooled: Ints,
) -> None:
    """Store each group's commonest code. A tie goes to the usual value, as slips are rare ones."""
    for group in groups:
        member, best, most = group, np.int64(MISSING), 0
        for _ in range(sizes[group]):
            code, member = np.int64(codes[member]), following[member]
            if code >= 0:
                votes[code] += 1
                claim = np.int64(votes[code]) << 32 | frequency[code]
                if claim > most:
                    best, most = code, claim
        pooled[group], member = best, group
        for _ in range(sizes[group]):
            votes[codes[member]], member = 0, following[member]


@njit(cache=True, nogil=True)
def _share(
    labels: Ints,
    count: int,
    following: Positions,
    first: Positions,
    second: Positions,
    ours: Ints,
    theirs: Ints,
) -> Flags:
    shared, seen_in = np.zeros(len(first), np.bool_), np.zeros(count, np.int32)
    for pair in range(len(first)):
        member = first[pair]
        for _ in range(ours[pair]):
            seen_in[labels[member]], member = pair + 1, following[member]
        member = second[pair]
        for _ in range(theirs[pair]):
            shared[pair] |= seen_in[labels[member]] == pair + 1
            member = following[member]
    return shared
