"""Sending records out for field follow-up, and importing what comes back."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from linkage.reading import read_table
from linkage.writing.formats import FORMATS, write_table
from review.models import Project, Run
from review.models.decisions import OUTCOMES
from review.services.cases import follow_up
from review.services.decisions import importing, status
from review.services.storage import activity
from review.views.access import Request, manager_required, needs_run
from review.views.exports.sending import send
from review.views.files import receiving

PROBLEMS_SHOWN = 20


class ListForm(forms.Form):
    unmatched_too = forms.BooleanField(required=False)
    format = forms.ChoiceField(choices=list(FORMATS.items()))


class ImportForm(forms.Form):
    file = forms.FileField(
        label="File of outcomes or decisions",
        max_length=255,
        help_text="The filled-in list, or any table with the columns below.",
    )
    replace = forms.BooleanField(
        label="Let it overrule people's decisions",
        help_text="Otherwise a row that disagrees with a clerk stops the import.",
        required=False,
    )


@manager_required
@needs_run("Progress")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        try:
            with receiving.arrived(request, receiving.folder_for(project)) as (path, name):
                table = read_table(path, name=name)
            replace = form.cleaned_data["replace"]
            done = importing.import_decisions(project, request.user, table, replace)
        except importing.RowsError as error:
            context |= {
                "problems": error.problems[:PROBLEMS_SHOWN],
                "more": len(error.problems[PROBLEMS_SHOWN:]),
                "overrulable": error.overrulable,
            }
        except InputError as error:
            form.add_error("file", str(error))
        else:
            (messages.success if done.changes else messages.warning)(request, _summary(done))
            return redirect("follow-up", project.pk)
    statuses = status.statuses_of(project)
    context |= {
        "awaiting": len(follow_up.awaiting(statuses)),
        "unmatched": len(follow_up.unmatched(statuses)),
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
        rows = follow_up.follow_up_list(
            status.statuses_of(project), form.cleaned_data["unmatched_too"]
        )
        response = send(f"follow-up.{ending}", lambda path: write_table(rows, path))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("follow-up", project.pk)
    activity.record(project, request.user, "exported", what="follow-up list", format=ending)
    return response


def _summary(done: importing.Imported) -> str:
    sentences = [f"{done.changes:,} answer{pluralize(done.changes)} imported."]
    if done.unchanged:
        sentences.append(
            f"{done.unchanged:,} {pluralize(done.unchanged, 'was,were')} already here."
        )
    if done.skipped:
        rows = f"{done.skipped:,} row{pluralize(done.skipped)}"
        sentences.append(f"{rows} had no answer from a person.")
    return " ".join(sentences)
