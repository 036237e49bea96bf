"""Starting and adopting runs, and reading what they found. `linking` does the work."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from linkage.core.sides import SIDES
from linkage.errors import InputError
from linkage.results import Level, Report, Term
from linkage.spec import Spec
from review.models import Job, Pair, Project, Run
from review.services.files import versions
from review.services.jobs import submit
from review.services.storage import activity, tables

TableName = Literal["pairs", "census", "survey"]


class Part(NamedTuple):
    """One addend of a pair's weight. `level` is None for a blank field or a term without levels."""

    term: Term
    level: Level | None
    weight: float


@transaction.atomic
def start_run(
    project: Project, user: User | None, spec: Spec | None = None, labels: pa.Table | None = None
) -> Run:
    """Link the current files. `labels` has census_row, survey_row and match, in those files."""
    from review.services.workflow import run_job, setup

    project.lock()
    if running := active_run(project):
        raise InputError(f"{running} is still going. Wait for it to finish, or cancel it.")
    census, survey = (versions.current_file(project, side) for side in SIDES)
    if census is None or survey is None:
        raise InputError("Upload both the census file and the survey file first.")
    run = Run.objects.create(
        project=project,
        number=(project.runs.aggregate(last=Max("number"))["last"] or 0) + 1,
        user=user,
        census_file=census,
        survey_file=survey,
        spec=msgspec.to_builtins(spec or setup.spec_for_run(project)),
        labels_used=0 if labels is None else len(labels),
    )
    if labels is not None and len(labels):
        tables.save_table(f"{run.folder}/labels.arrow", labels)
    run.job = submit.submit(project, user, run_job.KIND, run=run.pk)
    run.save(update_fields=["job"])
    activity.record(project, user, "run_started", run=run.number, method=spec_of(run).method)
    return run


def active_run(project: Project) -> Run | None:
    return project.runs.filter(state=Run.State.PENDING, job__state__in=Job.ACTIVE).first()


@transaction.atomic
def adopt(run: Run, user: User | None) -> None:
    """Make a run the one that clerks work on. Their decisions are the project's, and stay."""
    from review.services.workflow.reopening import end_stranded_reviews

    if not run.finished:
        raise InputError(f"{run} has not finished, so it cannot be adopted.")
    if Project.objects.filter(pk=run.project_id).exclude(adopted_run=run).update(adopted_run=run):
        activity.record(run.project, user, "run_adopted", run=run.number)
    run.project.adopted_run = run
    end_stranded_reviews(run.project, user)


def outdated(run: Run) -> bool:
    """Whether a file has been replaced or appended to since the run."""
    current = [versions.current_file(run.project, side) for side in SIDES]
    return current != [run.census_file, run.survey_file]


def spec_of(run: Run) -> Spec:
    return msgspec.convert(run.spec, Spec)


def report_of(run: Run) -> Report:
    return msgspec.convert(run.report, Report)


def run_table(run: Run, name: TableName) -> pa.Table:
    """One of a `Result`'s tables, mapped into memory, with Record pks added.

    The records' tables gain `record`. The pairs gain `census`, `survey` and `household`,
    the survey record's.
    """
    return _run_table(run, run.created.timestamp(), name)


@lru_cache(maxsize=12)
def _run_table(run: Run, created: float, name: TableName) -> pa.Table:
    """Runs hash by pk alone, and a database that is restored or flushed gives pks out again."""
    table = tables.load_table(f"{run.folder}/{name}.arrow")
    if name != "pairs":
        datafile = run.census_file if name == "census" else run.survey_file
        return table.append_column("record", pa.array(versions.record_pks(datafile)))
    for side in SIDES:
        records = run_table(run, side)
        table = table.append_column(side, records["record"].take(table[f"{side}_row"]))
    households = run_table(run, "survey")["household"]
    return table.append_column("household", households.take(table["survey_row"]))


def pair_ids(run: Run, side: str, record_pks: Sequence[int]) -> list[int]:
    """The ids of the run's Pairs that hold any of these records."""
    datafile = getattr(run, f"{side}_file")
    wanted = np.isin(versions.record_pks(datafile), record_pks)
    rows = tables.load_table(f"{run.folder}/pairs.arrow")[f"{side}_row"].to_numpy()
    return ((run.pk << Pair.ROW_BITS) + np.flatnonzero(wanted[rows])).tolist()


def explain(run: Run, row: int) -> list[Part]:
    """The parts that add up to the weight of one row of the run's pairs (`Pair.row`)."""
    pairs = run_table(run, "pairs")
    levels, parts = pairs["levels"][row].as_py(), pairs["parts"][row].as_py()
    return [
        Part(term, term.levels[level] if 0 <= level < len(term.levels) else None, weight)
        for term, level, weight in zip(report_of(run).fit.terms, levels, parts, strict=True)
    ]
