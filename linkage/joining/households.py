"""Giving each person the columns of their household."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from linkage.core.arrays import MISSING
from linkage.errors import InputError
from linkage.joining.join_keys import Join, find_join
from linkage.reading import SourceTable
from linkage.reading.table import EXAMPLES, name_rows


def join_households(
    people: SourceTable, households: SourceTable, columns: Sequence[str] = ()
) -> SourceTable:
    """The people, all of them and in order, with their households' columns after their own.

    `columns` are the people's columns to join by. They are proposed if there are none.
    """
    for name in columns:
        if name not in people.data.column_names:
            raise InputError(f"{people.name} has no column “{name}” to join households by.")
    join = find_join(people, households, columns)
    if join is None:
        raise InputError(
            f"No columns of {people.name} refer to one row each of {households.name}. Give the "
            "household's key the same headings in both tables, or choose the columns to join by."
        )
    _refuse_repeats(households, join)
    ours, theirs = zip(*join.pairing, strict=True)
    rows = join.rows
    housed = np.ma.masked_equal(rows, MISSING)
    data, added = people.data, []
    for name in households.data.column_names:
        if name in theirs:
            continue
        column = households.data[name].take(housed).fill_null("")
        if name in people.data.column_names and column.equals(people.data[name]):
            continue
        while name in data.column_names:
            name = f"{name} of household"
        data = data.append_column(name, column)
        added.append(name)
    homeless, empty = (
        np.flatnonzero(rows == MISSING),
        len(households.data) - len(np.unique(housed.compressed())),
    )
    where = f" ({name_rows(people, homeless)})" if len(homeless) else ""
    note = (
        f"{people.name}: the people were joined to the households of {households.name} by "
        f"{', '.join(ours)}. People with no household: {len(homeless):,}{where}. "
        f"Households with no people: {empty:,}."
    )
    return replace(
        people,
        data=data,
        options=msgspec.structs.replace(people.options, join=ours),
        notes=(*people.notes, *households.notes, note),
        joined=tuple(added),
    )


def _refuse_repeats(households: SourceTable, join: Join) -> None:
    repeated = np.flatnonzero(np.bincount(join.households + 1)[1:] > 1)
    if not len(repeated):
        return
    columns = [theirs for _, theirs in join.pairing]
    named = []
    for code in repeated[:EXAMPLES]:
        rows = np.flatnonzero(join.households == code)
        key = "-".join(households.data[name][rows[0]].as_py() for name in columns)
        named.append(f"“{key}” in {name_rows(households, rows)}")
    if len(repeated) > EXAMPLES:
        named.append(f"and {len(repeated) - EXAMPLES:,} more")
    raise InputError(
        f"{households.name} has more than one row for a household, going by "
        f"{', '.join(columns)}: {'; '.join(named)}. Keep one row for each household."
    )
