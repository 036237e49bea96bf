"""The direct rule for cutoffs, from the model's own m and u."""

from collections.abc import Iterable

import numpy as np

from linkage.core.arrays import Floats
from linkage.deciding.cutoffs import STEP
from linkage.results import WEIGHT_DECIMALS, Cutoffs

FieldWeights = tuple[float, float, float, float]
"""m, u, and the weights of agreeing and of disagreeing."""


def direct_cutoffs(
    fields: Iterable[FieldWeights], false_link: float, missed_match: float
) -> Cutoffs:
    """Fellegi and Sunter's (1969) rule, for fields that agree independently.

    Patterns are linked from the top while P(link | non-match) stays within `false_link`, and
    rejected from the bottom while P(non-link | match) stays within `missed_match`. Patterns of
    equal weight go together. If the two meet, UPPER stands and nothing is left for clerks.
    """
    weights, among_matches, among_nonmatches = _pattern_weights(fields)
    linked = np.count_nonzero(among_nonmatches[::-1].cumsum() <= false_link)
    rejected = np.count_nonzero(among_matches.cumsum() <= missed_match)
    upper = np.r_[weights[0] - STEP, weights][len(weights) - linked]
    lower = np.r_[weights, weights[-1] + STEP][rejected]
    return Cutoffs(_rounded(upper), _rounded(min(lower, upper)))


def _pattern_weights(fields: Iterable[FieldWeights]) -> tuple[Floats, Floats, Floats]:
    """The distinct weights of all patterns, ascending, with their total m and u."""
    weights = np.zeros(1)
    chances = np.ones((2, 1))
    for m, u, agree, disagree in fields:
        both = np.r_[weights + agree, weights + disagree]
        # Merging equal weights as they arise keeps the list short however many fields there are.
        weights, merged = np.unique(both.round(WEIGHT_DECIMALS + 1), return_inverse=True)
        split = np.hstack([chances * [[m], [u]], chances * [[1 - m], [1 - u]]])
        chances = np.array([np.bincount(merged, row) for row in split])
    weights, merged = np.unique(weights.round(WEIGHT_DECIMALS), return_inverse=True)
    among_matches, among_nonmatches = np.array([np.bincount(merged, row) for row in chances])
    return weights, among_matches, among_nonmatches


def _rounded(weight: float) -> float:
    return round(float(weight), WEIGHT_DECIMALS)
