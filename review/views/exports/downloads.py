"""Choosing an export, and fetching one that a worker has written."""

from functools import partial
from typing import Any

from django import forms
from django.http import FileResponse, Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from linkage.errors import InputError
from review.models import Job, Project, Run
from review.services.decisions import visibility
from review.services.exports import downloads
from review.services.exports.snapshots import ABOUT_THE_RUN, kind_in, kinds_of
from review.services.storage import activity
from review.views.access import Request, manager_required, needs_run
from review.views.exports import sources
from review.views.exports.sending import send


class ExportForm(forms.Form):
    kind = forms.ChoiceField(label="Table")
    format = forms.ChoiceField(label="Format", choices=list(downloads.ENDINGS.items()))
    original = forms.BooleanField(required=False)

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, initial={"kind": kind_in(project, None), "format": "csv"})
        choices = [(name, name) for name in kinds_of(project)]
        self.fields["kind"].choices = choices  # type: ignore[attr-defined]


@manager_required
@needs_run("Exports")
def page(request: Request, project: Project, run: Run) -> HttpResponseBase:
    source = sources.chosen(request)
    form = ExportForm(request.POST or None, project)
    if form.is_valid():
        kind, ending, fields = (form.cleaned_data[name] for name in ("kind", "format", "original"))
        try:
            name = downloads.file_name(source, kind, ending)
            if kind not in ABOUT_THE_RUN:
                visibility.reveal_all(request.member)
            if downloads.is_small(source.run) or kind in ABOUT_THE_RUN:
                write = partial(downloads.export, source, request.user, kind, fields=fields)
                return send(name, write)
            downloads.submit(source, request.user, kind, ending, fields)
            return redirect(source.release) if source.release else redirect("exports", project.pk)
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "kinds": kinds_of(project),
        "endings": downloads.ENDINGS,
        "small": downloads.is_small(source.run),
        "jobs": downloads.recent(project)[:10],
    }
    return render(request, "exports/downloads.html", sources.context(source, request) | context)


@manager_required
def download(request: Request, project: Project, job_id: int) -> FileResponse:
    job = get_object_or_404(downloads.recent(project), pk=job_id, state=Job.State.DONE)
    path = downloads.path_of(job)
    if not path.is_file():
        raise Http404
    if job.args["export"] not in ABOUT_THE_RUN:
        visibility.reveal_all(request.member)
    activity.record(project, request.user, "export_downloaded", file=path.name)
    return FileResponse(path.open("rb"), as_attachment=True)
