"""Sending records out for field follow-up, and importing what comes back."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from linkage.writing.formats import FORMATS, write_table
from review.models import Project, Run
from review.models.decisions import OUTCOMES
from review.services.cases import follow_up
from review.services.decisions import import_job, importing, status
from review.services.decisions.importing import Overruling
from review.services.storage import activity
from review.views.access import Request, manager_required, needs_run
from review.views.exports.sending import send
from review.views.files import receiving

IMPORTS_SHOWN = 50


class ListForm(forms.Form):
    unmatched_too = forms.BooleanField(required=False)
    census_too = forms.BooleanField(required=False)
    format = forms.ChoiceField(choices=list(FORMATS.items()))


class ImportForm(forms.Form):
    file = forms.FileField(
        label="File of outcomes or decisions",
        max_length=255,
        help_text="The filled-in list, or any table with the columns below.",
    )
    replace = forms.BooleanField(
        label="Let it overrule clerks' decisions and earlier imports",
        help_text="Otherwise a row that disagrees with a clerk stops the import.",
        required=False,
    )
    replace_rulings = forms.BooleanField(label="Let it overrule managers' rulings", required=False)


class ChoiceForm(forms.Form):
    """The job or the import that a button was drawn for."""

    id = forms.IntegerField(min_value=0, max_value=2**62)

    @property
    def chosen(self) -> int:
        return self.cleaned_data["id"] if self.is_valid() else 0


@manager_required
@needs_run("Progress")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        may = Overruling(form.cleaned_data["replace"], form.cleaned_data["replace_rulings"])
        try:
            with receiving.arrived(request, receiving.folder_for(project)) as (path, name):
                import_job.begin(project, request.user, path, name, may)
            return redirect("follow-up", project.pk)
        except InputError as error:
            form.add_error("file", str(error))
    statuses = status.statuses_of(project)
    context = {
        "form": form,
        "job": import_job.in_hand(project, request.user),
        "imports": importing.imports(project)[:IMPORTS_SHOWN],
        "awaiting": len(follow_up.awaiting(statuses)),
        "unmatched": len(follow_up.unmatched(statuses)),
        "unconfirmed": len(follow_up.unconfirmed(statuses)),
        "formats": FORMATS,
        "outcomes": [*(label.code for label in OUTCOMES), *project.outcome_codes],
    }
    return render(request, "progress/follow_up.html", context)


@manager_required
@require_POST
@needs_run("Progress")
def send_list(request: Request, project: Project, run: Run) -> HttpResponseBase:
    form = ListForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError("Choose one of the formats.")
        ending = form.cleaned_data["format"]
        added = form.cleaned_data["unmatched_too"], form.cleaned_data["census_too"]
        rows = follow_up.follow_up_list(request.member, *added)
        response = send(f"follow-up.{ending}", lambda path: write_table(rows, path))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("follow-up", project.pk)
    activity.record(project, request.user, "exported", what="follow-up list", format=ending)
    return response


@manager_required
@require_POST
def answer_import(request: Request, project: Project) -> HttpResponse:
    """Agree to a preview, or put the import in hand away."""
    job = import_job.in_hand(project, request.user)
    if job is None or job.pk != ChoiceForm(request.POST).chosen:
        messages.warning(request, "That page was out of date, so nothing more was done.")
    elif "confirm" in request.POST:
        import_job.confirm(job)
    else:
        import_job.discard(job)
    return redirect("follow-up", project.pk)


@manager_required
@require_POST
def take_back(request: Request, project: Project) -> HttpResponse:
    try:
        gone, kept = importing.take_back(project, request.user, ChoiceForm(request.POST).chosen)
    except InputError as error:
        messages.warning(request, str(error))
        return redirect("follow-up", project.pk)
    if (job := import_job.in_hand(project, request.user)) and "imported" in job.result:
        import_job.discard(job)
    summary = f"The import is taken back: {gone:,} decision{pluralize(gone)}."
    if kept:
        summary += f" {kept:,} had changed since, and {pluralize(kept, 'stays,stay')} as changed."
    messages.success(request, summary)
    return redirect("follow-up", project.pk)
