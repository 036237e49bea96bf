"""Reading a table of outcomes and decisions, whose rows name records by id."""

import hashlib
from datetime import UTC

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags
from linkage.core.sides import SIDES, Side
from linkage.deciding import answers
from linkage.deciding.answers import Answer, column_of, plain
from linkage.errors import InputError
from linkage.reading import SourceTable
from review.models import Project
from review.models.decisions import Kind, Label
from review.services.decisions import write
from review.services.decisions.conflicts import check, claimed
from review.services.decisions.write import Change
from review.services.files import versions
from review.services.files.versions import row_numbering
from review.services.runs import people
from review.services.runs.index import RunIndex

MARK = "hearthlink_project"
MOST_ROWS = 100_000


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
        self.rows, self.cells = answers.answered_rows(table)
        if len(self.rows) > MOST_ROWS:
            raise InputError(f"{table.name} has over {MOST_ROWS:,} answers. Import it in parts.")
        self._refuse_another_projects()
        if numbering := row_numbering(self.index.run):
            given = column_of(table, "numbering")
            if given is None or {*given.take(self.rows).to_pylist()} - {numbering}:
                raise InputError(
                    "Ids here are row numbers, and a file has been replaced, so an older list "
                    f"would name other people. Export a new list, or if {table.name} follows "
                    f"today's rows, give it a numbering column that says “{numbering}”."
                )

    def _refuse_another_projects(self) -> None:
        """Ids often overlap between projects. A list with no mark is known by its names."""
        marks = column_of(self.table, MARK)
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
                theirs, ours = (np.array([*map(plain, c.to_pylist())], str) for c in (given, own))
                named |= theirs != ""
                agrees |= (theirs != "") & (theirs == ours)
        return ~agrees[named]

    def refuse(self, row: int, reason: str) -> None:
        reason = reason[0].lower() + reason[1:]
        self.problems.setdefault(row, f"Row {self.table.row_number(row)}: {reason}")

    def raise_problems(self, overrulable: bool = False) -> None:
        if self.problems:
            raise RowsError([self.problems[row] for row in sorted(self.problems)], overrulable)

    def changes(self) -> dict[Change, int]:
        """What the file asks for, and the first row that asks for each."""
        cells = answers.with_records(self.cells, self._records)
        outcomes = answers.outcome_words(self.project.outcome_codes)
        wanted: dict[Change, int] = {}
        first: dict[write.Subject | int, tuple[Change, int]] = {}
        for row, values in zip(self.rows.tolist(), cells, strict=True):
            try:
                for change in map(_change, answers.read_row(values, outcomes)):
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


def _change(answer: Answer) -> Change:
    kind = Kind[answer.subject.removeprefix("own_").upper()]
    if answer.subject in ("pair", "outcome"):
        return Change(kind, answer.record, answer.other, Label[answer.word.upper()])
    return Change(kind, answer.record, answer.other, Label.TEXT, answer.word)
