"""One file or several, standardised as for a link and then set against themselves as one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.blocking.keys import with_keys, years
from linkage.checks.set_aside import AsideRows
from linkage.core.arrays import MISSING, Ints, Rows
from linkage.core.columns import Column
from linkage.core.records import FileOrder, Records
from linkage.core.sides import Side
from linkage.errors import InputError
from linkage.prepare import Prepared, prepare
from linkage.reading import SourceTable
from linkage.roles.choices import on_both_sides
from linkage.rules.conditions import Condition
from linkage.spec import Spec
from linkage.standardise.groups import NAME_KEYS

MOST_FILES = 100


@dataclass(frozen=True)
class Stacked:
    """All the files' records on both sides of `prepared`. Rows run on from file to file.

    `files` has the file of each row.
    """

    prepared: Prepared
    files: Ints
    names: tuple[str, ...]

    @property
    def files_by_position(self) -> Ints:
        return self.files[self.prepared.records.census.rows]


def stack(tables: Sequence[SourceTable], spec: Spec) -> Stacked:
    """Prepare the files. A spec's census side is the first file, and its survey side the others."""
    if not 1 <= len(tables) <= MOST_FILES:
        raise InputError(f"Give from 1 to {MOST_FILES} files.")
    if spec.method != "household":
        raise InputError("Duplicates are found by the household method. Remove the spec's method.")
    if spec.rules and len(tables) > 2:
        raise InputError("A rule names the columns of one file or two, but there are more files.")
    files = np.repeat(np.arange(len(tables), dtype=np.int8), [len(t.data) for t in tables])
    names = tuple(table.name for table in tables)
    if len(set(names)) < len(names):
        names = tuple(f"{name} ({number})" for number, name in enumerate(names, 1))
    prepared = _one(tables[0], spec) if len(tables) == 1 else _several(tables, spec)
    return Stacked(prepared, files, names)


def _one(table: SourceTable, spec: Spec) -> Prepared:
    fields = on_both_sides(spec.fields)
    prepared = prepare(table, table, msgspec.structs.replace(spec, fields=fields))
    notes = (_reworded(note, "file", "file") for note in prepared.notes)
    records = prepared.records.against_itself("census")
    return replace(prepared, records=records, notes=tuple(dict.fromkeys(notes)))


def _reworded(note: str, census: str, survey: str) -> str:
    """A link's note, with other words for its two files."""
    for side, name in (("census", census), ("survey", survey)):
        note = note.replace(f" {side} record", " record")
        for lead in ("The ", "the "):
            note = note.replace(f"{lead}{side} file", lead + name).replace(lead + side, lead + name)
    return note.replace("in both files", "throughout") if census == survey else note


def _several(tables: Sequence[SourceTable], spec: Spec) -> Prepared:
    """Each later file is read beside the first, which settles what its columns and codes mean."""
    pairings = [prepare(tables[0], table, spec) for table in tables[1:]]
    first = pairings[0]
    starts = np.cumsum([0, *(len(table.data) for table in tables[:-1])], dtype=np.int32)
    aside = _set_aside([first.aside[0], *(each.aside[1] for each in pairings)], starts)
    ids = pa.concat_arrays([first.ids[0], *(each.ids[1] for each in pairings)])
    notes = (
        _reworded(note, f"file {tables[0].name}", f"file {table.name}")
        for table, each in zip(tables[1:], pairings, strict=True)
        for note in each.notes
    )
    alike = all(each.spec == first.spec for each in pairings)
    return replace(
        first,
        spec=first.spec if alike else spec,
        records=with_keys(_as_one([each.records for each in pairings], starts)),
        listed=_as_one([each.listed for each in pairings], starts),
        aside=(aside, aside),
        ids=(ids, ids),
        notes=tuple(dict.fromkeys(notes)),
        conditions=tuple(map(_across, first.conditions)),
    )


def _across(condition: Condition) -> Condition:
    """A rule of two files, by the rows of both."""
    census, survey = condition.census, condition.survey
    return replace(
        condition,
        census=np.hstack([census, np.full_like(survey, np.nan)]),
        survey=np.hstack([np.full_like(census, np.nan), survey]),
    )


def _set_aside(parts: list[AsideRows], starts: Ints) -> AsideRows:
    copy_of = np.concatenate([each.copy_of for each in parts])
    start = np.repeat(starts, [len(each.rows) for each in parts])
    return AsideRows(
        np.concatenate([each.rows for each in parts]) + start,
        np.concatenate([each.reason for each in parts]),
        np.where(copy_of == MISSING, copy_of, copy_of + start),
    )


def _as_one(pairings: list[Records], starts: Ints) -> Records:
    """The first file and each later one as a single file. `starts` has each one's first row."""
    files = [pairings[0].census, *(records.survey for records in pairings)]
    moved = (
        replace(file, rows=file.rows + start, keys=file.keys + number)
        for number, (file, start) in enumerate(zip(files, starts, strict=True))
    )
    order = reduce(_followed_by, moved)
    return Records(_columns(pairings, files), order, order, {})


def _followed_by(one: FileOrder, other: FileOrder) -> FileOrder:
    return replace(
        one,
        rows=np.append(one.rows, other.rows),
        household=np.append(one.household, other.household + len(one.keys)),
        starts=np.append(one.starts[:-1], other.starts + len(one)),
        keys=np.append(one.keys, other.keys),
        contents=np.append(one.contents, other.contents),
    )


def _columns(pairings: list[Records], files: list[FileOrder]) -> dict[str, Column]:
    """Each column of any pairing, for all files in turn. The names still share their values."""
    columns, shared = {}, {}
    for name in dict.fromkeys(name for records in pairings for name in records.columns):
        home = next(records for records in pairings if name in records.columns)
        kin = NAME_KEYS if name in NAME_KEYS else (name,)
        parts: list[tuple[Records, Side]] = [(home, "census"), *((r, "survey") for r in pairings)]
        if kin not in shared:
            found = [_values(r, key, side) for r, side in parts for key in kin if key in r.columns]
            shared[kin] = pc.unique(pa.concat_arrays(found))
        width = max(len(r.columns[name].others) for r in pairings if name in r.columns) + 1
        own, *others = np.hstack(
            [
                _codes(records, name, side, shared[kin], width, file.rows)
                for (records, side), file in zip(parts, files, strict=True)
            ]
        )
        columns[name] = replace(
            home.columns[name],
            values=shared[kin],
            census=own,
            survey=own,
            others=tuple((codes, codes) for codes in others),
        )
    return columns


def _values(records: Records, name: str, side: Side) -> pa.StringArray:
    """A column's values, with ages as they were in the first file."""
    if name == "age" and side == "survey" and records.age_gap:
        return pa.array(np.maximum(years(records)[:-1] - records.age_gap, 0)).cast(pa.string())
    return records.columns[name].values


def _codes(
    records: Records, name: str, side: Side, values: pa.StringArray, width: int, rows: Rows
) -> Ints:
    """(width, rows) one file's codes into `values`: the column's own, then its others."""
    codes = np.full((width, max(rows.max(), records[side].rows.max()) + 1), MISSING, np.int32)
    if name in records.columns:
        recoded = np.append(pc.index_in(_values(records, name, side), values), MISSING)
        own = records.columns[name].every(side)
        codes[: len(own), records[side].rows] = recoded[np.array(own)]
    return codes.take(rows, axis=1)
