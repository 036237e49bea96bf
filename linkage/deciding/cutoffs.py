"""Cutoffs that meet the spec's error targets, if the pairs' probabilities are right."""

import numpy as np

from linkage.core.arrays import Floats, Ints
from linkage.core.pairs import Pairs
from linkage.deciding.rule import Status, decide
from linkage.results import WEIGHT_DECIMALS, Cutoffs
from linkage.spec import Spec

LEAST_LINK_PROBABILITY = 0.9
"""A pair less probable than this is never linked unseen, however much room the target leaves."""
ALWAYS_REVIEWED = 0.15
"""A pair this probable is never dropped unseen, however much room the target leaves."""
LEAST_YIELD = 40
"""Pairs less probable than this many times the target loss are not worth a clerk's time."""
FEWEST_NOTED, NOTED_EXCESS = 5, 1.2
"""Missed matches get a note from this count and this multiple of the target. Less is noise."""
STEP = 10.0**-WEIGHT_DECIMALS
"""The smallest difference between two weights."""


def probability_of(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


def weight_at(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def lowest_upper(
    weight: Floats, pairs: Ints, matches: Floats, rate: float, least: float, clerk_links: int = 0
) -> float:
    """The lowest UPPER, from `least` up, at which false links are at most `rate` of all links.

    At each `weight`, ascending, there are `pairs` pairs, of which `matches` are expected true.
    """
    links, false = (np.cumsum(counts[::-1])[::-1] for counts in (pairs, pairs - matches))
    return float(weight[false > rate * (links + clerk_links)].max(initial=least))


def highest_lower(weight: Floats, matches: Floats, allowed: float, most: float) -> float:
    """The highest LOWER, up to `most`, below which at most `allowed` matches are expected."""
    return float(weight[np.cumsum(matches) > allowed].min(initial=most))


def cutoffs_for_targets(pairs: Pairs, spec: Spec) -> Cutoffs:
    """The cutoffs that a run proposes. The pairs' weights must be log odds."""
    facts = pairs.facts
    assigned = pairs.weight[facts["assigned"] & ~facts["needs_review"]]
    weight, counts = np.unique(assigned, return_counts=True)
    matches = counts * probability_of(weight)
    least = weight_at(LEAST_LINK_PROBABILITY) + STEP / 2
    upper = lowest_upper(weight, counts, matches, spec.false_link_rate, least)
    unseen = facts["probability"][~facts["assigned"] & ~facts["needs_review"]].sum()
    allowed = spec.missed_match_rate * facts["probability"].sum() - unseen
    lower = highest_lower(weight, matches, allowed, weight_at(ALWAYS_REVIEWED))
    lower = max(lower, weight_at(min(LEAST_YIELD * spec.missed_match_rate, ALWAYS_REVIEWED)))
    return Cutoffs(upper, lower)


def shortfall(pairs: Pairs, spec: Spec, cutoffs: Cutoffs) -> tuple[str, ...]:
    """A note, if more matches than the target allows are expected among the non-links."""
    probability, decisions = pairs.facts["probability"], decide(pairs.facts, cutoffs)
    missed, matches = probability[decisions == Status.NONLINK].sum(), probability.sum()
    if missed < max(FEWEST_NOTED, NOTED_EXCESS * spec.missed_match_rate * matches):
        return ()
    return (
        f"About {missed:,.0f} matches ({missed / matches:.1%}) are expected among the non-links, "
        f"where the target is {spec.missed_match_rate:.2%}. They are spread over many unlikely "
        "pairs, which clerks can work through in the wider search.",
    )
