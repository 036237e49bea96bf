"""The binary formats behind `linkage.writing.write_table`."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from linkage.errors import InputError

EXCEL_ROWS = 1_048_575
"""The rows that a sheet holds under its header."""
EXCEL_CELL = 32_767

_RESERVED = re.compile(
    r"all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|byte|double|float|if|in|int|long|str\d+|strl|using"
)


def write_parquet(rows: pa.RecordBatchReader, path: Path, about: Sequence[str]) -> tuple[str, ...]:
    import pyarrow.parquet

    schema = pa.schema(
        [(field.name, _plain(field.type)) for field in rows.schema], {"about": "\n".join(about)}
    )
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in rows:
            writer.write_batch(batch.cast(schema))
    return ()


def write_excel(rows: pa.RecordBatchReader, path: Path, about: Sequence[str]) -> tuple[str, ...]:
    """Text goes into text cells, so nothing is evaluated. A full sheet continues on the next."""
    import xlsxwriter

    # XlsxWriter spools each sheet to disk; personal details stay out of the shared temp folder.
    with TemporaryDirectory(prefix=".", dir=path.parent) as spool, path.open("wb") as file:
        book = xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": spool, "use_zip64": True}
        )
        # A fixed date lets the same table give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        sheets = _fill_sheets(book, rows)
        notes: tuple[str, ...] = ()
        if len(sheets) > 1:
            notes = (
                f"An Excel sheet holds {EXCEL_ROWS:,} rows, so the table runs over "
                f"{len(sheets)} sheets. Read all of them.",
            )
            for number, sheet in enumerate(sheets, 1):
                sheet.name = f"Part {number} of {len(sheets)}"
        if about:
            sheet = book.add_worksheet("About")
            sheet.set_column(0, 0, 120)
            for row, line in enumerate((*about, *notes)):
                _write_text(sheet, row, 0, line)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error
    return notes


def write_statistical(
    rows: pa.RecordBatchReader, path: Path, ending: str, about: Sequence[str]
) -> tuple[str, ...]:
    """SPSS and Stata allow few characters in a name, so each header is also the label."""
    import pandas as pd
    import pyreadstat

    headers = rows.schema.names
    names = variable_names(headers, 32 if ending == "dta" else 64)
    # ReadStat must see every value to size its variables, so these formats cannot stream.
    chunks = [[_statistical(pa.array([], kind))] for kind in rows.schema.types]
    for batch in rows:
        for chunk, column in zip(chunks, batch.columns, strict=True):
            chunk.append(_statistical(column))
    columns = (np.concatenate(chunks.pop(0)) for _ in names)
    series = (pd.Series(column, dtype=column.dtype, copy=False) for column in columns)
    frame = pd.DataFrame(dict(zip(names, series, strict=True)), copy=False)
    labels = [header.encode()[:80].decode(errors="ignore") for header in headers]
    title = anyascii(about[0])[:64] if about else ""
    try:
        if ending == "sav":
            note = [anyascii(line)[:80] for line in about] or None
            pyreadstat.write_sav(frame, path, title, labels, row_compress=True, note=note)
        else:
            pyreadstat.write_dta(frame, path, title, labels)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot write the .{ending} file: {error}.") from error
    if names == headers:
        return ()
    return ("Some headers are not valid variable names. Each is kept as its variable's label.",)


def variable_names(headers: Sequence[str], limit: int) -> list[str]:
    """Distinct names of at most `limit` characters that both SPSS and Stata accept."""
    names: list[str] = []
    for header in headers:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", anyascii(header)).strip("_")
        if not stem[:1].isalpha() or _RESERVED.fullmatch(stem.lower()):
            stem = f"v_{stem}"
        name, copy = stem[:limit].rstrip("_"), 1
        while name.lower() in map(str.lower, names):
            copy += 1
            name = f"{stem[: limit - len(str(copy)) - 1]}_{copy}"
        names.append(name)
    return names


def _plain(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)


def _statistical(column: pa.Array) -> np.ndarray:
    """Floats, or Python strings shared between equal cells, which pyreadstat reads fastest."""
    if _is_number(column.type):
        return column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    text = column.cast(pa.string()).fill_null("").dictionary_encode()
    return text.dictionary.to_numpy(zero_copy_only=False)[text.indices]


def _fill_sheets(book: Any, rows: pa.RecordBatchReader) -> list[Any]:
    bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
    numeric = [_is_number(kind) for kind in rows.schema.types]
    sheets: list[Any] = []

    def add_sheet() -> Any:
        sheet = book.add_worksheet(f"Data {len(sheets) + 1}" if sheets else "Data")
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(rows.schema.names):
            sheet.set_column(
                column, column, max(12, len(name) + 2), None if numeric[column] else text
            )
            sheet.write_string(0, column, name, bold)
        sheets.append(sheet)
        return sheet

    sheet, row = add_sheet(), 0
    for batch in rows:
        for cells in zip(*map(_cells, batch.columns), strict=True):
            if row == EXCEL_ROWS:
                sheet, row = add_sheet(), 0
            row += 1
            for column, cell in enumerate(cells):
                if cell is None or cell == "":
                    continue
                if numeric[column]:
                    sheet.write_number(row, column, cell)
                else:
                    _write_text(sheet, row, column, cell)
    return sheets


def _cells(column: pa.Array) -> list[Any]:
    if _is_number(column.type):
        column = column.cast(pa.float64())
        return pc.if_else(pc.is_finite(column), column, None).to_pylist()
    column = column.cast(pa.string())
    if (pc.max(pc.utf8_length(column)).as_py() or 0) > EXCEL_CELL:
        raise InputError(
            f"A value is longer than the {EXCEL_CELL:,} characters that an Excel cell holds. "
            "Choose another format."
        )
    return column.to_pylist()


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>"):
        # XlsxWriter takes such a string for its own markup, unless it comes in pieces.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)
