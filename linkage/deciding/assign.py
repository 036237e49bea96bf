"""One-to-one assignment over sparse pairs."""

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.gathering import size_for, taken
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs

BATCH = 2_000
PRECISION = 10_000


@njit(cache=True, nogil=True)
def components(census: Positions, survey: Positions) -> Ints:
    """For (pairs,) records, the first pair of the connected group that each pair is in."""
    group = np.arange(len(census)).astype(np.int32)
    for positions in (census, survey):
        first = np.full(size_for(positions), -1, np.int32)
        for pair in range(len(positions)):
            a, b = np.int32(pair), first[positions[pair]]
            if b < 0:
                first[positions[pair]] = pair
                continue
            while group[a] != a:
                group[a] = group[group[a]]
                a = group[a]
            while group[b] != b:
                group[b] = group[group[b]]
                b = group[b]
            group[max(a, b)] = min(a, b)
    for pair in range(len(group)):
        group[pair] = group[group[pair]]
    return group


def best_assignment(pairs: Pairs, gain: Floats) -> Flags:
    """The pairs that maximise the total gain, none with a gain of 0 or less, no record twice."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    chosen = np.zeros(len(pairs), bool)
    useful = np.flatnonzero(gain > 0)
    group = components(pairs.census[useful], pairs.survey[useful])
    alone = np.bincount(group)[group] == 1
    chosen[useful[alone]] = True
    order = np.argsort(group[~alone], kind="stable")
    contested, group = useful[~alone][order], group[~alone][order]
    # The solver slows with size, so it gets a few whole groups at a time.
    for batch in np.split(contested, np.unique(np.searchsorted(group, group[::BATCH])))[1:]:
        row = np.unique(pairs.survey[batch], return_inverse=True)[1]
        column = np.unique(pairs.census[batch], return_inverse=True)[1]
        rows, columns = row.max() + 1, column.max() + 1
        # Each row has a spare column that means "unassigned". Whole numbers keep the solver exact.
        spare = np.arange(rows)
        gains = np.append(np.round(gain[batch] * PRECISION), np.zeros(rows)) + 1
        cells = np.array([np.append(row, spare), np.append(column, columns + spare)], np.int32)
        graph = csr_array((gains, tuple(cells)))
        partner = min_weight_full_bipartite_matching(graph, maximize=True)[1]
        chosen[batch] = partner[row] == column
    return chosen


def best_first(pairs: Pairs) -> Flags:
    """The pairs chosen by taking the highest weights first, no record twice."""
    # Sorting 16-bit numbers is linear, and a hundredth is as fine as weights are reported.
    ranks = pairs.weight * -100
    ranks = ranks.clip(-32_000, 32_000, out=ranks).astype(np.int16)
    order = np.argsort(ranks, kind="stable").astype(np.int32)
    chosen = np.empty(len(pairs), bool)
    chosen[order] = _take_in_order(taken(pairs.census, order), taken(pairs.survey, order))
    return chosen


@njit(cache=True, nogil=True)
def _take_in_order(census: Positions, survey: Positions) -> Flags:
    chosen = np.empty(len(census), np.bool_)
    held = np.zeros((2, max(size_for(census), size_for(survey))), np.bool_)
    for pair in range(len(census)):
        chosen[pair] = not (held[0, census[pair]] | held[1, survey[pair]])
        held[0, census[pair]] |= chosen[pair]
        held[1, survey[pair]] |= chosen[pair]
    return chosen
