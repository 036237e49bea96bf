"""Bringing the names that callers hold into one form."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from linkage.strings.text import Names, as_strings, fold

NamePart = Literal["first", "last"]
NAME_PARTS: tuple[NamePart, NamePart] = ("first", "last")


def fold_name(name: str | None) -> str:
    """Upper case, without accents or outer spaces. Inner spaces and hyphens are evidence."""
    return anyascii(name or "").upper().strip()


def fold_names(names: Names) -> pa.StringArray:
    """`fold_name` of each name."""
    return pc.utf8_trim_whitespace(fold(as_strings(names)))
