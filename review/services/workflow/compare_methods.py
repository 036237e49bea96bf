"""Comparing the linkage methods on a project's files, as a job."""

from dataclasses import dataclass

import msgspec
import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from linkage.accuracy.truth import Truth
from linkage.compare import MethodScores, compare_methods
from linkage.core.arrays import MISSING, Ints
from linkage.deciding.rule import Status
from linkage.errors import InputError
from linkage.spec import Spec
from review.models import Job, Project, Run, TruthFile
from review.services import jobs
from review.services.accuracy.truth import truth_for
from review.services.decisions import status, status_tables
from review.services.files import versions
from review.services.runs import results
from review.services.workflow import refit

KIND = "comparison"
FEWEST_LABELS = 50
"""With fewer, the project's links are little more than the adopted method's own answer."""


@dataclass(frozen=True)
class Reference:
    """What the methods would be judged against."""

    truth_file: TruthFile | None
    labels: int

    @property
    def enough(self) -> bool:
        return self.truth_file is not None or self.labels >= FEWEST_LABELS


def reference(project: Project) -> Reference:
    return Reference(
        TruthFile.objects.filter(project=project).first(), sum(refit.label_counts(project))
    )


@transaction.atomic
def start(project: Project, user: User, paper_blocking: bool) -> Job:
    project.lock()
    run = status.adopted_run(project)
    if not reference(project).enough:
        raise InputError(f"Upload a truth file, or label at least {FEWEST_LABELS} pairs, first.")
    if project.jobs.filter(kind=KIND, state__in=Job.ACTIVE).exists():
        raise InputError("The methods are being compared already.")
    return jobs.submit(project, user, KIND, run=run.number, paper_blocking=paper_blocking)


def latest(project: Project, **conditions: object) -> Job | None:
    return project.jobs.filter(kind=KIND, **conditions).order_by("pk").last()


def comparison_of(job: Job) -> MethodScores:
    return msgspec.convert(job.result["comparison"], MethodScores)


@jobs.handler(KIND, "Comparing the methods")
def _compare(job: Job) -> jobs.Outcome:
    project = job.project
    run = project.runs.get(number=job.args["run"])
    judged_by = reference(project)
    truth, undecided = truth_for(run), None
    if truth is None:
        if judged_by.truth_file:
            raise InputError("The truth file names no pair of records in the adopted run's files.")
        truth, undecided = _reviewed_links(project, run)

    comparison = compare_methods(
        versions.source_table(run.census_file),
        versions.source_table(run.survey_file),
        truth,
        _spec(run, job.args["paper_blocking"]),
        undecided=undecided,
        progress=lambda step, done, parts: jobs.progress(job, done / parts, step),
    )
    return {
        "comparison": msgspec.to_builtins(comparison),
        "method": results.spec_of(run).method,
        "truth_file": judged_by.truth_file.name if judged_by.truth_file else "",
        "labels": judged_by.labels,
        "undecided": 0 if undecided is None else len(undecided),
    }


def _spec(run: Run, paper_blocking: bool) -> Spec:
    """The run's fields and settings, with each method free to propose its passes."""
    spec = results.report_of(run).spec
    published = spec.published
    if paper_blocking:
        published = msgspec.structs.replace(published, blocking="1990", later_pass=False)
    return msgspec.structs.replace(spec, passes=(), published=published)


def _reviewed_links(project: Project, run: Run) -> tuple[Truth, Ints]:
    """The project's links as they stand, and the survey rows that still await a clerk."""
    records = status_tables.records_table(status.statuses_of(project, run=run), "survey")
    partner = records["partner_row"].to_numpy()
    linked = np.flatnonzero(partner != MISSING)
    decisions = records["decision"].combine_chunks().indices.to_numpy()
    return Truth(partner[linked], linked), np.flatnonzero(decisions == Status.POSSIBLE)
