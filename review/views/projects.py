"""A project's overview, activity log and settings."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.models import Project, Run
from review.models.decisions import OUTCOMES, Label
from review.screens.overview import Overview
from review.services import projects
from review.services.projects import disk_use
from review.services.storage import tables
from review.views.access import Request, manager_required, member_required
from review.views.stale import unless_stale

EVENTS_PER_PAGE = 100
MOST_CODES, LONGEST_CODE = 30, 40


class SettingsForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=100)
    clerks_set_cutoffs = forms.BooleanField(
        label="Clerks can set the cutoffs",
        help_text="Every change is recorded and can be reverted.",
        required=False,
    )
    hide_weights = forms.BooleanField(
        label="Hide weights from clerks",
        help_text="They then judge the records alone, and cannot open the cutoffs page.",
        required=False,
    )
    second_review_share = forms.FloatField(
        label="Cases for a blind second review, in percent",
        help_text="Another clerk decides these again, unaware of the first answer. "
        "Disagreements go to a manager.",
        min_value=0,
        max_value=100,
    )
    outcome_codes = forms.CharField(
        label="Extra outcomes for a record",
        help_text="One to a line, such as “Moved away”. No match after search, duplicate, out of "
        "scope, field follow-up and unresolved are always offered.",
        widget=forms.Textarea(attrs={"rows": 3}),
        required=False,
    )

    def clean_second_review_share(self) -> float:
        return self.cleaned_data["second_review_share"] / 100

    def clean_outcome_codes(self) -> list[str]:
        lines = (line.strip() for line in self.cleaned_data["outcome_codes"].splitlines())
        codes = list(dict.fromkeys(filter(None, lines)))
        if len(codes) > MOST_CODES or any(len(code) > LONGEST_CODE for code in codes):
            raise forms.ValidationError(
                f"Give at most {MOST_CODES}, each of at most {LONGEST_CODE} characters."
            )
        # Exports and imports name an outcome by its words alone. One already in use may stay.
        taken = {_letters(word) for label in OUTCOMES for word in (label.code, str(label.label))}
        taken |= {_letters("field follow-up"), Label.REOPENED.code}
        for code in codes:
            if _letters(code) in taken and code not in self.initial["outcome_codes"].splitlines():
                raise forms.ValidationError(f"There is already an outcome called “{code}”.")
            taken.add(_letters(code))
        return codes


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold() or name


@member_required
def overview(request: Request, project: Project) -> HttpResponse:
    context: dict[str, Any] = {"overview": Overview(request.member)}
    if request.member.is_manager:
        context["events"] = project.events.select_related("user").order_by("-pk")[:7]
    return render(request, "projects/overview.html", context)


@manager_required
def activity_log(request: Request, project: Project) -> HttpResponse:
    events = project.events.select_related("user").order_by("-pk")
    page = Paginator(events, EVENTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "projects/history.html", {"events": page})


def _settings_of(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in SettingsForm.base_fields}


@manager_required
@unless_stale(_settings_of)
def settings(request: Request, project: Project) -> HttpResponse:
    initial = _settings_of(project) | {
        "second_review_share": f"{100 * project.second_review_share:g}",
        "outcome_codes": "\n".join(project.outcome_codes),
    }
    form = SettingsForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        projects.configure(project, request.user, **form.cleaned_data)
        messages.success(request, "The settings are saved.")
        return redirect("project-settings", project.pk)
    return render(request, "projects/settings.html", {"form": form})


@manager_required
def disk(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        number = request.POST.get("run", "")
        runs = {str(run.number): run for run in project.runs.filter(state=Run.State.FINISHED)}
        try:
            if number not in runs:
                raise InputError("That run is no longer here.")
            disk_use.delete_run(runs[number], request.user)
            messages.success(request, f"{runs[number]} is deleted.")
        except InputError as error:
            messages.error(request, str(error))
        return redirect("disk-use", project.pk)
    parts = disk_use.parts(project)
    context = {
        "parts": parts.items(),
        "total": sum(parts.values()),
        "free": disk_use.free_bytes(),
        "runs": disk_use.runs(project),
    }
    return render(request, "projects/disk_use.html", context)


@manager_required
@require_POST
def delete(request: Request, project: Project) -> HttpResponse:
    folder = project.folder
    try:
        if request.POST.get("name", "").strip() != project.name:
            raise InputError("That is not the project's name, so nothing was deleted.")
        projects.delete(project, request.user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("project-settings", project.pk)
    if folder in tables.undeleted():
        messages.warning(request, f"“{project.name}” is deleted, but for some files still in use.")
    else:
        messages.success(request, f"“{project.name}” is deleted, with its files and decisions.")
    return redirect("projects")


urlpatterns = [
    path("", overview, name="overview"),
    path("history/", activity_log, name="history"),
    path("settings/", settings, name="project-settings"),
    path("settings/disk/", disk, name="disk-use"),
    path("settings/delete/", delete, name="delete-project"),
]
