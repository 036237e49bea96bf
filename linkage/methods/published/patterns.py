"""Agreement patterns and their counts, which is all that the estimators see of the pairs."""

from dataclasses import dataclass

import numpy as np

from linkage.core.arrays import MISSING, Floats, Ints
from linkage.deciding.cutoffs import probability_of, weight_at

DISAGREE, AGREE = 0, 1
SMALLEST = 1e-6
"""How near to 0 or 1 a probability may come, so that every weight is finite."""


@dataclass(frozen=True)
class Patterns:
    """The distinct patterns of p pairs over f fields.

    `agreements` is (patterns, f) of AGREE, DISAGREE or MISSING. `labels` is 1 for known
    matches, 0 for known non-matches and MISSING for the rest. `of_pair`, (p,), is each pair's
    pattern.
    """

    agreements: Ints
    labels: Ints
    counts: Floats
    of_pair: Ints

    def rates(self, mass: Floats, prior: float = 0.0) -> Floats:
        """Each field's share of agreement where it is present, given a mass on each pattern."""
        agreeing = mass @ (self.agreements == AGREE) + prior
        present = mass @ (self.agreements != MISSING) + 2 * prior
        shares = np.divide(agreeing, present, out=np.full(len(present), 0.5), where=present > 0)
        return shares.clip(SMALLEST, 1 - SMALLEST)

    def log_chance(self, rates: Floats) -> Floats:
        """Each pattern's log probability if fields agree independently. Blanks are left out."""
        agree, disagree = self.agreements == AGREE, self.agreements == DISAGREE
        return agree @ np.log(rates) + disagree @ np.log1p(-rates)

    def match_chance(self, log_odds: Floats) -> Floats:
        """The E-step: each pattern's chance of being a match, unless its label says."""
        return np.where(self.labels == MISSING, probability_of(log_odds), self.labels)


def tally(agreements: Ints, labels: Ints | None = None) -> Patterns:
    """Count the patterns in (pairs, fields) agreements."""
    if labels is None:
        labels = np.full(len(agreements), MISSING)
    rows = np.ascontiguousarray(np.column_stack([agreements, labels]), np.int8)
    # Rows sort several times faster as single byte strings than through `axis=0`.
    keys = rows.view(np.dtype((np.void, rows.shape[1]))).ravel()
    _, first, of_pair, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return Patterns(rows[first, :-1], rows[first, -1], counts.astype(float), of_pair)


def logit(chance: float) -> float:
    return weight_at(min(max(chance, SMALLEST), 1 - SMALLEST))
