"""Importing decisions and outcomes. Each manager has one import in hand, which has a preview."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from ninja import File, Form, Path, Router, Schema, Status, UploadedFile

from linkage.errors import InputError
from review.api.access import MANAGERS
from review.api.errors import answers
from review.api.schemas import Acceptance, JobOut
from review.models import Action, Job
from review.services.decisions import import_job, importing
from review.views.access import Request
from review.views.files.receiving import arrived, folder_for

router = Router(auth=MANAGERS, tags=["Imports"])


class ImportJob(JobOut):
    """Once it is done, `result` has a `preview`, the rows' `problems`, or what was `imported`.

    An accepted import that would no longer do what its preview showed gives a new preview.
    """

    result: dict[str, Any]


class ImportOut(Schema):
    id: int
    file_name: str
    created: datetime
    written: int
    undone: bool


class TakenBack(Schema):
    """How many of an import's decisions went, and how many had changed since and stay."""

    gone: int
    kept: int


@router.post("/import", response=answers(ImportJob, 202))
def upload_import(
    request: Request,
    project_id: Path[int],
    file: File[UploadedFile],
    overrule_clerks: Form[bool] = False,
    overrule_rulings: Form[bool] = False,
) -> Status:
    project, may = request.member.project, importing.Overruling(overrule_clerks, overrule_rulings)
    if project.one_file:
        raise InputError("This project has one file, and imports are about a census and a survey.")
    with arrived(request, folder_for(project)) as (path, name):
        return Status(202, import_job.begin(project, request.user, path, name, may))


@router.get("/import", response=answers(ImportJob))
def read_import(request: Request, project_id: Path[int]) -> Job:
    if (job := import_job.in_hand(request.member.project, request.user)) is None:
        raise Http404
    return job


@router.delete("/import", response=answers(None, 204))
def discard_import(request: Request, project_id: Path[int]) -> Status:
    import_job.discard(read_import(request, project_id))
    return Status(204, None)


@router.post("/import/accept", response=answers(ImportJob, 202))
def accept_import(request: Request, project_id: Path[int], body: Acceptance) -> Status:
    job = read_import(request, project_id)
    if job.pk != body.job or "preview" not in job.result:
        problems = " ".join(job.result.get("problems", ()))
        raise InputError(job.error or problems or "That job has no preview to accept.")
    import_job.confirm(job)
    return Status(202, read_import(request, project_id))


@router.get("/imports", response=answers(list[ImportOut]))
def list_imports(request: Request, project_id: Path[int]) -> QuerySet[Action]:
    return importing.imports(request.member.project)


@router.post("/imports/{int:import_id}/take-back", response=answers(TakenBack))
def take_back_import(request: Request, project_id: Path[int], import_id: int) -> dict[str, int]:
    gone, kept = importing.take_back(request.member.project, request.user, import_id)
    return {"gone": gone, "kept": kept}
