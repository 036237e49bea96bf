"""Restoring an archive as a new project, beside any others. Every row gets a new id."""

import json
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, Field, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from linkage.core.arrays import Ints
from linkage.errors import InputError
from linkage.reading import limits
from linkage.writing.durable import flush
from review import upgrades
from review.models import DecisionEvent, Event, Job, Member, Project, Record
from review.services import jobs, projects
from review.services.files import versions
from review.services.projects.archive import contents, opening
from review.services.runs import results
from review.services.storage import activity, bulk
from review.services.storage.tables import delete_folder
from review.services.workflow import stored_pairs

KIND = "restore"
LONGEST_NAME = 100
FAILURE_KEPT_FOR = timedelta(hours=1)
"""How long the reason for a failed restore waits for its manager to come and read it."""
Team = dict[str, list[str]]
"""The members whose accounts are "new" here, and those "excluded" as possible namesakes."""
PATHS = ("folder", "path", "frame_path")
"""The properties by which models name their stored files."""


@dataclass(frozen=True)
class Renumbering:
    """A model's ids in the archive, ascending, and what each becomes."""

    old: Ints
    new: Ints

    def of(self, ids: Ints) -> Ints:
        """An id that the archive does not hold could be another project's, so it is refused."""
        places = np.searchsorted(self.old, ids)
        if not np.array_equal(self.old[places], ids):
            raise LookupError("A row refers to one that is not in the archive.")
        return self.new[places]

    def up_to(self, ids: Ints) -> Ints:
        """For places in a history: the last id at or before each, or 0."""
        return np.append(0, self.new)[np.searchsorted(self.old, ids, "right")]


def restore(
    project: Project,
    user: User | None,
    path: Path,
    name: str,
    confirm: Callable[[Team], None] = lambda team: None,
) -> Team:
    """Fill an empty project, whole or not at all. `confirm` runs last, and may stop it."""
    _uploaded(project).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        opening.opened(path, name) as (archive, manifest),
        tempfile.TemporaryDirectory(dir=_uploaded(project).parent) as scratch,
    ):
        tables = {}
        for model in contents.archived_models():
            if (label := model._meta.label_lower) in manifest.tables:
                tables[model] = opening.unpack(
                    archive, contents.table_name(label), Path(scratch, f"{label}.parquet")
                )
                rows = pyarrow.parquet.read_metadata(tables[model]).num_rows
                limits.check_unpacked(name, path.stat().st_size, 8 * rows)
                if rows != manifest.tables[label]:
                    raise ValueError("A table has lost rows.")
        draft = Path(scratch, "files")
        for file in manifest.files:
            opening.unpack(archive, contents.FILES + file, draft / file)
        with transaction.atomic():
            project.lock()
            if project.files.exists():
                raise InputError(f"“{project}” has files already, so it cannot be restored into.")
            try:
                _place_files(project, draft)
                accounts, team = _accounts(project, manifest.accounts)
                _restore_rows(project, tables, accounts, name)
                _upgrade(project, tables, manifest, accounts)
                activity.record(project, user, "project_restored", archive=name)
                confirm(team)
            except BaseException:
                with suppress(InputError):
                    _place_files(project, Path(scratch, "nothing"))
                raise
    return team


def _place_files(project: Project, source: Path) -> None:
    """Make the project's stored files those in `source`."""
    folder = Path(default_storage.path(project.folder))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in folder.iterdir():
        if part.name != "tmp" and not delete_folder(f"{project.folder}/{part.name}"):
            raise InputError("Files of an earlier attempt are still in use. Try again.")
    for part in source.glob("*"):
        shutil.move(part, folder / part.name)
    for path in (*folder.rglob("*"), folder):
        flush(path)


def _accounts(project: Project, accounts: tuple[contents.Account, ...]) -> tuple[Renumbering, Team]:
    """Accounts are known by name. A namesake here gets the credit, but must be invited in."""
    ids: dict[int, int] = {}
    team: Team = {"new": [], "excluded": []}
    for account in sorted(accounts, key=lambda account: account.id):
        user = User.objects.filter(username__iexact=account.username).first()
        if user is None:
            user = User.objects.create_user(account.username, date_joined=account.joined)
            team["new"] += [user.username] if account.role else []
        ids[account.id] = user.pk
        if account.role and not Member.objects.filter(project=project, user=user).exists():
            if user.date_joined == account.joined:
                project.members.create(user=user, role=account.role)
            else:
                team["excluded"].append(user.username)
    return Renumbering(np.fromiter(ids, np.int64), np.fromiter(ids.values(), np.int64)), team


def _restore_rows(
    project: Project, tables: dict[type[Model], Path], accounts: Renumbering, name: str
) -> None:
    numbers: dict[type[Model], Renumbering] = {User: accounts}
    for model, path in tables.items():
        key = model._meta.pk.name
        old = np.sort(pyarrow.parquet.read_table(path, columns=[key])[key].to_numpy())
        if model is Project:
            (only,) = old
            numbers[model] = Renumbering(np.array([only]), np.array([project.pk]))
        elif not model._meta.pk.is_relation:
            first = bulk.reserve_pks(model, len(old)) if len(old) else 0
            numbers[model] = Renumbering(old, first + np.arange(len(old)))
    project.events.all().delete()
    for model, path in tables.items():
        for batch in _batches(model, path, numbers, name):
            if model is not Project:
                bulk.copy_rows(model, batch)
                continue
            (row,) = batch.drop_columns("id").to_pylist()
            for field in contents.fields_of(Project):
                if field.get_internal_type() == "JSONField":
                    row[field.name] = json.loads(row[field.name])
            Project.objects.filter(pk=project.pk).update(**row)
    project.refresh_from_db()
    _check_paths(project)
    for datafile in project.files.all():
        versions.renumber(datafile, numbers[Record].of)
        if versions.source_table(datafile).data.column_names != datafile.columns:
            raise ValueError("A file does not have its columns.")
    for run in project.runs.all():
        results.spec_of(run)
        results.report_of(run)
        stored_pairs.store_now(run)


def _upgrade(
    project: Project,
    tables: dict[type[Model], Path],
    manifest: contents.Manifest,
    accounts: Renumbering,
) -> None:
    """Do for an older archive what migrations do for an older database.

    Its managers are those whom it names, whoever has been let into the project here.
    """
    events = tables.get(DecisionEvent)
    if events and "ruling" not in pyarrow.parquet.read_schema(events).names:
        managers = [account.id for account in manifest.accounts if account.role == "manager"]
        by_manager = Q(clerk__in=accounts.of(np.array(managers, np.int64)).tolist())
        upgrades.mark_rulings(DecisionEvent.objects.filter(project=project), by_manager)


def _batches(
    model: type[Model], path: Path, numbers: dict[type[Model], Renumbering], name: str
) -> Iterator[pa.Table]:
    fields = contents.fields_of(model)
    with pyarrow.parquet.ParquetFile(path) as file:
        if not {field.name for field in fields}.issuperset(file.schema_arrow.names):
            raise opening.too_new(name)
        for batch in file.iter_batches(bulk.BATCH):
            yield pa.table({field.name: _column(field, batch, numbers) for field in fields})


def _column(
    field: Field, batch: pa.RecordBatch, numbers: dict[type[Model], Renumbering]
) -> pa.Array:
    if field.name not in batch.column_names:  # The field was added after the archive was made.
        return contents.as_column(field, [field.get_default() for _ in range(len(batch))])
    column = batch[field.name].cast(contents.arrow_type(field))
    target = contents.target_of(field)
    if column.null_count and (target is Project or not field.null):
        raise ValueError("A value is missing.")
    if field.get_internal_type() == "UUIDField":
        return contents.as_column(field, map(uuid.UUID, column.to_pylist()))
    if target is None or column.null_count == len(column):
        return column
    is_place = not field.is_relation and not field.primary_key
    renumber = numbers[target].up_to if is_place else numbers[target].of
    ids = pa.array(renumber(column.drop_null().to_numpy()))
    return pc.replace_with_mask(column, column.is_valid(), ids)


def _check_paths(project: Project) -> None:
    """Some rows' values become part of a path, which must stay in the project's folder."""
    for model in contents.archived_models():
        for name in PATHS:
            for row in contents.rows_of(model, project) if hasattr(model, name) else ():
                if not opening.SAFE_PATH.fullmatch(getattr(row, name)):
                    raise ValueError("A file lies outside the project's folder.")


@transaction.atomic
def begin(user: User, path: Path, name: str) -> Job:
    """Start a project from an archive that has been uploaded. Only the worker opens it.

    The project goes by the file's name until it is restored.
    """
    opening.check_start(path, name)
    project = projects.create(name[:LONGEST_NAME], user)
    _uploaded(project).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.replace(_uploaded(project))
    return jobs.submit(project, user, KIND, name=name)


def name_apart(project: Project) -> None:
    """Give a restored project a name that no other has."""
    others, name = Project.objects.exclude(pk=project.pk), project.name
    for number in count(1):
        if not others.filter(name=project.name).exists():
            break
        ending = " (restored)" if number == 1 else f" (restored {number})"
        project.name = name[: LONGEST_NAME - len(ending)] + ending
    project.save(update_fields=["name"])


def failures() -> QuerySet[Project]:
    """The projects begun for a restore that failed or was cancelled, and not used since."""
    ended = Job.objects.filter(kind=KIND, state__in=(Job.State.FAILED, Job.State.CANCELLED))
    used = Event.objects.filter(project=OuterRef("pk")).exclude(kind="project_created")
    return Project.objects.filter(~Exists(used), jobs__in=ended, files=None)


def discard_failure(project: Project) -> bool:
    """Remove the project if it is one of the `failures`, and no worker is still at it."""
    busy = jobs.steps_in_hand().filter(job__project=project).exists()
    if busy or not failures().filter(pk=project.pk).exists():
        return False
    delete_folder(project.folder)
    Project.objects.filter(pk=project.pk).delete()
    return True


def discard_unseen_failures() -> None:
    for project in failures().filter(jobs__finished__lt=timezone.now() - FAILURE_KEPT_FOR):
        discard_failure(project)


def _uploaded(project: Project) -> Path:
    return Path(default_storage.path(f"{project.folder}/tmp/restoring.zip"))


@jobs.handler(KIND, "Restoring the archive")
def _restore(job: Job) -> None:
    def finish(team: Team) -> None:
        # Ending the job in the same transaction settles a race with Cancel, or a second worker.
        if not jobs.end(job, Job.State.DONE, progress=1, result=team):
            raise jobs.Cancelled
        name_apart(job.project)

    try:
        restore(job.project, job.user, _uploaded(job.project), job.args["name"], finish)
    except (InputError, jobs.Cancelled):
        _uploaded(job.project).unlink(missing_ok=True)
        raise
    _uploaded(job.project).unlink(missing_ok=True)
