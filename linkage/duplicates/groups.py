"""Groups of one file's records: who is joined to whom, and which record leads."""

import numpy as np
from numpy.typing import NDArray

from linkage.core.arrays import MISSING, Floats, Ints, Positions
from linkage.core.gathering import read_only
from linkage.core.kernels import njit
from linkage.deciding.assign import components


def connected(size: int, first: Ints, second: Ints) -> Positions:
    """For each of `size` records, the lowest record that these pairs join it to."""
    group, joined = np.arange(size, dtype=np.int32), np.zeros(size, bool)
    joined[first] = joined[second] = True
    own = group[joined]
    ends = (np.append(own, end).astype(np.int32) for end in (first, second))
    group[own] = own[components(*ends)[: len(own)]]
    return group


def first_of_each(group: Ints, *ranks: np.ndarray) -> NDArray[np.int32]:
    """For each record, the member of its group that is lowest by the first rank, then the next."""
    shared = np.flatnonzero(np.bincount(group)[group] > 1)
    order = shared[np.lexsort([rank[shared] for rank in ranks[::-1]])]
    leader, first = np.zeros(group.max() + 1, np.int32), np.arange(len(group), dtype=np.int32)
    leader[group[order[::-1]]] = order[::-1]
    first[shared] = leader[group[shared]]
    return first


def heaviest(size: int, first: Ints, second: Ints, weight: Floats, least: float) -> Ints:
    """For each of `size` records, the index of its heaviest pair above `least`, or MISSING."""
    weight = np.array(weight, np.float32)
    return _heaviest(size, read_only(first), read_only(second), weight, float(least))


@njit(cache=True, nogil=True)
def _heaviest(size: int, first: Ints, second: Ints, weight: Floats, least: float) -> Ints:
    best = np.full(size, MISSING, np.int32)
    for pair in range(len(weight)):
        if weight[pair] > least:
            for end in (first[pair], second[pair]):
                if best[end] < 0 or weight[pair] >= weight[best[end]]:
                    best[end] = pair
    return best
