"""Turning a manager's choice of roles for one file's columns into a spec's fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from linkage.core.sides import Side
from linkage.roles import field_name
from linkage.roles.choices import on_both_sides, without_columns
from linkage.spec import Field, Role, Source
from linkage.standardise.checks import REPEATABLE_ROLES
from review.services.workflow.setup import Check


@dataclass(frozen=True)
class Choice:
    """A repeatable role needs a `partner`: the other file's column to compare with."""

    role: Role
    missing: tuple[str, ...] = ()
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    partner: str | None = None


class Assignment:
    """The `fields` that follow from choices by column, where None leaves a column uncompared.

    `refused` has each column whose choice cannot stand, with the field that already holds its
    role or its partner, or None if it lacks a partner.
    """

    def __init__(self, check: Check, side: Side, choices: Mapping[str, Choice | None]) -> None:
        self.side, self.before = side, check.spec.fields
        self.other: Side = "survey" if side == "census" else "census"
        self.refused: dict[str, Field | None] = {}
        held = {source.column: (f.role, source) for f in self.before if (source := f[side])}
        # Columns without a choice stay as they are; those that the file has lost go.
        staying = {column.name for column in check.profile[side]} - choices.keys()
        gone = [name for name in held if name not in staying and held[name][0] != Role.ID]
        kept = without_columns(self.before, side, gone)
        self.fields = [f for f in kept if f.role not in REPEATABLE_ROLES or f[side]]
        one_file = len(check.sides) == 1
        if one_file:
            self.fields = [*on_both_sides(field for field in self.fields if field.census)]
        for name, choice in choices.items():
            if choice:
                role, was = held.get(name, (None, Source(name)))
                order = choice.date_order if choice.role == Role.BIRTH_DATE else None
                kept_as = was if role == choice.role else Source(name)
                source = replace(kept_as, missing=choice.missing, date_order=order)
                (self._pair if choice.role in REPEATABLE_ROLES else self._single)(choice, source)
        if one_file:
            self.fields = [*on_both_sides(self.fields)]
        self.fields.sort(key=lambda field: list(Role).index(field.role))

    def _single(self, choice: Choice, source: Source) -> None:
        field = next((field for field in self.fields if field.role == choice.role), None)
        if field is None:
            self.fields.append(
                replace(Field(choice.role.value, choice.role), **{self.side: source})
            )
        elif field[self.side]:
            self.refused[source.column] = field
        else:
            self.fields[self.fields.index(field)] = replace(field, **{self.side: source})

    def _pair(self, choice: Choice, source: Source) -> None:
        taken = {s.column: field for field in self.fields if (s := field[self.other])}
        if choice.partner is None or choice.partner in taken:
            self.refused[source.column] = taken.get(choice.partner or "")
            return
        partner = Source(choice.partner)
        name = field_name(source.column, {field.name for field in (*self.fields, *self.before)})
        # A pair that stood before keeps its name, which blocking passes may use.
        for field in self.before:
            known = field[self.other]
            if known and known.column == partner.column and field.role in REPEATABLE_ROLES:
                name, partner = field.name, known
        sources = {self.side: source, self.other: partner}
        self.fields.append(replace(Field(name, choice.role), **sources))
