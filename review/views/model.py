"""The fitted model, for people to read."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from linkage.methods.published.catalogue import STRATEGIES
from linkage.names.grades import Grade
from review.models import Project, Run
from review.screens import charts
from review.services.runs import results
from review.views.access import Request, manager_required


@manager_required
def model(request: Request, project: Project, number: int | None = None) -> HttpResponse:
    run = project.adopted_run
    if number is not None:
        run = get_object_or_404(project.runs, number=number, state=Run.State.FINISHED)
    if run is None:
        return render(request, "runs/model.html")
    report = results.report_of(run)
    strategy = STRATEGIES.get(report.spec.method)
    levels = [level for term in report.fit.terms for level in term.levels]
    fixed = strategy and not (strategy.estimator or report.spec.published.estimator)
    context = {
        "fixed_points": fixed,
        "blanks_weigh": any(level.label == Grade.MISSING.label for level in levels),
        "steps": not fixed and report.fit.changes,
        "run": run,
        "report": report,
        "terms": charts.weight_bars([term for term in report.fit.terms if term.levels]),
        "other_terms": [term.label for term in report.fit.terms if not term.levels],
        "same_home": any(level.u_same_home for level in levels),
        "convergence": not fixed and charts.convergence(report.fit.changes),
    }
    return render(request, "runs/model.html", context)


urlpatterns = [
    path("model/", model, name="model"),
    path("model/<int:number>/", model, name="run-model"),
]
