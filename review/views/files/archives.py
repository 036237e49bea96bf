"""Making a project's archive, and restoring one as a new project."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.languages import in_english
from review.models import Job, Project
from review.services import projects
from review.services.decisions import visibility
from review.services.projects.archive import restoring, writing
from review.services.storage import activity
from review.views.access import Request, manager_required
from review.views.files import receiving


@manager_required
def archive(request: Request, project: Project) -> HttpResponse:
    made = project.jobs.filter(kind=writing.KIND).order_by("pk").last()
    if request.method == "POST":
        writing.begin(project, request.user)
        return redirect("archive", project.pk)
    ready = made and made.state == Job.State.DONE and writing.path_of(made).is_file()
    return render(request, "files/archive.html", {"job": made, "ready": ready})


@manager_required
def download(request: Request, project: Project, job_id: int) -> FileResponse:
    job = get_object_or_404(project.jobs, pk=job_id, kind=writing.KIND, state=Job.State.DONE)
    try:
        file = writing.path_of(job).open("rb")
    except FileNotFoundError as error:
        raise Http404 from error
    visibility.reveal_all(request.member)
    activity.record(project, request.user, "archive_downloaded")
    name = f"{slugify(project.name) or 'project'}-{job.created:%Y-%m-%d}.hearthlink.zip"
    return FileResponse(file, as_attachment=True, filename=name)


@manager_required
def restored(request: Request, project: Project) -> HttpResponse:
    job = project.jobs.filter(kind=restoring.KIND).first()
    if job is None:
        return redirect(project)
    if restoring.discard_failure(project):
        messages.error(request, job.error or "That was cancelled, and nothing was restored.")
        return redirect("restore")
    return render(request, "files/restored.html", {"job": job})


def _folder(request: Request) -> str:
    """Where an archive arrives, since it has no project yet."""
    if not projects.may_create(request.user):
        raise PermissionDenied
    return f"restoring/{request.user.pk}"


@require_POST
@in_english
def restore_piece(request: Request) -> HttpResponse:
    return receiving.take_piece(request, _folder(request))


@in_english
def restore(request: Request) -> HttpResponse:
    folder = _folder(request)
    if request.method == "POST":
        try:
            with receiving.arrived(request, folder) as (file, name):
                return redirect("restored", restoring.begin(request.user, file, name).project_id)
        except InputError as error:
            if "token" in request.POST:
                return receiving.refusal(error)
            messages.error(request, str(error))
    return render(request, "files/restore.html")


urlpatterns = [
    path("restore/", restore, name="restore"),
    path("restore/pieces/", restore_piece, name="restore-piece"),
]
