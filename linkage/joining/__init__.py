"""Making one table, with a row for each person, of what a data collection tool exports."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import msgspec

from linkage.errors import InputError
from linkage.joining.choosing import people_and_households
from linkage.joining.forms import one_row_each
from linkage.joining.households import join_households
from linkage.reading import Readable, ReadOptions, SourceTable, as_table, read_table
from linkage.reading.packed import SeveralTables
from linkage.reading.table import AUTOMATIC

MOST_TABLES = 30  # A file with more is an archive of many things, and the user must choose.
_PARADATA = ("interview__", "assignment__", "paradata")

People: TypeAlias = "Readable | tuple[Readable, Readable]"

__all__ = ["People", "as_people", "join_households", "people_from", "read_people"]


def read_people(
    path: str | os.PathLike[str],
    options: ReadOptions = AUTOMATIC,
    name: str | None = None,
    scratch: Path | None = None,
) -> SourceTable:
    """Read a census or a survey. A household table in the same zip or workbook is joined to it.

    Where the people's sheet or file is chosen, a household table is joined only if it is named.
    """
    first = partial(read_table, path, options, name, scratch)
    return people_from(first, path, options, name, scratch)


def people_from(
    first: Callable[[], SourceTable],
    path: str | os.PathLike[str],
    options: ReadOptions,
    name: str | None = None,
    scratch: Path | None = None,
) -> SourceTable:
    """As `read_people`, where `first` gives or raises what `read_table` does with the rest."""
    name = name or Path(path).name
    unchosen = None
    try:
        table = first()
        kind, parts = (
            ("sheet", table.sheets) if len(table.sheets) > 1 else ("member", table.members)
        )
    except SeveralTables as error:
        unchosen, kind, parts = error, "member", error.members

    def read(part: str, given: ReadOptions = options) -> SourceTable:
        return read_table(path, msgspec.structs.replace(given, **{kind: part}), name, scratch)

    found: dict[str, SourceTable] = {}
    if len(parts) in range(2, MOST_TABLES) and not getattr(options, kind):
        for part in parts:
            if not PurePosixPath(part).name.startswith(_PARADATA):
                with suppress(InputError):  # A cover sheet, a code book or a read-me.
                    found[part] = read(part)
    chosen = people_and_households(found, options.households, options.join)
    if chosen:
        table = found[chosen[0]]
    elif unchosen:
        raise unchosen
    households = chosen[1] if chosen and options.households is None else options.households
    if not households:
        return one_row_each(table)
    if households not in parts or households == getattr(table.options, kind):
        others = ", ".join(part for part in parts if part != getattr(table.options, kind))
        raise InputError(
            f"{name} has no household table “{households}”. "
            f"Beside the people it holds: {others or 'nothing'}."
        )
    homes = found.get(households) or read(
        households, msgspec.structs.replace(options, header_row=None)
    )
    table = join_households(table, replace(homes, name=f"{households} in {name}"), options.join)
    return replace(table, options=msgspec.structs.replace(table.options, households=households))


def as_people(source: People, name: str) -> SourceTable:
    """The people in whatever the caller has. A pair is a person table and a household table."""
    if isinstance(source, tuple):
        people, households = source
        return join_households(as_table(people, name), as_table(households, f"{name} households"))
    if isinstance(source, str | os.PathLike):
        return read_people(source)
    return one_row_each(as_table(source, name))
