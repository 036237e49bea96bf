"""The table in which outcomes and decisions come back from the field, and what its rows say."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Rows
from linkage.core.sides import SIDES, Side, opposite
from linkage.deciding.rule import COMPUTER, RULE
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.standardise.movers import Mover, mover_of

IDS = ("census_id", "survey_id")
ANSWERS = ("decision", "outcome", "primary_id", "note", "mover_status")
NOT_PEOPLE = ("duplicate", "out_of_scope")
CLOSING = ("no_match", "confirmed", *NOT_PEOPLE)
"""The outcomes which say that a record has no link."""
OUTCOMES = (*CLOSING, "follow_up", "unresolved")
_SPELT_OUT = {
    "no match after search": "no_match",
    "awaiting field follow-up": "follow_up",
    "confirmed in the field": "confirmed",
    "correct": "confirmed",
    "erroneous": "out_of_scope",
    "fictitious": "out_of_scope",
}
_DECISIONS = {
    **dict.fromkeys(("match", "link"), "match"),
    **dict.fromkeys(("nonmatch", "nonlink"), "nonmatch"),
    **dict.fromkeys(("unsure", "possible"), "unsure"),
}


@dataclass(frozen=True)
class Answer:
    """One thing that a row says about a `record` of one `side`.

    A pair's record is the survey's, and `other` the census's; a duplicate's `other` is its
    primary. `word` is a decision, an outcome, a mover status or a note's text.
    """

    subject: Literal["pair", "outcome", "own_outcome", "mover_status", "note"]
    side: Side
    record: int
    other: int | None
    word: str


def plain(text: str) -> str:
    """Without the case, spaces and punctuation that people vary."""
    return re.sub(r"[\W_]", "", text).casefold()


def column_of(table: SourceTable, name: str) -> pa.ChunkedArray | None:
    """The reader numbers a heading that is repeated, as in "outcome 2"."""
    data, wanted = table.data, plain(name)
    alike = [each for each in data.column_names if re.fullmatch(rf"{wanted}\d?", plain(each))]
    if len(alike) > 1:
        raise InputError(f"{table.name} has more than one {name} column. Keep only one.")
    exact = alike and plain(alike[0]) == wanted
    return pc.utf8_trim_whitespace(data[alike[0]]) if exact else None


def answered_rows(table: SourceTable) -> tuple[Rows, pa.Table]:
    """The rows in which a person gave an answer, and their cells under the standard headings."""
    found = {n: column_of(table, n) for n in (*IDS, *ANSWERS, "candidate_id", "decided_by")}
    present = {name for name, column in found.items() if column is not None}
    if not present & {*IDS} or not present & {*ANSWERS} - {"primary_id"}:
        raise InputError(
            f"{table.name} needs a survey_id or census_id column, "
            "and a decision, outcome, mover_status or note column."
        )
    blank = pa.repeat("", len(table.data))
    cells = pa.table({name: found[name] if name in present else blank for name in found})
    answered = np.any([pc.not_equal(cells[name], "") for name in ANSWERS], axis=0)
    automatic = pc.is_in(cells["decided_by"], pa.array([COMPUTER, RULE]))
    rows = np.flatnonzero(answered & ~np.array(automatic))
    return rows, cells.take(rows)


def with_records(cells: pa.Table, find: Callable[[str, Side], pa.ChunkedArray]) -> list[dict]:
    """The rows as `read_row` takes them. `find` numbers a column's ids, with null for strangers."""
    for side in SIDES:
        for column in (f"{side}_id", "primary_id", "candidate_id"):
            cells = cells.append_column(f"{column}:{side}", find(column, side))
    return cells.to_pylist()


def outcome_words(own: Sequence[str]) -> dict[str, tuple[str, bool]]:
    """Each spelling's outcome, and whether that is one of a project's `own`."""
    standard = dict(zip(OUTCOMES, OUTCOMES, strict=True)) | _SPELT_OUT
    return {
        **{plain(word): (code, False) for word, code in standard.items()},
        **{plain(code) or code: (code, True) for code in own},
        **{code: (code, True) for code in own},
    }


def read_row(cells: dict[str, Any], outcomes: dict[str, tuple[str, bool]]) -> Iterator[Answer]:
    """Raises InputError with a reason that reads on from "Row 5: "."""

    def record(column: str, side: Side) -> int | None:
        if cells[column] and cells[f"{column}:{side}"] is None:
            raise InputError(f"the {side} has no record with the id “{cells[column][:60]}”.")
        return cells[f"{column}:{side}"]

    census, survey = record("census_id", "census"), record("survey_id", "survey")
    side: Side = "census" if survey is None else "survey"
    own, partner = (census, None) if survey is None else (survey, census)
    if own is None:
        raise InputError("it has neither a survey_id nor a census_id.")
    decision, typed = _DECISIONS.get(plain(cells["decision"])), cells["outcome"]
    if cells["decision"] and not decision:
        raise InputError(f"“{cells['decision'][:60]}” is not match, non-match or unsure.")
    outcome, is_own = outcomes.get(typed) or outcomes.get(plain(typed), ("", False))
    if typed and not outcome:
        codes = ", ".join(dict.fromkeys(code for code, _ in outcomes.values()))
        raise InputError(f"the outcome “{typed[:60]}” is not one of {codes}.")
    if cells["primary_id"] and outcome != "duplicate":
        raise InputError("a primary_id needs the outcome duplicate.")
    if decision and cells["candidate_id"] and partner is None:
        # A list's row asks about its candidate, and can give its own record an outcome too.
        candidate = record("candidate_id", opposite(side))
        assert candidate is not None
        if outcome and decision == "match":
            raise InputError("a match takes no outcome.")
        pair = (own, candidate) if side == "survey" else (candidate, own)
        yield Answer("pair", "survey", *pair, decision)
        decision = None
    if partner is not None:
        if not decision or outcome:
            raise InputError("a row with both ids takes a decision; an outcome needs one id.")
        yield Answer("pair", side, own, partner, decision)
    elif outcome and decision != "match":
        primary = record("primary_id", side)
        yield Answer("own_outcome" if is_own else "outcome", side, own, primary, outcome)
    elif decision and not (plain(cells["decision"]) == "nonlink" and cells["decided_by"]):
        # A decisions file has such a row for each record left over, and means no search by it.
        raise InputError("a decision needs both ids. For one record, give an outcome.")
    if typed := cells["mover_status"]:
        if side != "survey":
            raise InputError("only a survey record has a mover status.")
        if (status := mover_of(typed)) < 0:
            codes = ", ".join(each.code for each in Mover)
            raise InputError(f"the mover status “{typed[:60]}” is not one of {codes}.")
        yield Answer("mover_status", side, own, None, Mover(status).code)
    if cells["note"]:
        yield Answer("note", side, own, None, cells["note"].replace("\r\n", "\n"))
