"""False-match rates from a mixture of two transformed normals, after Belin and Rubin (1995)."""

from dataclasses import dataclass

import numpy as np

from linkage.core.arrays import Flags, Floats
from linkage.deciding.cutoffs import probability_of
from linkage.errors import InputError
from linkage.methods.published.patterns import logit
from linkage.published_settings import BoxCox, Shapes
from linkage.results import WEIGHT_DECIMALS

MIN_LABELS = 20
"""The matches, and the non-matches, needed to learn the shape of each class."""

POWERS = np.linspace(-2, 6, 321)
BINS = 300
MAX_STEPS = 300
LOWEST_SHIFTED = 0.5
"""Where a weight is put that is lower than any that the shapes were learned for."""


@dataclass(frozen=True)
class FalseMatchRates:
    """The false-match rate above each of the ascending `cutoffs`, with its 95% interval.

    `share` is the share of matches among the weights.
    """

    cutoffs: Floats
    rates: Floats
    low: Floats
    high: Floats
    share: float
    shapes: Shapes

    def cutoff_for(self, rate: float) -> float:
        """The lowest cutoff that holds false matches to `rate`, or else the highest weight."""
        within = np.flatnonzero(self.rates <= rate)
        return round(float(self.cutoffs[within[0] if len(within) else -1]), WEIGHT_DECIMALS)

    def at(self, cutoff: float) -> tuple[float, float, float]:
        """The rate above a cutoff, and the two ends of its interval."""
        curves = self.rates, self.low, self.high
        rate, low, high = (float(np.interp(cutoff, self.cutoffs, curve)) for curve in curves)
        return rate, low, high


def belin_rubin(
    weights: Floats, training: tuple[Floats, Flags] | Shapes, resamples: int = 200
) -> FalseMatchRates:
    """Fit the mixture to the `weights` of assigned pairs.

    `training` is labelled pairs, as weights and whether each is a match, or the shapes learned
    from such pairs before. Intervals come from resampling the weights and the labelled pairs.
    """
    if len(weights) < 2 * MIN_LABELS or np.ptp(weights) == 0:
        raise InputError("There are too few different weights to fit a Belin-Rubin mixture.")
    random = np.random.default_rng(0)
    if isinstance(training, Shapes):
        shapes = [training] * (1 + resamples)
    else:
        shapes = _learn_shapes(*training, float(weights.min()), resamples, random)
    values, samples = _resample(weights, resamples, random)
    cutoffs = np.linspace(weights.min(), weights.max(), 4 * BINS)
    fits = [_fit(values, *drawn, cutoffs) for drawn in zip(samples, shapes, strict=True)]
    rates = np.array([curve for _, curve in fits])
    low, high = np.quantile(rates, [0.025, 0.975], axis=0)
    return FalseMatchRates(cutoffs, rates[0], low, high, fits[0][0], shapes[0])


def _resample(
    weights: Floats, resamples: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The mean of each bin of weights, and (1 + resamples, bins) counts, the real ones first."""
    counts = np.histogram(weights, BINS)[0]
    sums = np.histogram(weights, BINS, weights=weights)[0]
    sums, counts = sums[counts > 0], counts[counts > 0]
    drawn = random.multinomial(len(weights), counts / len(weights), resamples)
    return sums / counts, np.vstack([counts, drawn]).astype(float)


def _transform(shifted: Floats, power: Floats | float, scale: float) -> Floats:
    """Box and Cox's transformation, scaled so that its slope is 1 at `scale`."""
    power = np.where(np.abs(power) < 1e-6, 1e-6, power)
    return scale * np.expm1(power * np.log(shifted / scale)) / power


def _learn_shapes(
    weights: Floats, match: Flags, lowest: float, resamples: int, random: np.random.Generator
) -> list[Shapes]:
    """The powers that make each class most nearly normal, in the labels and in each resample."""
    classes = weights[match], weights[~match]
    if min(map(len, classes)) < MIN_LABELS or min(map(np.ptp, classes)) == 0:
        raise InputError(
            f"The Belin-Rubin method needs at least {MIN_LABELS} labelled matches and as many "
            f"non-matches, of varied weight. There are {match.sum():,} and {(~match).sum():,}."
        )
    shift = max(0.0, 1 - min(lowest, float(weights.min())))
    learned = []
    for shifted in (members + shift for members in classes):
        scale = float(np.exp(np.log(shifted).mean()))
        values, samples = _resample(shifted, resamples, random)
        shares = samples / len(shifted)
        transformed = _transform(values[:, None], POWERS, scale)
        means = shares @ transformed
        variances = (shares @ transformed**2 - means**2).clip(min=1e-9)
        slopes = np.outer(shares @ np.log(values / scale), POWERS - 1)
        best = (slopes - np.log(variances) / 2).argmax(axis=1)
        learned.append(
            [
                (BoxCox(round(float(POWERS[k]), 3), scale), variances[row, k], means[row, k])
                for row, k in enumerate(best)
            ]
        )
    return [
        Shapes(shift, matches, nonmatches, float(variance_m / variance_u), float(mean))
        for (matches, variance_m, _), (nonmatches, variance_u, mean) in zip(*learned, strict=True)
    ]


def _fit(values: Floats, counts: Floats, shapes: Shapes, cutoffs: Floats) -> tuple[float, Floats]:
    """The share of matches and the false-match rates, by EM with the shapes held.

    The non-matches' mean is held too. Few survive the one-to-one assignment, and left free their
    curve drifts up to take in whatever about the matches is not quite normal.
    """
    from scipy.special import log_ndtr

    def shifted(weights: Floats) -> Floats:
        return (weights + shapes.shift).clip(min=LOWEST_SHIFTED)

    def normal(weights: Floats) -> Floats:
        return np.array([_transform(shifted(weights), form.power, form.scale) for form in forms])

    forms = shapes.matches, shapes.nonmatches
    scores = normal(values)
    slope_m, slope_u = ((form.power - 1) * np.log(shifted(values) / form.scale) for form in forms)
    ratios = np.array([[shapes.variance_ratio], [1.0]])
    middle = (shapes.matches.scale + shapes.nonmatches.scale) / 2
    chance = np.where(shifted(values) > middle, 0.99, 0.01)
    for _ in range(MAX_STEPS):
        mass = counts * np.array([chance, 1 - chance]) + 1e-12
        share = float(mass[0].sum() / counts.sum())
        means = np.average(scores, axis=1, weights=mass, keepdims=True)
        means[1] = shapes.nonmatch_mean
        squares = (scores - means) ** 2
        variances = ratios * max((mass * squares / ratios).sum() / counts.sum(), 1e-9)
        log_m, log_u = -(squares / variances + np.log(variances)) / 2
        before, chance = chance, probability_of(log_m + slope_m - log_u - slope_u + logit(share))
        if np.abs(chance - before) @ counts < 1e-6 * counts.sum():
            break
    tail_m, tail_u = log_ndtr((means - normal(cutoffs)) / np.sqrt(variances))
    return share, probability_of(tail_u - tail_m - logit(share))
