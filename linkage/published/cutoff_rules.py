"""Proposing a strategy's cutoffs, by the rule that the spec names."""

import msgspec
import numpy as np

from linkage.cutoffs import STEP, cutoffs_for_targets
from linkage.errors import InputError
from linkage.pairs import Pairs
from linkage.published.belin_rubin import belin_rubin
from linkage.published.direct_rule import direct_cutoffs
from linkage.published.labels import known_answers
from linkage.published.scale import Scale
from linkage.results import Cutoffs
from linkage.spec import Spec

SUREST = 1 - 1e-12


def propose_cutoffs(
    pairs: Pairs, spec: Spec, scale: Scale, labels: Pairs, chance_pairs: int
) -> tuple[Cutoffs, tuple[str, ...]]:
    """The cutoffs for resolved pairs, and notes on how they were reached."""
    rule = spec.published.cutoff_rule
    if rule == "direct":
        return _direct(pairs, spec, scale, chance_pairs)
    usual = _by_probability(pairs, spec)
    if rule == "probability":
        return usual, ()
    try:
        return _belin_rubin(pairs, spec, labels, usual.lower)
    except InputError as error:
        return usual, (f"{error} The cutoffs come from the pairs' probabilities instead.",)


def _by_probability(pairs: Pairs, spec: Spec) -> Cutoffs:
    """Find the cutoffs in log odds, and carry them back to the weights that have those odds."""
    chance = pairs.facts["probability"].clip(1 - SUREST, SUREST)
    # Equal probabilities must still rank by weight.
    log_odds = np.log(chance / (1 - chance)) + 1e-6 * pairs.weight
    targets = cutoffs_for_targets(pairs.having(weight=log_odds), spec)
    plain = pairs.facts["assigned"] & ~pairs.facts["needs_review"]
    weight, log_odds = pairs.weight[plain], log_odds[plain]
    highest = weight.max(initial=0.0)
    linked, reviewed = weight[log_odds > targets.upper], weight[log_odds >= targets.lower]
    # However few rivals it has, a pair whose fields speak against it is left to a clerk.
    upper = max(0.0, linked.min() - STEP if len(linked) else highest + STEP)
    return Cutoffs(float(upper), float(reviewed.min(initial=upper)))


def _direct(
    pairs: Pairs, spec: Spec, scale: Scale, chance_pairs: int
) -> tuple[Cutoffs, tuple[str, ...]]:
    """Unless given, P(link | non-match) is what would make the target share of links false."""
    matches = pairs.facts["probability"].sum()
    false_link = spec.published.link_given_nonmatch or (
        spec.false_link_rate * matches / max(chance_pairs - matches, 1)
    )
    fields = zip(scale.m, scale.u, scale.agree, scale.disagree, strict=True)
    cutoffs = direct_cutoffs(fields, false_link, spec.missed_match_rate)
    return cutoffs, (
        f"The cutoffs allow P(link | non-match) {false_link:.2g} and P(non-link | match) "
        f"{spec.missed_match_rate:.2g} if fields agree independently. Relatives' fields do not, "
        "so look at the pairs near each cutoff.",
    )


def _belin_rubin(
    pairs: Pairs, spec: Spec, labels: Pairs, lower: float
) -> tuple[Cutoffs, tuple[str, ...]]:
    assigned = pairs.take(pairs.facts["assigned"])
    answers = known_answers(assigned, labels)
    training = assigned.weight[answers >= 0], answers[answers >= 0] == 1
    fitted = belin_rubin(assigned.weight, spec.published.shapes or training)
    upper = fitted.cutoff_for(spec.false_link_rate)
    rate, low, high = fitted.at(upper)
    return Cutoffs(upper, min(lower, upper)), (
        f"By the Belin-Rubin method, {rate:.3%} of links above UPPER are false "
        f"(95% interval {low:.3%} to {high:.3%}).",
        "To use what it learned on files without labels, set published.shapes to "
        f"{msgspec.json.encode(fitted.shapes).decode()}.",
    )
