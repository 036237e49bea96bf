"""Write a table as an Excel workbook, in which text stays text and nothing is evaluated.

XlsxWriter makes the workbook and its headers. The rows are put in by Arrow, a column at a time:
written cell by cell, a million records take minutes.
"""

import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from linkage.errors import InputError
from linkage.writing.columns import is_number

SHEET_ROWS = 1_048_575
"""The rows that a sheet holds under its header."""
SHEET_BYTES = 1_500_000_000
"""Past 2 GB a sheet would need the ZIP64 format, which not every spreadsheet opens."""
CELL_LENGTH = 32_767
_ROWS_AT_ONCE = 5_000

# XML cannot hold these, so Excel spells them _xHHHH_; text that looks like that needs it too.
_UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
_SPELT_OUT = re.compile(f"{_UNWRITABLE}|_(?=x[0-9A-Fa-f]{{4}})")
_AWKWARD = rf"{_UNWRITABLE}|_x|[&<>\n]|^\s|\s$"


def write_excel(rows: pa.RecordBatchReader, path: Path, about: Sequence[str]) -> tuple[str, ...]:
    """Write the workbook, continuing on further sheets when one is full. Returns notes."""
    batches, sheets = _short_batches(rows), 0
    batch = next(batches, None)
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as package:
        while batch is not None or not sheets:
            sheets += 1
            name = f"xl/worksheets/sheet{sheets}.xml"
            blank = re.sub(rb"<dimension .*?>", b"", _workbook(rows.schema, sheets).read(name))
            head, end, tail = blank.partition(b"</sheetData>")
            text_style = b"".join(re.findall(rb'<col [^>]*style="(\d+)"', head)[:1]).decode()
            # Packing takes as long as making the rows, so another thread does it meanwhile.
            with package.open(name, "w") as sheet, ThreadPoolExecutor(1) as packer:
                written, size, packing = 0, len(head), packer.submit(sheet.write, head)
                while batch is not None and written < SHEET_ROWS and size < SHEET_BYTES:
                    fitting, rest = batch[: SHEET_ROWS - written], batch[SHEET_ROWS - written :]
                    text = _rows(fitting, written + 2, text_style)
                    packing.result()
                    packing = packer.submit(sheet.write, text)
                    written, size = written + len(fitting), size + len(text)
                    batch = rest if len(rest) else next(batches, None)
                packing.result()
                sheet.write(end + tail)
        overflow = f"The table is too large for one Excel sheet, so it runs over {sheets} sheets."
        notes = (f"{overflow} Read all of them.",) if sheets > 1 else ()
        workbook = _workbook(rows.schema, sheets, (*about, *notes))
        for name in sorted(set(workbook.namelist()) - set(package.namelist())):
            with package.open(name, "w") as part:
                part.write(workbook.read(name))
    return notes


def _short_batches(rows: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    for batch in rows:
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            yield batch.slice(start, _ROWS_AT_ONCE)


def _workbook(schema: pa.Schema, sheets: int, about: Sequence[str] = ()) -> ZipFile:
    """The workbook without its rows."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        # A fixed date lets the same table give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        for number in range(1, sheets + 1):
            sheet = book.add_worksheet(f"Part {number} of {sheets}" if sheets > 1 else "Data")
            sheet.freeze_panes(1, 0)
            for column, field in enumerate(schema):
                name, style = field.name, None if is_number(field.type) else text
                sheet.set_column(column, column, max(12, len(name) + 2), style)
                if name.startswith("<r>"):
                    # XlsxWriter takes such a string for its own markup, unless it comes in pieces.
                    sheet.write_rich_string(0, column, name[0], name[1], name[2:], bold)
                else:
                    sheet.write_string(0, column, name, bold)
        if about:
            sheet = book.add_worksheet("About")
            sheet.set_column(0, 0, 120)
            for row, line in enumerate(about):
                sheet.write_string(row, 0, line)
    return ZipFile(file)


def _rows(batch: pa.RecordBatch, first: int, text_style: str) -> pa.Buffer:
    """The XML of rows numbered from `first`. A blank value has no cell."""
    numbers = pa.array(np.arange(first, first + len(batch))).cast(pa.string())
    cells = []
    for index, column in enumerate(batch.columns):
        if is_number(column.type):
            values = column.cast(pa.float64())
            finite = pc.if_else(pc.is_finite(values), values, None).cast(pa.string())
            content = ['"><v>', finite, "</v></c>"]
        else:
            content = [f'" s="{text_style}" t="inlineStr"><is>', *_text(column), "</t></is></c>"]
        address = f'<c r="{xl_col_to_name(index)}'
        cells.append(pc.binary_join_element_wise(address, numbers, *content, ""))
    rows = pc.binary_join_element_wise(
        '<row r="', numbers, '">', *cells, "</row>", "", null_handling="skip"
    )
    return rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()]


def _text(column: pa.Array) -> tuple[str, pa.Array]:
    """The tag that opens each of a column's texts, and the texts as XML."""
    text = column.cast(pa.string())
    if (pc.max(pc.utf8_length(text)).as_py() or 0) > CELL_LENGTH:
        raise InputError(
            f"A value is longer than the {CELL_LENGTH:,} characters that an Excel cell holds. "
            "Choose another format."
        )
    text = pc.if_else(pc.equal(text, ""), None, text)
    if not pc.match_substring_regex(text, _AWKWARD).true_count:
        return "<t>", text
    escaped = [
        value and _SPELT_OUT.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value))
        for value in text.to_pylist()
    ]
    return '<t xml:space="preserve">', pa.array(escaped, pa.string())
