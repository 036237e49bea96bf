"""Starting runs, watching them and adopting them."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from linkage.core.sides import SIDES
from linkage.errors import InputError
from review.models import Project, Run
from review.services.accuracy import cutoffs
from review.services.decisions import status
from review.services.decisions.contradictions import contradictions
from review.services.files import versions
from review.services.runs import results
from review.services.workflow import adopting, run_job, setup, starting, stored_pairs
from review.views.access import Request, manager_required, polled
from review.views.stale import unless_stale


@manager_required
def run_list(request: Request, project: Project) -> HttpResponse:
    listed = project.runs.select_related("job", "user", "census_file", "survey_file")
    context = {
        "runs": listed.order_by("-number"),
        "active": starting.active_run(project),
        "has_files": all(versions.current_file(project, side) for side in SIDES),
    }
    return render(request, "runs/list.html", context)


@manager_required
@require_POST
@unless_stale(setup.state, "setup")
def start(request: Request, project: Project) -> HttpResponse:
    try:
        return redirect(starting.start_run(project, request.user))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("runs", project.pk)


@manager_required
def detail(request: Request, project: Project, number: int) -> HttpResponse:
    run = get_object_or_404(project.runs.select_related("job", "user"), number=number)
    context: dict[str, Any] = {"run": run, "timings": run_job.timings(run)}
    if run.finished:
        context |= {
            "report": results.report_of(run),
            "counts": status.statuses_of(project, run=run).counts,
            "pairs": len(results.run_table(run, "pairs")),
            "storing": stored_pairs.unfinished_job(run),
            "contradicted": len(contradictions(project, run)),
            "adopted": run == project.adopted_run,
            "in_use": cutoffs.in_use(project),
            "outdated": results.outdated(run),
        }
    return render(request, "runs/run.html", context)


@polled
@manager_required
def storing(request: Request, project: Project, number: int) -> HttpResponse:
    """How far the pairs are with going into the database. A reload could lose a click."""
    run = get_object_or_404(project.runs, number=number)
    if not run.finished:  # It has been deleted since its page was drawn.
        return HttpResponse(headers={"HX-Refresh": "true"})
    context = {"run": run, "storing": stored_pairs.unfinished_job(run)}
    return render(request, "runs/storing.html", context)


@manager_required
@require_POST
@unless_stale(cutoffs.in_use, "runs")
def adopt(request: Request, project: Project, number: int) -> HttpResponse:
    run = get_object_or_404(project.runs, number=number, state=Run.State.FINISHED)
    if "decline" in request.POST:
        adopting.decline(run, request.user)
        messages.success(request, f"Nothing has changed. {run} can still be adopted later.")
        return redirect(project)
    adopting.adopt(run, request.user, "keep_cutoffs" in request.POST)
    messages.success(request, f"{run} is adopted. Every decision that a person made still stands.")
    return redirect(run)


urlpatterns = [
    path("runs/", run_list, name="runs"),
    path("runs/start/", start, name="start-run"),
    path("runs/<int:number>/", detail, name="run"),
    path("runs/<int:number>/storing/", storing, name="run-storing"),
    path("runs/<int:number>/adopt/", adopt, name="adopt-run"),
]
