"""Write a table as CSV, Excel, Parquet, SPSS or Stata: whole, or not at all."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from linkage.core.sides import SIDES
from linkage.core.threads import streamed
from linkage.errors import InputError
from linkage.writing.delimited import write_delimited
from linkage.writing.durable import replacing

Tabular: TypeAlias = pa.Table | pa.RecordBatchReader

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet", "sav": "SPSS", "dta": "Stata"}
"""The formats by suffix. `.tsv` has tabs, and any other name is written as CSV."""

BATCH_ROWS = 50_000
_UNWRITTEN = {"xls", "xlsm", "ods", "json", "gz", "zip", "zsav", "por", "sas7bdat", "xpt", "pdf"}


def check_destination(path: Path | str) -> str:
    """The format that `path` asks for. Call it before long work, to refuse a bad path early."""
    path = Path(path)
    suffix = path.suffix.lower().lstrip(".")
    if suffix in _UNWRITTEN:
        endings = ", ".join(f".{ending}" for ending in FORMATS)
        raise InputError(f"Cannot write a .{suffix} file. End the name with one of {endings}.")
    check_place(path)
    return suffix if suffix in FORMATS or suffix == "tsv" else "csv"


def check_place(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")


def refuse_to_overwrite(destination: Path, *others: Path | None) -> None:
    for other in filter(None, others):
        both_exist = destination.exists() and other.exists()
        if destination.samefile(other) if both_exist else destination.resolve() == other.resolve():
            raise InputError(f"{destination} is another of this command's files. Write elsewhere.")


def write_table(
    rows: Tabular, path: Path | str, about: Sequence[str] = (), keys: Collection[str] = ()
) -> tuple[str, ...]:
    """Write `rows` in the format that the suffix names, and return notes for the user.

    `about` describes the table; every format but CSV has a place to keep it. `keys` names the
    columns that programs join on, beside those that end in `_id`.
    """
    path = Path(path)
    ending = check_destination(path)
    if isinstance(rows, pa.Table):
        rows = rows.to_reader(BATCH_ROWS)
    # The other formats' libraries are slow to import, so each is loaded only when needed.
    with _destination(path) as draft:
        if ending in ("csv", "tsv"):
            return write_delimited(rows, draft, "\t" if ending == "tsv" else ",", keys)
        if ending == "xlsx":
            from linkage.writing.excel import write_excel

            return write_excel(rows, draft, about)
        if ending == "parquet":
            from linkage.writing.parquet import write_parquet

            return write_parquet(rows, draft, about)
        from linkage.writing.statistical import write_statistical

        return write_statistical(rows, draft, ending, about)


def write_bytes(content: bytes, path: Path) -> None:
    with _destination(path) as draft:
        draft.write_bytes(content)


@contextmanager
def _destination(path: Path) -> Iterator[Path]:
    """`replacing` for a path that a user named: it follows links, and explains a failure."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or device must be written to, never replaced.
            yield path
        else:
            with replacing(path.resolve()) as draft:
                yield draft
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {cause}.") from error


def in_batches(rows: Tabular, change: Callable[[pa.Table], pa.Table]) -> pa.RecordBatchReader:
    """`rows` with `change` applied to each batch in threads, so that only a few are ever held."""
    batches = iter(rows.to_batches(BATCH_ROWS) if isinstance(rows, pa.Table) else rows)
    schema = change(rows.schema.empty_table()).schema
    changed = streamed(lambda batch: change(pa.table(batch)).combine_chunks().to_batches(), batches)
    return pa.RecordBatchReader.from_batches(schema, chain.from_iterable(changed))


def with_fields(
    rows: Tabular, census: pa.Table | None, survey: pa.Table | None
) -> pa.RecordBatchReader:
    """`rows`, then each file's own columns as `census_NAME` and `survey_NAME`.

    `rows` names its records by `census_row` and `survey_row`, null for none, which are
    dropped. Pass None to leave a file's columns out.
    """
    own = [name for name in rows.schema.names if name not in ("census_row", "survey_row")]
    files = {
        side: file.combine_chunks()
        for side, file in zip(SIDES, (census, survey), strict=True)
        if file is not None
    }
    names = list(own)
    for side, file in files.items():
        for header in file.column_names:
            name = f"{side}_{header}"
            while name.lower() in map(str.lower, names):
                name += "_original"
            names.append(name)

    def join(part: pa.Table) -> pa.Table:
        columns = part.select(own).columns
        for side, file in files.items():
            columns += file.take(part[f"{side}_row"]).columns
        return pa.table(columns, names=names)

    return in_batches(rows, join)
