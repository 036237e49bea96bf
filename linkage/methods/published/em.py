"""Estimating m and u with independent fields: EM, and the Statistics Canada iteration.

Both follow Winkler and Thibaudeau (1991). m and u have one entry for each field.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from linkage.core.arrays import MISSING, Flags, Floats
from linkage.methods.published.patterns import Patterns, logit

START_M, START_U, START_SHARE = 0.9, 0.1, 0.1
TOLERANCE = 1e-6
MAX_STEPS = 2000
MAX_REVIEWS = 20


@dataclass(frozen=True)
class Mixture:
    """Chances of agreement among matches (m) and non-matches (u), and the share of matches.

    `changes` has the largest change that each step made to any of them.
    """

    m: Floats
    u: Floats
    share: float
    changes: tuple[float, ...] = ()

    @property
    def converged(self) -> bool:
        return not self.changes or self.changes[-1] < TOLERANCE

    def weights(self, patterns: Patterns) -> Floats:
        return patterns.log_chance(self.m) - patterns.log_chance(self.u)

    def match_chance(self, patterns: Patterns) -> Floats:
        return patterns.match_chance(self.weights(patterns) + logit(self.share))

    def step_to(self, m: Floats, u: Floats, share: float) -> "Mixture":
        change = np.abs(np.r_[m - self.m, u - self.u, share - self.share]).max()
        return Mixture(m, u, share, (*self.changes, float(change)))


def first_guess(fields: int) -> Mixture:
    return Mixture(np.full(fields, START_M), np.full(fields, START_U), START_SHARE)


def fit_em(patterns: Patterns, max_steps: int = MAX_STEPS) -> Mixture:
    """The maximum-likelihood mixture of matches and non-matches, for one or more pairs."""
    estimate = first_guess(patterns.agreements.shape[1])
    for _ in range(max_steps):
        matches = estimate.match_chance(patterns) * patterns.counts
        estimate = estimate.step_to(
            patterns.rates(matches),
            patterns.rates(patterns.counts - matches),
            float(matches.sum() / patterns.counts.sum()),
        )
        if estimate.converged:
            break
    return estimate


def adjust(estimate: Mixture, chance: Floats, lowest_u: float, fixed_m: Floats) -> Mixture:
    """The paper's two adjustments, without which EM's estimates discriminate poorly.

    No u may exceed the field's `chance` agreement, and `fixed_m` replaces m wherever it is not
    NaN, so that differing names outweigh a shared address.
    """
    return replace(
        estimate,
        m=np.where(np.isnan(fixed_m), estimate.m, fixed_m),
        u=np.minimum(estimate.u, chance).clip(min=lowest_u),
    )


def fit_by_review(patterns: Patterns, chance: Floats, link: Callable[[Floats], Flags]) -> Mixture:
    """The Statistics Canada iteration: guess m, link, review, and take m from what is accepted.

    u stays at `chance` agreement. `link` picks the links from each pair's log odds. A clerk's
    label overrules it, so with every pair labelled m is the agreement among known matches.
    """
    estimate = replace(first_guess(len(chance)), u=chance)
    labels = patterns.labels[patterns.of_pair]
    for _ in range(MAX_REVIEWS):
        log_odds = estimate.weights(patterns) + logit(estimate.share)
        accepted = np.where(labels == MISSING, link(log_odds[patterns.of_pair]), labels)
        matches = np.bincount(patterns.of_pair, accepted, len(patterns.counts)).astype(float)
        m = patterns.rates(matches, prior=0.5) if accepted.any() else estimate.m
        estimate = estimate.step_to(m, chance, float(accepted.sum() / max(len(accepted), 1)))
        if estimate.converged:
            break
    return estimate
