"""Reading a table of outcomes and decisions, whose rows name records by id."""

import hashlib
import re
from collections.abc import Iterator
from datetime import UTC
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags
from linkage.core.sides import SIDES, Side
from linkage.deciding.rule import COMPUTER, RULE
from linkage.errors import InputError
from linkage.reading import SourceTable
from review.models import Project
from review.models.decisions import OUTCOMES, Kind, Label
from review.services.decisions import write
from review.services.decisions.conflicts import check, claimed
from review.services.decisions.write import Change
from review.services.files import versions
from review.services.files.versions import row_numbering
from review.services.runs import people
from review.services.runs.index import RunIndex

MARK = "hearthlink_project"
MOST_ROWS = 100_000
IDS = ("census_id", "survey_id")
ANSWERS = ("decision", "outcome", "primary_id", "note")
_DECISIONS = {
    **dict.fromkeys(("match", "link"), Label.MATCH),
    **dict.fromkeys(("nonmatch", "nonlink"), Label.NONMATCH),
    **dict.fromkeys(("unsure", "possible"), Label.UNSURE),
}


class RowsError(InputError):
    """`problems` has a sentence for each row that is wrong. `overrulable` ones only disagree."""

    def __init__(self, problems: list[str], overrulable: bool) -> None:
        super().__init__("Nothing was imported.")
        self.problems, self.overrulable = problems, overrulable


def project_mark(project: Project) -> str:
    """What a list carries to say whose it is. An archive, once restored, has the same."""
    return (
        "project-"
        + hashlib.sha256(project.created.astimezone(UTC).isoformat().encode()).hexdigest()[:12]
    )


class Sheet:
    """A table's answered `rows`, and the `problems` found in them so far."""

    def __init__(self, project: Project, index: RunIndex, table: SourceTable) -> None:
        self.project, self.index, self.table = project, index, table
        self.problems: dict[int, str] = {}
        self.outcomes = {
            **{_plain(word): (o, "") for o in OUTCOMES for word in (o.code, str(o.label))},
            **{_plain(code) or code: (Label.TEXT, code) for code in project.outcome_codes},
            **{code: (Label.TEXT, code) for code in project.outcome_codes},
        }
        found = {
            name: self._column(name) for name in (*IDS, *ANSWERS, "candidate_id", "decided_by")
        }
        present = {name for name, column in found.items() if column is not None}
        if not present & {*IDS} or not present & {"decision", "outcome", "note"}:
            raise InputError(
                f"{table.name} needs a survey_id or census_id column, "
                "and a decision, outcome or note column."
            )
        blank = pa.repeat("", len(table.data))
        cells = pa.table({name: found[name] if name in present else blank for name in found})
        answered = np.any([pc.not_equal(cells[name], "") for name in ANSWERS], axis=0)
        automatic = pc.is_in(cells["decided_by"], pa.array([COMPUTER, RULE]))
        self.rows = np.flatnonzero(answered & ~np.array(automatic))
        if len(self.rows) > MOST_ROWS:
            raise InputError(f"{table.name} has over {MOST_ROWS:,} answers. Import it in parts.")
        self.cells = cells.take(self.rows)
        self._refuse_another_projects()
        if numbering := row_numbering(self.index.run):
            given = self._column("numbering")
            if given is None or {*given.take(self.rows).to_pylist()} - {numbering}:
                raise InputError(
                    "Ids here are row numbers, and a file has been replaced, so an older list "
                    f"would name other people. Export a new list, or if {table.name} follows "
                    f"today's rows, give it a numbering column that says “{numbering}”."
                )

    def _refuse_another_projects(self) -> None:
        """Ids often overlap between projects. A list with no mark is known by its names."""
        marks = self._column(MARK)
        found = set() if marks is None else set(pc.unique(marks).to_pylist()) - {""}
        if found - {project_mark(self.project)}:
            raise InputError(f"{self.table.name} is another project's list.")
        if not found:
            strangers = np.concatenate([self._named_otherwise(side) for side in SIDES])
            if 2 * strangers.sum() > len(strangers):
                raise InputError(
                    f"Most names in {self.table.name} are not those that its ids have here, so "
                    "it seems to be another project's list."
                )

    def _named_otherwise(self, side: Side) -> Flags:
        """For each row with a known id and a name, whether no part of it is that record's."""
        facet = people.facets_of(self.index).get("name")
        typed = versions.source_table(self.index.files[side]).data
        nodes = self.index.nodes(self._records(f"{side}_id", side).fill_null(0).to_numpy())
        known = nodes != MISSING
        named, agrees = np.zeros((2, np.count_nonzero(known)), bool)
        for source in facet.sources[side] if facet else ():
            if (heading := f"{side}_{source.column}") in self.table.data.column_names:
                given = self.table.data[heading].take(self.rows[known])
                own = typed[source.column].take(self.index.rows(nodes[known]))
                theirs, ours = (np.array([*map(_plain, c.to_pylist())], str) for c in (given, own))
                named |= theirs != ""
                agrees |= (theirs != "") & (theirs == ours)
        return ~agrees[named]

    def _column(self, name: str) -> pa.ChunkedArray | None:
        """The reader numbers a heading that is repeated, as in "outcome 2"."""
        data, wanted = self.table.data, _plain(name)
        alike = [each for each in data.column_names if re.fullmatch(rf"{wanted}\d?", _plain(each))]
        if len(alike) > 1:
            raise InputError(f"{self.table.name} has more than one {name} column. Keep only one.")
        exact = alike and _plain(alike[0]) == wanted
        return pc.utf8_trim_whitespace(data[alike[0]]) if exact else None

    def refuse(self, row: int, reason: str) -> None:
        reason = reason[0].lower() + reason[1:]
        self.problems.setdefault(row, f"Row {self.table.row_number(row)}: {reason}")

    def raise_problems(self, overrulable: bool = False) -> None:
        if self.problems:
            raise RowsError([self.problems[row] for row in sorted(self.problems)], overrulable)

    def changes(self) -> dict[Change, int]:
        """What the file asks for, and the first row that asks for each."""
        cells = self.cells
        for side in SIDES:
            for column in (f"{side}_id", "primary_id", "candidate_id"):
                cells = cells.append_column(f"{column}:{side}", self._records(column, side))
        wanted: dict[Change, int] = {}
        first: dict[write.Subject | int, tuple[Change, int]] = {}
        for row, values in zip(self.rows.tolist(), cells.to_pylist(), strict=True):
            try:
                for change in self._read(values):
                    check(self.project, self.index, change)
                    claims = claimed(change.label, change.record, change.other)
                    keys: list[write.Subject | int] = [change.subject, *claims]
                    for key in keys:
                        earlier, at = first.setdefault(key, (change, row))
                        if earlier != change:
                            raise InputError(f"it contradicts row {self.table.row_number(at)}.")
                    wanted.setdefault(change, row)
            except InputError as error:
                self.refuse(row, str(error))
        self.raise_problems()
        return wanted

    def _records(self, column: str, side: Side) -> pa.ChunkedArray:
        """The Record of each id. The few ids wanted are hashed, and not the file's millions."""
        table, ids = self.index.tables[side].select(["id", "record"]), self.cells[column]
        named = table.filter(pc.is_in(table["id"], ids))
        return named["record"].take(pc.index_in(ids, named["id"]))

    def _read(self, cells: dict[str, Any]) -> Iterator[Change]:
        def record(column: str, side: str) -> int | None:
            if cells[column] and cells[f"{column}:{side}"] is None:
                raise InputError(f"the {side} has no record with the id “{cells[column][:60]}”.")
            return cells[f"{column}:{side}"]

        census, survey = record("census_id", "census"), record("survey_id", "survey")
        decision, outcome = _plain(cells["decision"]), cells["outcome"]
        outcome = outcome if outcome in self.outcomes else _plain(outcome)
        own = survey or census
        if own is None:
            raise InputError("it has neither a survey_id nor a census_id.")
        if cells["decision"] and decision not in _DECISIONS:
            raise InputError(f"“{cells['decision'][:60]}” is not match, non-match or unsure.")
        if cells["outcome"] and outcome not in self.outcomes:
            codes = ", ".join([*(label.code for label in OUTCOMES), *self.project.outcome_codes])
            raise InputError(f"the outcome “{cells['outcome'][:60]}” is not one of {codes}.")
        label, text = self.outcomes.get(outcome, (None, ""))
        if cells["primary_id"] and label != Label.DUPLICATE:
            raise InputError("a primary_id needs the outcome duplicate.")
        if decision and cells["candidate_id"] and not (census and survey):
            # A list's row asks about its candidate, and can give its own record an outcome too.
            candidate = record("candidate_id", "census" if survey else "survey")
            assert candidate
            pair = (own, candidate) if survey else (candidate, own)
            if label and _DECISIONS[decision] == Label.MATCH:
                raise InputError("a match takes no outcome.")
            yield Change(Kind.PAIR, *pair, _DECISIONS[decision])
            decision = ""
        if census and survey:
            if not decision or label:
                raise InputError("a row with both ids takes a decision; an outcome needs one id.")
            yield Change(Kind.PAIR, survey, census, _DECISIONS[decision])
        elif label and _DECISIONS.get(decision) != Label.MATCH:
            primary = record("primary_id", "survey" if survey else "census")
            yield Change(Kind.OUTCOME, own, primary, label, text)
        elif decision and not (decision == "nonlink" and cells["decided_by"]):
            # A decisions file has such a row for each record left over, and means no search by it.
            raise InputError("a decision needs both ids. For one record, give an outcome.")
        if cells["note"]:
            yield Change(Kind.NOTE, own, None, Label.TEXT, cells["note"].replace("\r\n", "\n"))


def _plain(text: str) -> str:
    """Without the case, spaces and punctuation that people vary."""
    return re.sub(r"[\W_]", "", text).casefold()
