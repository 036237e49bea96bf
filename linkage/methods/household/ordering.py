"""Keeping a comparison's weights in order, so that a worse agreement never outweighs a better one.

A level that is hardly ever seen has an m and a u that are both guesses, and their ratio can be
anything. Levels that are out of order are pooled: they get the weight that they have together.
"""

import numpy as np

from linkage.core.arrays import Floats, Ints
from linkage.core.kernels import njit
from linkage.methods.household import levels as graded
from linkage.methods.household.comparisons import Comparison

WORD_CHAINS = (
    (
        *(graded.SAME, graded.SLIP, graded.VERY_ALIKE, graded.ALIKE),
        *(graded.FAINT, graded.TRACE, graded.ODD),
    ),
    (graded.SAME, graded.TWO_NAMES, graded.LOOKALIKE, graded.DIFFERENT),
    *(
        (graded.SAME, level)
        for level in (graded.EXTRA_WORD, graded.REORDERED, graded.BEGINS, graded.INITIAL)
    ),
    (graded.SAME, graded.NICKNAME),
    (graded.SAME, graded.MIDDLE_FITS),
)
"""Exchanged names are in no chain, since their level speaks for two fields."""
CHAINS = {
    "words": WORD_CHAINS,
    "code": ((0, 1, 2, 3),),
    "date": ((0, 2, 3), (0, 4), (0, 5, 6), (7, 8, 9, 10)),
    "age": ((0, 3, 4, 5, 6, 7),),
}
"""For each kind of comparison, runs of its levels from the better to the worse."""


def in_order(comparison: Comparison, match: Floats, others: Floats, seen: Floats) -> Floats:
    """The (states, levels) u in `others`, with m / u in order. `seen` has each level's matches."""
    better = np.arange(len(comparison.specs))
    if comparison.kind == "category":
        # A rarer value may well weigh more than the commonest, once a match has had it.
        better[seen < 0.5] = 0
        better[-1] = len(better) - 2
    for chain in CHAINS.get(comparison.kind, ()):
        if max(chain) < len(better):
            better[list(chain[1:])] = chain[:-1]
    return _pooled(better, match, others)


@njit(cache=True, nogil=True)
def _pooled(better: Ints, match: Floats, others: Floats) -> Floats:
    """Isotonic regression on a tree: the heaviest level that outweighs its better joins it."""
    pooled, size = np.empty_like(others), len(better)
    for state in range(len(match)):
        m, u, pool = match[state].copy(), others[state].copy(), np.arange(size)
        while True:
            worst, heaviest = -1, 0.0
            for level in range(size):
                above, ratio = pool[better[level]], m[level] / u[level]
                if pool[level] == level and ratio > max(heaviest, m[above] / u[above]):
                    worst, heaviest = level, ratio
            if worst < 0:
                break
            above = pool[better[worst]]
            m[above] += m[worst]
            u[above] += u[worst]
            for level in range(size):
                if pool[level] == worst:
                    pool[level] = above
        for level in range(size):
            pooled[state, level] = match[state, level] * u[pool[level]] / m[pool[level]]
    return pooled
