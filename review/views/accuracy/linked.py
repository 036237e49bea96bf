"""For pages that have nothing to show until the files are linked."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import render

from review.models import Project
from review.views.access import Request, View


def needs_run(title: str) -> Callable[[View], View]:
    """Call `view(request, project, run, ...)` with the adopted run, or say that there is none."""

    def decorate(view: View) -> View:
        @wraps(view)
        def with_run(request: Request, project: Project, **kwargs: Any) -> HttpResponseBase:
            if project.adopted_run is None:
                return render(request, "accuracy/not_linked.html", {"title": title})
            return view(request, project, project.adopted_run, **kwargs)

        return with_run

    return decorate
