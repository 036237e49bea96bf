"""Choosing an export, and fetching one that a worker has written."""

from typing import Any

from django import forms
from django.http import FileResponse, Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from linkage.errors import InputError
from linkage.writing.formats import FORMATS
from review.models import Job, Project, Run
from review.services.decisions import visibility
from review.services.exports import downloads
from review.services.exports.snapshots import ABOUT_THE_RUN, EVERY_KIND, kind_in, kinds_of
from review.services.storage import activity
from review.views.access import Request, manager_required, needs_run
from review.views.exports import sources
from review.views.exports.sending import send

ENDINGS = FORMATS | {"json": "JSON"}


class ExportForm(forms.Form):
    kind = forms.ChoiceField(label="Table")
    format = forms.ChoiceField(label="Format", choices=list(ENDINGS.items()))
    original = forms.BooleanField(required=False)

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, initial={"kind": kind_in(project, None), "format": "csv"})
        choices = [(name, name) for name in kinds_of(project)]
        self.fields["kind"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors and data["format"] not in (kind := EVERY_KIND[data["kind"]]).formats:
            formats = ", ".join(ENDINGS[ending] for ending in kind.formats)
            self.add_error("format", f"“{kind.label}” can be exported as {formats}.")
        return data


@manager_required
@needs_run("Exports")
def page(request: Request, project: Project, run: Run) -> HttpResponseBase:
    source = sources.chosen(request)
    form = ExportForm(request.POST or None, project)
    if form.is_valid():
        kind, ending, fields = (form.cleaned_data[name] for name in ("kind", "format", "original"))
        if kind not in ABOUT_THE_RUN:
            visibility.reveal_all(request.member)
        if not downloads.is_small(source.run) and kind not in ABOUT_THE_RUN:
            downloads.submit(source, request.user, kind, ending, fields)
            return redirect(source.release) if source.release else redirect("exports", project.pk)
        try:
            return send(
                source.file_name(kind, ending),
                lambda path: downloads.export(source, request.user, kind, path, fields),
            )
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "kinds": kinds_of(project),
        "endings": ENDINGS,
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
