"""The largest inputs that are accepted, each set above a national census."""

from linkage.errors import InputError

FILE_BYTES = 100 * 10**9
"""The size of a file, and of its content once unpacked."""
ROWS = 500_000_000
COLUMNS = 2_000
FIELD_LENGTH = 32_767
"""Characters in one value: what a spreadsheet cell holds, so every value can be exported."""
SHEET_CELLS = 100_000_000
"""Cells between a sheet's first and last used cell; a workbook is read whole into memory."""
SPARSE_CELLS = 3_000_000
"""Cells that a sheet may span however few are filled: about 100 MB of memory."""
ARRAY_BYTES = 2**30
"""A larger column is held as `pa.large_string()`. An ordinary array ends at twice this."""
PACKING_RATIO = 500
"""Tables of people shrink 5 to 30 times when packed. This applies past PACKING_FLOOR bytes."""
PACKING_FLOOR = 100 * 10**6


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {FILE_BYTES / 1e9:g} GB. Split it by region."
        )


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    check_size(f"{name}, once unpacked,", unpacked)
    if unpacked > max(PACKING_FLOOR, packed * PACKING_RATIO):
        raise InputError(
            f"{name} unpacks to more than the limit of {PACKING_RATIO} times its size. "
            "If it really is a table of people, unpack it first."
        )


def check_shape(name: str, rows: int = 0, columns: int = 0) -> None:
    if rows > ROWS:
        raise InputError(f"{name} has more than the limit of {ROWS:,} rows. Split it by region.")
    if columns > COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {COLUMNS:,}. "
            "Remove those that are not needed for linking."
        )
