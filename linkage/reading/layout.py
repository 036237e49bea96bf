"""Finding the table among what people type around it: titles, empty rows, notes and totals."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Ints
from linkage.errors import InputError
from linkage.reading import limits
from linkage.reading.garbled import garbled_notes
from linkage.reading.table import SourceTable, name_rows

Cells = Sequence[str]
SAMPLE_ROWS = 200
FOOTER_ROWS = 20
COMMENT = re.compile(r"#(?!\w*\d)|```")
TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


class NoRows(InputError):
    """A table has headings and nothing under them."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has a header but no rows.")


def filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_comment(row: Cells) -> bool:
    return bool(row) and bool(COMMENT.match(row[0]))


def find_header(name: str, rows: Sequence[Cells], chosen: int | None) -> tuple[int, int]:
    """The header's row, counted from 1 (0 for none), and the number of rows above the records."""
    counts = [filled(row) for row in rows]
    if not any(counts):
        raise InputError(f"{name} is empty.")
    if chosen:
        if not 0 < chosen <= len(rows) or not counts[chosen - 1]:
            raise InputError(f"{name} has nothing in row {chosen}. Choose another header row.")
        return chosen, chosen
    # Titles have one or two cells, and may outnumber the records of a very small file.
    usual = median_high([count for count in counts if count > 2] or [max(counts)])
    # pandas and R leave the first heading blank, above their row labels.
    top = next(
        index
        for index, (row, count) in enumerate(zip(rows, counts, strict=True))
        if count + (count > 1 and not row[0].strip()) >= 0.7 * usual
    )
    if chosen == 0 or _is_record(rows[top], rows[top + 1 :]):
        records = [row for row in rows[top:] if len(row) == len(rows[top])]
        while top and not is_remark(rows[top - 1], records) and not is_comment(rows[top - 1]):
            top -= 1
        return 0, top
    # Headings over groups of columns, or wordy titles, lie just above a fuller row of headings.
    for index, row in enumerate(rows[top + 1 : top + 4], top + 1):
        if _is_record(row, rows[index + 1 :]) or re.search(r"\d", "".join(row)):
            break
        numbers_below = any(re.search(r"\d", "".join(other)) for other in rows[index + 1 :])
        if numbers_below and _distinct(row) > _distinct(rows[top]) + (not rows[top][0].strip()):
            top = index
    return top + 1, top + 1


def _distinct(row: Cells) -> int:
    return len({cell.strip() for cell in row} - {""})


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell.strip()))


def _is_record(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row holds the same values, or numbers of the same form, as the rows below it."""

    @cache
    def form(cell: str) -> str:
        return re.sub(r"\d", "9", cell.strip())

    others = [other for other in below if other[1:] != row[1:]]
    alike = sum(
        any(form(cell) == form(other[column]) for other in others if column < len(other))
        for column, cell in enumerate(row)
        if cell.strip()
    )
    return alike >= max(2, filled(row) / 3)


def is_remark(row: Cells, records: Sequence[Cells]) -> bool:
    """Whether a row is a total, or a note in which nothing resembles its column."""
    cells = {column: cell.strip() for column, cell in enumerate(row) if cell.strip()}
    width = len(records[0])
    if not cells:
        return True

    def resembles(column: int) -> bool:
        cell = cells[column]
        others = [record[column].strip() for record in records if column < width]
        could_be_id = re.search(r"\d", cell) and len(cell) in map(len, others)
        return bool(could_be_id) or _shape(cell) in map(_shape, others)

    first = min(cells)
    if TOTAL.fullmatch(cells[first]):
        return not any(
            character.isalpha() for column in list(cells)[1:] for character in cells[column]
        )
    return len(cells) <= width / 3 and not any(resembles(column) for column in cells)


def first_records(data: pa.Table, count: int = SAMPLE_ROWS) -> list[Cells]:
    return list(zip(*(column.to_pylist() for column in data[:count].columns), strict=True))


def tidy(table: SourceTable, header: Cells, typed_by_hand: bool = True) -> SourceTable:
    """Name the columns, drop the rows that are not records, and hold the table to the limits."""
    limits.check_shape(table.name, *table.data.shape)
    table = replace(table, data=roomy(table.data))
    header = [*header, *[""] * (table.data.num_columns - len(header))][: table.data.num_columns]
    if not table.options.keep_blank_rows:
        empty = empty_rows(table.data)
        if len(empty) and not typed_by_hand:
            table = with_notes(table, [f"empty rows were skipped ({name_rows(table, empty)})"])
        table = _without(table, empty)
        table = _without_margins(table, header) if typed_by_hand else table
    if not table.data.num_rows:
        raise NoRows(table.name)
    table = _with_names(table, header)
    _check_lengths(table)
    return with_notes(table, garbled_notes(table))


def roomy(data: pa.Table) -> pa.Table:
    """The table with each very large column in a type that can be joined into one array."""
    columns = [
        column.cast(pa.large_string()) if column.nbytes > limits.ARRAY_BYTES else column
        for column in data.columns
    ]
    return pa.table(columns, data.column_names)


def _without_margins(table: SourceTable, header: Cells) -> SourceTable:
    notes = []
    above = (table.options.header_row or table.first_row) - 1
    if above:
        notes.append(f"the table starts in row {above + 1}; what is above it was skipped")
    if table.options.header_row == 0:
        notes.append("there is no header row, so the columns are numbered")
    elif len(repeats := _rows_holding(table.data, [cell.strip() for cell in header])):
        notes.append(f"the header is repeated in {name_rows(table, repeats)}, which was skipped")
        table = _without(table, repeats)
    count = table.data.num_rows
    records = [row for row in first_records(table.data[1:]) if filled(row) > len(row) / 3]
    records = records[: max(1, len(records) - 1)]  # The last may be a total.

    def is_margin(index: int, among_notes: bool = False) -> bool:
        (row,) = first_records(table.data[index:], 1)
        lone_word = among_notes and filled(row) == 1 and len(row) > 3 and row[0].isalpha()
        return bool(records) and (lone_word or is_remark(row, records))

    # Units or explanations may follow the header, and notes or totals the records.
    end = count
    while end > max(1, count - FOOTER_ROWS) and is_margin(end - 1, among_notes=count - end > 1):
        end -= 1
    margins = np.array([*filter(is_margin, range(count)[:1]), *range(end, count)], np.int64)
    if len(margins):
        notes.append(f"notes or totals were skipped ({name_rows(table, margins)})")
        table = _without(table, margins)
    return with_notes(table, notes)


def with_notes(table: SourceTable, notes: Sequence[str]) -> SourceTable:
    return replace(table, notes=(*table.notes, *(f"{table.name}: {note}." for note in notes)))


def empty_rows(data: pa.Table) -> Ints:
    return _rows_holding(data, [""] * data.num_columns)


def _rows_holding(data: pa.Table, cells: Cells) -> Ints:
    """The rows that hold just these cells. One column rules out nearly all, so little is read."""
    found = None
    for column, cell in zip(data.columns, cells, strict=True):
        values = column if found is None else column.take(found)
        same = pc.equal(pc.ascii_trim_whitespace(values), cell).combine_chunks()
        hits = pc.indices_nonzero(same).to_numpy().astype(np.int64)
        found = hits if found is None else found[hits]
        if not len(found):
            break
    return np.empty(0, np.int64) if found is None else found


def _without(table: SourceTable, indices: Ints) -> SourceTable:
    if not len(indices):
        return table
    keep = np.ones(table.data.num_rows, bool)
    keep[indices] = False
    rows = np.arange(len(keep)) + table.first_row if table.rows is None else table.rows
    return replace(table, data=table.data.filter(keep), rows=rows[keep])


def _with_names(table: SourceTable, header: Cells) -> SourceTable:
    columns: dict[str, pa.ChunkedArray] = {}
    notes = []
    for number, (heading, values) in enumerate(zip(header, table.data.columns, strict=True), 1):
        heading = " ".join(unicodedata.normalize("NFC", heading).replace("\0", "").split())
        if not heading and not pc.max(pc.binary_length(pc.ascii_trim_whitespace(values))).as_py():
            continue
        name, copy = heading or f"column {number}", 1
        while name in columns:
            copy += 1
            name = f"{heading or f'column {number}'} ({copy})"
        if copy > 1:
            notes.append(f'the heading "{heading}" is used again, and read as "{name}"')
        columns[name] = values
    return with_notes(replace(table, data=pa.table(columns)), notes)


def _check_lengths(table: SourceTable) -> None:
    for name, values in zip(table.data.column_names, table.data.columns, strict=True):
        if pc.max(pc.binary_length(values)).as_py() <= limits.FIELD_LENGTH:
            continue
        long = np.flatnonzero(pc.utf8_length(values).to_numpy() > limits.FIELD_LENGTH)
        if len(long):
            raise InputError(
                f'{table.name}: "{name}" is longer than the limit of {limits.FIELD_LENGTH:,} '
                f"characters in {name_rows(table, long)}. Shorten it or remove the column."
            )
