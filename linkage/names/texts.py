"""Bringing the names that callers hold into one form."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from linkage.standardise.text import fold

NamePart = Literal["first", "last"]
NAME_PARTS: tuple[NamePart, NamePart] = ("first", "last")
Names: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str | None]


def as_strings(names: Names) -> pa.StringArray:
    """One plain array, with the empty string for a null."""
    if not isinstance(names, pa.Array | pa.ChunkedArray):
        names = pa.array(names, pa.string(), from_pandas=True)
    strings = names.cast(pa.string()).fill_null("")
    return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings


def fold_name(name: str | None) -> str:
    """Upper case, without accents or outer spaces. Inner spaces and hyphens are evidence."""
    return anyascii(name or "").upper().strip()


def fold_names(names: Names) -> pa.StringArray:
    """`fold_name` of each name."""
    return pc.utf8_trim_whitespace(fold(as_strings(names)))
