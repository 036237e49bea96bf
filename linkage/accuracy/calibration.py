"""Correct a model's probabilities by what an audit found."""

import msgspec
import numpy as np

from linkage.core.arrays import Flags, Floats

_SUREST = 1e-12
_PRIOR_MEAN = np.array([0.0, 1.0])
_PRIOR_SPREAD = np.array([2.0, 0.4])
"""How far the shift and slope are expected to stray from "the model is right"."""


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
    from scipy.optimize import minimize

    if not len(probability):
        return Calibration()
    odds = _log_odds(probability)
    counts = 1 / inclusion
    # The doubtful pairs carry the information, so each should count about once.
    counts /= np.average(counts, weights=1 / (1 + np.cosh(odds)))

    def loss(line: Floats) -> float:
        fitted = line[0] + line[1] * odds
        prior = (((line - _PRIOR_MEAN) / _PRIOR_SPREAD) ** 2).sum() / 2
        return float(counts @ np.logaddexp(0, np.where(match, -fitted, fitted)) + prior)

    shift, slope = minimize(loss, _PRIOR_MEAN, bounds=[(-20, 20), (0.05, 5)]).x
    return Calibration(float(shift), float(slope))


def _log_odds(probability: Floats) -> Floats:
    bounded = np.clip(probability, _SUREST, 1 - _SUREST)
    return np.log(bounded) - np.log1p(-bounded)
