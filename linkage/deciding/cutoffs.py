"""Cutoffs that meet the spec's error targets, if the pairs' probabilities are right."""

import numpy as np

from linkage.core.arrays import Floats
from linkage.core.pairs import Pairs
from linkage.deciding.rule import Status, decide
from linkage.results import WEIGHT_DECIMALS, Cutoffs
from linkage.spec import Spec

LEAST_LINK_PROBABILITY = 0.9
ALWAYS_REVIEWED = 0.15
LEAST_YIELD = 40
"""Pairs less probable than this many times the target loss are not worth a clerk's time."""
FEW = 5
STEP = 10.0**-WEIGHT_DECIMALS


def probability_of(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


def weight_at(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def cutoffs_for_targets(pairs: Pairs, spec: Spec) -> Cutoffs:
    """The pairs' weights must be log odds."""
    facts = pairs.facts
    plain = facts["assigned"] & ~facts["needs_review"]
    weight = np.sort(pairs.weight[plain])
    chance = probability_of(weight)
    false_rate = (np.cumsum(1 - chance[::-1]) / np.arange(1, len(weight) + 1))[::-1]
    least = weight_at(LEAST_LINK_PROBABILITY) + STEP / 2
    upper = weight[false_rate > spec.false_link_rate].max(initial=least)
    unseen = facts["probability"][~facts["assigned"] & ~facts["needs_review"]].sum()
    allowed = spec.missed_match_rate * facts["probability"].sum() - unseen
    lower = weight[np.cumsum(chance) > allowed].min(initial=weight_at(ALWAYS_REVIEWED))
    lower = max(lower, weight_at(min(LEAST_YIELD * spec.missed_match_rate, ALWAYS_REVIEWED)))
    return Cutoffs(float(upper), float(lower))


def shortfall(pairs: Pairs, spec: Spec, cutoffs: Cutoffs) -> tuple[str, ...]:
    """A note, if more matches than the target allows are expected among the non-links."""
    probability, decisions = pairs.facts["probability"], decide(pairs.facts, cutoffs)
    missed, matches = probability[decisions == Status.NONLINK].sum(), probability.sum()
    if missed < max(FEW, 1.2 * spec.missed_match_rate * matches):
        return ()
    return (
        f"About {missed:,.0f} matches ({missed / matches:.1%}) are expected among the non-links, "
        f"where the target is {spec.missed_match_rate:.2%}. They are spread over many unlikely "
        "pairs, which clerks can work through in the wider search.",
    )
