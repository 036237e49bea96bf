"""CSV and other delimited text. A sample settles the layout, and `parsing` reads the rest."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import charset_normalizer
import msgspec
import pyarrow as pa
import pyarrow.csv

from linkage.errors import InputError
from linkage.reading import layout, limits
from linkage.reading.parsing import HEAD, SEPARATORS, Scanned, parse, scan
from linkage.reading.table import ReadOptions, SourceTable

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
MOST_TELLING = 1 << 25
"""Bytes. Finding an encoding takes several times the memory of the text that it is found in."""
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')
SPACED_HEADER = re.compile(r'"[^"\r\n]*"( "[^"\r\n]*")+[\r\n]')
"""As R's write.table begins a file."""
OTHER_SEPARATORS = {"~": "tildes", "^": "carets", ":": "colons", " ": "spaces"}


def read_delimited(path: Path, options: ReadOptions, name: str) -> SourceTable:
    file = scan(path, name)
    encoding = _encoding(file, name, options.encoding)
    try:
        table = _read(file, msgspec.structs.replace(options, encoding=encoding), name)
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text throughout. Name another encoding, or save it as UTF-8."
        ) from error
    if encoding == "cp1252" and not options.encoding:
        note = "it was read as Windows-1252; if accents look wrong, name its encoding"
        table = layout.with_notes(table, [note])
    return table


def _encoding(file: Scanned, name: str, chosen: str | None) -> str:
    """Python's name for the chosen encoding, or for the one that the file is in."""
    if chosen is None:
        # A table of names and codes is not prose, so it is not held to the look of a language.
        best = charset_normalizer.from_bytes(
            _telling(file), cp_isolation=ENCODINGS, threshold=1, language_threshold=1
        ).best()
        if best is None:
            raise InputError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor another kind of file "
                "that can be read. Name its encoding, or save it as CSV in UTF-8."
            )
        chosen = best.encoding
    try:
        "".encode(chosen)
        return codecs.lookup(chosen).name.removesuffix("-sig")
    except (LookupError, ValueError) as error:
        raise InputError(f'"{chosen}" is not the name of a text encoding.') from error


def _telling(file: Scanned) -> bytes:
    """The bytes that show a file's encoding: of a large file, a stretch from its first accents."""
    with file.path.open("rb") as opened:
        if file.accents is None:
            return opened.read(HEAD)
        if (beyond := file.path.stat().st_size - MOST_TELLING) <= 0:
            return opened.read()
        # A few last bytes alone could pass for anything. UTF-16 begins at an even place.
        opened.seek(min(file.accents, beyond + beyond % 2))
        stretch = bytearray(opened.read(MOST_TELLING))
        # It must not end within a character, whether those have two bytes each or vary.
        while opened.peek(1) and stretch and stretch[-1] > 0x7F:
            del stretch[-2:]
        return bytes(stretch)


def _read(file: Scanned, options: ReadOptions, name: str) -> SourceTable:
    with file.path.open(encoding=options.encoding, newline="") as text:
        head = text.read(HEAD).removeprefix("\ufeff")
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
    usual = _usual_width(rows[1:] if SPACED_HEADER.match(head) else rows)[1]
    shown = [[] if layout.is_comment(row) and len(row) != usual else row for row in rows]
    header_row, above = layout.find_header(name, shown, options.header_row)
    header = rows[header_row - 1] if header_row else []
    if widest == 1 and not options.separator:
        _check_one_column(name, rows)
    if SPACED_HEADER.match(head) and usual == len(header) + 1:
        header = ["", *header]  # R gives its row names no heading.
    width = _width(header, rows[above:])
    options = options.used(encoding=options.encoding, separator=separator, header_row=header_row)

    table = SourceTable(name, pa.table({}), options, first_row=above + 1)
    if above == len(rows) and len(head) < HEAD - 1:
        raise layout.NoRows(name)
    padded = _is_padded(head, header_row, separator)
    table = parse(file, table, width, line_ends[above - 1] if above else 0, padded)
    return layout.tidy(table, header)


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

    return " " if SPACED_HEADER.match(head) else max(SEPARATORS, key=fit)


def _check_one_column(name: str, rows: list[list[str]]) -> None:
    """Refuse a single column whose heading and nearly all of whose values are in several parts."""
    lines = [row[0].strip() for row in rows if layout.filled(row)]
    for separator, called in OTHER_SEPARATORS.items():
        several = [line.count(separator) > 1 for line in lines]
        if several[0] and sum(several) > 0.9 * len(several):
            raise InputError(
                f"{name} has no commas, semicolons, tabs or pipes between its values, which seem "
                f"to be parted by {called}. Name its separator, or save it as CSV."
            )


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
