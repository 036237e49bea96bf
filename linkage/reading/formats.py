"""The one reader. A file's kind comes from its first bytes, since names often mislead."""

import gzip
import os
import re
import tempfile
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import msgspec
import pyarrow as pa

from linkage.errors import InputError
from linkage.reading import layout, limits, packed, typed
from linkage.reading.delimited import read_delimited
from linkage.reading.table import AUTOMATIC, ReadOptions, SourceTable

if TYPE_CHECKING:
    import pandas as pd

Readable: TypeAlias = "SourceTable | pd.DataFrame | pa.Table | str | os.PathLike[str]"

SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x1f]|PAR1PAR1",
    "sav": rb"\$FL[23]@",
    "por": rb".{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "other": rb"%PDF-|\x89PNG|\xff\xd8\xff|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|SQLite format 3",
}
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
SOON_READ = 2**30
"""Bytes. So much plain text is read within a few seconds."""


def read_table(
    path: str | os.PathLike[str],
    options: ReadOptions = AUTOMATIC,
    name: str | None = None,
    scratch: Path | None = None,
) -> SourceTable:
    """Read a file of any supported kind. `name` is what messages call it.

    A packed file is unpacked for the moment in `scratch`, or in the system's temporary folder.
    """
    path = Path(path)
    name = name or path.name
    if not 0 <= (options.header_row or 0) <= limits.ROWS:
        raise InputError(
            f"{name} has nothing in row {options.header_row}. Choose another header row."
        )
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            raise InputError(f"{name} is a pipe or a device. Save it as a file first.")
        limits.check_size(name, path.stat().st_size)
        kind = _kind(path)
        if kind not in ("gzip", "zip"):
            return _with_unused(_read(path, kind, options, name), options)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            members: tuple[str, ...]
            if kind == "gzip":
                inner, member, members = packed.unpack_gzip(path, Path(folder), name), None, ()
            else:
                inner, member, members = packed.unpack_zip(path, Path(folder), name, options.member)
            table = _read(inner, _kind(inner), options, name)
        used = msgspec.structs.replace(table.options, member=member)
        return _with_unused(replace(table, options=used, members=members), options)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise typed.damaged(name, "a packed file or workbook") from error
    except NotImplementedError as error:
        raise InputError(f"{name} is packed by an unusual method. Unpack it first.") from error
    except MemoryError as error:
        raise InputError(f"{name} does not fit in this machine's memory. Split it.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from error


def _with_unused(table: SourceTable, options: ReadOptions) -> SourceTable:
    """The table with a note on each choice that its kind of file has no use for."""
    notes = [
        f"this kind of file has no {option.replace('_', ' ')} to choose, so that was passed over"
        for option in ("header_row", "sheet", "separator", "member")
        if getattr(options, option) is not None and getattr(table.options, option) is None
    ]
    return layout.with_notes(table, notes)


def as_table(source: Readable, name: str) -> SourceTable:
    """A table from whatever the caller has. A file keeps its own name in messages."""
    if isinstance(source, SourceTable):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(source)
    if isinstance(source, pa.Table):
        return typed.from_arrow(source, name)
    return typed.from_frame(source, name)


def is_soon_read(path: Path) -> bool:
    """Whether a file is plain text of no great size. Other kinds can take minutes."""
    try:
        return path.is_file() and path.stat().st_size <= SOON_READ and _kind(path) == "text"
    except (OSError, zipfile.BadZipFile, NotImplementedError):
        return False  # Reading it will say what is wrong.


def _kind(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(128)
    kinds = (kind for kind, mark in SIGNATURES.items() if re.match(mark, start, re.DOTALL))
    kind = next(kinds, "text")
    if kind == "zip":
        with zipfile.ZipFile(path) as package:
            parts = set(package.namelist())
        if parts & WORKBOOK_PARTS:
            return "workbook"
        if "[Content_Types].xml" in parts:
            return "other"
    return kind


def _read(path: Path, kind: str, options: ReadOptions, name: str) -> SourceTable:
    match kind:
        case "text":
            return read_delimited(path, options, name)
        case "workbook":
            from linkage.reading.workbook import read_workbook

            return read_workbook(path, options, name)
        case "parquet":
            return typed.read_parquet(path, options, name)
        case "gzip" | "zip":
            raise InputError(f"{name} is packed twice over. Unpack it first.")
        case "other":
            raise InputError(
                f"{name} is not a kind of file that can be read. Use CSV or other delimited "
                "text, Excel, Parquet, SPSS, Stata or SAS, plain or in a zip or gzip."
            )
    return typed.read_statistical(path, kind, options, name)
