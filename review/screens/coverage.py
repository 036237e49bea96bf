"""What the Coverage page and the report show of an estimate: its rows, and its chart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkage.coverage.measure import Coverage

MOST_CHARTED = 60
LEFT, RIGHT, TOP, ROW = 210, 700, 8, 24
"""The chart's plot and its rows, in the units of a view box 720 wide."""
REACH = 0.08
"""How far the axis goes past the estimates, so that one wide interval does not squash the rest."""
_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


@dataclass(frozen=True)
class Chart:
    """`marks` has each stratum's row, with `y` and the `x`, `low` and `high` of its interval."""

    marks: list[dict[str, Any]]
    ticks: list[tuple[int, str]]
    zero: int
    bottom: int


def shown(found: Coverage) -> dict[str, Any]:
    *strata, total = found.coverage.to_pylist()
    rows = [*strata, total] if len(strata) > 1 else [total]
    return {
        "treated": found.treatment,
        "total": total,
        "rows": rows,
        "reach": found.reach,
        "borrowed": any(row["borrowed"] for row in strata),
        "fell_back": any(row["procedure"] != found.treatment.procedure for row in strata),
        "chart": _chart(rows) if 1 < len(strata) <= MOST_CHARTED else None,
        "content": found.content_error.to_pylist(),
        "households": found.household_rates.to_pylist(),
    }


def _chart(rows: list[dict[str, Any]]) -> Chart | None:
    """Strata with no match rate of their own are left out."""
    rows = [row for row in rows if row["undercount"] is not None and not row["borrowed"]]
    if not rows:
        return None
    ends = {"x": "undercount", "low": "undercount_low", "high": "undercount_high"}
    values = [row[name] for row in rows for name in ends.values() if row[name] is not None]
    points = [row["undercount"] for row in rows]
    least = max(min(0, *values), min(0, *points) - REACH, -1)
    most = min(max(0.001, *values), max(0, *points) + REACH, 1)
    step = next(step for step in _STEPS if (most - least) / step <= 7)
    steps = range(int(np.floor(least / step)), int(np.ceil(most / step)) + 1)

    def x(share: float) -> int:
        return round(float(np.interp(share / step, (steps[0], steps[-1]), (LEFT, RIGHT))))

    marks = [
        row
        | {"y": TOP + ROW * number + ROW // 2}
        | {end: x(row[name]) for end, name in ends.items() if row[name] is not None}
        for number, row in enumerate(rows)
    ]
    ticks = [(x(n * step), f"{100 * n * step:g}%".replace("-", "\N{MINUS SIGN}")) for n in steps]
    return Chart(marks, ticks, x(0), TOP + ROW * len(rows))
