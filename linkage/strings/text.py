"""Operations on whole Arrow arrays of strings."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

Cleaner = Callable[[pa.StringArray], pa.StringArray]
Names: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str | None]


def as_strings(names: Names) -> pa.StringArray:
    """One plain array, with the empty string for a null."""
    if not isinstance(names, pa.Array | pa.ChunkedArray):
        names = pa.array(names, pa.string(), from_pandas=True)
    strings = names.cast(pa.string()).fill_null("")
    return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings


def of_one_type(*columns: pa.Array | pa.ChunkedArray) -> list[pa.Array | pa.ChunkedArray]:
    """Columns of text that can be joined: all `pa.large_string()`, if any is."""
    large = any(pa.types.is_large_string(column.type) for column in columns)
    return [column.cast(pa.large_string()) if large else column for column in columns]


def side_by_side(columns: Sequence[pa.Array | pa.ChunkedArray], separator: str) -> pa.ChunkedArray:
    """Each row's values as one string."""
    alike = of_one_type(*columns)
    return pc.binary_join_element_wise(*alike, pa.scalar(separator, alike[0].type))


def fold(values: pa.StringArray) -> pa.StringArray:
    """Upper-case ASCII: accents are dropped and other scripts are spelt in Latin letters."""
    foreign = pc.invert(pc.string_is_ascii(values))
    if foreign.true_count:
        spelt = [anyascii(value) for value in values.filter(foreign).to_pylist()]
        values = pc.replace_with_mask(values, foreign, pa.array(spelt, values.type))
    return pc.ascii_upper(values)


def only_where(values: pa.StringArray, chosen: pa.BooleanArray, clean: Cleaner) -> pa.StringArray:
    """Clean just the chosen values: finding them is far cheaper than rewriting them all."""
    if not chosen.true_count:
        return values
    return pc.replace_with_mask(values, chosen, clean(values.filter(chosen)).cast(values.type))


def matching_among(
    values: pa.StringArray, chosen: pa.BooleanArray, pattern: str
) -> pa.BooleanArray:
    """Which values are among the chosen and match a pattern, searching only those."""
    found = pc.match_substring_regex(values.filter(chosen), pattern)
    return pc.replace_with_mask(chosen, chosen, found) if len(found) else chosen


def rewrite(values: pa.StringArray, *rules: tuple[str, str]) -> pa.StringArray:
    for pattern, replacement in rules:
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values
