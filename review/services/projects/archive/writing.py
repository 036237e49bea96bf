"""Making an archive: one consistent picture of a project, taken while clerks work."""

import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from linkage.writing.durable import DRAFT_SUFFIX, replacing
from review.models import Job, Project
from review.services import jobs
from review.services.projects.archive import contents
from review.services.storage import activity
from review.services.storage.litter import ARCHIVING

KIND = "archive"
ROWS_AT_ONCE = 10_000


def write_archive(
    project: Project, path: Path, progress: Callable[[float], None] = lambda share: None
) -> None:
    """Write whole or not at all."""
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        _fill(archive, project, progress)


def _fill(archive: zipfile.ZipFile, project: Project, progress: Callable[[float], None]) -> None:
    """Another thread packs the stored files, while this one reads the rows into scratch files."""
    folder = Path(default_storage.path(project.folder))
    (folder / "tmp").mkdir(mode=0o700, parents=True, exist_ok=True)

    def pack(name: str) -> None:
        archive.write(folder / name, contents.FILES + name, zipfile.ZIP_DEFLATED, compresslevel=1)

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory("", ARCHIVING, folder / "tmp")))
        packer = ThreadPoolExecutor(1)
        stack.callback(packer.shutdown, cancel_futures=True)
        with _snapshot():
            roles: dict[int, Any] = dict(project.members.values_list("user", "role"))
            # That query fixed the snapshot, and files are written before the rows that name them.
            names = _stored_files(folder)
            packed, mentioned = packer.map(pack, names), set(roles)
            tables = {
                model._meta.label_lower: _write_table(scratch, model, project, mentioned)
                for model in contents.archived_models()
            }
            accounts = tuple(
                contents.Account(user.pk, user.username, user.date_joined, roles.get(user.pk))
                for user in User.objects.filter(pk__in=mentioned).order_by("pk")
            )
        for done, _ in enumerate(packed):
            progress(0.5 + 0.5 * done / len(names))
        for label in tables:
            archive.write(scratch / label, contents.table_name(label))
    manifest = contents.Manifest(
        contents.FORMAT, project.name, timezone.now(), accounts, tables, names
    )
    archive.writestr(contents.MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))


def _stored_files(folder: Path) -> tuple[str, ...]:
    return tuple(
        path.relative_to(folder).as_posix()
        for part in sorted(folder.glob("*"))
        if part.name != "tmp"
        for path in (part, *sorted(part.rglob("*")))
        if path.is_file() and path.suffix != DRAFT_SUFFIX
    )


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that only reads. Django's own would hold SQLite's one write lock."""
    if connection.in_atomic_block:
        yield
        return
    postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if postgresql else "BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(folder: Path, model: type[Model], project: Project, accounts: set[int]) -> int:
    """Returns the number of rows, and adds to `accounts` those that the rows mention."""
    fields = contents.fields_of(model)
    schema = pa.schema({field.name: contents.arrow_type(field) for field in fields})
    query = contents.rows_of(model, project).values_list(*(field.attname for field in fields))
    rows, count = query.iterator(ROWS_AT_ONCE), 0
    path = folder / model._meta.label_lower
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            columns = list(map(contents.as_column, fields, zip(*batch, strict=True)))
            writer.write_batch(pa.record_batch(columns, schema))
            count += len(batch)
            for field, column in zip(fields, columns, strict=True):
                if field.related_model is User:
                    accounts.update(column.drop_null().unique().to_pylist())
    return count


def path_of(job: Job) -> Path:
    return Path(default_storage.path(f"{job.project.folder}/tmp/archives/{job.pk}.zip"))


@transaction.atomic
def begin(project: Project, user: User) -> Job:
    """The job that makes an archive: a new one, unless one is under way."""
    project.lock()
    under_way = project.jobs.filter(kind=KIND, state__in=Job.ACTIVE).first()
    return under_way or jobs.submit(project, user, KIND)


@jobs.handler(KIND, "Making the archive")
def _make(job: Job) -> dict[str, int]:
    """Only the latest archive is kept on the server."""
    path = path_of(job)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for earlier in path.parent.glob("*.zip"):
        # Windows keeps one that is being downloaded; it goes with the next.
        with suppress(PermissionError):
            earlier.unlink(missing_ok=True)
    write_archive(job.project, path, lambda share: jobs.progress(job, share))
    activity.record(job.project, job.user, "archive_made")
    return {"bytes": path.stat().st_size}
