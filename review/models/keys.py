"""The foreign keys and the numbering that many models share."""

from typing import Any

from django.conf import settings
from django.db import models


def user_key(null: bool = True, **options: Any) -> models.ForeignKey:
    """Who did something. An account that has done anything cannot be deleted."""
    return models.ForeignKey(
        settings.AUTH_USER_MODEL, null=null, on_delete=models.PROTECT, related_name="+", **options
    )


def unchecked_key(to: str, db_index: bool = False, **options: Any) -> models.ForeignKey:
    """A key that the database does not check, so that millions of rows load in seconds."""
    return models.ForeignKey(
        to, models.DO_NOTHING, db_constraint=False, db_index=db_index, related_name="+", **options
    )


def next_number(rows: models.Manager) -> int:
    """The number for a project's next run, audit or release. Hold the project's lock."""
    return (rows.aggregate(last=models.Max("number"))["last"] or 0) + 1
