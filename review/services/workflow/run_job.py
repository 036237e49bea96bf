"""A run as a job: the engine's stages from the stored files to the stored results.

Nothing that a run writes can be seen until `_publish` marks it finished, in one transaction.
Its pairs go into the database after that, by `stored_pairs`.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import pyarrow as pa
from django.db import transaction
from django.db.models import Count, Max, Min

from linkage import prepare, stages
from linkage.core.store import give_back_memory
from linkage.duplicates import stages as duplicates
from linkage.duplicates.people import ENDS
from linkage.results import TABLES, Report, TableName
from review.models import Job, Run
from review.services import jobs
from review.services.files import versions
from review.services.runs import results
from review.services.storage import tables
from review.services.workflow import adopting, preparing, setup, stored_pairs

KIND, ONE_FILE_KIND = "run", "dedupe"
LONG_PART = 0.5
"""Seconds. A longer part has used much memory, and a shorter one leaves its own to the next."""
UNRECORDED_STAGES = (
    *("Standardising the files", "Choosing blocking passes", "Blocking", "Estimating the model"),
    *("Scoring pairs", "Finding the leftover records", "Searching wider for the leftovers"),
    *("Weighing rivals and households", "Explaining the weights", "Gathering the results"),
    *("Storing the pairs", "Finishing"),
)
"""The stages of a run of version 0.1.0, whose jobs do not name their own."""


def _run(job: Job) -> Run:
    return Run.objects.select_related("project", "census_file", "survey_file").get(
        pk=job.args["run"]
    )


def _store(job: Job) -> tables.FolderStore:
    run = _run(job)
    return preparing.store_in(run.scratch_folder, [run.census_file, run.survey_file])


def _discard_pairs(job: Job) -> None:
    """Version 0.1.0 stored a run's pairs before it finished."""
    stored_pairs.delete(_run(job))


def _begin(job: Job, part: int) -> jobs.Outcome:
    run, store = _run(job), _store(job)
    spec, check = results.spec_of(run), setup.last_check(run.project)
    prepared = check is not None and preparing.take_over(check, run, store, spec)
    labels = tables.load_table(f"{run.folder}/labels.arrow") if run.labels_used else None
    census, survey = versions.source_table(run.census_file), versions.source_table(run.survey_file)
    stages.begin(store, census, survey, spec, labels)
    return {"prepared": prepared}


def _begin_one_file(job: Job, part: int) -> None:
    run = _run(job)
    duplicates.begin(_store(job), [versions.source_table(run.census_file)], results.spec_of(run))


def _engine_stage(stage: stages.Stage) -> jobs.JobStage:
    def parts(job: Job) -> int:
        done_already = stage in prepare.STAGES and job.result.get("prepared")
        return 0 if done_already else stage.parts(_store(job))

    def run(job: Job, part: int) -> None:
        started = time.monotonic()
        stage.run(_store(job), part)
        if time.monotonic() - started > LONG_PART:
            give_back_memory()

    return jobs.JobStage(stage.label, run, parts)


def _keep_result(job: Job, part: int) -> None:
    run, store = _run(job), _store(job)
    _keep_table(run, TABLES[part], stages.table(store, TABLES[part]))
    _keep_report(run, stages.report(store))
    give_back_memory()


def _keep_one_file(job: Job, part: int) -> None:
    run, result = _run(job), duplicates.result(_store(job))
    ends = dict(zip(ENDS, ("census_row", "survey_row"), strict=True))
    _keep_table(run, "pairs", result.pairs.rename_columns(ends))
    _keep_table(run, "census", result.records)
    _keep_report(run, result.report)


def _keep_table(run: Run, name: TableName, table: pa.Table) -> None:
    tables.save_table(f"{run.folder}/{name}.arrow", table.combine_chunks())


def _keep_report(run: Run, report: Report) -> None:
    Run.objects.filter(pk=run.pk, state=Run.State.PENDING).update(
        report=msgspec.to_builtins(report),
        upper=report.cutoffs.upper,
        lower=report.cutoffs.lower,
    )


@transaction.atomic
def _publish(job: Job, part: int) -> None:
    project = job.project.lock()
    # Ending the job in this transaction settles a race with Cancel one way or the other.
    if not jobs.end(job, Job.State.DONE, progress=1):
        return
    run = _run(job)
    run.state = Run.State.FINISHED
    run.save(update_fields=["state"])
    if project.adopted_run_id is None:
        adopting.adopt(run, job.user)
    stored_pairs.begin(run, job.user)
    transaction.on_commit(lambda: tables.delete_folder(run.scratch_folder))


class Timing(NamedTuple):
    label: str
    tasks: int
    workers: int
    seconds: float


def timings(run: Run) -> list[Timing]:
    """How long each stage took, from the start of its first task to the end of its last.

    Those that store the pairs follow the run's own, once they are done.
    """
    storing = stored_pairs.jobs_of(run).filter(state=Job.State.DONE).last()
    own = Job.objects.filter(run=run).first()
    found = _timings(own, own.result.get("stages", UNRECORDED_STAGES)) if own else []
    if storing:
        found += _timings(storing, [stage.label for stage in jobs.STAGES[storing.kind]])
    return found


def _timings(job: Job, labels: Sequence[str]) -> list[Timing]:
    done = job.steps.filter(finished__isnull=False).values("stage")
    rows = done.annotate(
        tasks=Count("id"),
        workers=Count("worker", distinct=True),
        took=Max("finished") - Min("started"),
    )
    named = dict(enumerate(labels))
    return [
        Timing(
            named.get(row["stage"], ""), row["tasks"], row["workers"], row["took"].total_seconds()
        )
        for row in rows.order_by("stage")
    ]


def discard_abandoned() -> None:
    """Remove what failed and cancelled runs wrote, once no worker is still writing it."""
    pending = Run.objects.filter(state=Run.State.PENDING).exclude(job__state__in=Job.ACTIVE)
    for run in pending.exclude(job__in=jobs.steps_in_hand().values("job")):
        tables.delete_folder(run.scratch_folder)
        tables.delete_folder(run.folder)
        stored_pairs.delete(run)
        Run.objects.filter(pk=run.pk).update(state=Run.State.ABANDONED)


jobs.STAGES[KIND] = [
    jobs.JobStage("Opening the files", _begin),
    *map(_engine_stage, stages.STAGES),
    jobs.JobStage("Gathering the results", _keep_result, lambda job: len(TABLES)),
    jobs.JobStage("Finishing", _publish),
]
jobs.STAGES[ONE_FILE_KIND] = [
    jobs.JobStage("Standardising the file", _begin_one_file),
    *map(_engine_stage, duplicates.STAGES),
    jobs.JobStage("Gathering the results", _keep_one_file),
    jobs.JobStage("Finishing", _publish),
]
jobs.VERSIONED |= dict.fromkeys(
    (KIND, ONE_FILE_KIND), jobs.Versioned(stages.engine_version, _discard_pairs)
)
