"""Refusing a sheet with a stray cell far away, before every cell up to it takes memory."""

import re
import zipfile
from functools import partial

from linkage.errors import InputError
from linkage.reading import limits

STATED = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><(?!/)')
BLOCK = 1 << 22
"""The XML of a smaller sheet is searched in a moment, whatever extent it states."""


def check_extent(package: zipfile.ZipFile, size: int, name: str) -> None:
    """Check each sheet of an Excel workbook, which is `size` bytes when packed."""
    parts = package.infolist()
    limits.check_unpacked(name, size, sum(part.file_size for part in parts))
    for part in parts:
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
            continue
        # A filled cell takes about 30 bytes, so a sheet of more cells than bytes is nearly empty.
        allowed = min(max(limits.SPARSE_CELLS, part.file_size), limits.SHEET_CELLS)
        with package.open(part) as sheet:
            stated = STATED.search(sheet.read(4096))
        if stated and part.file_size > BLOCK and _cells(stated[1], int(stated[2])) <= allowed:
            continue
        column, row = _last_filled(package, part)
        if _cells(column, row) > allowed:
            advice = "Delete the rows and columns beyond the table, or save the table as CSV."
            reason = (
                f"past the limit of {allowed:,} cells"
                if allowed == limits.SHEET_CELLS
                else "though nearly all the cells before it are empty"
            )
            raise InputError(
                f"{name} has a sheet that reaches cell {column.decode()}{row}, {reason}. {advice}"
            )


def _last_filled(package: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[bytes, int]:
    """The last column and row with a value. A stated extent also counts cells with only a style."""
    columns, row, carried = {b"A"}, 0, b""
    with package.open(part) as sheet:
        for block in iter(partial(sheet.read, BLOCK), b""):
            cells = FILLED_CELL.findall(carried + block)
            columns.update(column for column, _ in cells)
            row = max(row, max((int(number) for _, number in cells), default=0))
            carried = block[-200:]
    return max(columns, key=lambda column: (len(column), column)), row


def _cells(column: bytes, row: int) -> int:
    return row * sum((letter - 64) * 26**place for place, letter in enumerate(column[::-1]))
