"""What an archive holds. The tables follow from the models, so a new model travels by itself.

A model stays behind if it sets `archived = False`. An integer column that holds another
model's id, without being a foreign key, is named in its model's `archive_references`.
"""

import json
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
import pyarrow as pa
from django.apps import apps
from django.contrib.auth.models import User
from django.db.models import Field, Model, QuerySet

from review.models import Member, Project, Run

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"
TYPES = {
    "BooleanField": pa.bool_(),
    "FloatField": pa.float64(),
    "DateTimeField": pa.timestamp("us", "UTC"),
    "CharField": pa.string(),
    "TextField": pa.string(),
    "JSONField": pa.string(),
    "UUIDField": pa.string(),
}


class Account(msgspec.Struct, frozen=True):
    """Someone whom the project mentions; `role` is None if they have left it. No password."""

    id: Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
    username: Annotated[str, msgspec.Meta(pattern=r"^[\w.@+-]{1,150}\Z")]
    joined: Annotated[datetime, msgspec.Meta(tz=True)]
    role: Literal["clerk", "manager"] | None


class Manifest(msgspec.Struct, frozen=True):
    format: int
    name: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]{1,100}\Z")]
    made: datetime
    accounts: tuple[Account, ...]
    tables: dict[str, int]
    """The number of rows of each model."""
    files: tuple[str, ...]
    """Paths within the project's folder."""


def archived_models() -> list[type[Model]]:
    """The models whose rows are archived. Members go as accounts, to keep strangers out."""
    models = apps.get_app_config("review").get_models(include_auto_created=True)
    return [model for model in models if getattr(model, "archived", True) and model is not Member]


def table_name(label: str) -> str:
    return f"tables/{label}.parquet"


def fields_of(model: type[Model]) -> list[Field]:
    """Its columns, less references to what stays behind, which come back empty."""
    known = (None, User, *archived_models())
    return [field for field in model._meta.concrete_fields if field.related_model in known]


def target_of(field: Field) -> type[Model] | None:
    """The model whose ids a column holds."""
    if label := getattr(field.model, "archive_references", {}).get(field.name):
        return apps.get_model(label)
    if isinstance(field.related_model, type):
        return field.related_model
    return field.model if field.primary_key else None


def arrow_type(field: Field) -> pa.DataType:
    kind = field.get_internal_type()
    return pa.int64() if target_of(field) or "Integer" in kind else TYPES[kind]


def as_column(field: Field, values: Any) -> pa.Array:
    match field.get_internal_type():
        case "JSONField":
            values = [json.dumps(value) for value in values]
        case "UUIDField":
            values = [value.hex for value in values]
    return pa.array(values, arrow_type(field))


def rows_of(model: type[Model], project: Project) -> QuerySet:
    rows = model._base_manager.filter(**{_route(model): project.pk}).order_by("pk")
    return rows.filter(state=Run.State.FINISHED) if model is Run else rows


def _route(model: type[Model]) -> str:
    """The shortest lookup from a model to its project, by foreign keys that cannot be empty."""
    routes = [(model, "")]
    for reached, route in routes:
        if reached is Project:
            return f"{route}pk"
        for field in reached._meta.concrete_fields:
            onward = field.related_model
            if onward is Project or (onward in archived_models() and not field.null):
                routes.append((onward, f"{route}{field.name}__"))
    raise LookupError(f"{model.__name__} has no foreign key that leads to its project.")
