"""Setting aside the records that cannot be told apart, before they can sway anyone else's result.

They are blank records, those with a stand-in for a name, and the copies of a much repeated row.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags, Ints, Rows
from linkage.core.columns import Column
from linkage.core.hashes import ODD
from linkage.core.records import FileOrder
from linkage.core.sides import Side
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


@dataclass(frozen=True)
class Screened:
    """One file in order, without and with the rows that are set `aside`.

    The `unnamed` input rows have a stand-in for a name, and are compared without it.
    """

    kept: FileOrder
    everyone: FileOrder
    aside: AsideRows
    unnamed: Rows

    def notes(self, side: Side) -> Iterator[str]:
        def some(count: int) -> str:
            return f"{count:,} {side} record{' is' if count == 1 else 's are'}"

        reason, unnamed = self.aside.reason, len(np.setdiff1d(self.unnamed, self.aside.rows))
        if count := int(np.sum(reason == SetAside.TOO_LITTLE)):
            yield (
                f"{some(count)} set aside and not linked, having too little to identify a person."
            )
        if count := int(np.sum(reason == SetAside.COPY)):
            yield f"{some(count)} set aside as copies of a row that is repeated many times."
        if unnamed:
            yield (
                f"{some(unnamed)} compared without a name, as more than {MOST_ALIKE} people of "
                "one household have the same one."
            )


@dataclass(frozen=True)
class _File:
    """One file's codes and households, by input row."""

    codes: dict[str, Ints]
    roles: dict[str, Role]
    household: Ints

    def filled(self, names: Collection[str]) -> Flags:
        """Which records have any of these columns filled."""
        filled = np.zeros(len(self.household), bool)
        for name in self.codes.keys() & set(names):
            filled |= self.codes[name] >= 0
        return filled

    def with_role(self, role: Role) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]


def screen(
    columns: dict[str, Column], side: Side, order: FileOrder, ids: pa.Array, vouched: Flags
) -> Screened:
    """Find the records of one file to set aside, from its columns by input row.

    `vouched` marks the input rows that something else identifies, which always remain.
    """
    household = np.empty(len(order), np.int32)
    household[order.rows] = order.household
    codes = {name: column[side] for name, column in columns.items()}
    file = _File(codes, {name: column.role for name, column in columns.items()}, household)
    unnamed = _stand_in_names(file, order)
    for name, column in columns.items():
        codes[name] = without_stand_ins(name, column, side, unnamed)[side]
    reason, copy_of = _reasons(file, order, ids)
    reason[vouched] = SetAside.NO
    if reason.all():
        reason[:] = SetAside.NO
    remains = (reason == SetAside.NO.value)[order.rows]
    rows = order.rows[~remains]
    return Screened(
        kept=order.only(np.flatnonzero(remains)) if len(rows) else order,
        everyone=order,
        aside=AsideRows(rows, reason[rows], copy_of[rows]),
        unnamed=unnamed,
    )


def without_stand_ins(name: str, column: Column, side: Side, unnamed: Rows) -> Column:
    """A column by input row, blank in one file's `unnamed` rows if it is part of the name."""

    def blanked(codes: Ints) -> Ints:
        codes = codes.copy()
        codes[unnamed] = MISSING
        return codes

    return column.changed(side, blanked) if name in NAMES and len(unnamed) else column


def _large_groups(codes: list[Ints]) -> list[Ints]:
    """The places of each group of more than MOST_ALIKE records that are equal in all of `codes`."""
    state = np.zeros(len(codes[0]), np.int64)
    for each in codes:
        state *= ODD.view(np.int64)
        state += each
    ranked = np.sort(state)
    common = np.unique(ranked[MOST_ALIKE:][ranked[MOST_ALIKE:] == ranked[:-MOST_ALIKE]])
    if not len(common):
        return []
    crowded = np.flatnonzero(pc.is_in(pa.array(state), pa.array(common)))
    crowded = crowded[np.argsort(state[crowded], kind="stable")]
    return np.split(crowded, np.flatnonzero(np.diff(state[crowded])) + 1)


def _stand_in_names(file: _File, order: FileOrder) -> Rows:
    """The records whose full name is that of many housemates, who are not all one person."""
    found = [order.rows[:0]]
    if not {"first_name", "last_name"} <= file.codes.keys():
        return found[0]
    rows = order.rows[(np.diff(order.starts) > MOST_ALIKE)[order.household]]
    first, last = file.codes["first_name"], file.codes["last_name"]
    telling = [*file.with_role(Role.IDENTIFIER), "birth_date", "age"]
    for places in _large_groups([file.household[rows], first[rows], last[rows]]):
        group = rows[places]
        facts = [file.codes[name][group] for name in telling if name in file.codes]
        facts = [codes[codes >= 0] for codes in facts if codes.max() >= 0]
        one_person = facts and 2 * np.unique(facts[0], return_counts=True)[1].max() > len(group)
        # Relatives whose first names are blank share a true surname.
        if not one_person and first[group[0]] >= 0:
            found.append(group)
    return np.concatenate(found)


def _reasons(file: _File, order: FileOrder, ids: pa.Array) -> tuple[Ints, Rows]:
    """Each input row's `SetAside`, and the row that it is a copy of, or -1."""
    named, aged = file.filled(NAMES), file.filled(["age"])
    unique = file.filled(["birth_date", *file.with_role(Role.IDENTIFIER)])
    housed = file.filled(["house_number", "street", "box", "phone"])
    if file.codes.keys() & set(NAMES):
        too_little = ~(named | unique | file.filled(file.with_role(Role.TEXT)))
        # A nameless person can still be known by age among a few housemates.
        bare = np.flatnonzero(too_little)
        homes = file.household[bare]
        housemates = order.starts[homes + 1] - order.starts[homes] > 1
        crowd = np.bincount(homes)[homes] > MOST_ALIKE
        too_little[bare] = crowd | ~aged[bare] | ~(housed[bare] | housemates)
    else:
        too_little = ~file.filled(file.codes)
    reason = np.full(len(order), SetAside.NO, np.int8)
    reason[too_little] = SetAside.TOO_LITTLE
    copy_of = np.full(len(order), MISSING, np.int32)

    codes = list(file.codes.values())
    groups = [group for group in _large_groups(codes) if not too_little[group[0]]]
    counts = [np.bincount(each + 1) for each in codes] if groups else []
    for group in groups:
        one, others = group[0], max(1, len(order) - len(group))
        shares = [(n[c[one] + 1] - len(group)) / others for n, c in zip(counts, codes, strict=True)]
        if len(group) < BEYOND_CHANCE * others * np.prod(shares):
            continue
        reason[group] = SetAside.TOO_LITTLE
        if unique[one] or (named[one] and aged[one] and housed[one]):
            kept = group[pc.sort_indices(ids.take(group))[0].as_py()]
            reason[group], copy_of[group] = SetAside.COPY, kept
            reason[kept] = SetAside.NO
    return reason, copy_of
