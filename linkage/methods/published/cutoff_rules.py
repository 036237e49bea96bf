"""Proposing a strategy's cutoffs, by the rule that the spec names."""

import msgspec
import numpy as np

from linkage.core.arrays import MISSING, Flags, Floats
from linkage.core.pairs import Pairs
from linkage.deciding.cutoffs import STEP, cutoffs_for_targets
from linkage.errors import InputError
from linkage.methods.labels import known_answers
from linkage.methods.published.belin_rubin import belin_rubin
from linkage.methods.published.direct_rule import direct_cutoffs
from linkage.methods.published.weigher import StrategyWeigher
from linkage.results import Cutoffs
from linkage.spec import Spec

SUREST = 1 - 1e-12


def propose_cutoffs(
    pairs: Pairs, spec: Spec, weigher: StrategyWeigher, labels: Pairs, chance_pairs: int
) -> tuple[Cutoffs, tuple[str, ...]]:
    """The cutoffs for resolved pairs, and notes on how they were reached."""
    rule = spec.published.cutoff_rule
    if rule == "direct":
        return _direct(pairs, spec, weigher, chance_pairs)
    usual = _by_probability(pairs, spec)
    if rule == "probability":
        return usual, ()
    try:
        return _belin_rubin(pairs, spec, labels, usual)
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
    pairs: Pairs, spec: Spec, weigher: StrategyWeigher, chance_pairs: int
) -> tuple[Cutoffs, tuple[str, ...]]:
    """Cutoffs by Fellegi and Sunter's rule, with P(link | non-match) given or from the target."""
    matches = pairs.facts["probability"].sum()
    false_link = spec.published.link_given_nonmatch or (
        spec.false_link_rate * matches / max(chance_pairs - matches, 1)
    )
    fields = zip(weigher.m, weigher.u, weigher.agree, weigher.disagree, strict=True)
    cutoffs = direct_cutoffs(fields, false_link, spec.missed_match_rate)
    return cutoffs, (
        f"The cutoffs allow P(link | non-match) {false_link:.2g} and P(non-link | match) "
        f"{spec.missed_match_rate:.2g} if fields agree independently. Relatives' fields do not, "
        "so look at the pairs near each cutoff.",
    )


def _belin_rubin(
    pairs: Pairs, spec: Spec, labels: Pairs, usual: Cutoffs
) -> tuple[Cutoffs, tuple[str, ...]]:
    assigned = pairs.take(pairs.facts["assigned"])
    training = spec.published.shapes or _training(assigned, labels, usual)
    fitted = belin_rubin(assigned.weight, training)
    upper = fitted.cutoff_for(spec.false_link_rate)
    rate, low, high = fitted.at(upper)
    if fitted.rates.min() > spec.false_link_rate:
        raise InputError("The Belin-Rubin mixture reaches the false-link target at no weight.")
    return Cutoffs(upper, min(usual.lower, upper)), (
        f"By the Belin-Rubin method, {rate:.3%} of links above UPPER are false "
        f"(95% interval {low:.3%} to {high:.3%}).",
        "To use what it learned on files without labels, set published.shapes to "
        f"{msgspec.json.encode(fitted.shapes).decode()}.",
    )


def _training(assigned: Pairs, labels: Pairs, usual: Cutoffs) -> tuple[Floats, Flags]:
    """The weights and classes of a sample that stands for all the assigned pairs.

    Clerks label pairs between the cutoffs, which show only the tails of the two classes. Pairs
    beyond the cutoffs are added, at the computer's word, up to the same share.
    """
    order = np.argsort(assigned.weight, kind="stable")
    weight, answers = assigned.weight[order], known_answers(assigned, labels)[order]
    known, beyond = answers != MISSING, (weight < usual.lower, weight > usual.upper)
    between = ~np.logical_or(*beyond)
    share = known[between].sum() / max(between.sum(), 1)
    for match, region in enumerate(beyond):
        spare = np.flatnonzero(region & ~known)
        wanted = max(0, int(share * region.sum()) - known[region].sum())
        answers[spare[((np.arange(wanted) + 0.5) * len(spare) / wanted).astype(int)]] = match
    return weight[answers != MISSING], answers[answers != MISSING] == 1
