"""The two files: uploading, previewing, accepting and correcting them."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.models import Job, Project, Upload
from review.models.records import UploadMode
from review.services import jobs
from review.services.files import records, versions
from review.services.runs import results
from review.services.workflow import uploads
from review.views.access import Request, manager_required, polled
from review.views.files.forms import OptionsForm
from review.views.files.receiving import arrived, folder_for, refusal


@manager_required
def files_page(request: Request, project: Project) -> HttpResponse:
    sides = [_side(project, side) for side in project.sides]
    loaded = all(side["file"] and not side["upload"] for side in sides)
    run = project.adopted_run
    context = {
        "sides": sides,
        "loaded": loaded,
        "ready": [side["upload"] for side in sides if side["ready"]],
        "busy": any(side["busy"] for side in sides),
        "mix_up": "" if project.one_file else _mix_up(*sides),
        "stale": run and results.outdated(run),
        "workers_alive": jobs.living_workers().exists(),
    }
    return render(request, "files/files.html", context)


@polled
@manager_required
def poll(request: Request, project: Project) -> HttpResponseBase:
    """The same page, from which a card takes its own part. A reload would stop the other upload.

    A card that waits for a job is left as it is until it has something else to show.
    """
    if awaited := request.GET.get("awaiting"):
        active = project.jobs.filter(state__in=Job.ACTIVE).values_list("pk", flat=True)
        workers = str(jobs.living_workers().exists())
        if awaited in map(str, active) and request.GET.get("workers") == workers:
            return HttpResponse(status=204)
    return files_page(request, project.pk)


def _side(project: Project, side: str) -> dict[str, Any]:
    # In this order, an upload that becomes a file between the two queries is seen as both, and
    # the card asks again. In the other it would be seen as neither.
    waiting = _upload(project, side)
    stored = list(project.files.filter(side=side).select_related("user").order_by("-version"))
    return {
        "name": side,
        "file": stored[0] if stored else None,
        "versions": stored,
        "sample": records.first_rows(versions.source_table(stored[0]).data) if stored else [],
        "upload": waiting,
        "form": waiting and OptionsForm(waiting, bool(stored)),
        "ready": waiting and uploads.is_ready(waiting),
        "busy": waiting and waiting.job and waiting.job.active,
    }


def _mix_up(*sides: dict[str, Any]) -> str:
    """The warning about the two files on screen, once both are known."""
    files = []
    for side in sides:
        if side["ready"]:
            preview = side["upload"].preview
            files.append(
                versions.origin(side["upload"].name, preview["checksum"], preview["options"])
            )
        elif side["file"] and not side["upload"]:
            file = side["file"]
            files.append(versions.origin(file.name, file.checksum, file.options))
        else:
            return ""
    return versions.mix_up(*files)


def _upload(project: Project, side: str) -> Upload | None:
    return project.uploads.select_related("job").filter(side=side).first()


@manager_required
@require_POST
def upload(request: Request, project: Project, side: str) -> HttpResponse:
    mode = request.POST.get("mode", "")
    mode = mode if mode in UploadMode.values else UploadMode.REPLACE
    try:
        with arrived(request, folder_for(project)) as (path, name):
            uploads.begin(project, request.user, side, path, name, mode)
    except InputError as error:
        if "token" in request.POST:
            return refusal(error)
        messages.error(request, str(error))
    return redirect("files", project.pk)


@manager_required
@require_POST
def options(request: Request, project: Project, side: str) -> HttpResponse:
    if waiting := _upload(project, side):
        form = OptionsForm(waiting, project.files.filter(side=side).exists(), request.POST)
        if form.is_valid():
            form.apply()
            uploads.read_again(waiting, request.user)
    return redirect("files", project.pk)


@manager_required
@require_POST
def discard(request: Request, project: Project, side: str) -> HttpResponse:
    if waiting := _upload(project, side):
        uploads.discard(waiting)
    return redirect("files", project.pk)


@manager_required
@require_POST
def accept(request: Request, project: Project) -> HttpResponse:
    """Load the previews that were on screen, and none that another manager has made since."""
    shown = request.POST.getlist("preview")
    for waiting in project.uploads.select_related("job"):
        if str(waiting.job_id) in shown and uploads.is_ready(waiting):
            uploads.accept(waiting, request.user)
    return redirect("files", project.pk)
