"""Reading the rows of delimited text with Arrow, and refusing faults that Arrow accepts."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.errors import InputError
from linkage.reading import layout, limits
from linkage.reading.table import SourceTable, list_rows

SEPARATORS = ",;\t|"
HEAD = 1 << 17
"""The longest value that the csv module takes, and so the most characters that it is given."""
BLOCK = 1 << 21


class Scanned(NamedTuple):
    """A file, whether it has any quote, and where its first block with a byte beyond ASCII is."""

    path: Path
    quotes: bool
    accents: int | None


def scan(path: Path, name: str) -> Scanned:
    """Look through a file once, and refuse it if it has too many rows."""
    # Every row takes a byte, so only a file this large needs its rows counted before it is read.
    large, lines, quotes, accents = path.stat().st_size > limits.ROWS, 0, False, None
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            quotes = quotes or b'"' in block
            if accents is None and not block.isascii():
                accents = file.tell() - len(block)
            if large:
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                limits.check_shape(name, rows=lines - 1)
    return Scanned(path, quotes, accents)


def parse(
    file: Scanned, table: SourceTable, width: int, skip_lines: int, padded: bool
) -> SourceTable:
    """Fill `table`, whose options are settled. With `padded`, spaces follow the separators."""
    separator, encoding = table.options.separator or ",", table.options.encoding or "utf-8"
    # Without quotes no value spans lines, and Arrow can cut the file up faster.
    path, quotes = file.path, file.quotes
    source = _unpadded(path, table.name, separator, encoding) if padded else str(path)
    table = _rows(source, table, width, skip_lines, quotes)
    if quotes:
        _check_quotes(table, separator)
        _check_end(path, table, separator, encoding)
    pa.default_memory_pool().release_unused()  # The parser's buffers, about the file's size.
    return table


def _unpadded(path: Path, name: str, separator: str, encoding: str) -> pa.Buffer:
    """The file without spaces after separators, which Arrow would keep as part of the values."""
    text = io.StringIO()
    with path.open(encoding=encoding, newline="") as file:
        rows = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            csv.writer(text, delimiter=separator).writerows(rows)
        except csv.Error as error:
            raise _too_long(name) from error
    return pa.py_buffer(text.getvalue().encode(encoding))


def _too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a very long row. Look for an unclosed quote, or a value past the limit of "
        f"{limits.FIELD_LENGTH:,} characters."
    )


def _rows(
    source: str | pa.Buffer, table: SourceTable, width: int, skip_lines: int, quotes: bool
) -> SourceTable:
    names = [str(column) for column in range(width)]
    ragged: list[pyarrow.csv.InvalidRow] = []
    strays: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        remark = layout.is_comment([row.text]) or not row.text.strip(f"{SEPARATORS} \x1a")
        (strays if remark else ragged).append(row)
        return "skip" if len(ragged) <= layout.FOOTER_ROWS else "error"

    def read(careful: bool) -> pa.Table:
        with pa.input_stream(source, compression=None) as file:
            return pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    column_names=names,
                    skip_rows=skip_lines,
                    encoding=table.options.encoding,
                    block_size=BLOCK,
                    use_threads=not careful,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=table.options.separator,
                    newlines_in_values=quotes,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside if careful else None,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )

    def row_number(row: pyarrow.csv.InvalidRow) -> int:
        return table.first_row + row.number - skip_lines - 1

    def refusal(row: pyarrow.csv.InvalidRow) -> InputError:
        return InputError(
            f"{table.name}: row {row_number(row)} has {row.actual_columns} "
            f"value{'s' * (row.actual_columns != 1)} where the table has {width} columns. Look "
            "there for a missing or extra separator, an unclosed quote or a file cut short."
        )

    try:
        return replace(table, data=read(careful=False))
    except pa.ArrowInvalid:
        pass  # Arrow numbers the rows that do not fit only when it reads on one thread.
    try:
        data = read(careful=True)
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise UnicodeError from error
        if ragged:
            raise refusal(ragged[0]) from error
        raise _too_long(table.name) from error

    skipped = np.array([row_number(row) for row in ragged + strays], np.int64)
    rows = np.arange(data.num_rows + len(skipped)) + table.first_row
    rows = np.delete(rows, skipped - table.first_row)
    records = layout.first_records(data)
    for row in ragged:
        cells = next(csv.reader([row.text[:HEAD]], delimiter=table.options.separator or ","))
        below = layout.first_records(data[int(np.searchsorted(rows, row_number(row))) :])
        # A last line that begins like a record, even with half an id, is a file cut short.
        is_note = records and (layout.TOTAL.match(cells[0]) or " " in cells[0].strip())
        if not is_note or any(map(layout.filled, below)) or not layout.is_remark(cells, records):
            raise refusal(row)
    remarks = sorted(row_number(row) for row in ragged + strays if re.search(r"\w", row.text))
    notes = [f"remarks were skipped ({list_rows(remarks, len(remarks))})"] if remarks else []
    return layout.with_notes(replace(table, data=data, rows=rows), notes)


def _check_quotes(table: SourceTable, separator: str) -> None:
    """Refuse a stray quote that has swallowed the rows after it into one value."""
    last = table.data.num_columns - 1

    def holds_rows(value: str, column: int) -> bool:
        first, *others = [line.count(separator) for line in value.splitlines() if line] or [-1]
        return first == last - column and others[:1] in ([last], [column]) and last > 0

    for number, column in enumerate(table.data.columns):
        raw = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
        if not any(b"\n" in part or b"\r" in part for part in raw):
            continue
        found = np.flatnonzero(pc.match_substring_regex(column, r"[\r\n]").to_numpy())
        # In a column of addresses on several lines, one may look like rows by chance.
        if len(found) and all(holds_rows(column[index].as_py(), number) for index in found):
            raise InputError(
                f"{table.name}: a quote opens in row {table.row_number(found[0])} and is not "
                "closed there, so the rows after it run together. Remove or close the quote."
            )


def _check_end(path: Path, table: SourceTable, separator: str, encoding: str) -> None:
    """Refuse a file that stops inside a quoted value."""
    for value in table.data.columns[-1][-1:].to_pylist():
        opened = f'{separator}"' + value.replace('"', '""')
        ending = opened.encode(encoding).removeprefix("".encode(encoding))
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - len(ending)))
            if file.read() == ending:
                raise InputError(
                    f"{table.name}: a quote opens in row {table.row_number(len(table.data) - 1)} "
                    "and is never closed. Close it, or copy the file again if it was cut short."
                )
