"""Making a table the next version of a project's file, and loading its records."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.contrib.auth.models import User
from django.db import transaction

from linkage.core.arrays import MISSING
from linkage.errors import InputError
from linkage.joining import read_people
from linkage.reading import ReadOptions, SourceTable
from linkage.reading.table import AUTOMATIC
from linkage.roles import propose_id
from review.models import DataFile, Mode, Project, Record
from review.models.records import pack_columns
from review.services.decisions.write import batches
from review.services.files import choices, records, version_diff, versions
from review.services.files.version_diff import Changes
from review.services.storage import activity, bulk, tables
from review.services.storage.numbering import RecordIds
from review.services.workflow.reopening import reopen_changed


def add_file(
    project: Project,
    user: User | None,
    side: str,
    path: Path,
    *,
    id_column: str | None = None,
    mode: str = Mode.REPLACE,
    options: ReadOptions = AUTOMATIC,
) -> DataFile:
    """Read and load a file at once. `id_column` is proposed if None; "" asks for row numbers."""
    table = read_people(path, options)
    if id_column is None:
        id_column = proposed_id(table, versions.current_file(project, side), mode)
    return add_table(project, user, side, table, versions.checksum(path), id_column, mode)


def proposed_id(table: SourceTable, current: DataFile | None, mode: str) -> str:
    """The present file's id if it can still serve, or else the one that the table suggests."""
    if current and set(current.id_columns) <= set(table.data.column_names):
        # Row numbers give way only to an id in a column that is new.
        proposed = () if current.id_column or mode == Mode.APPEND else propose_id(table)
        return (
            current.id_column if set(proposed) <= set(current.columns) else pack_columns(proposed)
        )
    return pack_columns(propose_id(table))


def add_table(
    project: Project,
    user: User | None,
    side: str,
    table: SourceTable,
    checksum: str,
    id_column: str,
    mode: str = Mode.REPLACE,
    confirm: Callable[[], None] = lambda: None,
    saved: str = "",
) -> DataFile:
    """Load a version whole or not at all. `confirm` runs in the transaction and may stop it.

    `saved` names the stored table that `table` was mapped from, which then need not be copied.
    """
    current = versions.current_file(project, side)
    plan = version_diff.plan(current, table, id_column, mode)
    pks = _identify(plan, current, id_column)
    appended = current if mode == Mode.APPEND else None
    datafile = DataFile(
        project=project,
        side=side,
        version=current.version + 1 if current else 1,
        mode=Mode.APPEND if appended else Mode.REPLACE,
        name=table.name,
        checksum=checksum,
        columns=plan.data.column_names,
        id_column=appended.id_column if appended else id_column,
        options=msgspec.to_builtins(table.options),
        notes=list(table.notes),
        changes=counts(plan),
        rows=len(pks),
        user=user,
    )
    try:
        values = saved if saved and not appended else plan.data
        versions.store(datafile, values, plan.ids, pks, plan.changed | (plan.earlier == MISSING))
        with transaction.atomic():
            confirm()
            if current:
                # Clerks' saves take this lock too, so none can slip between values and reopening.
                project.lock()
            if versions.current_file(project, side) != current:
                raise InputError(f"The {side} file was changed meanwhile. Check the preview again.")
            datafile.save()
            _write_records(datafile, current, plan, pks)
            if current and not appended:
                choices.follow(project, current, plan.data, plan.shared)
            reopened = {"decisions_reopened": reopen_changed(project, user)} if current else {}
            kind = "file_appended" if appended else "file_replaced" if current else "file_added"
            facts = {"side": side, "name": datafile.name, **datafile.changes, **reopened}
            if renamed := [f"“{was}” is now “{n}”" for n, was in plan.shared.items() if n != was]:
                facts["renamed"] = "; ".join(renamed)
            activity.record(project, user, kind, **facts)
    except BaseException:
        # A commit can succeed and its answer be lost, so ask before removing what it refers to.
        if not DataFile.objects.filter(project=project, token=datafile.token).exists():
            tables.delete_folder(datafile.folder)
        raise
    return datafile


def counts(plan: Changes) -> dict[str, int]:
    return {
        "added": int(np.count_nonzero(plan.earlier == MISSING)),
        "changed": int(np.count_nonzero(plan.changed)),
        "removed": len(plan.removed),
    }


def _identify(plan: Changes, current: DataFile | None, id_column: str) -> RecordIds:
    """Each row's Record: the one it had, one that an earlier version left out, or a new one."""
    pks = np.zeros(len(plan.ids), np.int64)
    if current:
        kept = plan.earlier != MISSING
        pks[kept] = versions.record_pks(current)[plan.earlier[kept]]
        absent = Record.objects.filter(project=current.project, side=current.side, present=False)
        absent = absent.exclude(file__id_column="").order_by("pk")
        if id_column and (returning := dict(absent.values_list("source_id", "pk"))):
            pks[~kept] = [returning.get(name, 0) for name in plan.ids.filter(~kept).to_pylist()]
    if len(new := np.flatnonzero(pks == 0)):
        pks[new] = bulk.reserve_pks(Record, len(new)) + np.arange(len(new))
    return pks


def _write_records(
    datafile: DataFile, current: DataFile | None, plan: Changes, pks: RecordIds
) -> None:
    """Write the records that differ. They are deleted and copied in again, under the same ids."""
    kept = np.flatnonzero(plan.earlier != MISSING)
    stale = np.ones(len(pks), bool)
    if current:
        if datafile.columns == current.columns:
            old_ids = versions.source_ids(current).take(plan.earlier[kept])
            renumbered = pc.not_equal(plan.ids.take(kept), old_ids).to_numpy().astype(bool)
            stale[kept] = plan.retyped[kept] | renumbered
        for some in batches(versions.record_pks(current)[plan.removed].tolist()):
            Record.objects.filter(pk__in=some).update(present=False)
    rows = np.flatnonzero(stale)
    for start in range(0, len(rows), bulk.BATCH):
        part = rows[start : start + bulk.BATCH]
        span = slice(part[0], part[-1] + 1)
        values = plan.data[span]
        packed = records.pack(values if len(values) == len(part) else values.filter(stale[span]))
        digests = records.digests(packed)
        if current:
            # A new heading, column or spelling of a number changes nothing that a clerk judged.
            same = (plan.earlier[part] != MISSING) & ~plan.changed[part]
            known: dict[int, int] = {}
            for some in batches(pks[part].tolist()):
                known.update(Record.objects.filter(pk__in=some).values_list("pk", "digest"))
                Record.objects.filter(pk__in=some).delete()
            digests[same] = [known[pk] for pk in pks[part][same].tolist()]
        columns = {
            "id": pks[part],
            "project": pa.repeat(datafile.project_id, len(part)),
            "side": pa.repeat(str(datafile.side), len(part)),
            "source_id": records.storable(plan.ids.take(part)),
            "file": pa.repeat(datafile.pk, len(part)),
            "packed": packed,
            "digest": digests,
            "present": pa.repeat(True, len(part)),
        }
        bulk.copy_rows(Record, pa.table(columns))
