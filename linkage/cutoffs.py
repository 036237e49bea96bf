"""Cutoffs that meet the spec's error targets, if the pairs' probabilities are right."""

import numpy as np

from linkage.arrays import Floats
from linkage.pairs import Pairs
from linkage.results import WEIGHT_DECIMALS, Cutoffs
from linkage.spec import Spec

LEAST_LINK_PROBABILITY = 0.9
ALWAYS_REVIEWED, NEVER_REVIEWED = 0.075, 0.02
"""Probabilities between which LOWER stays, whatever the target would allow or demand."""
STEP = 10.0**-WEIGHT_DECIMALS


def probability_of(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


def cutoffs_for_targets(pairs: Pairs, spec: Spec, prior: float = 0.0) -> Cutoffs:
    """`prior` is what a weight lacks to be the log odds of a match."""

    def weight_at(probability: float) -> float:
        return float(np.log(probability / (1 - probability))) - prior

    facts = pairs.facts
    plain = facts["assigned"] & ~facts["needs_review"]
    weight = np.sort(pairs.weight[plain])
    chance = probability_of(weight + prior)
    false_rate = (np.cumsum(1 - chance[::-1]) / np.arange(1, len(weight) + 1))[::-1]
    least = weight_at(LEAST_LINK_PROBABILITY) + STEP / 2
    upper = weight[false_rate > spec.false_link_rate].max(initial=least)
    unseen = facts["probability"][~facts["assigned"] & ~facts["needs_review"]].sum()
    allowed = spec.missed_match_rate * facts["probability"].sum() - unseen
    lower = weight[np.cumsum(chance) > allowed].min(initial=weight_at(ALWAYS_REVIEWED))
    return Cutoffs(float(upper), max(float(lower), weight_at(NEVER_REVIEWED)))
