"""The geometry of the SVG charts, in the units of their viewBox."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from linkage.accuracy.truth import Curve
from linkage.core.arrays import Flags
from linkage.results import Term
from review.services.accuracy.cutoffs import ranking
from review.services.runs import cache
from review.services.runs.index import RunIndex

BAR_REACH = 60
"""Half the width of a weight's bar chart."""
PLOT_LEFT, PLOT_WIDTH, PLOT_HEIGHT = 52, 260, 110
SMALLEST_CHANGE = 1e-6
"""The foot of the convergence plot, as a log scale has no place for zero."""
DAY_STEP, DAY_BASE, DAY_HEIGHT = 48, 112, 94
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


def weight_bars(terms: Sequence[Term]) -> list[dict[str, Any]]:
    """Each level with its bar, all on one scale so that fields can be compared."""
    largest = max((abs(level.weight) for term in terms for level in term.levels), default=0) or 1
    tables = []
    for term in terms:
        lengths = [BAR_REACH * level.weight / largest for level in term.levels]
        rows = [
            {"level": level, "x": BAR_REACH + min(length, 0), "width": abs(length)}
            for level, length in zip(term.levels, lengths, strict=True)
        ]
        tables.append({"label": term.label, "rows": rows})
    return tables


def convergence(changes: Sequence[float]) -> dict[str, Any] | None:
    """The largest change at each step of EM, on a log scale."""
    if len(changes) < 2:
        return None
    powers = [math.log10(max(change, SMALLEST_CHANGE)) for change in changes]
    low = math.floor(min(powers))
    high = max(math.ceil(max(powers)), low + 1)

    def height(power: float) -> float:
        return round(8 + PLOT_HEIGHT * (high - power) / (high - low), 1)

    across = PLOT_WIDTH / (len(powers) - 1)
    return {
        "points": " ".join(
            f"{PLOT_LEFT + at * across:.1f},{height(p)}" for at, p in enumerate(powers)
        ),
        "ticks": [
            {"y": height(power), "label": f"{10.0**power:.{max(0, -power)}f}"}
            for power in range(high, low - 1, -math.ceil((high - low) / 5))
        ],
    }


def day_bars(cases: dict[date, int]) -> list[dict[str, Any]]:
    most = max(cases.values())
    return [
        {
            "day": day,
            "cases": count,
            "x": DAY_STEP * place + DAY_STEP // 2,
            "top": DAY_BASE - round(DAY_HEIGHT * count / most),
        }
        for place, (day, count) in enumerate(cases.items() if most else ())
    ]
