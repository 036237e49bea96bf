"""Exports as files for a manager to download. Large ones are made by a worker."""

import uuid
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from linkage.errors import InputError
from linkage.writing.formats import FORMATS
from review.models import Job, Project, Run
from review.services import jobs
from review.services.exports.snapshots import EVERY_KIND, Progress, Snapshot, from_args, unwatched
from review.services.storage import activity, tables

JOB = "export"
ENDINGS = FORMATS | {"json": "JSON"}
KEPT_FOR = timedelta(days=1)
SMALL = 40_000
"""Up to this many records in both files, an export is quick enough to make in the request."""


def is_small(run: Run) -> bool:
    return run.census_file.rows + run.survey_file.rows <= SMALL


def export(
    snapshot: Snapshot,
    user: User | None,
    kind: str,
    path: Path,
    fields: bool,
    progress: Progress = unwatched,
    **facts: str,
) -> tuple[str, ...]:
    """Write an export and note it in the activity log, as personal details are leaving."""
    notes = snapshot.write(kind, path, fields, progress)
    activity.record(
        snapshot.project,
        user,
        "exported",
        what=EVERY_KIND[kind].label,
        format=path.suffix.lstrip("."),
        source=snapshot.title,
        original_fields="yes" if fields and EVERY_KIND[kind].of_records else "no",
        **facts,
    )
    return notes


def discard_expired() -> None:
    """Remove prepared exports that are older than KEPT_FOR, as they hold personal details."""
    for job in Job.objects.filter(kind=JOB, created__lt=timezone.now() - KEPT_FOR):
        tables.delete_folder(job.args["folder"])
        job.delete()


def file_name(snapshot: Snapshot, kind: str, ending: str) -> str:
    """What an export is called, if the table can be had in that format."""
    if ending not in (table := EVERY_KIND[kind]).formats:
        formats = ", ".join(ENDINGS[each] for each in table.formats)
        raise InputError(f"“{table.label}” can be exported as {formats}.")
    return snapshot.file_name(kind, ending)


def submit(snapshot: Snapshot, user: User, kind: str, ending: str, fields: bool) -> Job:
    return jobs.submit(
        snapshot.project,
        user,
        JOB,
        export=kind,
        fields=fields,
        folder=f"{snapshot.project.folder}/tmp/export-{uuid.uuid4().hex}",
        name=file_name(snapshot, kind, ending),
        **snapshot.args,
    )


def recent(project: Project) -> QuerySet[Job]:
    made = project.jobs.filter(kind=JOB, created__gte=timezone.now() - KEPT_FOR)
    return made.exclude(state=Job.State.CANCELLED).select_related("user").order_by("-pk")


def path_of(job: Job) -> Path:
    return tables.path_of(f"{job.args['folder']}/{job.args['name']}")


@jobs.handler(JOB, "Writing the export")
def _export(job: Job) -> jobs.Outcome:
    args, snapshot = job.args, from_args(job.project, job.args)
    path_of(job).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    progress = partial(jobs.progress, job)
    notes = export(snapshot, job.user, args["export"], path_of(job), args["fields"], progress)
    return {"notes": notes, "size": path_of(job).stat().st_size}
