"""Which fields the six strategies compare, and how far each agrees in a pair."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from linkage.blocking.keys import label, years
from linkage.core.arrays import MISSING, Flags, Floats, Ints, packed
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.errors import InputError
from linkage.methods.published import partial
from linkage.methods.published.catalogue import Comparator
from linkage.methods.published.patterns import AGREE, DISAGREE
from linkage.published_settings import Piecewise, PublishedSettings
from linkage.spec import Role
from linkage.standardise.nicknames import nickname_pairs
from linkage.strings.packed import similarities

ORDER = (
    *("first_name", "middle_name", "last_name", "suffix", "sex", "age", "birth_date"),
    *("relationship", "marital_status", "house_number", "street", "unit", "route", "box"),
)
STRINGS = {
    *(Role.FIRST_NAME, Role.LAST_NAME, Role.HOUSE_NUMBER, Role.STREET),
    *(Role.PHONE, Role.IDENTIFIER, Role.TEXT),
}
DATE_PARTS = {"birth_year": slice(0, 4), "birth_month": slice(4, 6), "birth_day": slice(6, 8)}
AGREEING_CREDIT = 0.5
"""The estimators know only agreement and disagreement, so credit is rounded for them."""


@dataclass(frozen=True)
class ComparedField:
    """One field. A `number` is looked up by value in `numbers`, whose last cell is MISSING."""

    name: str
    column: str
    kind: Literal["code", "number", "string"]
    numbers: Ints
    tolerance: int = 0
    curve: Piecewise | None = None

    @property
    def label(self) -> str:
        return "middle initial" if self.name == "middle_name" else label(self.name)


@dataclass(frozen=True)
class Comparer:
    """`nicknames` has the ascending ids of related first names, and `has_nickname` their codes."""

    fields: tuple[ComparedField, ...]
    comparator: Comparator
    table4: bool
    nicknames: Ints
    has_nickname: Flags

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def similarity(self, records: Records, field: ComparedField, pairs: Pairs) -> Floats:
        """(pairs,) from 0 to 1, or NaN for a blank. A nickname agrees, as its root would."""
        column = records.columns[field.column]
        census, survey = column.census[pairs.census], column.survey[pairs.survey]
        if field.kind == "string":
            alike, prefix = similarities(column.values, census, survey)
            if self.comparator == "winkler":
                alike = partial.winkler(alike, prefix, self.table4)
        else:
            if field.kind == "number":
                census, survey = field.numbers[census], field.numbers[survey]
            gap = records.age_gap if field.name == "age" else 0
            alike = (np.abs(survey - census - gap) <= field.tolerance).astype(np.float32)
            alike[(census | survey) < 0] = np.nan
        if field.name == "first_name" and len(self.nicknames):
            rows = np.flatnonzero(self.has_nickname[census] & self.has_nickname[survey])
            ids = _name_pair_ids(census[rows], survey[rows])
            places = np.searchsorted(self.nicknames[:-1], ids)
            alike[rows[self.nicknames[places] == ids]] = 1
        return alike

    def credit(self, records: Records, field: ComparedField, pairs: Pairs) -> Floats:
        alike = self.similarity(records, field, pairs)
        return partial.credit(alike, field.curve) if field.kind == "string" else alike

    def agreements(self, records: Records, pairs: Pairs) -> Ints:
        """(pairs, fields) of AGREE, DISAGREE or MISSING."""
        return np.column_stack([rounded(self.credit(records, f, pairs)) for f in self.fields])


def rounded(credit: Floats) -> Ints:
    agreement = np.where(credit >= AGREEING_CREDIT, np.int8(AGREE), np.int8(DISAGREE))
    agreement[np.isnan(credit)] = MISSING
    return agreement


def make_comparer(
    records: Records, comparator: Comparator, settings: PublishedSettings
) -> Comparer:
    """Compare every column but the cluster, within which chance agreement is measured."""
    columns = records.columns
    curves = {curve.field: curve for curve in (*partial.PUBLISHED_CURVES, *settings.piecewise)}
    names = sorted(
        columns.keys() - {"cluster"} or columns.keys(),
        key=lambda name: (ORDER.index(name) if name in ORDER else len(ORDER), name),
    )
    none = np.empty(0, np.int32)
    fields = []
    for name in names:
        chars, starts = packed(columns[name].values)
        if name == "age":
            fields.append(
                ComparedField(name, name, "number", years(records), settings.age_tolerance)
            )
        elif name == "middle_name":
            initials = np.append(chars[starts[:-1]], MISSING).astype(np.int32)
            fields.append(ComparedField(name, name, "number", initials))
        elif name == "birth_date":
            dates = chars[starts[0] : starts[-1]].reshape(-1, 8)
            fields += [
                ComparedField(part, name, "number", _date_part(dates[:, digits]))
                for part, digits in DATE_PARTS.items()
            ]
        elif comparator != "exact" and columns[name].role in STRINGS:
            curve = curves.get(name) if comparator == "winkler" else None
            fields.append(ComparedField(name, name, "string", none, curve=curve))
        else:
            fields.append(ComparedField(name, name, "code", none))
    if "age" in columns and "birth_date" in columns:
        fields = _without_the_emptier(records, fields, "age", "birth_year")
    for curve in settings.piecewise:
        if curve.field not in columns or columns[curve.field].role not in STRINGS:
            raise InputError(f"“{curve.field}” has piecewise constants, but is no string field.")

    related, has_nickname = (none, none), np.zeros(0, bool)
    if first_name := columns.get("first_name"):
        related = nickname_pairs(first_name.values)  # type: ignore[assignment]
        has_nickname = np.bincount(related[0], minlength=len(first_name.values) + 1) > 0
    table4 = settings.prefix_boost == "table4"
    return Comparer(tuple(fields), comparator, table4, _name_pair_ids(*related), has_nickname)


def _name_pair_ids(first: Ints, second: Ints) -> Ints:
    return first.astype(np.int64) << 32 | second


def _date_part(digits: Ints) -> Ints:
    number = (digits - ord("0")).astype(np.int32) @ 10 ** np.arange(digits.shape[1])
    unknown = (digits == ord("?")).any(axis=1)
    return np.append(np.where(unknown, MISSING, number), MISSING).astype(np.int32)


def _without_the_emptier(
    records: Records, fields: list[ComparedField], *names: str
) -> list[ComparedField]:
    """Of fields that tell one fact, keep the one that more pairs have."""

    def filled(field: ComparedField) -> float:
        column = records.columns[field.column]
        census, survey = (field.numbers[codes] >= 0 for codes in (column.census, column.survey))
        return float(census.mean() * survey.mean())

    emptier = min((field for field in fields if field.name in names), key=filled)
    return [field for field in fields if field is not emptier]
