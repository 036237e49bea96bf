"""The geometry of the SVG charts, in the units of their viewBox."""

import math
from dataclasses import dataclass

import numpy as np

from linkage.accuracy.truth import Curve
from linkage.core.arrays import Flags
from review.services.accuracy.cutoffs import ranking
from review.services.runs import cache
from review.services.runs.index import RunIndex

Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto positions from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, about: int, form: str = "{:g}") -> Ticks:
        step = _round_step((self.high - self.low) / about)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        values = (round(index * step, 9) for index in range(first, last + 1))
        return [(self.at(v), form.format(v).replace("-", "\N{MINUS SIGN}")) for v in values]


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    x_ticks: Ticks
    y_ticks: Ticks
    path: str


def _round_step(rough: float) -> float:
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)


@cache.keep()
def histogram(index: RunIndex) -> Chart:
    """The weights' histogram, with logarithmic heights to show the few near the cutoffs."""
    weights = ranking(index).weight
    ends = np.quantile(weights, [0.0005, 0.9995]).tolist() if len(weights) else []
    proposed = index.report.cutoffs.upper, index.report.cutoffs.lower
    low, high = min([*ends, *proposed]) - 1, max([*ends, *proposed]) + 1
    step = _round_step((high - low) / 140)
    edges = np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step
    counts, _ = np.histogram(weights.clip(edges[0], edges[-1]), edges)

    x = Axis(float(edges[0]), float(edges[-1]), 48, 632)
    y = Axis(math.log10(0.5), math.log10(max(counts.max(), 10) * 1.1), 256, 34)
    width = (x.end - x.start) / len(counts)
    bars = [
        f"M{x.start + place * width:.1f} {y.start}V{y.at(math.log10(count))}"
        f"h{width * 0.84:.1f}V{y.start}z"
        for place, count in enumerate(counts)
        if count
    ]
    y_ticks = [(y.at(power), f"{10**power:,}") for power in range(int(y.high) + 1)]
    return Chart(x, y, x.ticks(12), y_ticks, "".join(bars))


def precision_recall(curve: Curve, points: list[tuple[float, float]]) -> Chart:
    """Zoomed on the corner where the curve bends, and wide enough for these (recall, precision)."""
    recall, precision = curve.recall, curve.precision
    best = int(np.argmin(curve.false - curve.true))

    def axis(values: list[float], start: float, end: float) -> Axis:
        return Axis(max(0, 1 - _round_step(2 * max(1 - min(values), 0.002))), 1, start, end)

    x = axis([recall[best], *(point[0] for point in points)], 64, 540)
    y = axis([precision[best], *(point[1] for point in points)], 236, 12)
    shown = _inside(recall >= x.low) & _inside(precision >= y.low)
    places = dict.fromkeys(
        f"{x.at(across)} {y.at(up)}"
        for across, up in zip(recall[shown].tolist(), precision[shown].tolist(), strict=True)
    )
    return Chart(x, y, x.ticks(6, "{:.1%}"), y.ticks(5, "{:.1%}"), "M" + "L".join(places))


def _inside(flags: Flags) -> Flags:
    """These points and their neighbours, so that the line runs to the edge of the chart."""
    return np.convolve(np.append(flags, [0, 0]), [1, 1, 1], "same")[:-2] > 0
