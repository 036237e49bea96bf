"""Standardising: from two files as typed to columns that can be compared code by code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, zip_longest

import numpy as np

from linkage.core.arrays import MISSING, Rows
from linkage.core.columns import Column
from linkage.core.sides import SIDES, BySide, opposite
from linkage.core.threads import in_threads
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import Field, Role
from linkage.standardise import codings
from linkage.standardise.age_bands import Banded, in_bands_of
from linkage.standardise.alternatives import alternative_key, take_alternatives
from linkage.standardise.anchors import find_anchors
from linkage.standardise.both_names import both_names
from linkage.standardise.checks import FOUND_IN_ADDRESSES, check_fields, in_words, key_of
from linkage.standardise.clusters import align_clusters
from linkage.standardise.coded import Coded, share, strings
from linkage.standardise.name_order import put_in_order
from linkage.standardise.reading import MappedFile
from linkage.standardise.reconcile import ages_from_births, local_phones, with_centuries, with_epoch

NAME_KEYS = ("first_name", "middle_name", "last_name")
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
    files = MappedFile(census, "census", fields), MappedFile(survey, "survey", fields)
    for file in files:
        check_fields(fields, file.side, file.table)
    cleaned = _cleaned(files)
    names, notes = both_names(in_threads(MappedFile.names, files))
    for own, parts in zip(cleaned, names, strict=True):
        own |= parts
    bands = next((a.middles for own in cleaned if isinstance(a := own.get("age"), Banded)), {})
    columns = _united(cleaned, files, {key_of(field): field.role for field in fields})
    split = [side for side in SIDES if any(f.role == Role.FULL_NAME and f[side] for f in fields)]
    notes += put_in_order(columns, split)
    usable = {key: column for key, column in columns.items() if all(_filled_sides(column))}
    anchors = cache(lambda: find_anchors(usable))
    notes += [note for file in files for note in sorted(file.notes)]
    notes += _derive_ages(columns, anchors, bands)
    if "cluster" in usable:
        columns["cluster"], on_clusters = align_clusters(columns["cluster"], anchors)
        notes += on_clusters
    paired = {key_of(f) for f in fields for side in (f.census, f.survey) if side and side.recode}
    for key in sorted(usable.keys() - paired):
        notes += _align(key, columns, anchors)

    named = {key_of(field) for field in fields if field.census and field.survey}
    left_out = {}
    for key in list(columns):
        reason = _why_useless(key, columns[key], files)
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


def _cleaned(files: Sequence[MappedFile]) -> list[dict[str, Coded]]:
    # A file that is set against itself, to find its duplicates, is cleaned once.
    once = files[0].table is files[1].table and all(f.census == f.survey for f in files[0].fields)
    sides = (0,) if once else (0, 1)
    tasks = [(order, s, task) for s in sides for order, task in enumerate(files[s].tasks())]
    tasks.sort(key=lambda entry: entry[:2])
    cleaned: list[dict[str, Coded]] = [{}, {}]
    for (_, side, _), found in zip(tasks, in_threads(lambda t: t[2](), tasks), strict=True):
        cleaned[side] |= {key: column for key, column in found.items() if column}
    if once:
        cleaned[1] = dict(cleaned[0])
    census, survey = cleaned
    if "phone" in census and "phone" in survey:
        census["phone"], survey["phone"] = local_phones(census["phone"], survey["phone"])
    for own, other in (cleaned, cleaned[::-1]):
        if phones := own.pop("other_phone", None):
            local = local_phones(phones, other["phone"])[0] if "phone" in other else phones
            own[alternative_key("phone", "other_phone")] = local
    for own, other in (cleaned, cleaned[::-1]):
        if "age" in own:
            own["age"] = in_bands_of(own["age"], other.get("age"))
        if "birth_date" in own:
            theirs = other.get("birth_date")
            own["birth_date"] = with_centuries(with_epoch(own["birth_date"], theirs), theirs)
    return cleaned


def _united(
    cleaned: list[dict[str, Coded]], files: Sequence[MappedFile], roles: dict[str, Role]
) -> dict[str, Column]:
    """Each key's codes in both files, into one list of values. The name parts share theirs."""
    roles = {role.value: role for role in Role} | FOUND_IN_ADDRESSES | roles
    if roles["second_surname"] == Role.SECOND_SURNAME:
        roles["second_surname"] = Role.TEXT
    others = [take_alternatives(own) for own in cleaned]
    keys = [key for key in roles if key in cleaned[0] or key in cleaned[1]]
    blanks = [Coded(strings([""]), np.zeros(len(file.table.data), np.int8)) for file in files]

    def layers_of(key: str) -> list[tuple[Coded, Coded]]:
        """The key's own census and survey columns, and then its further ones."""
        held = ([cleaned[side].pop(key, None), *others[side].get(key, [])] for side in (0, 1))
        return [(census or blanks[0], survey or blanks[1]) for census, survey in zip_longest(*held)]

    def unite(group: list[str]) -> dict[str, Column]:
        layers = {key: layers_of(key) for key in group}
        values, codes = share([part for key in group for both in layers[key] for part in both])
        pairs = zip(codes[::2], codes[1::2], strict=True)
        return {
            key: Column(
                roles[key], values, *next(pairs), tuple(islice(pairs, len(layers[key]) - 1))
            )
            for key in group
        }

    groups = [[key for key in NAME_KEYS if key in keys]]
    groups += [[key] for key in keys if key not in NAME_KEYS]
    united = {key: column for found in in_threads(unite, groups) for key, column in found.items()}
    return {key: united[key] for key in keys}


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
