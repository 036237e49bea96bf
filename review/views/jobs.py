"""The progress of long work, for `components/job.html`."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from review.models import Project
from review.services import jobs
from review.views.access import Request, manager_required, polled


@polled
@manager_required
def progress(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = project.jobs.filter(pk=job_id).first()
    if job is None or not job.active:
        return HttpResponse(headers={"HX-Refresh": "true"})
    context = {"job": job, "workers_alive": jobs.living_workers().exists()}
    return render(request, "components/job_progress.html", context)


@manager_required
@require_POST
def cancel(request: Request, project: Project, job_id: int) -> HttpResponse:
    jobs.cancel(get_object_or_404(project.jobs, pk=job_id))
    back = request.POST.get("next", "")
    safe = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    return redirect(back if safe else project)


urlpatterns = [
    path("jobs/<int:job_id>/", progress, name="job"),
    path("jobs/<int:job_id>/cancel/", cancel, name="cancel-job"),
]
