"""Correcting the weights by clerks' labels.

Clerks label the doubtful pairs, so their labels say little about how often matches agree. They do
say how often a pair with given agreements is a match, however the pairs were chosen. A logistic
regression on them, starting from the model's own log odds, corrects what EM assumed wrongly.
"""

import numpy as np
from scipy.sparse import csr_array, hstack

from linkage.accuracy.calibration import FEWEST_OF_EACH, LABELLED_ODDS, regress
from linkage.core.arrays import Floats, Ints
from linkage.core.pairs import Pairs, in_chunks
from linkage.core.records import Records
from linkage.methods.household.comparisons import Comparisons, compare
from linkage.methods.household.support import Support

SHIFT_SPREAD, SLOPE_SPREAD, LEVEL_SPREAD = 1.0, 0.15, 0.4
"""How far all weights, their scale and one level's weight are expected to be out."""


def corrections(records: Records, comparisons: Comparisons, pairs: Pairs, labels: Pairs) -> Floats:
    """What to add to each pair's own weight. The pairs' `weight` allows for their rivals."""
    at = labels.locate(pairs)
    # Far from the cutoffs, a pair is mostly labelled because someone saw that it was wrong.
    judged = np.flatnonzero((at >= 0) & (np.abs(pairs.weight) < LABELLED_ODDS))
    match = labels.facts["match"][at[judged]]
    if min(match.sum(), (~match).sum()) < FEWEST_OF_EACH:
        return np.zeros(len(pairs), np.float32)
    sizes = np.array([len(Support), *(len(each.specs) + 1 for each in comparisons.each)])

    def features(chosen: Pairs) -> csr_array:
        levels: Ints = compare(records, comparisons, chosen).levels
        cells = np.vstack([chosen.facts["support"], levels]).T % sizes + sizes.cumsum() - sizes
        starts = np.arange(len(chosen) + 1) * len(sizes)
        marks = np.full(cells.size, LEVEL_SPREAD), cells.ravel(), starts
        own = chosen.facts["own_weight"].clip(-LABELLED_ODDS, LABELLED_ODDS)
        line = np.column_stack([np.full(len(own), SHIFT_SPREAD), own * SLOPE_SPREAD])
        return hstack([csr_array(line), csr_array(marks, (len(own), sizes.sum()))], "csr")

    fitted = regress(features(pairs.take(judged)), pairs.weight[judged], match)
    corrected = in_chunks(lambda chunk: chunk.having(gain=features(chunk) @ fitted), pairs)
    return corrected.facts["gain"].astype(np.float32)
