"""Excel and OpenDocument workbooks."""

import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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
from linkage.reading.extent import check_extent
from linkage.reading.table import ReadOptions, SourceTable, name_rows
from linkage.reading.typed import damaged

BATCH = 20_000


class UnreadSheet(InputError):
    """A workbook's sheet was refused. Another of its `sheets` may serve."""

    def __init__(self, cause: InputError, sheets: tuple[str, ...]) -> None:
        others = f" Its sheets are: {', '.join(sheets)}." * (len(sheets) > 1)
        super().__init__(f"{cause}{others}")
        self.sheets = sheets


def read_workbook(path: Path, options: ReadOptions, name: str) -> SourceTable:
    """Read the chosen sheet, or else the first visible one that holds a table."""
    has_merges = True
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as package:
            check_extent(package, path.stat().st_size, name)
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
    *earlier, last = (sheet for sheet in loaded if sheet.height * sheet.width >= largest / 20)
    try:
        for sheet in earlier:
            with suppress(layout.NoRows):  # A template.
                table = _read_sheet(sheet, options, name, has_merges)
                break
        else:
            table = _read_sheet(last, options, name, has_merges)
    except InputError as error:
        raise UnreadSheet(error, sheets) from error
    if options.sheet is None and len(choices) > 1:
        note = f'{name}: of {len(choices)} sheets, "{table.options.sheet}" was read.'
        table = replace(table, notes=(note, *table.notes))
    return replace(table, sheets=sheets)


def _read_sheet(
    sheet: CalamineSheet, options: ReadOptions, name: str, has_merges: bool
) -> SourceTable:
    if not sheet.height:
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
    return _without_lost_dates(layout.tidy(table, sample[header_row - 1] if header_row else []))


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


def _without_lost_dates(table: SourceTable) -> SourceTable:
    """The table with blanks, and a note, for dates before 1900, which arrive as times of day."""
    for place, column in enumerate(table.data.columns):
        if not pc.any(pc.equal(column, "00:00:00")).as_py():
            continue
        lost = pc.match_substring_regex(column, r"^\d\d:\d\d:\d\d$")
        dated = pc.any(pc.match_substring_regex(column, r"^\d{4}-\d\d-\d\d")).as_py()
        if dated or len(pc.unique(column.filter(lost))) == 1:
            heading = table.data.column_names[place]
            note = (
                f'"{heading}" has dates before 1900, or of zero, in '
                f"{name_rows(table, np.flatnonzero(lost.to_numpy()))}. A workbook's dates cannot "
                "be read so far back, so these are blank. To keep them, save the sheet as CSV"
            )
            data = table.data.set_column(place, heading, pc.if_else(lost, "", column))
            table = layout.with_notes(replace(table, data=data), [note])
    return table
