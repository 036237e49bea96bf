"""A run as a job: the engine's stages between reading the files and storing the pairs.

Nothing that a run writes can be seen until `_publish` marks it finished, in one transaction.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from django.db import IntegrityError, transaction
from django.db.models import Count, Max, Min

from linkage import stages
from linkage.duplicates import stages as duplicates
from linkage.duplicates.people import ENDS
from linkage.results import Report
from review.models import Job, Pair, Run, Step
from review.services import jobs
from review.services.files import versions
from review.services.runs import results
from review.services.storage import tables
from review.services.storage.bulk import copy_rows
from review.services.workflow import adopting

KIND, ONE_FILE_KIND = "run", "dedupe"
PAIRS_PER_PART = 100_000
"""Few enough to share evenly, and for clerks to wait only a moment for SQLite's writer."""
UNRECORDED_STAGES = (
    *("Standardising the files", "Choosing blocking passes", "Blocking", "Estimating the model"),
    *("Scoring pairs", "Finding the leftover records", "Searching wider for the leftovers"),
    *("Weighing rivals and households", "Explaining the weights", "Gathering the results"),
    *("Storing the pairs", "Finishing"),
)
"""The stages of a run of version 0.1.0, whose jobs do not name their own."""


def _run(job: Job) -> Run:
    return Run.objects.select_related("project").get(pk=job.args["run"])


def _store(job: Job) -> tables.FolderStore:
    return tables.FolderStore(f"{_run(job).scratch_folder}/{stages.engine_version()}")


def _discard_pairs(job: Job) -> None:
    _run(job).pairs.all().delete()


def _begin(job: Job, part: int) -> None:
    run = _run(job)
    labels = tables.load_table(f"{run.folder}/labels.arrow") if run.labels_used else None
    census, survey = versions.source_table(run.census_file), versions.source_table(run.survey_file)
    stages.begin(_store(job), census, survey, results.spec_of(run), labels)


def _begin_one_file(job: Job, part: int) -> None:
    run = _run(job)
    duplicates.begin(_store(job), [versions.source_table(run.census_file)], results.spec_of(run))


def _engine_stage(stage: stages.Stage) -> jobs.JobStage:
    return jobs.JobStage(
        stage.label,
        run=lambda job, part: stage.run(_store(job), part),
        parts=lambda job: stage.parts(_store(job)),
    )


def _keep_result(job: Job, part: int) -> jobs.Outcome:
    result = stages.result(_store(job))
    found = {"pairs": result.pairs, "census": result.census, "survey": result.survey}
    return _keep(_run(job), result.report, found)


def _keep_one_file(job: Job, part: int) -> jobs.Outcome:
    result = duplicates.result(_store(job))
    pairs = result.pairs.rename_columns(dict(zip(ENDS, ("census_row", "survey_row"), strict=True)))
    return _keep(_run(job), result.report, {"pairs": pairs, "census": result.records})


def _keep(run: Run, report: Report, found: dict[str, pa.Table]) -> jobs.Outcome:
    for name, table in found.items():
        tables.save_table(f"{run.folder}/{name}.arrow", table.combine_chunks())
    Run.objects.filter(pk=run.pk, state=Run.State.PENDING).update(
        report=msgspec.to_builtins(report),
        upper=report.cutoffs.upper,
        lower=report.cutoffs.lower,
    )
    return {"pairs": len(found["pairs"])}


def store_pairs(run: Run) -> None:
    """Fill the Pair table from a run's own table of pairs, as after restoring an archive."""
    for part in range(_parts(len(results.run_table(run, "pairs")))):
        _store_part(run, part)


def _parts(pairs: int) -> int:
    return math.ceil(pairs / PAIRS_PER_PART)


def _store_part(run: Run, part: int) -> None:
    start = part * PAIRS_PER_PART
    pairs = results.run_table(run, "pairs").slice(start, PAIRS_PER_PART)
    census, survey = results.run_table(run, "census"), results.run_table(run, "survey")
    first = (run.pk << Pair.ROW_BITS) + start
    columns = ("weight", "own_weight", "probability", "assigned", "needs_review")
    rows = pa.table(
        {
            "id": np.arange(first, first + len(pairs)),
            "run_id": np.full(len(pairs), run.pk),
            "census_id": census["record"].take(pairs["census_row"]),
            "survey_id": survey["record"].take(pairs["survey_row"]),
            "household": survey["household"].take(pairs["survey_row"]),
        }
        | {name: pairs[name] for name in columns}
    )
    # The ids are the same on every attempt, so a clash means that the part is already there.
    with suppress(IntegrityError):
        copy_rows(Pair, rows)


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
    transaction.on_commit(lambda: tables.delete_folder(run.scratch_folder))


class Timing(NamedTuple):
    label: str
    tasks: int
    workers: int
    seconds: float


def timings(run: Run) -> list[Timing]:
    """How long each stage took, from the start of its first task to the end of its last."""
    done = Step.objects.filter(job__run=run, finished__isnull=False).values("stage")
    rows = done.annotate(
        tasks=Count("id"),
        workers=Count("worker", distinct=True),
        took=Max("finished") - Min("started"),
    )
    job = Job.objects.filter(run=run).first()
    labels = dict(enumerate(job.result.get("stages", UNRECORDED_STAGES) if job else ()))
    return [
        Timing(
            labels.get(row["stage"], ""), row["tasks"], row["workers"], row["took"].total_seconds()
        )
        for row in rows.order_by("stage")
    ]


def discard_abandoned() -> None:
    """Remove what failed and cancelled runs wrote, once no worker is still writing it."""
    pending = Run.objects.filter(state=Run.State.PENDING).exclude(job__state__in=Job.ACTIVE)
    for run in pending.exclude(job__in=jobs.steps_in_hand().values("job")):
        tables.delete_folder(run.scratch_folder)
        tables.delete_folder(run.folder)
        run.pairs.all().delete()
        Run.objects.filter(pk=run.pk).update(state=Run.State.ABANDONED)


_STORING = [
    jobs.JobStage(
        "Storing the pairs",
        run=lambda job, part: _store_part(_run(job), part),
        parts=lambda job: _parts(job.result["pairs"]),
    ),
    jobs.JobStage("Finishing", _publish),
]
jobs.STAGES[KIND] = [
    jobs.JobStage("Standardising the files", _begin),
    *map(_engine_stage, stages.STAGES),
    jobs.JobStage("Gathering the results", _keep_result),
    *_STORING,
]
jobs.STAGES[ONE_FILE_KIND] = [
    jobs.JobStage("Standardising the file", _begin_one_file),
    *map(_engine_stage, duplicates.STAGES),
    jobs.JobStage("Gathering the results", _keep_one_file),
    *_STORING,
]
jobs.VERSIONED |= dict.fromkeys(
    (KIND, ONE_FILE_KIND), jobs.Versioned(stages.engine_version, _discard_pairs)
)
