"""Refusing a sheet with a stray cell far away, before every cell up to it takes memory."""

import re
import struct
import zipfile
from collections.abc import Iterator
from functools import partial

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from linkage.errors import InputError
from linkage.reading import limits

STATED = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3}\d{1,9})"')
STATED_IN_BINARY = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><(?!/)')
BEYOND_GAP = re.compile(
    rb'number-rows-repeated="\d{6,}"(?:(?!</table:table>).){0,5000}?office:value-type', re.DOTALL
)
"""An OpenDocument cell with a value, after 100,000 or more rows that are all alike."""
BLOCK = 1 << 22
"""The XML of a smaller sheet is searched in a moment, whatever extent it states."""
OVERLAP = 6_000
"""More bytes than any of the patterns spans."""
ADVICE = "Delete the rows and columns beyond the table, or save the table as CSV."


def check_extent(package: zipfile.ZipFile, size: int, name: str) -> None:
    """Check each sheet of a zipped workbook, which is `size` bytes when packed."""
    parts = package.infolist()
    limits.check_unpacked(name, size, sum(part.file_size for part in parts))
    for part in parts:
        if part.filename == "content.xml" and any(map(BEYOND_GAP.search, _blocks(package, part))):
            raise InputError(f"{name} has a sheet with a stray cell far below the rest. {ADVICE}")
        if not re.fullmatch(r"xl/worksheets/[^/]+\.(xml|bin)", part.filename):
            continue
        # A filled cell takes 12 to 40 bytes, so a sheet of more cells than bytes is nearly empty.
        allowed = min(max(limits.SPARSE_CELLS, part.file_size), limits.SHEET_CELLS)
        row, column = _last_cell(package, part, allowed)
        if (row + 1) * (column + 1) > allowed:
            reason = (
                f"past the limit of {allowed:,} cells"
                if allowed == limits.SHEET_CELLS
                else "though nearly all the cells before it are empty"
            )
            cell = xl_rowcol_to_cell(row, column)
            raise InputError(f"{name} has a sheet that reaches cell {cell}, {reason}. {ADVICE}")


def _last_cell(package: zipfile.ZipFile, part: zipfile.ZipInfo, allowed: int) -> tuple[int, int]:
    """A sheet's last row and column, from 0.

    The extent that it states also counts cells with only a style, so XML is searched if in doubt.
    """
    with package.open(part) as sheet:
        start = sheet.read(4096)
    if part.filename.endswith(".bin"):
        stated = STATED_IN_BINARY.search(start)
        _, row, _, column = struct.unpack("<4I", stated[1] if stated else bytes(16))
        return row, column
    if part.file_size > BLOCK and (stated := STATED.search(start)):
        row, column = xl_cell_to_rowcol(stated[1].decode())
        if (row + 1) * (column + 1) <= allowed:
            return row, column
    letters, last = {b"A"}, 1
    for cells in map(FILLED_CELL.findall, _blocks(package, part)):
        letters.update(column for column, _ in cells)
        last = max(last, max((int(number) for _, number in cells), default=1))
    return last - 1, max(xl_cell_to_rowcol(f"{column.decode()}1")[1] for column in letters)


def _blocks(package: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    carried = b""
    with package.open(part) as sheet:
        for block in iter(partial(sheet.read, BLOCK), b""):
            yield carried + block
            carried = block[-OVERLAP:]
