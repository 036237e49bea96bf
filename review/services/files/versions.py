"""A project's files, as stored."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from django.core.files.storage import default_storage

from linkage.core.arrays import Flags, Ints
from linkage.core.sides import SIDES
from linkage.reading import ReadOptions, SourceTable
from review.models import DataFile, Project, Run
from review.models.records import Mode
from review.services.storage import tables
from review.services.storage.numbering import RecordIds


def current_file(project: Project, side: str) -> DataFile | None:
    """The latest version of one side's file. A project of one file has it on both sides."""
    return (
        project.files.filter(side=SIDES[0] if project.one_file else side).order_by("version").last()
    )


def values_name(datafile: DataFile) -> str:
    """The name of the stored table of the file's values."""
    return f"{datafile.folder}/values.arrow"


def source_table(datafile: DataFile) -> SourceTable:
    """The file's values as typed, mapped into memory. Rows count from the first record."""
    data = tables.load_table(values_name(datafile))
    options = msgspec.convert(datafile.options, ReadOptions)
    return SourceTable(datafile.name, data, options, tuple(datafile.notes))


def record_pks(datafile: DataFile) -> RecordIds:
    """The Record of each row, mapped into memory and read-only."""
    return _records(datafile)["record"].to_numpy()


def source_ids(datafile: DataFile) -> pa.ChunkedArray:
    """The id of each row, as exports give it."""
    return _records(datafile)["id"]


def changed_between(earlier: DataFile, later: DataFile) -> RecordIds:
    """The records that versions after one, up to another, added or corrected. Ascending."""
    numbers = (earlier.version + 1, later.version)
    found = [np.empty(0, np.int64)]
    for version in DataFile.objects.filter(
        project=later.project_id, side=later.side, version__range=numbers
    ):
        records = _records(version)
        # Version 0.1.0 did not keep which they were.
        known = records.filter(records["changed"]) if "changed" in records.schema.names else records
        found.append(known["record"].to_numpy())
    return np.unique(np.concatenate(found))


def store(
    datafile: DataFile, data: pa.Table | str, ids: pa.Array, pks: RecordIds, changed: Flags
) -> None:
    """Save a version's tables. `changed` marks the rows that it adds or corrects.

    `data` is its values, or the name under which they are saved already.
    """
    if isinstance(data, str):
        tables.link_table(f"{datafile.folder}/values.arrow", data)
    else:
        # In one piece, a column gives up a few scattered rows without being copied whole.
        tables.save_table(f"{datafile.folder}/values.arrow", data.combine_chunks())
    records = pa.table({"id": ids, "record": pks, "changed": changed})
    tables.save_table(f"{datafile.folder}/records.arrow", records)


def renumber(datafile: DataFile, new_pks: Callable[[Ints], Ints]) -> None:
    """Point the rows at other Records, as restoring an archive must."""
    name = f"{datafile.folder}/records.arrow"
    # Read, not mapped: Windows cannot replace a file that is mapped.
    with default_storage.open(name) as file:
        old = pa.ipc.open_file(file.read()).read_all()
    pks = new_pks(old["record"].to_numpy())
    tables.save_table(name, old.drop_columns("record").append_column("record", pa.array(pks)))


def _records(datafile: DataFile) -> pa.Table:
    return tables.load_table(f"{datafile.folder}/records.arrow")


def row_numbering(run: Run) -> str:
    """The file versions that ids follow, where they are row numbers that a replacement changed."""
    versions = []
    for file in (run.census_file, run.survey_file):
        earlier = run.project.files.filter(side=file.side, version__range=(2, file.version))
        if not file.id_column and (last := earlier.filter(mode=Mode.REPLACE).last()):
            versions.append(f"{file.side} {last.version}")
    return " and ".join(versions)


def checksum(path: Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def origin(name: str, checksum: str, options: Mapping[str, Any]) -> tuple[str, str]:
    """A table's name and checksum for `mix_up`, with the sheet or the file in a zip that it is."""
    part = " ".join(filter(None, (options.get("member"), options.get("sheet"))))
    return f"{name} {part}", f"{checksum} {part}"


def mix_up(census: tuple[str, str], survey: tuple[str, str]) -> str:
    """Why two files, each given by its name and checksum, may not be the two that were meant."""
    if census[1] == survey[1]:
        return "The census and the survey are the same file, so everyone would link to themselves."
    first, second = ({s for s in SIDES if s in name.lower()} for name, _ in (census, survey))
    if first != second and "census" not in first and "survey" not in second:
        return "By their names, the census and the survey may be the wrong way round."
    return ""


def uploads_in(datafile: DataFile) -> list[DataFile]:
    """The uploads that a version is made of: the last whole file, and those appended to it."""
    versions = datafile.project.files.filter(side=datafile.side, version__lte=datafile.version)
    uploads = []
    for version in versions.order_by("-version"):
        uploads.append(version)
        if version.mode == Mode.REPLACE:
            break
    return uploads[::-1]
