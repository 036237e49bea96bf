"""The two columns of a rule, read so that they can be compared: as dates, numbers or text.

Each value becomes a span, its least and its greatest reading. Only a partly known date has two:
2017 is before 2018-03-01, but neither before, after, the same as nor different from 2017-05-02.
"""

from collections import Counter
from collections.abc import Mapping
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Floats, Ints
from linkage.core.columns import Column
from linkage.core.sides import SIDES, BySide, Side, opposite
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import Field, Role, Rule, Source, Spec
from linkage.standardise.checks import key_of
from linkage.standardise.coded import Coded, is_filled, share
from linkage.standardise.dates import Order, UnknownOrderError, is_possible, parse_dates
from linkage.standardise.reading import read_source
from linkage.standardise.reconcile import with_centuries, with_epoch
from linkage.standardise.text import clean_text, unpadded, whole_numbers
from linkage.strings.scripts import Script, script_of
from linkage.strings.text import fold, rewrite

CODED_ROLES = (Role.SEX, Role.PHONE, Role.POSTCODE, Role.IDENTIFIER, Role.CATEGORY, Role.AREA)
"""Files code these in their own ways, so a rule compares them as the model does."""
NAME_ROLES = (Role.FIRST_NAME, Role.MIDDLE_NAME, Role.LAST_NAME)
"""In two scripts, these too are compared as the model does: by sound."""
LOOKED_AT = 200
MOSTLY = 0.8
"""A column holds dates, or numbers, if this share of its values are. The rest count as blank."""
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)$"
_BREAK = r"(\d)[^\pL\pN]+"


def read_spans(
    rule: Rule, tables: BySide[SourceTable], spec: Spec, standard: Mapping[str, Column]
) -> BySide[Floats]:
    """(2, rows) spans for each file, NaN for a blank. `standard` has the model's columns by row."""
    mapped = BySide.of(lambda side: _mapping(rule, side, tables[side], spec))
    field = mapped.census[0]
    columns = BySide.of(lambda s: _answers(read_source(tables[s], mapped[s][1])))
    if field and field is mapped.survey[0] and not rule.orders:
        coded = field.role in CODED_ROLES and not _parts_count(columns)
        by_sound = field.role in NAME_ROLES and _script(columns.census) != _script(columns.survey)
        if (coded or by_sound) and (column := standard.get(key_of(field))):
            return BySide.of(lambda side: _of_codes(column[side]))

    born = any((f := mapped[side][0]) and f.role == Role.BIRTH_DATE for side in SIDES)
    if born or any(_holds_dates(columns[side]) for side in SIDES):
        dates = BySide.of(lambda s: _dates(rule, tables[s], mapped[s][1], columns[s]))
        spans = BySide.of(
            lambda s: _of_dates(with_centuries(with_epoch(dates[s], dates[opposite(s)]), None))
        )
    elif rule.orders or any(_holds_fractions(columns[side]) for side in SIDES):
        spans = BySide.of(lambda side: _of_numbers(columns[side]))
    else:
        return _of_texts(columns)

    for side in SIDES:
        if np.isfinite(spans[side][0]).sum() < MOSTLY / 2 * columns[side].filled().sum():
            if not rule.orders:
                return _of_texts(columns)
            raise InputError(
                f"The rule “{rule}” needs dates in both columns, or numbers in both. Most values "
                f"of “{rule[side]}” in {tables[side].name} cannot be read that way."
            )
    return spans


def _mapping(rule: Rule, side: Side, table: SourceTable, spec: Spec) -> tuple[Field | None, Source]:
    """The field that has the rule's column, if any, and how to read that column."""
    if rule[side] not in table.data.column_names:
        raise InputError(
            f"{table.name} has no column “{rule[side]}”, which the rule “{rule}” needs. "
            "Change the rule, or remove it."
        )
    for field in spec.fields:
        if (source := field[side]) and source.column == rule[side]:
            return field, source
    return None, Source(rule[side])


def _answers(column: Coded) -> Coded:
    """The column with words such as "unknown" blanked."""
    return column.map(lambda v: pc.if_else(pc.equal(clean_text(v), ""), "", whole_numbers(v)))


def _some(column: Coded) -> Coded:
    """Some of a column's distinct values, the same whatever the order of its rows."""
    values = column.values.filter(is_filled(column.values)).sort()
    return Coded.of(values[:: len(values) // LOOKED_AT + 1])


def _script(column: Coded) -> Script:
    scripts = Counter(map(script_of, _some(column).values.to_pylist()))
    return max(scripts, key=scripts.__getitem__, default="latin")


def _holds_dates(column: Coded) -> bool:
    some = _some(column)
    # A shorter number could be read as a year or a count of days, and so could any other.
    written = ~np.asarray(pc.match_substring_regex(some.values, r"^\s*-?\d{1,6}([.,]\d+)?\s*$"))

    def dates_in(order: Order) -> int:
        days = parse_dates(some, order).values.to_pylist()
        return int(written @ [int(day[2:6].isdigit() and is_possible(day)) for day in days])

    return bool(written.any()) and max(map(dates_in, get_args(Order))) >= MOSTLY * len(written)


def _holds_fractions(column: Coded) -> bool:
    """Whether it has numbers that would change if their signs and points were dropped."""
    some = _some(column)
    numbers = _of_numbers(some)[0]
    return bool(np.isfinite(numbers).all() and np.any((numbers < 0) | (numbers % 1 > 0)))


def _dates(rule: Rule, table: SourceTable, source: Source, column: Coded) -> Coded:
    try:
        return parse_dates(column, source.date_order)
    except UnknownOrderError as error:
        if rule.date_order:
            return parse_dates(column, rule.date_order)
        raise InputError(
            f"In {table.name}, the dates in “{source.column}”, such as {error.example}, do not "
            f"show whether the day or the month comes first. Choose the order for the rule "
            f'“{rule}” on the set-up page, or give it a "date_order" of "dmy", "mdy" or "ymd".'
        ) from error


def _of_dates(dates: Coded) -> Floats:
    def span(day: str) -> tuple[float, float]:
        if not (day[:4].isdigit() and is_possible(day)):
            return np.nan, np.nan
        return float(day.replace("?", "0")), float(day.replace("?", "9"))

    return np.array([span(day) for day in dates.values.to_pylist()]).reshape(-1, 2)[dates.codes].T


def _of_numbers(column: Coded) -> Floats:
    texts = rewrite(fold(column.values), (r"[\s']", ""))
    # A column has decimal commas if some comma cannot be one that groups thousands.
    commas = pc.match_substring_regex(texts, r",(\d{1,2}|\d{4,})$|^-?0,").true_count
    texts = rewrite(texts, (r"\.", ""), (",", ".")) if commas else rewrite(texts, (",", ""))
    numbers = pc.if_else(pc.match_substring_regex(texts, NUMBER), texts, "nan").cast(pa.float64())
    return np.tile(numbers.to_numpy()[column.codes], (2, 1))


def _of_texts(columns: BySide[Coded]) -> BySide[Floats]:
    read = _in_parts if _parts_count(columns) else _plain
    return BySide(*map(_of_codes, share([columns[side].map(read) for side in SIDES])[1]))


def _plain(values: pa.StringArray) -> pa.StringArray:
    """Case, spaces, punctuation, accents on Latin letters and leading zeros do not count."""
    letters = pc.utf8_upper(pc.utf8_normalize(values, "NFKD"))
    return unpadded(rewrite(letters, (r"(\p{Latin})\pM+", r"\1"), (r"[^\pL\pM\pN]", "")))


def _in_parts(values: pa.StringArray) -> pa.StringArray:
    """As `_plain`, but each number stays apart from the next, by a letter that no code has."""
    return _plain(rewrite(values, (r"\b0+(\d)", r"\1"), (rf"{_BREAK}\b", r"\1Þ")))


def _parts_count(columns: BySide[Coded]) -> bool:
    """Whether both files write codes in parts, and only the breaks tell 1-23 from 12-3."""
    parted = [
        values.filter(pc.match_substring_regex(values, rf"{_BREAK}\d"))
        for values in (columns.census.values, columns.survey.values)
    ]
    if any(len(p) <= len(columns[side].values) / 2 for side, p in zip(SIDES, parted, strict=True)):
        return False
    return any(len(pc.unique(_in_parts(p))) > len(pc.unique(_plain(p))) for p in parted)


def _of_codes(codes: Ints) -> Floats:
    return np.tile(np.where(codes < 0, np.nan, codes), (2, 1))
