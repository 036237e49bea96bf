"""Groups of one file's records: who is joined to whom, and the values that a group pools."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from linkage.core.arrays import MISSING, Flags, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.records import Records
from linkage.core.sides import Side
from linkage.deciding.assign import components


def connected(size: int, first: Ints, second: Ints) -> Positions:
    """For each of `size` records, the lowest record that these pairs join it to."""
    own = np.arange(size, dtype=np.int32)
    return components(*(np.append(own, end).astype(np.int32) for end in (first, second)))[
        :size
    ].astype(np.int32, copy=False)


def first_of_each(group: Ints, *ranks: np.ndarray) -> NDArray[np.int32]:
    """For each record, the member of its group that is lowest by the first rank, then the next."""
    shared = np.flatnonzero(np.bincount(group)[group] > 1)
    order = shared[np.lexsort([rank[shared] for rank in ranks[::-1]])]
    leader, first = np.zeros(group.max() + 1, np.int32), np.arange(len(group), dtype=np.int32)
    leader[group[order[::-1]]] = order[::-1]
    first[shared] = leader[group[shared]]
    return first


def share(
    labels: Ints, members: Positions, groups: tuple[Ints, Ints], pairs: tuple[Ints, Ints]
) -> Flags:
    """Whether each pair of groups has two members with one label, such as a household.

    `groups` gives every record's group, as the pairs' first ends and their second ends see it.
    """
    held = [np.unique(group[members].astype(np.int64) << 32 | labels[members]) for group in groups]
    return _share(*held, *(end.astype(np.int64) << 32 for end in pairs))


@njit(cache=True, nogil=True)
def _share(ours: Ints, theirs: Ints, first: Ints, second: Ints) -> Flags:
    shared, span = np.zeros(len(first), np.bool_), 1 << 32
    starts, other_starts = np.searchsorted(ours, first), np.searchsorted(theirs, second)
    for pair in range(len(first)):
        i, j = starts[pair], other_starts[pair]
        while i < len(ours) and j < len(theirs) and not shared[pair]:
            a, b = ours[i] - first[pair], theirs[j] - second[pair]
            if a >= span or b >= span:
                break
            shared[pair] = a == b
            i, j = i + (a < b), j + (b < a)
    return shared


class Pools:
    """A file against itself, in which a group's first record holds its commonest values.

    The census side can hold trial groups, which `settle` then keeps or undoes.
    """

    def __init__(self, itself: Records) -> None:
        columns = {
            name: column.rearranged(lambda one, other: (one.copy(), other.copy()))
            for name, column in itself.columns.items()
        }
        self.itself, self.records = itself, replace(itself, columns=columns)
        self._arrays = [
            (own, np.bincount(own + 1)[1:], trial, settled)
            for name, column in columns.items()
            for own, trial, settled in zip(
                itself.columns[name].every("census"),
                column.every("census"),
                column.every("survey"),
                strict=True,
            )
        ]

    def pool(self, members: Positions, group: Ints) -> None:
        """Try these records in these groups, each named by one of its records."""
        order = np.argsort(group, kind="stable")
        members, group = members[order], group[order].astype(np.int32)
        for own, frequency, trial, _ in self._arrays:
            _commonest(own[members], group, frequency, trial)

    def holders(self, name: str, side: Side, members: Positions, group: Ints) -> Ints:
        """For each group, how many of these `members` have its pooled value of a field."""
        pooled = self.records.columns[name][side][group[members]]
        holding = members[self.itself.columns[name][side][members] == pooled]
        return np.bincount(group[holding], minlength=len(group))

    def settle(self, kept: Positions, undone: Positions) -> None:
        for _, _, trial, settled in self._arrays:
            settled[kept], trial[undone] = trial[kept], settled[undone]


@njit(cache=True, nogil=True)
def _commonest(codes: Ints, group: Ints, frequency: Ints, pooled: Ints) -> None:
    """Store each group's commonest code. A tie goes to the usual value, as slips are rare ones."""
    votes, start = np.zeros(len(frequency), np.int32), 0
    while start < len(codes):
        end, best, most = start, np.int64(MISSING), 0
        while end < len(codes) and group[end] == group[start]:
            code = np.int64(codes[end])
            if code >= 0:
                votes[code] += 1
                claim = np.int64(votes[code]) << 32 | frequency[code]
                if claim > most:
                    best, most = code, claim
            end += 1
        for member in range(start, end):
            if codes[member] >= 0:
                votes[codes[member]] = 0
        pooled[group[start]], start = best, end
