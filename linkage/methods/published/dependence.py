"""Fields that do not agree independently: the joint adjustment, and three-way interactions.

Each gives a table of corrections to the sum of the fields' own weights. The table of k fields
has the shape (3,) * k and is indexed by their agreements; MISSING, being -1, picks the last cell.
"""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from linkage.core.arrays import MISSING, Floats
from linkage.methods.published.em import MAX_STEPS, TOLERANCE, Mixture, first_guess
from linkage.methods.published.patterns import Patterns, logit

ORDER = 3
CELL_PRIOR = 0.5


@dataclass(frozen=True)
class Interactions:
    """A fitted log-linear model. `tables`, (2,) * (1 + k), is for matches, then non-matches.

    `estimate` has every field's margins, and the history of the fit.
    """

    estimate: Mixture
    tables: Floats
    log_likelihood: float

    def corrections(self) -> Floats:
        matches, nonmatches = (_dependence(table) for table in self.tables)
        return matches - nonmatches


def joint_corrections(patterns: Patterns, match_chance: Floats, fields: list[int]) -> Floats:
    """The adjustment for dependence among `fields`, which applies when none of them is blank."""
    matches = match_chance * patterns.counts
    complete = (slice(2),) * len(fields)
    corrections = np.zeros((3,) * len(fields))
    for sign, mass in ((1, matches), (-1, patterns.counts - matches)):
        table = _tabulate(patterns, mass, fields)[complete] + CELL_PRIOR
        corrections[complete] += sign * _dependence(table / table.sum())[complete]
    return corrections


def fit_interactions(
    patterns: Patterns, fields: list[int], independent: Mixture, max_steps: int = MAX_STEPS
) -> Interactions:
    """Fit each class with all interactions of up to three of `fields`, and no others.

    The likelihood has several peaks, so the fit starts from the `independent` solution, from
    the usual first guess and from between the two, and keeps the best.
    """
    guess = first_guess(len(independent.m))
    between = Mixture(
        (guess.m + independent.m) / 2, (guess.u + independent.u) / 2, independent.share
    )
    starts = (replace(independent, changes=()), between, guess)
    fits = [_climb(patterns, fields, start, max_steps) for start in starts]
    return max(fits, key=lambda fit: fit.log_likelihood)


def _climb(patterns: Patterns, fields: list[int], estimate: Mixture, steps: int) -> Interactions:
    """EM, with one cycle of iterative proportional fitting as the M-step."""
    cells = tuple(patterns.agreements[:, fields].T)
    others = replace(patterns, agreements=patterns.agreements.copy())
    others.agreements[:, fields] = MISSING
    tables = np.array([_independent(rates[fields]) for rates in (estimate.m, estimate.u)])
    axes = range(1, len(fields) + 1)
    summed_out = list(combinations(axes, max(0, len(fields) - ORDER)))
    for _ in range(steps):
        seen = [_with_blanks(table) for table in tables]
        log_m = np.log(seen[0][cells]) + others.log_chance(estimate.m)
        log_u = np.log(seen[1][cells]) + others.log_chance(estimate.u)
        log_odds = log_m - log_u + logit(estimate.share)
        matches = patterns.match_chance(log_odds) * patterns.counts
        masses = (matches, patterns.counts - matches)
        filled = [
            _fill_blanks(_tabulate(patterns, mass, fields) / chances)
            for mass, chances in zip(masses, seen, strict=True)
        ]
        expected = tables * np.array(filled) + CELL_PRIOR / tables[0].size
        expected /= expected.sum(tuple(axes), keepdims=True)
        for out in summed_out:
            tables = tables * expected.sum(out, keepdims=True) / tables.sum(out, keepdims=True)
        m, u = (patterns.rates(mass) for mass in masses)
        m[fields], u[fields] = (_margins(table) for table in tables)
        estimate = estimate.step_to(m, u, float(matches.sum() / patterns.counts.sum()))
        if estimate.changes[-1] < TOLERANCE:
            break
    log_u -= np.logaddexp(0, logit(estimate.share))
    given_label = np.where(patterns.labels == 1, log_odds, 0)
    mixed = np.where(patterns.labels == MISSING, np.logaddexp(0, log_odds), given_label)
    return Interactions(estimate, tables, float(patterns.counts @ (log_u + mixed)))


def _tabulate(patterns: Patterns, mass: Floats, fields: list[int]) -> Floats:
    table = np.zeros((3,) * len(fields))
    np.add.at(table, tuple(patterns.agreements[:, fields].T), mass)
    return table


def _independent(rates: Floats) -> Floats:
    return reduce(np.multiply.outer, [np.array([1 - rate, rate]) for rate in rates])


def _margins(table: Floats) -> Floats:
    return np.array([table.take(1, axis).sum() for axis in range(table.ndim)])


def _with_blanks(table: Floats) -> Floats:
    """Add to each axis a cell for a blank, which may hide either outcome."""
    for axis in range(table.ndim):
        table = np.concatenate([table, table.sum(axis, keepdims=True)], axis)
    return table


def _fill_blanks(table: Floats) -> Floats:
    """The transpose of `_with_blanks`: add each blank's cell to both outcomes."""
    for axis in range(table.ndim):
        table = table.take([0, 1], axis) + table.take([2], axis)
    return table


def _dependence(table: Floats) -> Floats:
    """The log of each cell's chance over what its margins alone would give."""
    return np.log(_with_blanks(table) / _with_blanks(_independent(_margins(table))))
