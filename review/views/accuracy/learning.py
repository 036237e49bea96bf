"""Refitting the model on clerks' labels, and what adopting any candidate run would change."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from linkage.errors import InputError
from review.models import Project, Run
from review.services.accuracy import cutoffs, truth
from review.services.decisions import status
from review.services.decisions.contradictions import contradicted
from review.services.exports.snapshots import Live
from review.services.runs import results
from review.services.workflow import refit, starting
from review.views.access import Request, manager_required, needs_run
from review.views.exports.differences import differences_context


@manager_required
@needs_run("Accuracy")
def learn(request: Request, project: Project, run: Run) -> HttpResponse:
    if request.method == "POST":
        try:
            candidate = refit.start(project, request.user)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("learn", project.pk)
        return redirect("run-changes", project.pk, candidate.number)
    matches, nonmatches = refit.label_counts(project)
    context = {
        "matches": matches,
        "nonmatches": nonmatches,
        "active": starting.active_run(project),
        "refits": project.runs.filter(labels_used__gt=0, state=Run.State.FINISHED).order_by(
            "-number"
        ),
    }
    return render(request, "accuracy/learn.html", context)


@manager_required
@needs_run("What would change")
def changes(request: Request, project: Project, adopted: Run, number: int) -> HttpResponse:
    candidate = get_object_or_404(project.runs.select_related("job"), number=number)
    context = {"adopted": adopted, "candidate": candidate}
    if not candidate.finished or candidate == adopted:
        return render(request, "accuracy/changes.html", context)

    before = status.statuses_of(project)
    keeping = "keep_cutoffs" in request.GET
    chosen = (adopted if keeping else candidate).cutoffs
    after = status.statuses_of(project, run=candidate, cutoffs=chosen, place=before.place)
    sides = [
        {
            "cutoffs": statuses.cutoffs,
            "outlook": cutoffs.outlook(project, statuses),
            "errors": (known := truth.truth_for(run)) and truth.errors(statuses, known),
        }
        for run, statuses in ((adopted, before), (candidate, after))
    ]
    return render(
        request,
        "accuracy/changes.html",
        context
        | differences_context(request, Live(project, before), Live(project, after))
        | {
            "sides": sides,
            "keeping": keeping,
            "in_use": cutoffs.in_use(project),
            "shifts": refit.weight_shifts(results.report_of(adopted), results.report_of(candidate)),
            "contradictions": len(contradicted(after)),
        },
    )
