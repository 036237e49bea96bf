"""What every set-up page shares: both files, a finished check of the spec, and the tabs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from linkage.spec import Field, Role
from linkage.standardise.checks import REPEATABLE_ROLES, in_words
from review.models import Job, Project
from review.services.workflow import setup
from review.views.access import Request

View = Callable[..., HttpResponse]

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
    return render(request, f"setup/{template}.html", {"tabs": TABS, **context})


def checked(view: View) -> View:
    """Call `view(request, project, check, ...)` once the files and spec have been checked."""

    @wraps(view)
    def waiting(request: Request, project: Project, **kwargs: Any) -> HttpResponse:
        datafiles = setup.current_files(project)
        if datafiles is None:
            return show(request, "no_files")
        job = setup.checking(project, request.user, datafiles)
        # A form's rows are those of the check that it was drawn from.
        if request.method == "POST" and request.POST.get("check") != str(job.pk):
            messages.warning(
                request, "The files or the set-up changed meanwhile, so nothing was saved."
            )
            return redirect(request.get_full_path())
        if job.state != Job.State.DONE:
            return show(request, "waiting", job=job)
        request.check_id = job.pk  # type: ignore[attr-defined]
        return view(request, project, setup.check_of(job), **kwargs)

    return waiting
