"""An import's way in: a worker reads the file for a preview, and again once a manager agrees.

A manager has one import in hand at a time, which is their latest job of this kind.
"""

from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from linkage.errors import InputError
from linkage.reading import read_table
from review.models import Job, Project
from review.models.decisions import Kind, Label
from review.services import jobs
from review.services.decisions import importing, status, visibility, write
from review.services.decisions.import_sheet import RowsError, Sheet
from review.services.decisions.importing import Overruling, Plan
from review.services.runs import people
from review.services.storage import tables

KIND = "import"
KEPT_FOR = timedelta(days=1)
ROWS_SHOWN = 20


def in_hand(project: Project, user: User) -> Job | None:
    return project.jobs.filter(kind=KIND, user=user).order_by("pk").last()


@transaction.atomic
def begin(project: Project, user: User, path: Path, name: str, may: Overruling) -> Job:
    """Take over a file that has arrived, in place of any import that the manager had in hand."""
    project.lock()
    if earlier := in_hand(project, user):
        discard(earlier)
    job = jobs.submit(project, user, KIND, token=uuid4().hex, name=name, may=vars(may))
    _original(job).parent.mkdir(mode=0o700, parents=True)
    path.replace(_original(job))
    return job


@transaction.atomic
def confirm(job: Job) -> None:
    """Import what a finished job previewed. Asked twice, it does so once."""
    assert job.user
    if "preview" in job.result and Job.objects.filter(pk=job.pk).delete()[0]:
        jobs.submit(job.project, job.user, KIND, **job.args | {"agreed": job.result["digest"]})


def discard(job: Job) -> None:
    """Forget an import's file and its preview, which hold people's details."""
    # If the job has gone, it may have been confirmed, and its successor needs the file.
    if Job.objects.filter(pk=job.pk).delete()[0]:
        tables.delete_folder(_folder(job))


def discard_expired() -> None:
    """Discard the imports that have been in hand for longer than KEPT_FOR."""
    for job in Job.objects.filter(kind=KIND, created__lt=timezone.now() - KEPT_FOR):
        discard(job)


def _folder(job: Job) -> str:
    return f"projects/{job.project_id}/tmp/import-{job.args['token']}"


def _original(job: Job) -> Path:
    return tables.path_of(f"{_folder(job)}/original")


@jobs.handler(KIND, "Reading the import")
def _run(job: Job) -> dict[str, Any]:
    """The result has a `preview`, the rows' `problems`, or the counts of what was `imported`."""
    try:
        result = _preview_or_import(job)
    except RowsError as error:
        result = {
            "problems": error.problems[:ROWS_SHOWN],
            "more": len(error.problems[ROWS_SHOWN:]),
            "overrulable": error.overrulable,
        }
    except InputError:
        tables.delete_folder(_folder(job))
        raise
    if "preview" not in result:
        tables.delete_folder(_folder(job))
    return result


def _preview_or_import(job: Job) -> dict[str, Any]:
    project, name, may = job.project, job.args["name"], Overruling(**job.args["may"])
    member = project.members.filter(user=job.user).first()
    if member is None or not member.is_manager:
        raise InputError("Only a manager can import.")
    # The file is read before the lock is taken, as clerks' saves wait for that.
    table = read_table(_original(job), name=name, scratch=_original(job).parent)
    sheet = Sheet(project, status.statuses_of(project).index, table)
    wanted = sheet.changes()
    visibility.reveal_about(member, write.named_records(wanted))
    if "agreed" not in job.args:
        return _preview(sheet, importing.plan(sheet, wanted, status.statuses_of(project), may))
    with write.writing(project):
        project.refresh_from_db()
        if project.adopted_run_id != sheet.index.run_id:
            raise InputError("Another run was adopted meanwhile. Choose the file again.")
        planned = importing.plan(sheet, wanted, status.statuses_of(project), may)
        if planned.digest != job.args["agreed"] or not planned.changes:
            return _preview(sheet, planned)
        importing.carry_out(project, member.user, name, planned)
        result = {"imported": _counts(sheet, planned)}
        # Ending the job in the same transaction settles a race with Cancel, or a second worker.
        if not jobs.end(job, Job.State.DONE, progress=1, result=result):
            raise jobs.Cancelled
        return result


def _counts(sheet: Sheet, planned: Plan) -> dict[str, int]:
    kinds = Counter(
        (change.label.code if change.kind == Kind.PAIR else change.kind.name.lower())
        for change in planned.changes
    )
    return {
        **kinds,
        "changes": len(planned.changes),
        "unchanged": planned.unchanged,
        "skipped": len(sheet.table.data) - len(sheet.rows),
        "broken": len({link for links in planned.broken.values() for link in links}),
        "overruled": len(planned.overruled),
    }


def _preview(sheet: Sheet, planned: Plan) -> dict[str, Any]:
    """The counts, and the first answers with their people: those that undo something lead."""
    first = sorted(
        planned.changes, key=lambda c: (c not in planned.overruled, not planned.broken[c])
    )
    first = first[:ROWS_SHOWN]
    ended = [record for change in first for link in planned.broken[change] for record in link]
    nodes = sheet.index.nodes([*write.named_records(first), *ended])
    names = {
        person.pk: f"{person.name} ({person.source_id})"
        for person in people.load(sheet.index, nodes).values()
    }
    rows = [
        {
            "number": int(sheet.table.row_number(planned.changes[change])),
            "people": [names[pk] for pk in (change.record, change.other) if pk],
            "answer": change.text if change.label == Label.TEXT else str(change.label.label),
            "is_note": change.kind == Kind.NOTE,
            "breaks": [[names[pk] for pk in sorted(link)] for link in planned.broken[change]],
            "overrules": change in planned.overruled,
        }
        for change in first
    ]
    return {"preview": _counts(sheet, planned), "rows": rows, "digest": planned.digest}
