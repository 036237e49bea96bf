"""CSV and other delimited text. A sample settles the layout, and Arrow reads the rest."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage import limits
from linkage.errors import InputError
from linkage.reading import layout, text
from linkage.reading.table import ReadOptions, SourceTable, list_rows

SEPARATORS = ",;\t|"
HEAD = 1 << 17
"""Characters in the sample. No value in it can then pass the csv module's own limit."""
BLOCK = 1 << 21
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')


def read_delimited(path: Path, options: ReadOptions, name: str) -> SourceTable:
    contents = text.scan(path, name)
    encoding = text.encoding_of(name, contents, options.encoding)
    try:
        table = _read(path, msgspec.structs.replace(options, encoding=encoding), name, contents)
    except UnicodeError as error:
        raise text.undecodable(name, path, encoding) from error
    if encoding == "cp1252" and not options.encoding:
        note = "it was read as Windows-1252; if accents look wrong, name its encoding"
        table = layout.with_notes(table, [note])
    return table


def _read(path: Path, options: ReadOptions, name: str, contents: text.Contents) -> SourceTable:
    with path.open(encoding=options.encoding, newline="") as file:
        head = file.read(HEAD).removeprefix("\ufeff")
    if len(re.findall(r"[\0-\x08\x0e-\x19]", head)) > len(head) / 100:
        raise InputError(
            f"{name} is not {options.encoding} text, nor another kind of file that can be read: "
            "use CSV, Excel, Parquet, SPSS, Stata or SAS."
        )
    if re.match(r'\s*(<[?!a-zA-Z]|\[\s*[{\[]|\{\s*"|\{\\rtf)', head):
        raise InputError(f"{name} holds JSON or markup, not a table. Save it as CSV or Excel.")
    hint = EXCEL_HINT.match(head)
    separator = options.separator or (hint[1] if hint else _find_separator(head))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError("The separator must be one plain character, such as a comma or a tab.")
    rows, line_ends = _sample(head, separator, layout.SAMPLE_ROWS + (options.header_row or 0))
    widest = max(map(len, rows), default=0)
    limits.check_shape(name, columns=widest)
    # A remark above the header may hold separators of its own.
    usual = _usual_width(rows)[1]
    shown = [[] if layout.is_comment(row) and len(row) != usual else row for row in rows]
    header_row, above = layout.find_header(name, shown, options.header_row)
    header = rows[header_row - 1] if header_row else []
    width = _width(header, rows[above:])
    options = options.used(encoding=options.encoding, separator=separator, header_row=header_row)

    table = SourceTable(name, pa.table({}), options, first_row=above + 1)
    if above == len(rows) and len(head) < HEAD - 1:
        raise InputError(f"{name} has a header but no rows.")
    table = _parse(path, table, width, line_ends[above - 1] if above else 0, contents)
    if contents.quotes:
        _check_quotes(table, separator)
    if re.search(f"{re.escape(separator)} ", head) and _is_padded(head, header_row, separator):
        trimmed = [pc.ascii_ltrim(column, " ") for column in table.data.columns]
        table = replace(table, data=pa.table(trimmed, table.data.column_names))
    table = layout.tidy(table, header)
    pa.default_memory_pool().release_unused()  # The parser's buffers, about the file's size.
    return table


def _sample(head: str, separator: str, count: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends: a quoted value may span lines."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    found = [(row, reader.line_num) for row in islice(reader, count)]
    return [row for row, _ in found], [line for _, line in found]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of values above one, and that number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _find_separator(head: str) -> str:
    def fit(separator: str) -> tuple[int, int]:
        count, width = _usual_width(_sample(head, separator, layout.SAMPLE_ROWS)[0])
        return count * (width - 1), count

    return max(SEPARATORS, key=fit)


def _width(header: list[str], records: list[list[str]]) -> int:
    """Values in a row. Some programs end only the header, or only the records, with a separator."""
    count, usual = _usual_width(records)
    if not header:
        return usual
    longer = [row for row in (header, *records) if len(row) == max(usual, len(header))]
    spare = any(layout.filled(row[min(usual, len(header)) :]) for row in longer)
    return len(header) if spare or not count else usual


def _is_padded(head: str, header_row: int, separator: str) -> bool:
    """Whether a space follows every separator in the header, and so is no part of the values."""
    rows = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    cells = next(islice(rows, max(header_row - 1, 0), None), [])[1:]
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _parse(
    path: Path, table: SourceTable, width: int, skip_lines: int, contents: text.Contents
) -> SourceTable:
    names = [str(column) for column in range(width)]
    ragged: list[pyarrow.csv.InvalidRow] = []
    strays: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        remark = layout.is_comment([row.text]) or not row.text.strip(f"{SEPARATORS} \x1a")
        (strays if remark else ragged).append(row)
        return "skip" if len(ragged) <= layout.FOOTER_ROWS else "error"

    def read(careful: bool) -> pa.Table:
        with pa.OSFile(str(path)) as file:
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
                    newlines_in_values=contents.quotes,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside if careful else None,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=not contents.ascii
                ),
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
        raise InputError(
            f"{table.name} has a row of over {BLOCK >> 20} MB. Look for an unclosed quote, or a "
            f"value past the limit of {limits.FIELD_LENGTH:,} characters."
        ) from error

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
