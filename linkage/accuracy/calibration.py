"""Correct a model's probabilities by what an audit found, or by clerks' labels."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from linkage.core.arrays import Flags, Floats
from linkage.deciding.cutoffs import probability_of

if TYPE_CHECKING:
    from scipy.sparse import sparray

FEWEST_OF_EACH = 3
"""Labels correct nothing unless they hold this many of each answer: else they were chosen by it."""
LABELLED_ODDS = 8.0
"""Labels correct the model within these log odds, either way: clerks see few pairs beyond."""
_BAND = 0.02
"""Like labels this close in log odds are taken together, so that their number costs no time."""
_SUREST = 1e-12
_LEAST_SLOPE = 0.05
_PRIOR_SPREAD = np.array([2.0, 0.4])
"""How far the shift and slope are expected to stray from "the model is right"."""
_LABELS_SPREAD = np.array([1.0, 0.15])
"""The same for labels, which span too few weights to set a slope far from 1."""


class Calibration(msgspec.Struct, frozen=True):
    """A line from the model's log odds to those observed. A slope under 1 is overconfident."""

    shift: float = 0.0
    slope: float = 1.0

    def log_odds(self, probability: Floats) -> Floats:
        """The corrected log odds of pairs to which the model gives these probabilities."""
        return self.shift + self.slope * _log_odds(probability)


def calibrate(probability: Floats, match: Flags, inclusion: Floats) -> Calibration:
    """Logistic regression on audited pairs, weighted by the inverse of their inclusion chances.

    A weak prior keeps the line finite when the sample holds no error at all.
    """
    if not len(probability):
        return Calibration()
    odds = _log_odds(probability)
    counts = 1 / inclusion
    # The doubtful pairs carry the information, so each should count about once.
    counts /= np.average(counts, weights=1 / (1 + np.cosh(odds)))
    return _line(odds, match, counts, _PRIOR_SPREAD)


def calibrate_by_labels(probability: Floats, match: Flags) -> Calibration:
    """The line that clerks' labels show. That they are of doubtful pairs does not bias it."""
    odds = _log_odds(probability)
    doubtful = np.abs(odds) < LABELLED_ODDS
    odds, match = odds[doubtful], match[doubtful]
    if min(match.sum(), (~match).sum()) < FEWEST_OF_EACH:
        return Calibration()
    cell = 2 * ((odds + LABELLED_ODDS) // _BAND).astype(int) + match
    counts, sums = np.bincount(cell), np.bincount(cell, odds)
    cells = np.flatnonzero(counts)
    return _line(sums[cells] / counts[cells], cells % 2 > 0, counts[cells] * 1.0, _LABELS_SPREAD)


def _line(odds: Floats, match: Flags, counts: Floats, spread: Floats) -> Calibration:
    features = np.column_stack([np.ones(len(odds)), odds]) * spread
    shift, tilt = regress(features, odds, match, counts) * spread
    return Calibration(float(shift), float(max(1 + tilt, _LEAST_SLOPE)))


def regress(
    features: "Floats | sparray", odds: Floats, match: Flags, counts: Floats | float = 1.0
) -> Floats:
    """Logistic regression that starts from `odds`, with a standard normal prior on each slope."""
    from scipy.optimize import minimize

    def loss(slopes: Floats) -> tuple[float, Floats]:
        fitted = odds + features @ slopes
        misfit = np.sum(counts * np.logaddexp(0, np.where(match, -fitted, fitted)))
        gradient = features.T @ (counts * (probability_of(fitted) - match))
        return float(misfit + slopes @ slopes / 2), gradient + slopes

    return minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x


def _log_odds(probability: Floats) -> Floats:
    bounded = np.clip(probability, _SUREST, 1 - _SUREST)
    return np.log(bounded) - np.log1p(-bounded)
