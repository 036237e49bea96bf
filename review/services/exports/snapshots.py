"""One consistent view of a project to export from: a release, or the project at one moment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from django.core.files.storage import default_storage
from django.utils.text import slugify

from linkage.core.arrays import MISSING, Rows
from linkage.core.sides import SIDES, BySide, Side
from linkage.coverage import measure
from linkage.coverage.choices import CoverageChoices
from linkage.coverage.measure import Coverage
from linkage.deciding.rule import with_all_rows
from linkage.errors import InputError
from linkage.results import Cutoffs
from linkage.writing.formats import (
    BATCH_ROWS,
    FORMATS,
    in_batches,
    with_fields,
    write_bytes,
    write_table,
)
from review.models import Project, Release, Run
from review.services.coverage import studies
from review.services.coverage.choices import saved
from review.services.decisions import status
from review.services.decisions.history_table import decision_history
from review.services.decisions.status import Statuses
from review.services.exports.names import with_name_grades
from review.services.exports.summary import Summary, summarise, unfinished_work
from review.services.exports.tables import Tables
from review.services.files import versions
from review.services.runs import results


@dataclass(frozen=True)
class ExportKind:
    """A table that can be exported. `of_records` if the original fields can be joined to it."""

    label: str
    description: str
    of_records: bool = False
    formats: tuple[str, ...] = tuple(FORMATS)


KINDS = {
    "decisions": ExportKind(
        "Final decisions", "Each link and possible link, then each record in neither.", True
    ),
    "all_rows": ExportKind(
        "Final decisions, for all rows",
        "The same, but each duplicate of a linked person has that person's link.",
        True,
    ),
    "survey": ExportKind(
        "One row per survey record",
        "Its link, outcome, household and cluster, for estimation.",
        True,
    ),
    "census": ExportKind("One row per census record", "The same, from the census's side.", True),
    "households": ExportKind("Household links", "Each pair of households that share a link."),
    "pairs": ExportKind(
        "All stored pairs", "Non-links too, with the parts that add up to each weight.", True
    ),
    "coverage": ExportKind("Coverage table", "The population and net undercount, by stratum."),
    "household_rates": ExportKind("Households' match rates", "By the size of the household."),
    "content_error": ExportKind("Content error", "How far the files agree about linked people."),
    "coverage_sample": ExportKind(
        "The two samples", "Each record that the coverage table rests on, with its design."
    ),
    "history": ExportKind(
        "Decision history", "Every label, outcome, note and undo, with who and when."
    ),
    "model": ExportKind(
        "Fitted model",
        "The weight of each level of agreement. As JSON, the run's whole report.",
        formats=(*FORMATS, "json"),
    ),
    "spec": ExportKind(
        "Spec",
        "The settings that repeat the run. As JSON, it can be loaded again.",
        formats=(*FORMATS, "json"),
    ),
}
ABOUT_THE_RUN = ("model", "spec")
ONE_FILE_KINDS = {
    "people": ExportKind(
        "People", "One row for each record, with its person and whether it stands for them.", True
    ),
    "doubtful": ExportKind("Doubtful pairs", "The pairs that still wait for an answer."),
    **{name: KINDS[name] for name in ("history", *ABOUT_THE_RUN)},
}
EVERY_KIND = KINDS | ONE_FILE_KINDS
PERSON_KEYS = ("id", "person", "first_person", "second_person")


def kinds_of(project: Project) -> dict[str, ExportKind]:
    """The tables that a project can export, the usual one first."""
    return ONE_FILE_KINDS if project.one_file else KINDS


def kind_in(project: Project, name: str | None) -> str:
    """The table of this name, if the project has it, or with None its usual one."""
    kinds = kinds_of(project)
    if name is not None and name not in kinds:
        raise InputError(f"This project has no table “{name}”. It has: {', '.join(kinds)}.")
    return name or next(iter(kinds))


NAME_BYTES = 90
"""Of each name in a file's name, which most disks limit to 255 bytes."""

Progress = Callable[[float], None]


def slug(text: str, most: int = NAME_BYTES) -> str:
    """Text in any script, as a part of a file's name."""
    return slugify(text, allow_unicode=True).encode()[:most].decode(errors="ignore")


def unwatched(fraction: float) -> None:
    pass


def watched(rows: pa.RecordBatchReader, total: int, progress: Progress) -> pa.RecordBatchReader:
    """`rows`, reporting the share read. A cancelled job stops at the next report."""

    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        for batch in rows:
            progress(done / max(total, 1))
            done += len(batch)
            yield batch

    return pa.RecordBatchReader.from_batches(rows.schema, batches())


class Snapshot(ABC):
    project: Project
    run: Run
    cutoffs: Cutoffs
    place: int
    title: str
    unfinished: tuple[str, ...]
    choices: CoverageChoices
    release: Release | None = None

    @property
    @abstractmethod
    def summary(self) -> Summary: ...

    @property
    @abstractmethod
    def args(self) -> dict[str, Any]:
        """What `from_args` needs to see this same moment, in a worker."""

    @abstractmethod
    def rows(self, kind: str) -> tuple[pa.RecordBatchReader, int]:
        """One of KINDS, as exported, and how many rows it has."""

    @abstractmethod
    def records(self, side: Side) -> pa.Table:
        """A per-record table, without the name grades."""

    @cached_property
    def both_records(self) -> BySide[pa.Table]:
        return BySide.of(self.records)

    def all_rows(self) -> tuple[pa.RecordBatchReader, int]:
        """The decisions with each duplicate given its primary's link, unless a rule bars it."""

        def primaries(side: Side) -> Rows:
            records, run = self.records(side), results.run_table(self.run, side)
            rows = pc.index_in(records[f"primary_{side}_id"], records[f"{side}_id"])
            barred = run["ruled_apart"] if "ruled_apart" in run.column_names else False
            return np.where(barred, MISSING, rows.fill_null(MISSING))

        table = with_all_rows(self.rows("decisions")[0].read_all(), BySide.of(primaries))
        return table.to_reader(BATCH_ROWS), len(table)

    def coverage(self, choices: CoverageChoices | None = None) -> Coverage:
        """The estimates, by default on the snapshot's own choices. Raises InputError if none."""
        if choices is None or choices == self.choices:
            return self._own_coverage
        return self._measure(choices)

    @cached_property
    def _own_coverage(self) -> Coverage:
        return self._measure(self.choices)

    def _measure(self, choices: CoverageChoices) -> Coverage:
        if self.project.one_file:
            raise InputError("Coverage is estimated from two files: a census and a survey.")
        return measure.measure(studies.study_of(self.run, self.both_records), choices)

    def _coverage_rows(self, kind: str) -> tuple[pa.RecordBatchReader, int]:
        table = self.stamped(getattr(self.coverage(), kind))
        return table.to_reader(BATCH_ROWS), len(table)

    def original(self, side: Side) -> pa.Table:
        return versions.source_table(self.run.files[side]).data

    @property
    def statement(self) -> str:
        if self.unfinished:
            return f"Provisional, as review is unfinished: {'; '.join(self.unfinished)}."
        return "Review is finished."

    def stamped(self, table: pa.Table) -> pa.Table:
        """The table with a `review` column that says whether review was finished."""
        state = "unfinished" if self.unfinished else "finished"
        return table.append_column("review", pa.repeat(state, len(table)))

    def file_name(self, kind: str, ending: str) -> str:
        provisional = self.unfinished and kind not in ABOUT_THE_RUN
        release = self.release and (slug(self.release.name) or f"release-{self.release.number}")
        words = [slug(self.project.name), release, kind, provisional and "provisional"]
        return f"{'-'.join(word for word in words if word)}.{ending}"

    def write(
        self, kind: str, path: Path, fields: bool = False, progress: Progress = unwatched
    ) -> tuple[str, ...]:
        """Write one export, in the format that the suffix names, and return notes for the user."""
        if path.suffix.lower() == ".json" and kind in ABOUT_THE_RUN:
            report = results.report_of(self.run)
            content = report.spec if kind == "spec" else report
            write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n", path)
            return ()
        rows = watched(*self.rows(kind), progress)
        if EVERY_KIND[kind].of_records:
            sides = self.project.sides if fields else ()
            rows = with_fields(rows, *(self.original(s) if s in sides else None for s in SIDES))
        about = (
            self.statement,
            f"{EVERY_KIND[kind].label}, {self.title}.",
            f"{self.run}, UPPER {self.cutoffs.upper:.2f}, LOWER {self.cutoffs.lower:.2f}.",
        )
        return write_table(rows, path, about, PERSON_KEYS if self.project.one_file else ())


class Live(Snapshot):
    """The project as it stood when this was made, whatever clerks do meanwhile."""

    title = "working copy"

    def __init__(
        self,
        project: Project,
        statuses: Statuses,
        unfinished: Sequence[str] | None = None,
        choices: CoverageChoices | None = None,
    ) -> None:
        self.choices = choices or saved(project)
        self.project, self.statuses, self._tables = project, statuses, Tables(statuses)
        self.run, self.cutoffs, self.place = statuses.index.run, statuses.cutoffs, statuses.place
        self.unfinished = tuple(
            unfinished_work(project, statuses) if unfinished is None else unfinished
        )

    @property
    def args(self) -> dict[str, Any]:
        return {
            "run": self.run.number,
            "cutoffs": [self.cutoffs.upper, self.cutoffs.lower],
            "place": self.place,
            "unfinished": self.unfinished,
            "choices": msgspec.to_builtins(self.choices),
        }

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.project, self.statuses, self.unfinished)

    def records(self, side: Side) -> pa.Table:
        return self._tables.records(side)

    def rows(self, kind: str) -> tuple[pa.RecordBatchReader, int]:
        if kind == "all_rows":
            return self.all_rows()
        if kind in measure.TABLES:
            return self._coverage_rows(kind)
        table = self._table(kind)
        if kind in ("history", *ABOUT_THE_RUN):
            return table.to_reader(BATCH_ROWS), len(table)
        graded = kind in KINDS and KINDS[kind].of_records
        rows = with_name_grades(table, self.statuses) if graded else table
        return in_batches(rows, self.stamped), len(table)

    def _table(self, kind: str) -> pa.Table:
        if kind == "history":
            return decision_history(self.project, self.place)
        return self.records(kind) if kind in SIDES else getattr(self._tables, kind)()


class Frozen(Snapshot):
    """A release, read from the tables that were stored when it was signed off."""

    release: Release

    def __init__(self, release: Release) -> None:
        self.project, self.release, self.place = release.project, release, release.place
        self.run, self.cutoffs, self.title = release.run, release.cutoffs, f"release “{release}”"
        self.unfinished, self.choices = self.summary.unfinished, self.summary.choices

    @cached_property
    def summary(self) -> Summary:
        return msgspec.convert(self.release.summary, Summary)

    @cached_property
    def _own_coverage(self) -> Coverage:
        if self.summary.treatment is None:  # Releases of version 0.1.0 stored no estimates.
            return self._measure(self.choices)
        stored = {kind: self._file(kind).read().drop_columns("review") for kind in measure.TABLES}
        return Coverage(self.summary.treatment, **stored)

    @property
    def args(self) -> dict[str, Any]:
        return {"release": self.release.number}

    def records(self, side: Side) -> pa.Table:
        file = self._file(side)
        return file.read([name for name in file.schema_arrow.names if "_name_" not in name])

    def rows(self, kind: str) -> tuple[pa.RecordBatchReader, int]:
        if kind == "all_rows":
            return self.all_rows()
        if kind in measure.TABLES:
            return self._coverage_rows(kind)
        file = self._file(kind)
        batches = file.iter_batches(BATCH_ROWS)
        return pa.RecordBatchReader.from_batches(file.schema_arrow, batches), file.metadata.num_rows

    def _file(self, kind: str) -> pq.ParquetFile:
        return pq.ParquetFile(default_storage.path(f"{self.release.folder}/{kind}.parquet"))


def snapshot(project: Project, release: Release | None = None) -> Snapshot:
    return Frozen(release) if release else Live(project, status.statuses_of(project))


def from_args(project: Project, args: dict[str, Any]) -> Snapshot:
    if "release" in args:
        return Frozen(project.releases.get(number=args["release"]))
    run, cutoffs = project.runs.get(number=args["run"]), Cutoffs(*args["cutoffs"])
    statuses = status.statuses_of(project, run=run, cutoffs=cutoffs, place=args["place"])
    choices = msgspec.convert(args.get("choices"), CoverageChoices | None)
    return Live(project, statuses, args["unfinished"], choices)
