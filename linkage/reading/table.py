"""A file as it was read, and the choices made in reading it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Ints
from linkage.errors import IdError, InputError
from linkage.reading import limits

EXAMPLES = 5
"""How many faulty rows or ids a message names."""


class ReadOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How to read a file. Whatever is None is worked out from the file.

    `header_row` counts from 1, as a spreadsheet does; 0 says that there is no header.
    `member` names the file to read inside a zip. With `keep_blank_rows`, every row below the
    header is kept, whatever it holds. `households` names the sheet or the file in the zip that
    holds a household table ("" for none), and `join` the people's columns that refer to it.
    """

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: Annotated[int, msgspec.Meta(ge=0)] | None = None
    member: str | None = None
    value_labels: bool | None = None
    keep_blank_rows: bool = False
    households: str | None = None
    join: tuple[str, ...] = ()

    def used(self, **choices: Any) -> "ReadOptions":
        """The choices that a format made, without those that do not apply to it."""
        return ReadOptions(keep_blank_rows=self.keep_blank_rows, **choices)


AUTOMATIC = ReadOptions()


@dataclass(frozen=True)
class SourceTable:
    """Every value of a file as text, exactly as typed, with "" for a blank.

    The columns of `data` are chunked `pa.string()` arrays (`pa.large_string()` if they are huge)
    with no nulls, under distinct, non-empty names.
    `options` holds what was used; those that the format lacks are None.
    """

    name: str
    data: pa.Table
    options: ReadOptions = AUTOMATIC
    notes: tuple[str, ...] = ()
    first_row: int = 1
    rows: Ints | None = None
    """Each record's row in the file, where they do not run on from `first_row`."""
    sheets: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    joined: tuple[str, ...] = ()
    """The columns that came from a household table."""

    def row_number(self, index: int) -> int:
        """The row in which a spreadsheet would show a record."""
        return self.first_row + int(index) if self.rows is None else int(self.rows[index])


def record_ids(table: SourceTable, id_columns: str | Sequence[str] | None) -> pa.StringArray:
    """Each record's id, without surrounding spaces. With no column, records count from 1.

    An id of several columns is their values, in the file's order, joined by hyphens.
    """
    if not id_columns:
        return pa.array(np.arange(1, table.data.num_rows + 1)).cast(pa.string())
    wanted = [id_columns] if isinstance(id_columns, str) else id_columns
    for name in wanted:
        if name not in table.data.column_names:
            raise InputError(f'{table.name} has no column "{name}" to take ids from.')
    names = [name for name in table.data.column_names if name in wanted]
    parts = [pc.utf8_trim_whitespace(table.data[name]) for name in names]
    for name, part in zip(names, parts, strict=True):
        if len(blank := np.flatnonzero(pc.binary_length(part).to_numpy() == 0)):
            raise IdError(
                f'{table.name}: the id column "{name}" is blank in {name_rows(table, blank)}. '
                "Give every record an id, or choose another id column or row numbers."
            )
    # Parts that each fit in an ordinary array may not once they are joined.
    large = sum(part.nbytes for part in parts) > limits.ARRAY_BYTES
    hyphen = pa.scalar("-", pa.large_string() if large else pa.string())
    parts = [part.cast(hyphen.type) for part in parts]
    ids = (pc.binary_join_element_wise(*parts, hyphen) if parts[1:] else parts[0]).combine_chunks()
    # Most files come in id order, which shows that ids differ far faster than hashing does.
    ascending = pc.all(pc.less(ids[:-1], ids[1:]), min_count=0).as_py()
    if not ascending and len(pc.unique(ids)) < len(ids):
        listed = ", ".join(f'"{name}"' for name in names)
        fault = f"columns {listed} have" if parts[1:] else f"column {listed} has"
        if len(pa.table(parts, names).group_by(names).aggregate([])) == len(ids):
            fault = f"columns {listed} hold hyphens, so different keys would be written as"
        raise IdError(
            f"{table.name}: the id {fault} repeated ids: {_name_repeats(table, ids)}. "
            "Give each record its own id, or choose another id column or row numbers."
        )
    return ids


def name_rows(table: SourceTable, indices: Ints) -> str:
    """Records' places in words, such as "rows 4, 9 and 12"."""
    return list_rows([table.row_number(index) for index in indices[:EXAMPLES]], len(indices))


def list_rows(numbers: list[int], count: int) -> str:
    words = [str(number) for number in numbers[:EXAMPLES]]
    if count > len(words):
        words.append(f"{count - len(words):,} more")
    return f"row {words[0]}" if count == 1 else f"rows {', '.join(words[:-1])} and {words[-1]}"


def _name_repeats(table: SourceTable, ids: pa.StringArray) -> str:
    encoded = ids.dictionary_encode()
    codes = encoded.indices.to_numpy()
    repeated = np.flatnonzero(np.bincount(codes) > 1)
    named = [
        f'"{encoded.dictionary[code].as_py()}" in {name_rows(table, np.flatnonzero(codes == code))}'
        for code in repeated[:EXAMPLES]
    ]
    if len(repeated) > EXAMPLES:
        named.append(f"and {len(repeated) - EXAMPLES:,} more")
    return "; ".join(named)
