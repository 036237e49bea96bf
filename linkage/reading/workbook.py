"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from linkage.core.arrays import Ints
from linkage.errors import InputError
from linkage.reading import layout, limits
from linkage.reading.cells import cell_text
from linkage.reading.table import ReadOptions, SourceTable
from linkage.reading.typed import damaged

BATCH = 20_000
EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(path: Path, options: ReadOptions, name: str) -> SourceTable:
    """Read the chosen sheet, or else the first visible one that holds a table."""
    has_merges = True
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as package:
            _check_extent(package, path.stat().st_size, name)
            has_merges = "content.xml" not in package.namelist()  # Calamine lacks OpenDocument's.
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            found = [
                sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
            ]
            sheets = tuple(sheet.name for sheet in found)
            if options.sheet is not None and options.sheet not in sheets:
                raise InputError(
                    f'{name} has no sheet "{options.sheet}". Its sheets are: {", ".join(sheets)}.'
                )
            visible = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
            choices = [options.sheet] if options.sheet is not None else visible or sheets
            if not choices:
                raise InputError(f"{name} is empty.")
            loaded = [
                book.get_sheet_by_name(choice, load_merged_cells=has_merges) for choice in choices
            ]
    except CalamineError as error:
        raise damaged(name, "a workbook") from error
    # A cover sheet or a code list is small beside the records.
    largest = max(sheet.height * sheet.width for sheet in loaded)
    sheet = next(sheet for sheet in loaded if sheet.height * sheet.width >= largest / 20)
    if not largest:
        raise InputError(f"{name} is empty.")
    limits.check_shape(name, columns=sheet.width)

    rows = sheet.iter_rows()
    batch = list(islice(rows, BATCH + (options.header_row or 0)))
    sample = [
        list(map(cell_text, row)) for row in batch[: layout.SAMPLE_ROWS + (options.header_row or 0)]
    ]
    header_row, above = layout.find_header(name, sample, options.header_row)
    names = [str(number) for number in range(len(sample[0]))]
    batches, batch = [], batch[above:]
    while batch:
        columns = [
            pa.array(map(cell_text, cells), pa.string()) for cells in zip(*batch, strict=True)
        ]
        batches.append(pa.record_batch(columns, names))
        batch = list(islice(rows, BATCH))
    data = pa.Table.from_batches(batches, pa.schema(dict.fromkeys(names, pa.string())))
    if has_merges:
        data = _filled_down(data, sheet, above)
    used = options.used(sheet=sheet.name, header_row=header_row)
    table = SourceTable(name, data, used, first_row=above + 1)
    if options.sheet is None and len(choices) > 1:
        table = layout.with_notes(table, [f'of {len(choices)} sheets, "{sheet.name}" was read'])
    return replace(layout.tidy(table, sample[header_row - 1] if header_row else []), sheets=sheets)


def _filled_down(data: pa.Table, sheet: CalamineSheet, above: int) -> pa.Table:
    """The table with each cell that is merged down a column repeated in all its rows."""
    first_column = sheet.start[1] if sheet.start else 0
    sources: dict[int, Ints] = defaultdict(lambda: np.arange(data.num_rows))
    for (top, column), (bottom, last_column) in sheet.merged_cell_ranges:
        if top >= above and column == last_column and 0 <= column - first_column < data.shape[1]:
            sources[column - first_column][top - above : bottom - above + 1] = top - above
    for column, rows in sources.items():
        data = data.set_column(column, data.field(column), data.column(column).take(rows))
    return data


def _check_extent(package: zipfile.ZipFile, size: int, name: str) -> None:
    """Refuse a sheet with a stray cell far away: every cell up to it would take memory."""
    parts = package.infolist()
    limits.check_unpacked(name, size, sum(part.file_size for part in parts))
    for part in parts:
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
            continue
        with package.open(part) as sheet:
            extent = EXTENT.search(sheet.read(4096))
        if not extent:
            continue
        width = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
        if width * int(extent[2]) > limits.SHEET_CELLS:
            raise InputError(
                f"{name} has a sheet that reaches cell {(extent[1] + extent[2]).decode()}, "
                f"past the limit of {limits.SHEET_CELLS:,} cells. Delete the unused rows and "
                "columns, or save it as CSV."
            )
