"""The Coverage page, which tries choices out, and saving them."""

from django.contrib import messages
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from linkage.coverage.measure import TABLES
from linkage.errors import InputError
from review.models import Job, Project, Run
from review.screens.coverage import shown
from review.services.coverage import choices
from review.services.exports.snapshots import KINDS, snapshot
from review.views.access import Request, manager_required, needs_run
from review.views.coverage.forms import ChoicesForm
from review.views.exports import sources
from review.views.exports.sending import send_table
from review.views.files import receiving
from review.views.stale import unless_stale


@manager_required
@needs_run("Coverage")
def page(request: Request, project: Project, run: Run) -> HttpResponseBase:
    """A POST downloads one of the tables shown."""
    source = sources.chosen(request)
    form, found, problem = ChoicesForm(request.GET, source), None, None
    if form.is_valid():
        try:
            found = source.coverage(form.choices)
        except InputError as error:
            problem = str(error)
    kind = request.POST.get("table", "coverage")
    if found and request.method == "POST" and kind in TABLES:
        title = f"{KINDS[kind].label}, {source.title}{', provisional' * bool(source.unfinished)}"
        return send_table(request, source.stamped(getattr(found, kind)), title)
    job = project.jobs.filter(kind=choices.TOTALS_JOB).order_by("pk").last()
    context = {
        "form": form,
        "problem": problem,
        "found": found and shown(found),
        "trying": form.is_valid() and form.choices != source.choices,
        "job": job if job and job.state in (*Job.ACTIVE, Job.State.FAILED) else None,
    }
    return render(request, "coverage/page.html", sources.context(source, request) | context)


_unless_choices_changed = unless_stale(lambda project: project.coverage, "coverage")


@manager_required
@require_POST
@_unless_choices_changed
@needs_run("Coverage")
def save_choices(request: Request, project: Project, run: Run) -> HttpResponseBase:
    form = ChoicesForm(request.GET, snapshot(project))
    if form.is_valid():
        choices.change(project, request.user, **form.changes)
        messages.success(request, "These choices now serve the report, exports and new releases.")
    else:
        messages.error(request, "Those choices no longer fit the adopted run, and were not saved.")
    return redirect("coverage", project.pk)


@manager_required
@require_POST
@_unless_choices_changed
def totals(request: Request, project: Project) -> HttpResponseBase:
    try:
        if "remove" in request.POST:
            choices.change(project, request.user, totals=None)
        else:
            with receiving.arrived(request, receiving.folder_for(project)) as (path, name):
                choices.upload_totals(project, request.user, path, name)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("coverage", project.pk)
