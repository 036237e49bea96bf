"""Uploading a truth file, and the exact figures that it gives."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from linkage.accuracy.truth import Truth
from linkage.errors import InputError
from review.models import Job, Project, Run, TruthFile
from review.screens import charts
from review.services.accuracy import truth, truth_upload
from review.services.decisions import status
from review.views.access import Request, manager_required, needs_run
from review.views.accuracy.pair_lists import error_lists
from review.views.files import receiving
from review.views.stale import unless_stale


class TruthForm(forms.Form):
    file = forms.FileField(
        label="Truth file",
        max_length=255,
        help_text="One row for each true match, with the columns census_id and survey_id, in any "
        "format that the census file may have.",
    )


@manager_required
@needs_run("Accuracy")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    form = TruthForm(request.POST, request.FILES) if request.method == "POST" else TruthForm()
    if form.is_valid():
        try:
            with receiving.arrived(request, receiving.folder_for(project)) as (path, name):
                job = truth_upload.begin(project, request.user, path, name)
        except InputError as error:
            form.add_error("file", str(error))
        else:
            return redirect(f"{request.path}?upload={job.pk}")
    file = TruthFile.objects.filter(project=project).first()
    context = {"form": form, "file": file, "job": _upload(request, project)}
    if known := truth.truth_for(run):
        context |= _figures(request, project, known)
    return render(request, "accuracy/truth.html", context)


def _checksum(project: Project) -> str | None:
    return TruthFile.objects.filter(project=project).values_list("checksum", flat=True).first()


@manager_required
@require_POST
@unless_stale(_checksum, "truth")
def remove(request: Request, project: Project) -> HttpResponse:
    truth.remove_truth(project, request.user)
    return redirect("truth", project.pk)


def _upload(request: Request, project: Project) -> Job | None:
    """The upload that is being read, or the latest one if this page was waiting for it."""
    job = project.jobs.filter(kind=truth_upload.KIND).order_by("pk").last()
    return job if job and (job.active or request.GET.get("upload") == str(job.pk)) else None


def _figures(request: Request, project: Project, known: Truth) -> dict[str, Any]:
    statuses = status.statuses_of(project)
    errors, curve = truth.errors(statuses, known), truth.curve(statuses.index, known)
    lists = {name: getattr(errors, name) for name in ("false", "rejected", "lost", "pending")}
    figures: dict[str, Any] = {"errors": errors, "one_to_one": known.one_to_one}
    figures |= error_lists(request, statuses, lists)
    if len(curve.weights):
        points = {"now": (errors.recall, errors.precision)} if errors.precision is not None else {}
        chart = charts.precision_recall(curve, list(points.values()))
        fewest = int((curve.false - curve.true).argmin())
        marks = {"Fewest errors": fewest} | {
            # Going lower than the last true pair would only add false links.
            f"False links at most {rate:.1%}": curve.true.searchsorted(curve.true[lowest])
            for rate in (0.001, 0.002, 0.01)
            if (lowest := curve.lowest_within(rate)) is not None
        }
        figures |= {
            "chart": chart,
            "point": [(chart.x.at(across), chart.y.at(up)) for across, up in points.values()],
            "marks": [
                {
                    "label": label,
                    "upper": curve.weights[at] - 0.01,
                    "false": curve.false[at],
                    "left": curve.matches - curve.true[at],
                }
                for label, at in marks.items()
            ],
        }
    return figures
