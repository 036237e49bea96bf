"""Refusing a form that was drawn before someone else changed what it edits.

Put `@unless_stale(state)` below the view's access decorator, and `{% seen %}` in its form. Where
another view draws the form, `{% seen value %}` is given what `state` would return.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext_noop

from review.models import Project
from review.templatetags.stale import FIELD, fingerprint
from review.views.access import Request, View

REFUSAL = gettext_noop(
    "This was changed after you opened the page, so nothing was saved. The page now shows how "
    "things stand: make your change again if you still want it."
)


def unless_stale(state: Callable[..., object], page: str = "") -> Callable[[View], View]:
    """Run a POST under the project's lock, and only if `state` is as its form saw it.

    `state(project, **address)` gives plain values, as JSON would hold. A refusal goes back to the
    same address, or to the project's `page`. A POST that names no state makes no claim to check.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, project: Project, **address: Any) -> HttpResponseBase:
            if request.method != "POST":
                request.seen = state(project, **address)  # type: ignore[attr-defined]
                return view(request, project, **address)
            sent = request.POST.get(FIELD)
            with transaction.atomic():
                project.lock()
                project.refresh_from_db()
                request.seen = now = state(project, **address)  # type: ignore[attr-defined]
                if sent in (None, fingerprint(now)):
                    return view(request, project, **address)
            messages.warning(request, REFUSAL)
            return redirect(page, project.pk) if page else redirect(request.get_full_path())

        return guarded

    return decorate
