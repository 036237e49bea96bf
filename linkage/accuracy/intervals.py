"""Precision and recall, with 95% intervals, from a stratified sample of survey records.

Errors are rare, so most strata show none and a normal interval would be far too short. The
errors in the unsampled records are given a gamma distribution with the design's mean and
variance. Its upper limit allows for half an error more in the most thinly sampled stratum,
as the Jeffreys interval does for one proportion. The linkage model plays no part.
"""

from collections.abc import Sequence
from math import ceil, floor
from typing import Literal

import msgspec
import numpy as np

from linkage.core.arrays import Floats


class Interval(msgspec.Struct, frozen=True):
    """There is no `estimate`, only limits, if some stratum has no firm answer."""

    estimate: float | None
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2


class Tally(msgspec.Struct, frozen=True):
    """What clerks found in one stratum. The counts may be expectations, when planning.

    `answered` includes `unsure`. A record linked to the wrong person, whose right one is in the
    census too, is both `false` and `missed`.
    """

    size: int
    linked: bool
    answered: int
    false: float = 0
    missed: float = 0
    unsure: int = 0


class Accuracy(msgspec.Struct, frozen=True):
    """Estimated errors and rates. A rate is None if there are no links, or no matches."""

    false_links: Interval
    missed_matches: Interval
    precision: Interval | None
    recall: Interval | None


def estimate_accuracy(tallies: Sequence[Tally]) -> Accuracy | None:
    """The estimates, or None if nothing has been answered."""
    if not any(tally.answered for tally in tallies):
        return None
    linked = [tally for tally in tallies if tally.linked]
    links = sum(tally.size for tally in linked)
    false, missed = _errors(linked, "false"), _errors(tallies, "missed")
    right = None if false.estimate is None else links - false.estimate
    true = Interval(right, links - false.high, links - false.low)
    return Accuracy(false, missed, _rate(true, false) if links else None, _rate(true, missed))


def _rate(true: Interval, errors: Interval) -> Interval | None:
    """The true links' share of themselves and the errors together, if there are any of either."""
    low, high = _share(true.low, errors.high), _share(true.high, errors.low)
    if true.estimate is None or errors.estimate is None:
        return Interval(None, low, high)
    if not true.estimate + errors.estimate:
        return None
    return Interval(_share(true.estimate, errors.estimate), low, high)


def _share(part: float, rest: float) -> float:
    return part / (part + rest) if part else 0.0


def _errors(tallies: Sequence[Tally], kind: Literal["false", "missed"]) -> Interval:
    """The errors of one kind. In a stratum with no firm answer, none or all may be errors."""
    known = [tally for tally in tallies if tally.answered > tally.unsure]
    errors = _estimated(known, np.array([getattr(tally, kind) for tally in known], float))
    unknown = sum(tally.size for tally in tallies) - sum(tally.size for tally in known)
    return Interval(None, errors.low, errors.high + unknown) if unknown else errors


def _estimated(tallies: Sequence[Tally], found: Floats) -> Interval:
    """The errors in all the strata, from those `found` in each stratum's sample.

    Unsure answers are likelier than others to hide errors, so the limits count them both ways.
    """
    size, answered, unsure = (
        np.array([getattr(tally, name) for tally in tallies], float)
        for name in ("size", "answered", "unsure")
    )
    stands_for = (size - answered) / answered

    def limit(errors: Floats, extra: float, quantile: float) -> float:
        from scipy.special import gammaincinv

        spread = stands_for * (stands_for + 1) * (1 - errors / (answered + 1))
        mean, variance = errors @ stands_for, errors @ spread
        if len(tallies):
            thinnest = stands_for.argmax()
            mean += extra * stands_for[thinnest]
            variance += extra * spread[thinnest]
        unseen = gammaincinv(mean**2 / variance, quantile) * variance / mean if mean else 0.0
        return float(errors.sum() + min(unseen, (size - answered).sum()))

    estimate = float(found @ (size / (answered - unsure)))
    # Errors come in whole numbers, which matters when a thickly sampled stratum holds them all.
    low, high = floor(limit(found, 0.0, 0.025)), ceil(limit(found + unsure, 0.5, 0.975))
    return Interval(estimate, min(low, estimate), max(high, estimate))
