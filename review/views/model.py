"""The fitted model, for people to read."""

import math
from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from linkage.results import Term
from review.models import Project, Run
from review.services.runs import results
from review.views.access import Request, manager_required

BAR_REACH = 60
"""Half the width of a weight's bar chart, in its own units."""
PLOT_LEFT, PLOT_WIDTH, PLOT_HEIGHT = 52, 260, 110
SMALLEST_CHANGE = 1e-6


@manager_required
def model(request: Request, project: Project, number: int | None = None) -> HttpResponse:
    run = project.adopted_run
    if number is not None:
        run = get_object_or_404(project.runs, number=number, state=Run.State.FINISHED)
    if run is None:
        return render(request, "runs/model.html")
    report = results.report_of(run)
    context = {
        "run": run,
        "report": report,
        "terms": _terms([term for term in report.fit.terms if term.levels]),
        "other_terms": [term.label for term in report.fit.terms if not term.levels],
        "same_home": any(level.u_same_home for term in report.fit.terms for level in term.levels),
        "convergence": _convergence(report.fit.changes),
    }
    return render(request, "runs/model.html", context)


def _terms(terms: Sequence[Term]) -> list[dict[str, Any]]:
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


def _convergence(changes: Sequence[float]) -> dict[str, Any] | None:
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


urlpatterns = [
    path("model/", model, name="model"),
    path("model/<int:number>/", model, name="run-model"),
]
