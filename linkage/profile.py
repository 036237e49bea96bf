"""What each column holds as typed, and what standardising makes of it."""

from collections.abc import Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.columns import Column
from linkage.core.records import PART_MARK, SCOPE_MARK, arrange
from linkage.core.sides import SIDES, BySide, Side, Sided
from linkage.core.threads import in_threads
from linkage.errors import InputError
from linkage.reading import SourceTable, record_ids
from linkage.roles.missing import suggest_missing
from linkage.roles.sample import Sampled, sample_columns
from linkage.spec import Field, Role
from linkage.standardise import Standardised, codings, require_comparable, standard_columns
from linkage.standardise.checks import FOUND_IN_ADDRESSES, key_of
from linkage.standardise.coded import Coded, is_filled
from linkage.standardise.dates import is_possible
from linkage.standardise.reading import DATE_ROLES, DateOrderError

COMMONEST = 5
LONGEST_SHOWN = 200
_PARTS = {
    Role.FULL_NAME: ("first_name", "middle_name", "last_name", "suffix"),
    Role.ADDRESS: ("house_number", "street", "unit", *FOUND_IN_ADDRESSES),
    **dict.fromkeys(DATE_ROLES, ("birth_date",)),
}
_DATE_SPANS = {
    Role.BIRTH_YEAR: slice(4),
    Role.BIRTH_MONTH: slice(4, 6),
    Role.BIRTH_DAY: slice(6, 8),
}


class Value(msgspec.Struct, frozen=True):
    """A typed value. `standard` is "" if it counts as a blank, and None if it is not compared."""

    typed: str
    count: int
    standard: str | None


class ColumnProfile(msgspec.Struct, frozen=True):
    """One column's counts, and its commonest values, or all if they are codes to pair."""

    name: str
    rows: int
    filled: int
    distinct: int
    values: tuple[Value, ...]
    suggested_missing: tuple[str, ...] = ()
    set_aside: int = 0
    """Filled rows that count as blanks: missing codes, placeholders and unreadable values."""
    impossible_dates: int = 0
    partial_dates: int = 0


class DateQuestion(msgspec.Struct, frozen=True):
    side: Side
    column: str
    example: str


class Profile(msgspec.Struct, Sided[tuple[ColumnProfile, ...]], frozen=True, kw_only=True):
    """Both files' columns. `problem` says why they cannot be linked with these fields, if so."""

    census: tuple[ColumnProfile, ...]
    survey: tuple[ColumnProfile, ...]
    compared: tuple[str, ...]
    coded_differently: tuple[str, ...]
    notes: tuple[str, ...]
    problem: str = ""
    date_question: DateQuestion | None = None
    households: dict[Side, int] = {}
    clusters: dict[Side, int] = {}
    """How many of them the keys make in each file, where that can be told."""


def profile(
    census: SourceTable,
    survey: SourceTable,
    fields: Sequence[Field],
    known: Standardised | None = None,
    households: dict[Side, int] | None = None,
) -> Profile:
    """Describe every column of both files. A fault in the fields is reported, not raised.

    A caller that has prepared the files gives what is `known` of them, and their `households`.
    """
    standardised, problem, question = Standardised({}, (), {}), "", None
    try:
        standardised = known or standard_columns(census, survey, fields)
        require_comparable(standardised, census, survey)
    except InputError as error:
        problem = str(error)
        if isinstance(error, DateOrderError):
            question = DateQuestion(error.side, error.column, error.example)
    columns = standardised.columns | standardised.left_out

    def describe(side: Side, table: SourceTable) -> tuple[ColumnProfile, ...]:
        held = {source.column: field for field in fields if (source := field[side])}
        sample = sample_columns(table.data)
        return tuple(
            in_threads(
                lambda one: _describe(table, side, one, sample, held.get(one.name), columns), sample
            )
        )

    first, second = map(describe, SIDES, (census, survey))
    return Profile(
        census=first,
        survey=second,
        compared=tuple(standardised.columns),
        coded_differently=tuple(key for key in columns if codings.coded_differently(columns[key])),
        notes=standardised.notes,
        problem=problem,
        date_question=question,
        households={}
        if problem
        else households or _households(standardised.columns, census, survey),
        clusters=_clusters(columns.get("cluster")),
    )


def _households(
    columns: dict[str, Column], census: SourceTable, survey: SourceTable
) -> dict[Side, int]:
    records = arrange(columns, BySide(record_ids(census, None), record_ids(survey, None)))
    return {side: len(records[side].keys) for side in SIDES}


def _clusters(column: Column | None) -> dict[Side, int]:
    counts = {side: int(np.count_nonzero(column.counts(side))) for side in SIDES if column}
    return {side: count for side, count in counts.items() if count}


def _describe(
    table: SourceTable,
    side: Side,
    sampled: Sampled,
    sample: list[Sampled],
    field: Field | None,
    columns: dict[str, Column],
) -> ColumnProfile:
    rows, source = len(table.data), field and field[side]
    if field and field.role == Role.ID and not (source and source.within):
        first = table.data[sampled.name][:COMMONEST].to_pylist()
        return ColumnProfile(
            sampled.name, rows, rows, rows, tuple(Value(_storable(v), 1, None) for v in first)
        )
    typed = Coded.of(table.data[sampled.name])
    filled = is_filled(pc.utf8_trim_whitespace(typed.values))
    counts = typed.counts() * filled
    distinct = int(filled.sum())
    paired = (*codings.CODED_ROLES, Role.MOVER_STATUS)
    listed = field and field.role in paired and distinct <= codings.MOST_PAIRED
    ranking = pa.table({"count": counts, "value": typed.values})
    order = [("count", "descending"), ("value", "ascending")]
    shown = pc.select_k_unstable(ranking, distinct if listed else min(distinct, COMMONEST), order)

    keys = _PARTS.get(field.role, (key_of(field),)) if field else ()
    parts = [(columns[key].values, columns[key][side]) for key in keys if key in columns]

    def value(code: int) -> Value:
        row = int(np.argmax(typed.codes == code))
        words = [values[codes[row]].as_py() for values, codes in parts if codes[row] >= 0]
        standard = _shown(words, field.role) if field and parts else None
        return Value(_storable(typed.values[code].as_py()), int(counts[code]), standard)

    described = ColumnProfile(
        sampled.name,
        rows,
        int(counts.sum()),
        distinct,
        tuple(map(value, shown.to_pylist())),
        suggest_missing(sampled, field.role if field else Role.TEXT, sample),
    )
    if not (field and parts):
        return described
    present = filled[typed.codes]
    blank = np.all([codes < 0 for _, codes in parts], axis=0)
    figures = {"set_aside": int(np.sum(blank & present))}
    if field.role in (Role.BIRTH_DATE, Role.BIRTH_DAY):
        values, codes = parts[0]
        uses = np.bincount(codes[present] + 1, minlength=len(values) + 1)[1:]
        dates = values.to_pylist()
        figures["impossible_dates"] = int(uses[[not is_possible(day) for day in dates]].sum())
        figures["partial_dates"] = int(uses[["?" in day for day in dates]].sum())
    return msgspec.structs.replace(described, **figures)


def _storable(text: str) -> str:
    """A value cut to what is shown, without the zero bytes that PostgreSQL refuses."""
    return text[:LONGEST_SHOWN].replace("\0", "\ufffd")


def _shown(words: list[str], role: Role) -> str:
    if role == Role.HOUSEHOLD:
        words = [word.replace(SCOPE_MARK, PART_MARK) for word in words]
    if not words or role not in DATE_ROLES:
        return _storable(" · ".join(words))
    day = words[0]
    return day[_DATE_SPANS[role]] if role in _DATE_SPANS else f"{day[:4]}-{day[4:6]}-{day[6:]}"
