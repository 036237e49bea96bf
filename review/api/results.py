"""Releases and exports."""

from datetime import datetime
from enum import StrEnum

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Path, Router, Schema, Status

from linkage.errors import InputError
from review.api.access import MANAGERS
from review.api.errors import answers
from review.api.schemas import Given, JobOut, Name, Text
from review.models import Release
from review.services.exports import downloads, releases, snapshots
from review.views.access import Request
from review.views.exports.downloads import download

router = Router(auth=MANAGERS, tags=["Results"])
Table = StrEnum("Table", list(snapshots.EVERY_KIND))  # type: ignore[misc]
Format = StrEnum("Format", list(downloads.ENDINGS))  # type: ignore[misc]
A_FILE = {"description": "The file", "content": {"*/*": {}}}


class NewRelease(Given):
    name: Name
    note: Text = ""
    provisional: bool = Field(False, description="Needed while review is unfinished.")


class ReleaseOut(Schema):
    number: int
    name: str
    note: str
    run: int = Field(validation_alias="run.number")
    upper: float
    lower: float
    created: datetime


class NewExport(Given):
    table: Table | None = Field(None, description="By default decisions, or for one file people.")
    format: Format = Format("csv")
    with_fields: bool = Field(False, description="Add the files' own columns.")
    release: int | None = Field(None, description="A release's number, or else the working copy.")


@router.get("/releases", response=answers(list[ReleaseOut]))
def list_releases(request: Request, project_id: Path[int]) -> QuerySet[Release]:
    return request.member.project.releases.select_related("run").order_by("number")


@router.post("/releases", response=answers(JobOut, 202))
def sign_off(request: Request, project_id: Path[int], body: NewRelease) -> Status:
    """Freeze the results, as they are at this moment, under a name."""
    snapshot = snapshots.snapshot(request.member.project)
    return Status(202, releases.submit(snapshot, request.user, **body.model_dump()))


@router.post("/exports", response=answers(JobOut, 202))
def start_export(request: Request, project_id: Path[int], body: NewExport) -> Status:
    project, release = request.member.project, None
    if body.release is not None:
        release = get_object_or_404(project.releases, number=body.release)
    snapshot = snapshots.snapshot(project, release)
    kind = snapshots.kind_in(project, body.table)
    job = downloads.submit(snapshot, request.user, kind, body.format, body.with_fields)
    return Status(202, job)


@router.get(
    "/exports/{int:job_id}", response=answers(None), openapi_extra={"responses": {200: A_FILE}}
)
def download_export(request: Request, project_id: Path[int], job_id: int) -> HttpResponseBase:
    """The file that an export's job wrote. It is kept for a day."""
    job = get_object_or_404(downloads.recent(request.member.project), pk=job_id)
    if job.active or job.error:
        raise InputError(job.error or "The export is not ready yet.")
    return download(request, project_id, job_id=job_id)
