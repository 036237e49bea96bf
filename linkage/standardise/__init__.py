"""Standardising: from two files as typed to columns that can be compared code by code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from linkage.core.arrays import MISSING, Rows
from linkage.core.columns import Column
from linkage.core.sides import SIDES, BySide, opposite
from linkage.core.threads import in_threads
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import Field, Role
from linkage.standardise import codings
from linkage.standardise.anchors import find_anchors
from linkage.standardise.checks import check_fields, in_words, key_of
from linkage.standardise.clusters import align_clusters
from linkage.standardise.groups import CleanedGroup, clean_group, roles_by_key
from linkage.standardise.reading import MappedFile, groups_of
from linkage.standardise.reconcile import ages_from_births

FEWEST_ROWS_JUDGED = 20
"""In fewer rows, a column may be constant or share no value with the other file by chance."""

Anchors = Callable[[], BySide[Rows]]
_PARSED = (Role.BIRTH_DATE, Role.AGE, Role.PHONE)
_TOLD_BY_PRESENCE = ("suffix", "unit", "route", "box")


@dataclass(frozen=True)
class Standardised:
    """The columns that both files can be compared on, and in words what was done to the rest."""

    columns: dict[str, Column]
    notes: tuple[str, ...]
    left_out: dict[str, Column]


def standardise(census: SourceTable, survey: SourceTable, fields: Sequence[Field]) -> Standardised:
    """Clean every mapped column, and keep those that both files can be compared on."""
    standardised = standard_columns(census, survey, fields)
    require_comparable(standardised, census, survey)
    return standardised


def require_comparable(
    standardised: Standardised, census: SourceTable, survey: SourceTable
) -> None:
    if not standardised.columns.keys() - {"household", "cluster", "suffix"}:
        holds = [
            f"{table.name} has the columns {', '.join(table.data.column_names[:12])}."
            for table in (census, survey)
        ]
        cause = "There is nothing to compare: the files have no field with values in common."
        advice = "Say which columns hold the same facts, on the set-up page or in a spec."
        raise InputError(" ".join([cause, *standardised.notes, *holds, advice]))


def standard_columns(
    census: SourceTable, survey: SourceTable, fields: Sequence[Field]
) -> Standardised:
    """As `standardise`, but with no complaint if nothing is left."""
    for side, table in zip(SIDES, (census, survey), strict=True):
        check_fields(fields, side, table)
    groups = in_threads(partial(clean_group, census, survey, fields), groups_of(fields))
    return reconciled(census, survey, fields, groups)


def reconciled(
    census: SourceTable,
    survey: SourceTable,
    fields: Sequence[Field],
    groups: Sequence[CleanedGroup],
) -> Standardised:
    """The groups' columns, with the survey's codes read as the census's, and the useless left out.

    A column that needs no change is the very one that its group has.
    """
    files = MappedFile(census, "census", fields), MappedFile(survey, "survey", fields)
    cleaned = {key: column for group in groups for key, column in group.columns.items()}
    columns = {key: cleaned[key] for key in roles_by_key(fields) if key in cleaned}
    notes = [note for group in groups for note in group.notes]
    for place in range(len(SIDES)):
        notes += sorted({note for group in groups for note in group.file_notes[place]})
    bands = next((group.bands for group in groups if group.bands), {})
    usable = {key: column for key, column in columns.items() if all(_filled_sides(column))}
    anchors = cache(lambda: find_anchors(usable))
    notes += _derive_ages(columns, anchors, bands)
    if "cluster" in usable:
        columns["cluster"], on_clusters = align_clusters(columns["cluster"], anchors)
        notes += on_clusters
    paired = {key_of(f) for f in fields for side in (f.census, f.survey) if side and side.recode}
    for key in sorted(usable.keys() - paired):
        notes += _align(key, columns, anchors)

    named = {key_of(field) for field in fields if field.census and field.survey}
    left_out = {}
    reasons = in_threads(lambda key: _why_useless(key, columns[key], files), columns)
    for key, reason in zip(list(columns), reasons, strict=True):
        if reason:
            left_out[key] = columns.pop(key)
            # A part that was only looked for, such as a box in an address, is not missed.
            if key in named or (key in usable and key not in _TOLD_BY_PRESENCE):
                notes.append(f"{in_words(key).capitalize()} is left out: {reason}.")
        elif codings.coded_differently(columns[key]):
            notes.append(
                f"{in_words(key).capitalize()} has values in the survey that the census does not "
                "use. If they are codes for the same things, pair them on the set-up page, or with "
                '"recode" in the spec.'
            )
    return Standardised(columns, tuple(notes), left_out)


def _filled_sides(column: Column | None) -> list[bool]:
    sides = (column.census, column.survey) if column else ()
    return [bool(codes.max(initial=MISSING) >= 0) for codes in sides] or [False, False]


def _derive_ages(columns: dict[str, Column], anchors: Anchors, bands: dict[str, str]) -> list[str]:
    aged, born = _filled_sides(columns.get("age")), _filled_sides(columns.get("birth_date"))
    if sum(aged) != 1 or all(born) or not born[aged.index(False)]:
        return []
    side = SIDES[aged.index(False)]
    derived = ages_from_births(
        columns["age"], columns["birth_date"], opposite(side), anchors(), bands
    )
    if derived is None:
        return []
    columns["age"], year = derived
    return [f"The {side} has no ages, so they are worked out from its birth dates, as in {year}."]


def _align(key: str, columns: dict[str, Column], anchors: Anchors) -> list[str]:
    if columns[key].role not in codings.CODED_ROLES or not codings.may_differ(columns[key]):
        return []
    columns[key], changes = codings.align(columns[key], anchors())
    if not changes:
        return []
    listed = [f"{old} as {new}" for old, new in changes.items()]
    more = f" and {len(listed) - 6} more" if len(listed) > 6 else ""
    return [
        f"The files code {in_words(key)} differently. Going by people who are plainly in both, "
        f"the survey's values are read so: {', '.join(listed[:6])}{more}."
    ]


def _constant(column: Column) -> bool:
    sides, highest = (column.census, column.survey), column.census.max()
    if any(((codes != highest) & (codes >= 0)).any() for codes in sides):
        return False
    return sum(int(np.count_nonzero(codes >= 0)) for codes in sides) >= FEWEST_ROWS_JUDGED


def _why_useless(key: str, column: Column, files: Sequence[MappedFile]) -> str | None:
    filled = _filled_sides(column)
    for file, has_any in zip(files, filled, strict=True):
        if not has_any and column.role in _PARSED and file.has_values(key):
            return f"none of its values in the {file.side} can be read"
    if not any(filled):
        return "it is empty in both files"
    if key == "household":
        return None
    if not all(filled):
        return f"it is empty in the {SIDES[filled.index(False)]}"
    if key in _TOLD_BY_PRESENCE:
        return None
    if _constant(column):
        return "it has the same value in every record"
    coded = column.role in (*codings.CODED_ROLES, Role.CLUSTER)
    if coded and codings.never_overlap(column):
        if key == "cluster":
            return (
                "the two files' values never overlap. Check that its key has the same areas in "
                'both, or pair the codes on the set-up page, or with "recode" in the spec'
            )
        return (
            "the two files' values never overlap. If they are codes for the same things, pair "
            'them on the set-up page, or with "recode" in the spec'
        )
    return None
