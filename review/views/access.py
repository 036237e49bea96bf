"""Who may open a project's pages. Outsiders cannot even tell that a project exists."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext

from review.languages import in_english
from review.models import Member, Project
from review.navigation import NEEDS_SURVEY

View = Callable[..., HttpResponseBase]
AnyView = TypeVar("AnyView", bound=View)


class Request(HttpRequest):
    """The request as a view behind these decorators sees it."""

    user: User
    member: Member


def member_required(view: View) -> View:
    """Call `view(request, project, ...)` for the project's clerks and managers."""
    return _guard(view, Member.Role.CLERK)


def manager_required(view: View) -> View:
    """Call `view(request, project, ...)` for the project's managers, in English."""
    return _guard(view, Member.Role.MANAGER)


def polled(view: AnyView) -> AnyView:
    """Mark a view that pages call on a timer, which must not hold off the idle time-out."""
    view.polled = True  # type: ignore[attr-defined]
    return view


def admit(request: Any, project_id: int, role: Member.Role) -> None:
    """Set `request.member`, if its user has at least this role in the project."""
    members = Member.objects.select_related("project__adopted_run")
    request.member = get_object_or_404(members, project_id=project_id, user=request.user)
    if role == Member.Role.MANAGER and not request.member.is_manager:
        raise PermissionDenied


def _guard(view: View, role: Member.Role) -> View:
    shown = in_english(view) if role == Member.Role.MANAGER else view

    @wraps(view)
    def guarded(request: Request, project_id: int, **kwargs: Any) -> HttpResponseBase:
        admit(request, project_id, role)
        page = request.resolver_match and request.resolver_match.url_name
        if request.member.project.one_file and page in NEEDS_SURVEY:
            return render(request, "projects/needs_survey.html", status=404)
        return shown(request, request.member.project, **kwargs)

    guarded.least_role = role  # type: ignore[attr-defined]
    return guarded


def needs_run(title: str) -> Callable[[View], View]:
    """Call `view(request, project, run, ...)` with the adopted run, or say that there is none."""

    def decorate(view: View) -> View:
        @wraps(view)
        def with_run(request: Request, project: Project, **kwargs: Any) -> HttpResponseBase:
            if project.adopted_run is None:
                return render(request, "accuracy/not_linked.html", {"title": gettext(title)})
            return view(request, project, project.adopted_run, **kwargs)

        return with_run

    return decorate
