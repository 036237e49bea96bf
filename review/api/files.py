"""Uploading, appending to and replacing a project's files. Each upload has a preview first."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Path, Router, Schema, Status, UploadedFile

from linkage.errors import InputError
from review.api.access import MANAGERS, locked
from review.api.errors import answers
from review.api.schemas import Acceptance, Given, JobOut, Text
from review.models import DataFile, Mode, Side, Upload
from review.models.records import UploadMode, pack_columns
from review.services.workflow import uploads
from review.views.access import Request
from review.views.files.receiving import arrived, folder_for

router = Router(auth=MANAGERS, tags=["Files"])
STORAGE_KEYS = ("table", "checksum", "version", "id_column")


class FileOut(Schema):
    """One version of a file. The highest version of each side is the one in use."""

    side: Side
    version: int
    mode: Mode
    name: str
    checksum: str
    rows: int
    columns: list[str]
    id_columns: list[str]
    notes: list[str]
    changes: dict[str, int]
    created: datetime


class UploadOut(Schema):
    """Once `job` has ended, `preview` has what was read and what would change, or an `error`."""

    side: Side
    name: str
    mode: UploadMode
    job: JobOut | None
    ready: bool
    preview: dict[str, Any]

    @staticmethod
    def resolve_ready(upload: Upload) -> bool:
        return uploads.is_ready(upload)

    @staticmethod
    def resolve_preview(upload: Upload) -> dict[str, Any]:
        return {key: value for key, value in upload.preview.items() if key not in STORAGE_KEYS}


class Reading(Given):
    """How to read an upload. Whatever is left out is worked out from the file."""

    encoding: Text | None = None
    separator: Text | None = None
    sheet: Text | None = None
    header_row: int | None = Field(None, ge=0)
    member: Text | None = None
    value_labels: bool | None = None
    households: Text | None = Field(None, description="The household table's sheet or zip member.")
    join: list[Text] | None = Field(None, description="The columns that join it to the people.")
    id_columns: list[Text] | None = Field(None, description="An empty list asks for row numbers.")


@router.get("/files", response=answers(list[FileOut]))
def list_files(request: Request, project_id: Path[int]) -> QuerySet[DataFile]:
    return request.member.project.files.order_by("side", "version")


@router.post("/uploads/{side}", response=answers(UploadOut, 202))
def upload_file(
    request: Request,
    project_id: Path[int],
    side: Side,
    file: File[UploadedFile],
    mode: Form[UploadMode] = UploadMode.REPLACE,
) -> Status:
    """Send a file for a worker to read. It takes the place of any upload waiting on that side."""
    project = request.member.project
    with arrived(request, folder_for(project)) as (path, name):
        return Status(202, uploads.begin(project, request.user, side, path, name, mode))


@router.get("/uploads/{side}", response=answers(UploadOut))
def read_upload(request: Request, project_id: Path[int], side: Side) -> Upload:
    return get_object_or_404(request.member.project.uploads.select_related("job"), side=side)


@router.put("/uploads/{side}", response=answers(UploadOut, 202))
def read_upload_again(request: Request, project_id: Path[int], side: Side, body: Reading) -> Status:
    with locked(request):
        upload = read_upload(request, project_id, side)
        upload.options = body.model_dump(exclude_none=True, exclude={"id_columns"})
        upload.id_column = None if body.id_columns is None else pack_columns(body.id_columns)
        uploads.read_again(upload, request.user)
    return Status(202, upload)


@router.delete("/uploads/{side}", response=answers(None, 204))
def discard_upload(request: Request, project_id: Path[int], side: Side) -> Status:
    uploads.discard(read_upload(request, project_id, side))
    return Status(204, None)


@router.post("/uploads/{side}/accept", response=answers(JobOut, 202))
def accept_upload(request: Request, project_id: Path[int], side: Side, body: Acceptance) -> Status:
    """Make the upload the next version of the file."""
    with locked(request):
        upload = read_upload(request, project_id, side)
        if upload.job_id != body.job:
            raise InputError("That is not the latest preview of this upload. Read it again first.")
        if not uploads.is_ready(upload):
            raise InputError(upload.preview.get("error") or "The preview is not ready yet.")
        uploads.accept(upload, request.user)
    return Status(202, upload.job)
