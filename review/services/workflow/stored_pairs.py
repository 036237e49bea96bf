"""Copying a finished run's pairs into the database, while clerks already work on the run.

The application reads pairs from the run's own table, so only SQL has to wait for these.
`Run.storing_pairs` is set until the last is there, and keeps the run out of `candidate_pairs`.
"""

import threading
import time
from contextlib import suppress

import numpy as np
import pyarrow as pa
from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from review.models import Job, Pair, Run
from review.services import jobs
from review.services.runs import results
from review.services.storage.bulk import copy_rows

KIND = "store_pairs"
PAIRS_PER_PART = 100_000
"""Few enough to share evenly, and for clerks to wait only a moment for SQLite's writer."""
LEASES_BEFORE_RESUMING = 10
"""Five minutes by default: time to free a full disk, or to finish deleting the project."""
PAUSE_PER_PAIR = 1e-6
"""Seconds. After a part, that is the tenth of a second in which a waiting writer asks again."""
_sqlite_turn = threading.Lock()


def begin(run: Run, user: User | None) -> None:
    """Have the workers store a run's pairs. Call it in the transaction that finishes the run."""
    Run.objects.filter(pk=run.pk).update(storing_pairs=True)
    jobs.submit(run.project, user, KIND, run=run.pk)


def jobs_of(run: Run) -> QuerySet[Job]:
    """The attempts to store a run's pairs, the latest last."""
    return Job.objects.filter(project=run.project_id, kind=KIND, args__run=run.pk).order_by("pk")


def unfinished_job(run: Run) -> Job | None:
    """The latest attempt, unless every pair is there."""
    return jobs_of(run).last() if run.storing_pairs else None


def resume_stopped() -> None:
    """Try again wherever storing failed or was cancelled, until every pair is there."""
    unfinished = Run.objects.filter(state=Run.State.FINISHED, storing_pairs=True)
    lately = Now() - LEASES_BEFORE_RESUMING * settings.JOB_LEASE
    for run in unfinished.select_related("project"):
        in_hand = jobs_of(run).exclude(finished__lt=lately)
        if in_hand.exists():
            continue
        with transaction.atomic():
            run.project.lock()
            if unfinished.filter(pk=run.pk).exists() and not in_hand.exists():
                begin(run, None)


def store_now(run: Run) -> None:
    """Store them all in this process, as restoring an archive does."""
    for part in _parts(run):
        _store_part(run, part)
    _mark_stored(run)


def delete(run: Run) -> None:
    """Remove them a part at a time, and by their ids, which alone have an index."""
    first = run.pk << Pair.ROW_BITS
    own = Pair.objects.filter(pk__gte=first, pk__lt=first + (1 << Pair.ROW_BITS))
    if last := own.order_by("pk").last():
        for start in range(first, last.pk + 1, PAIRS_PER_PART):
            own.filter(pk__gte=start, pk__lt=start + PAIRS_PER_PART).delete()


def _parts(run: Run) -> range:
    return range(len(results.run_table(run, "pairs")) // PAIRS_PER_PART + 1)


def _store_part(run: Run, part: int) -> None:
    start = part * PAIRS_PER_PART
    pairs = results.run_table(run, "pairs").slice(start, PAIRS_PER_PART)
    first = (run.pk << Pair.ROW_BITS) + start
    # The ids are the same on every attempt, so one that is taken shows that the part is there.
    if not len(pairs) or Pair.objects.filter(pk=first).exists():
        return
    census, survey = results.run_table(run, "census"), results.run_table(run, "survey")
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
    with suppress(IntegrityError):  # Another attempt has just stored it.
        copy_rows(Pair, rows)


def _store_in_turn(job: Job, part: int) -> None:
    """SQLite has one writer and no queue, so parts without a gap would keep every clerk waiting."""
    run = _run(job)
    if connection.vendor != "sqlite" or len(_parts(run)) == 1:
        _store_part(run, part)
        return
    with _sqlite_turn:
        _store_part(run, part)
        time.sleep(PAIRS_PER_PART * PAUSE_PER_PAIR)


def _mark_stored(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(storing_pairs=False)


def _run(job: Job) -> Run:
    return Run.objects.select_related("census_file", "survey_file").get(pk=job.args["run"])


jobs.STAGES[KIND] = [
    jobs.JobStage(
        "Storing the pairs",
        run=_store_in_turn,
        parts=lambda job: len(_parts(_run(job))),
    ),
    jobs.JobStage("Opening the pairs to SQL", lambda job, part: _mark_stored(_run(job))),
]
