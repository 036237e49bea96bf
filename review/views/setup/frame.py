"""What every set-up page shares: both files, a finished check of the spec, and the tabs."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from linkage.spec import Field, Role
from linkage.standardise.checks import REPEATABLE_ROLES, in_words
from review.models import Job, Project
from review.navigation import NEEDS_SURVEY
from review.services.workflow import setup
from review.views.access import Request, View
from review.views.stale import unless_stale

TABS = {
    "setup": "Summary",
    "setup-keys": "Keys",
    "setup-census": "Census columns",
    "setup-survey": "Survey columns",
    "setup-blocking": "Blocking",
    "setup-rules": "Rules",
    "setup-method": "Method and spec",
}
ROLE_LABELS = {role: in_words(role.value).capitalize() for role in Role} | {
    Role.ID: "Record id",
    Role.HOUSEHOLD: "Household id",
    Role.MIDDLE_NAME: "Middle name or initial",
    Role.ADDRESS: "Whole address",
    Role.PHONE: "Telephone",
    Role.PARTICLE: "Surname particle (van, de)",
    Role.OTHER_FIRST_NAME: "Other first name or nickname",
    Role.OTHER_FULL_NAME: "Other full name or alias",
    Role.OTHER_ADDRESS: "Former or other address",
    Role.OTHER_POSTCODE: "Former or other postcode",
    Role.OTHER_PHONE: "Second telephone",
}


def field_label(field: Field) -> str:
    repeatable = field.role in REPEATABLE_ROLES
    return in_words(field.name).capitalize() if repeatable else ROLE_LABELS[field.role]


def show(request: Request, template: str, **context: Any) -> HttpResponse:
    tabs = TABS
    if request.member.project.one_file:
        tabs = {name: label for name, label in TABS.items() if name not in NEEDS_SURVEY}
        tabs["setup-census"] = "Columns"
    return render(request, f"setup/{template}.html", {"tabs": tabs, **context})


def checked(view: View) -> View:
    """Call `view(request, project, check, ...)` once the files and spec have been checked."""

    @unless_stale(setup.state)
    @wraps(view)
    def waiting(request: Request, project: Project, **kwargs: Any) -> HttpResponseBase:
        datafiles = setup.current_files(project)
        if datafiles is None:
            return show(request, "no_files")
        job = setup.checking(project, request.user, datafiles)
        if job.state != Job.State.DONE:
            if request.method == "POST":
                messages.warning(request, "The set-up is being checked, so nothing was saved.")
            return show(request, "waiting", job=job)
        return view(request, project, setup.check_of(job), **kwargs)

    return waiting
