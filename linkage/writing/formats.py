"""Write a table as CSV, Excel, Parquet, SPSS or Stata: whole, or not at all."""

import csv
import io
import os
import re
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.core.sides import SIDES
from linkage.core.threads import in_threads
from linkage.errors import InputError

Rows: TypeAlias = pa.Table | pa.RecordBatchReader

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet", "sav": "SPSS", "dta": "Stata"}
"""The formats by suffix. `.tsv` has tabs, and any other name is written as CSV."""

BATCH_ROWS = 50_000
_UNWRITTEN = {"xls", "xlsm", "ods", "json", "gz", "zip", "zsav", "por", "sas7bdat", "xpt", "pdf"}

_FORMULA = r"^\s*[=+\-@]"
_NOT_A_FORMULA = r"^\s*([+-]\d*[.,]?\d+([eE][+-]?\d+)?|-+|\+\d+ [\d(][\d ()-]*)\s*$"
"""Signed numbers, dashes for "none" and spaced telephone numbers: nothing to evaluate."""
_PLAIN_ID = r"^[+\-@][\w.\-]*$"
"""Generated ids often begin with a dash. They can call nothing, and programs join on them."""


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
    rows: Rows, path: Path | str, about: Sequence[str] = (), keys: Collection[str] = ()
) -> tuple[str, ...]:
    """Write `rows` in the format that the suffix names, and return notes for the user.

    `about` describes the table; every format but CSV has a place to keep it. `keys` names the
    columns that programs join on, beside those that end in `_id`.
    """
    path = Path(path)
    ending = check_destination(path)
    if isinstance(rows, pa.Table):
        rows = rows.to_reader(BATCH_ROWS)
    with _whole(path) as partial:
        return _write(rows, partial, ending, about, keys)


def write_bytes(content: bytes, path: Path) -> None:
    with _whole(path) as partial:
        partial.write_bytes(content)


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if all goes well."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or device must be written to, never replaced.
            yield path
            return
        target = path.resolve()
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {cause}.") from error


def in_batches(rows: Rows, change: Callable[[pa.Table], pa.Table]) -> pa.RecordBatchReader:
    """`rows` with `change` applied to one batch at a time, so that only one is ever held."""
    batches = iter(rows.to_batches(BATCH_ROWS) if isinstance(rows, pa.Table) else rows)
    schema = change(rows.schema.empty_table()).schema
    changed = (change(pa.table(batch)).combine_chunks().to_batches() for batch in batches)
    return pa.RecordBatchReader.from_batches(schema, chain.from_iterable(changed))


def with_fields(
    rows: Rows, census: pa.Table | None, survey: pa.Table | None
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


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)


def _write(
    rows: pa.RecordBatchReader, path: Path, ending: str, about: Sequence[str], keys: Collection[str]
) -> tuple[str, ...]:
    if ending in ("csv", "tsv"):
        return _write_delimited(rows, path, "\t" if ending == "tsv" else ",", keys)

    if ending == "xlsx":
        from linkage.writing.excel import write_excel

        return write_excel(rows, path, about)

    from linkage.writing import statistical

    if ending == "parquet":
        return statistical.write_parquet(rows, path, about)
    return statistical.write_statistical(rows, path, ending, about)


def _write_delimited(
    rows: pa.RecordBatchReader, path: Path, delimiter: str, keys: Collection[str]
) -> tuple[str, ...]:
    def encode(batch: pa.RecordBatch) -> tuple[pa.Buffer, int]:
        columns, marked = [], 0
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            column, count = _as_text(column, is_id=name.endswith("_id") or name in keys)
            columns.append(column)
            marked += count
        return _delimited(pa.record_batch(columns, names=batch.schema.names), delimiter), marked

    header = io.StringIO()
    csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(
        f"'{name}" if re.match(_FORMULA, name) else name for name in rows.schema.names
    )
    marked = 0
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        while batches := list(islice(rows, 4)):
            for text, count in in_threads(encode, batches):
                file.write(text)
                marked += count
    if not marked:
        return ()
    return (
        f"Values that a spreadsheet would run as a formula ({marked:,}) have an apostrophe in "
        "front. The other formats keep them exactly as typed.",
    )


def _delimited(batch: pa.RecordBatch, delimiter: str, quoting: str = "none") -> pa.Buffer:
    """Arrow quotes every string or none, so quote only the batches that need it."""
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(
        include_header=False, batch_size=8192, delimiter=delimiter, quoting_style=quoting
    )
    try:
        pyarrow.csv.write_csv(batch, sink, options)
    except pa.ArrowInvalid:
        if quoting != "none":
            raise
        return _delimited(batch, delimiter, "needed")
    return sink.getvalue()


def _as_text(column: pa.Array, is_id: bool) -> tuple[pa.Array, int]:
    """Put an apostrophe before each value that a spreadsheet would evaluate, and count them."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type not in (pa.string(), pa.large_string()):
        return column, 0
    # Every sign that starts a formula sorts before the letters: most columns end here.
    if (pc.min(column).as_py() or "") >= "A":
        return column, 0
    formulas = pc.match_substring_regex(column, _FORMULA)
    if not formulas.true_count:
        return column, 0
    harmless = f"{_NOT_A_FORMULA}|{_PLAIN_ID}" if is_id else _NOT_A_FORMULA
    formulas = pc.and_not(formulas, pc.match_substring_regex(column, harmless))
    marked = pc.utf8_replace_slice(column, 0, 0, "'")
    return pc.if_else(formulas, marked, column), formulas.true_count
