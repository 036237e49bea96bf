"""An upload's way into a project: read by a worker, previewed, then accepted or discarded."""

import threading
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction

from linkage.errors import InputError
from linkage.joining import read_people
from linkage.reading import ReadOptions, SourceTable, read_table
from linkage.reading.packed import SeveralTables
from linkage.reading.workbook import UnreadSheet
from review.models import DataFile, Job, Mode, Project, Upload
from review.models.records import UploadMode, unpack_columns
from review.services import jobs
from review.services.files import records, version_diff, versions
from review.services.storage import tables
from review.services.workflow import household_tables, loading
from review.services.workflow.reopening import decisions_touching

EXAMPLES = 8
LARGE_BYTES = 128 * 10**6
"""A worker reads one larger file at a time, as reading holds it whole and uses every core."""
_reading_a_large_file = threading.Lock()


@transaction.atomic
def begin(project: Project, user: User, side: str, path: Path, name: str, mode: str) -> Upload:
    """Take over a file that has arrived, in place of any that was waiting on that side."""
    if side not in project.sides:
        raise InputError("This project has one file, and no survey. Send the file as the census.")
    project.lock()
    for waiting in project.uploads.filter(side=side):
        discard(waiting)
    upload = Upload.objects.create(project=project, side=side, name=name, mode=mode)
    _original(upload).parent.mkdir(mode=0o700, parents=True)
    path.replace(_original(upload))
    read_again(upload, user)
    return upload


def read_again(upload: Upload, user: User) -> None:
    """Preview the upload afresh, with its present options."""
    _submit(upload, user, "read_upload")


def accept(upload: Upload, user: User) -> None:
    _submit(upload, user, "load_upload")


def is_ready(upload: Upload) -> bool:
    """Whether its preview is of its present options, and shows no fault."""
    job = upload.job
    if job is None or job.active or "error" in upload.preview or "changes" not in upload.preview:
        return False
    return job.kind == "load_upload" or job.state == Job.State.DONE


@transaction.atomic
def discard(upload: Upload) -> None:
    if upload.job:
        jobs.cancel(upload.job)
    transaction.on_commit(partial(tables.delete_folder, upload.folder))
    Upload.objects.filter(pk=upload.pk).delete()


@transaction.atomic
def _submit(upload: Upload, user: User, kind: str) -> None:
    if upload.job:
        jobs.cancel(upload.job)
    upload.job = jobs.submit(upload.project, user, kind)
    chosen = {name: getattr(upload, name) for name in ("job", "mode", "options", "id_column")}
    Upload.objects.filter(pk=upload.pk).update(**chosen)


def _original(upload: Upload) -> Path:
    return tables.path_of(f"{upload.folder}/original")


@jobs.handler("read_upload", "Reading the file")
def _read(job: Job) -> None:
    upload = Upload.objects.filter(job=job).first()
    if upload is None:
        return
    try:
        Upload.objects.filter(pk=upload.pk, job=job).update(preview=_preview(upload, job))
    finally:
        # If it was discarded meanwhile, saving its table has made its folder again.
        if not Upload.objects.filter(pk=upload.pk).exists():
            tables.delete_folder(upload.folder)


def _preview(upload: Upload, job: Job) -> dict[str, Any]:
    """What the upload holds and would change, or else its `error`."""
    preview: dict[str, Any] = {}
    try:
        current = versions.current_file(job.project, upload.side)
        saved, checksum = f"{upload.folder}/{job.pk}.arrow", versions.checksum(_original(upload))
        table = _saved_table(upload, current, saved)
        id_column = upload.id_column
        if id_column is None or not set(unpack_columns(id_column)) <= set(table.data.column_names):
            # If the household table came first, its id is not the people's.
            swapped = (
                current and upload.mode == UploadMode.HOUSEHOLDS and current.rows != len(table.data)
            )
            id_column = loading.proposed_id(table, None if swapped else current, _mode(upload))
        preview = {
            "name": table.name,
            "joined": table.joined,
            "columns": table.data.column_names,
            "sample": records.first_rows(table.data),
            "rows": table.data.num_rows,
            "options": msgspec.to_builtins(table.options),
            "notes": table.notes,
            "sheets": table.sheets,
            "members": table.members,
            "id_column": id_column,
            "id_columns": unpack_columns(id_column),
            "version": current.version if current else 0,
        }
        plan = version_diff.plan(current, table, id_column, _mode(upload))
        preview["changes"] = loading.counts(plan)
        if current:
            preview["effects"] = _effects(current, plan)
        preview |= {"table": saved, "checksum": checksum}
    except SeveralTables as error:
        preview = {"error": str(error), "members": error.members}
    except InputError as error:
        # The choices stay on offer, so that a wrong one can be put right.
        choices = {key: upload.preview.get(key, ()) for key in ("sheets", "members")}
        if isinstance(error, UnreadSheet):
            choices["sheets"] = error.sheets
        preview = choices | preview | {"error": str(error)}
    return preview


def _saved_table(upload: Upload, current: DataFile | None, name: str) -> SourceTable:
    """Read the upload, and save it as a version would keep it. The table returned is mapped."""
    large = _original(upload).stat().st_size > LARGE_BYTES
    with _reading_a_large_file if large else nullcontext():
        table = _table(upload, current)
        # Each column's pieces are let go as it is joined, so that the file is never held twice.
        for place, field in enumerate(table.data.schema):
            whole = table.data[place].combine_chunks()
            table = replace(table, data=table.data.set_column(place, field, whole))
            if large:
                pa.default_memory_pool().release_unused()
        tables.save_table(name, table.data)
        table = replace(table, data=tables.load_table(name))
        pa.default_memory_pool().release_unused()
    return table


def _table(upload: Upload, current: DataFile | None) -> SourceTable:
    """The people whom the upload brings, with their households if it is or holds that table."""
    original, options = _original(upload), upload.read_options
    # Whatever a killed worker leaves unpacked is then deleted with the upload.
    if current and upload.mode == UploadMode.HOUSEHOLDS:
        households = read_table(original, options, upload.name, scratch=original.parent)
        return household_tables.joined_to(current, households, options.join)
    return read_people(original, options, upload.name, scratch=original.parent)


def _mode(upload: Upload) -> str:
    """How the upload's table makes the next version. With its households, it is a whole file."""
    return Mode.APPEND if upload.mode == UploadMode.APPEND else Mode.REPLACE


def _effects(current: DataFile, plan: version_diff.Changes) -> dict[str, Any]:
    """What a manager should know before accepting a correction."""
    old = versions.source_table(current).data
    changed = np.flatnonzero(plan.changed)
    examples = []
    for row in changed[:EXAMPLES]:
        for name, rows in plan.corrections.items():
            if row in rows:
                cells = (
                    plan.ids[row],
                    old[plan.shared[name]][plan.earlier[row]],
                    plan.data[name][row],
                )
                source_id, before, now = records.shown([cell.as_py() for cell in cells])
                examples.append([source_id, name, before, now])
    touched = versions.record_pks(current)[np.concatenate([plan.earlier[changed], plan.removed])]
    removed_ids = versions.source_ids(current).take(plan.removed[:EXAMPLES])
    return {
        "rows": plan.data.num_rows,
        "examples": examples[:EXAMPLES],
        "removed_ids": records.shown(removed_ids.to_pylist()),
        "decisions": decisions_touching(current.project, touched),
        "new_columns": [name for name in plan.data.column_names if name not in plan.shared],
        "lost_columns": [name for name in current.columns if name not in plan.shared.values()],
        "renamed": [[old_name, name] for name, old_name in plan.shared.items() if name != old_name],
    }


@jobs.handler("load_upload", "Loading the records")
def _load(job: Job) -> None:
    upload = Upload.objects.filter(job=job).first()
    if upload is None:
        return
    preview = upload.preview
    current = versions.current_file(job.project, upload.side)
    if preview["version"] != (current.version if current else 0):
        raise InputError(f"The {upload.side} file has changed since this preview. Upload it again.")

    def claim() -> None:
        # Only one of two workers given this job finds the upload still there.
        wanted = Upload.objects.filter(pk=upload.pk, job=job, job__state__in=Job.ACTIVE)
        if not wanted.delete()[0]:
            raise jobs.Cancelled

    options = msgspec.convert(preview["options"], ReadOptions)
    name = preview.get("name", upload.name)
    loading.add_table(
        job.project,
        job.user,
        upload.side,
        SourceTable(name, tables.load_table(preview["table"]), options, preview["notes"]),
        preview["checksum"],
        preview["id_column"],
        _mode(upload),
        claim,
        saved=preview["table"],
    )
    tables.delete_folder(upload.folder)
