"""Setting aside the records that cannot be told apart, before they can sway anyone else's result.

They are blank records, those with a stand-in for a name, and the copies of a much repeated row.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags, Ints, Positions, Rows
from linkage.core.hashes import scramble
from linkage.core.records import ODD, Records
from linkage.core.sides import SIDES, BySide, Side
from linkage.results import SetAside
from linkage.spec import Role

MOST_ALIKE = 10  # Up to this many look-alikes are left to the model, and to clerks.
BEYOND_CHANCE = 10  # A block of equal rows is odd if it is so many times what chance would give.
NAMES = ("first_name", "middle_name", "last_name")


@dataclass(frozen=True)
class AsideRows:
    """One file's input rows that are set aside, with their `SetAside` and the row each repeats."""

    rows: Rows
    reason: Ints
    copy_of: Rows


def set_aside(
    records: Records, ids: BySide[pa.Array], vouched: BySide[Flags]
) -> tuple[Records, BySide[AsideRows], list[str]]:
    """The records that remain, those set aside, and notes that count them.

    `vouched` marks the input rows that something else identifies, which always remain.
    """
    notes, aside = list[str](), {}
    for side in SIDES:
        file = records[side]
        unnamed = _stand_in_names(records, side)
        records = _without_names(records, side, unnamed)
        reason, copy_of = _screen(records, side, ids[side])
        reason[vouched[side][file.rows]] = SetAside.NO
        if reason.all():
            reason[:] = SetAside.NO
        chosen = np.flatnonzero(reason)
        originals = np.append(file.rows, np.int32(MISSING))[copy_of[chosen]]
        aside[side] = AsideRows(file.rows[chosen], reason[chosen], originals)
        notes += _notes(side, reason, int(np.sum(unnamed & (reason == SetAside.NO))))
        if len(chosen):
            records = records.only(side, np.flatnonzero(reason == SetAside.NO))
    return records, BySide(aside["census"], aside["survey"]), notes


def _notes(side: Side, reason: Ints, unnamed: int) -> Iterator[str]:
    def some(count: int) -> str:
        return f"{count:,} {side} record{' is' if count == 1 else 's are'}"

    if count := int(np.sum(reason == SetAside.TOO_LITTLE)):
        yield f"{some(count)} set aside and not linked, having too little to identify a person."
    if count := int(np.sum(reason == SetAside.COPY)):
        yield f"{some(count)} set aside as copies of a row that is repeated many times."
    if unnamed:
        yield (
            f"{some(unnamed)} compared without a name, as more than {MOST_ALIKE} people of one "
            "household have the same one."
        )


def _filled(records: Records, side: Side, names: list[str] | tuple[str, ...]) -> Flags:
    """Which records have any of these columns filled."""
    filled = np.zeros(len(records[side]), bool)
    for name in records.columns.keys() & set(names):
        filled |= records.columns[name][side] >= 0
    return filled


def _with_role(records: Records, *roles: Role) -> list[str]:
    return [name for name, column in records.columns.items() if column.role in roles]


def _large_groups(codes: list[Ints]) -> list[Positions]:
    """The groups of more than MOST_ALIKE records that are equal in all of `codes`."""
    state: Ints = np.zeros(len(codes[0]), np.uint64)
    for each in codes:
        state *= ODD
        state += each.astype(np.uint64)
    state = scramble(state)
    # Counting in buckets first leaves few records to sort.
    bucket = (state % np.uint64(len(state))).astype(np.intp)
    crowded = np.flatnonzero(np.bincount(bucket)[bucket] > MOST_ALIKE)
    crowded = crowded[np.argsort(state[crowded], kind="stable")]
    groups = np.split(crowded, np.flatnonzero(np.diff(state[crowded])) + 1)
    return [group for group in groups if len(group) > MOST_ALIKE]


def _stand_in_names(records: Records, side: Side) -> Flags:
    """The records whose full name is that of many housemates, who are not all one person."""
    columns, found = records.columns, np.zeros(len(records[side]), bool)
    if not {"first_name", "last_name"} <= columns.keys():
        return found
    first, last = columns["first_name"][side], columns["last_name"][side]
    telling = [*_with_role(records, Role.IDENTIFIER), "birth_date", "age"]
    for group in _large_groups([records[side].household, first, last]):
        facts = [columns[name][side][group] for name in telling if name in columns]
        facts = [codes[codes >= 0] for codes in facts if codes.max() >= 0]
        one_person = facts and 2 * np.unique(facts[0], return_counts=True)[1].max() > len(group)
        # Relatives whose first names are blank share a true surname.
        found[group] = not one_person and first[group[0]] >= 0
    return found


def _without_names(records: Records, side: Side, chosen: Flags) -> Records:
    if not chosen.any():
        return records
    blanked = {
        name: column.changed(side, lambda codes: np.where(chosen, np.int32(MISSING), codes))
        for name, column in records.columns.items()
        if name in NAMES
    }
    return replace(records, columns=records.columns | blanked)


def _screen(records: Records, side: Side, ids: pa.Array) -> tuple[Ints, Positions]:
    """By position: each record's `SetAside`, and the record that it is a copy of, or -1."""
    file, columns = records[side], records.columns
    named, aged = _filled(records, side, NAMES), _filled(records, side, ["age"])
    unique = _filled(records, side, ["birth_date", *_with_role(records, Role.IDENTIFIER)])
    housed = _filled(records, side, ["house_number", "street", "box", "phone"])
    if columns.keys() & set(NAMES):
        bare = ~(named | unique | _filled(records, side, _with_role(records, Role.TEXT)))
        # A nameless person can still be known by age among a few housemates.
        housemates = np.diff(file.starts)[file.household] > 1
        crowd = np.bincount(file.household, bare)[file.household] > MOST_ALIKE
        too_little = bare & (crowd | ~aged | ~(housed | housemates))
    else:
        too_little = ~_filled(records, side, list(columns))
    reason = np.where(too_little, SetAside.TOO_LITTLE, SetAside.NO).astype(np.int8)
    copy_of = np.full(len(file), MISSING, np.int32)

    codes = [column[side] for column in columns.values()]
    groups = [group for group in _large_groups(codes) if not too_little[group[0]]]
    counts = [np.bincount(each + 1) for each in codes] if groups else []
    for group in groups:
        one, others = group[0], max(1, len(file) - len(group))
        shares = [(n[c[one] + 1] - len(group)) / others for n, c in zip(counts, codes, strict=True)]
        if len(group) < BEYOND_CHANCE * others * np.prod(shares):
            continue
        reason[group] = SetAside.TOO_LITTLE
        if unique[one] or (named[one] and aged[one] and housed[one]):
            kept = group[pc.sort_indices(ids.take(file.rows[group]))[0].as_py()]
            reason[group], copy_of[group] = SetAside.COPY, kept
            reason[kept] = SetAside.NO
    return reason, copy_of
