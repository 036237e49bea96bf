"""A project's activity log (its History page): who did what to it, and when."""

from typing import Any

from django.contrib.auth.models import User

from review.models import Event, Project


def record(project: Project | None, user: User | None, kind: str, /, **data: Any) -> Event:
    """Add a line. The page shows `kind` and the keys of `data` as words, so choose plain ones."""
    return Event.objects.create(project=project, user=user, kind=kind, data=data)
