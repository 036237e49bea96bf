"""The facts by which records can be grouped, as a run standardised them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.core.columns import Column
from linkage.core.sides import SIDES, BySide, Side, Sided
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import Field, Role, Source, Spec
from linkage.standardise import standard_columns
from linkage.standardise.checks import key_of

BLANK = "(blank)"
MOST_VALUES = 400
"""A column without a role that has more values than this in the survey is no category."""
ROLES = (
    *(Role.SEX, Role.AGE, Role.BIRTH_DATE, Role.RELATIONSHIP, Role.MARITAL_STATUS),
    *(Role.CATEGORY, Role.AREA, Role.POSTCODE, Role.CLUSTER),
)


@dataclass(frozen=True)
class Groups(Sided[Ints]):
    """Each input row's group, among `names` in their natural order. The last is BLANK."""

    names: list[str]
    census: Ints
    survey: Ints


@dataclass(frozen=True)
class Category:
    """A fact, with each file's heading for it. Only a `shared` one has like values in both."""

    name: str
    column: Column
    headings: BySide[str | None]
    shared: bool
    is_place: bool

    def groups(self, age_bands: Sequence[int]) -> Groups:
        values = [*self.column.values.to_pylist(), ""]
        keyed = [group_of(value, self.column.role, age_bands) for value in values]
        order = {key: place for place, key in enumerate(sorted(set(keyed)))}
        group = np.array([order[key] for key in keyed], np.int32)
        return Groups([name for _, name in order], *(group[self.column[side]] for side in SIDES))


def categories_of(files: BySide[SourceTable], spec: Spec) -> dict[str, Category]:
    """The spec's fields that can group records, and unused columns with one heading in both.

    The whole spec is standardised, as in the run: codes are paired, and ages worked out from
    birth dates, by way of the other fields.
    """
    unused = _unused(files, spec)
    fields = {key_of(field): field for field in (*spec.fields, *unused)}
    standardised = standard_columns(files.census, files.survey, [*spec.fields, *unused])
    found: dict[str, Category] = {}
    for key, column in (standardised.columns | standardised.left_out).items():
        if column.role not in ROLES or key not in (*fields, "age", "birth_date"):
            continue
        field = fields.get(key, Field(key, column.role))
        headings = BySide(*(s.column if s else None for s in (field.census, field.survey)))
        name = (field in unused and headings.survey) or field.name
        is_place = column.role in (Role.AREA, Role.POSTCODE, Role.CLUSTER) or any(
            headings.survey in spec.key(role, "survey") for role in (Role.ID, Role.CLUSTER)
        )
        shared = key in standardised.columns
        found.setdefault(name, Category(name, column, headings, shared, is_place))
    return found


def _unused(files: BySide[SourceTable], spec: Spec) -> list[Field]:
    def spare(side: Side) -> dict[str, str]:
        used = {source.column for field in spec.fields if (source := field[side])}
        return {name.casefold(): name for name in files[side].data.column_names if name not in used}

    census, survey = spare("census"), spare("survey")
    return [
        Field(f"unused column {number}", Role.CATEGORY, Source(census[key]), Source(name))
        for number, (key, name) in enumerate(survey.items())
        if key in census and pc.count_distinct(files.survey.data[name]).as_py() <= MOST_VALUES
    ]


def called(categories: dict[str, Category], name: str) -> Category | None:
    """The category with this name, or else with this heading in either file, in any case."""
    if name in categories:
        return categories[name]
    for each in categories.values():
        names = filter(None, (each.name, each.headings.census, each.headings.survey))
        if name.casefold() in map(str.casefold, names):
            return each
    return None


def stratifier(categories: dict[str, Category], name: str) -> Category:
    found = called(categories, name)
    if found and found.shared:
        return found
    offered = ", ".join(each.name for each in categories.values() if each.shared) or "none"
    raise InputError(
        f"“{name}” cannot form strata, which need a category with several values that both "
        f"files share. These can: {offered}."
    )


def clusters_of(categories: dict[str, Category], sizes: BySide[int]) -> BySide[Ints]:
    """Each record's cluster, or MISSING throughout if the files have none in common."""
    for each in categories.values():
        if each.column.role == Role.CLUSTER and each.shared:
            return BySide(each.column.census, each.column.survey)
    return BySide.of(lambda side: np.full(sizes[side], MISSING))


def group_of(value: str, role: Role, age_bands: Sequence[int] = ()) -> tuple[tuple, str]:
    """What a standardised value's group is sorted by, and its name."""
    if role == Role.BIRTH_DATE and value[:3].isdigit() and int(value[:3]):
        return (0, int(value[:3])), f"born {value[:3]}0s"
    if role == Role.AGE and value.isdigit():
        bands = sorted({0, *age_bands})
        band = int(np.searchsorted(bands, int(value), side="right"))
        last = f" to {bands[band] - 1}" if band < len(bands) else " and over"
        return (0, band), f"aged {bands[band - 1]}{last}"
    if not value or role in (Role.BIRTH_DATE, Role.AGE):
        return (2,), BLANK
    if all(part.isascii() and part.isdigit() for part in value.split("-")):
        return (0, *map(float, value.split("-"))), value
    return (1,), value
