"""A file as it was read, and the choices made in reading it."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Ints
from linkage.errors import InputError

EXAMPLES = 5
"""How many faulty rows or ids a message names."""


class ReadOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How to read a file. Whatever is None is worked out from the file.

    `header_row` counts from 1, as a spreadsheet does; 0 says that there is no header.
    `member` names the file to read inside a zip. With `keep_blank_rows`, every row below the
    header is kept, whatever it holds.
    """

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: Annotated[int, msgspec.Meta(ge=0)] | None = None
    member: str | None = None
    value_labels: bool | None = None
    keep_blank_rows: bool = False

    def used(self, **choices: Any) -> "ReadOptions":
        """The choices that a format made, without those that do not apply to it."""
        return ReadOptions(keep_blank_rows=self.keep_blank_rows, **choices)


AUTOMATIC = ReadOptions()


@dataclass(frozen=True)
class SourceTable:
    """Every value of a file as text, exactly as typed, with "" for a blank.

    The columns of `data` are chunked `pa.string()` arrays with no nulls, under distinct,
    non-empty names. `options` holds what was used; those that the format lacks are None.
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

    def row_number(self, index: int) -> int:
        """The row in which a spreadsheet would show a record."""
        return self.first_row + int(index) if self.rows is None else int(self.rows[index])


def record_ids(table: SourceTable, id_column: str | None) -> pa.StringArray:
    """Each record's id, without surrounding spaces. With no column, records count from 1."""
    if id_column is None:
        return pa.array(np.arange(1, table.data.num_rows + 1)).cast(pa.string())
    if id_column not in table.data.column_names:
        raise InputError(f'{table.name} has no column "{id_column}" to take ids from.')
    ids = pc.utf8_trim_whitespace(table.data[id_column]).combine_chunks()
    blank = np.flatnonzero(pc.binary_length(ids).to_numpy() == 0)
    if len(blank):
        raise InputError(
            f'{table.name}: the id column "{id_column}" is blank in {name_rows(table, blank)}. '
            "Give every record an id, or choose another id column."
        )
    # Most files come in id order, which shows that ids differ far faster than hashing does.
    ascending = pc.all(pc.less(ids[:-1], ids[1:]), min_count=0).as_py()
    if not ascending and len(pc.unique(ids)) < len(ids):
        raise InputError(
            f'{table.name}: the id column "{id_column}" has repeated ids: '
            f"{_name_repeats(table, ids)}. Give each record its own id, or choose another "
            "id column."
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
