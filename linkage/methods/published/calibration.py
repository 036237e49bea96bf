"""Probabilities for the published weights, which are not log odds.

The weights count a shared home several times and punish a differing name on purpose, so the
authors chose cutoffs by eye. To propose cutoffs, we estimate the false pairs at each weight from
a count of those that are known to be false.
"""

import numpy as np

from linkage.blocking.blocks import block
from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.deciding.cutoffs import probability_of

BAND = 0.25
SPREAD = 1.0
"""The standard deviation, in weight, of the kernel that smooths the counts."""
PRIOR_STEPS = 30
SLACK = 4
"""How far the count of false pairs may exceed what the records' own match rates imply."""
TRUST = 12.0
"""How far the count may raise the model's log odds if every record has a match.

With few matches few pairs are known to be false, so the model's odds are left as they are.
"""


def match_probability(records: Records, pairs: Pairs, assigned: Flags, evidence: Floats) -> Floats:
    """The chance that an assigned pair of each pair's weight is a match. It rises with weight.

    `evidence` is each assigned pair's log of m over u, which its weight may fall short of.
    """
    from scipy.optimize import isotonic_regression

    if not assigned.any():
        return np.zeros(len(pairs))
    weight = pairs.weight
    band = ((weight - weight.min()) / BAND).round().astype(np.int32)
    centres = weight.min() + BAND * np.arange(band.max() + 1)
    kernel = np.exp(-((np.subtract.outer(centres, centres) / SPREAD) ** 2) / 2)

    census_taken, survey_taken = (
        held(records_of, assigned, weight) > weight for records_of in (pairs.census, pairs.survey)
    )
    free, only_survey, only_census, both = (
        kernel @ np.bincount(band[2 * census_taken + survey_taken == kind], minlength=len(centres))
        for kind in range(4)
    )
    # A pair is false if either record has a better partner. Having one is independent between
    # the two records of a false pair, so three cells of the 2 x 2 table give the fourth.
    false = only_census * only_survey / (both + 1)
    # Duplicates fill two of those cells but hardly the third, which alone gives a looser bound.
    counts = np.bincount(band[assigned], minlength=len(centres))
    better = counts[::-1].cumsum()[::-1].clip(min=1)
    odds_free = (len(records.census) / better - 1) * (len(records.survey) / better - 1)
    counted = 1 - np.minimum(false, SLACK * both * odds_free) / (free + 1e-9)

    seen = counts > 0
    log_odds = model_log_odds(records, pairs.take(assigned).having(weight=evidence))
    matched = probability_of(log_odds).sum() / min(len(records.census), len(records.survey))
    sums = np.bincount(band[assigned], probability_of(log_odds + TRUST * matched), len(centres))
    cautious = np.minimum(sums[seen] / counts[seen], counted[seen].clip(min=0))
    rising = isotonic_regression(cautious, weights=counts[seen]).x
    at = centres[seen]
    # Below the lowest assigned pair, the odds fall as the model says.
    return np.interp(weight, at, rising) * np.exp(np.minimum(weight - at[0] + BAND, 0))


def held(records_of: Ints, assigned: Flags, weight: Floats) -> Floats:
    """For each pair, the weight of the assigned pair of its record in one file, or -inf."""
    best = np.full(records_of.max(initial=0) + 1, -np.inf)
    best[records_of[assigned]] = weight[assigned]
    return best[records_of]


def model_log_odds(records: Records, assigned: Pairs) -> Floats:
    """Log odds from the weights as they stand, with one prior within clusters and one across."""
    sizes = np.array([len(records.census), len(records.survey)], float)
    inside, possible = np.zeros(len(assigned), np.int8), np.array([sizes.prod(), 1.0])
    if cluster := records.columns.get("cluster"):
        census, survey = cluster.census[assigned.census], cluster.survey[assigned.survey]
        inside = ((census == survey) & (census >= 0)).astype(np.int8)
        possible[1] += block(records, ("cluster",)).pairs
    chance = np.full(len(assigned), 0.5)
    for _ in range(PRIOR_STEPS):
        matches = np.bincount(inside, chance, 2) + 0.5
        unmatched = (((sizes - chance.sum()).clip(min=0) + 1) / (sizes + 1)).prod()
        log_odds = assigned.weight + np.log(matches / possible / unmatched)[inside]
        chance = probability_of(log_odds)
    return log_odds
