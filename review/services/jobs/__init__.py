"""Submitting, watching and cancelling long work. `steps` is the worker's side of it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from review.models import Job, Project, Step, Worker
from review.services.jobs.faults import DISK_FULL, disk_is_full

logger = logging.getLogger(__name__)
TASK = "hearthlink.run_step"
Outcome = dict[str, Any] | None


class Cancelled(Exception):
    """Raised inside a job's own code, to stop it, once the job is no longer wanted."""


@dataclass(frozen=True)
class JobStage:
    """Work in independent parts. A part may be run twice, even twice at once."""

    label: str
    run: Callable[[Job, int], Outcome]
    parts: Callable[[Job], int] = lambda job: 1


@dataclass(frozen=True)
class Versioned:
    """A kind of job whose stages hand on work that only the same `version` of the code can read.

    Under another version the job starts again, once `discard` has undone what it had stored.
    """

    version: Callable[[], str]
    discard: Callable[[Job], None]


STAGES: dict[str, Sequence[JobStage]] = {}
VERSIONED: dict[str, Versioned] = {}


def handler(
    kind: str, label: str
) -> Callable[[Callable[[Job], Outcome]], Callable[[Job], Outcome]]:
    """Register a job of one step, in any module of `review.services`.

    What it returns becomes `job.result`, and an InputError's message becomes `job.error`.
    If its worker dies it is run again from the start.
    """

    def register(function: Callable[[Job], Outcome]) -> Callable[[Job], Outcome]:
        STAGES[kind] = [JobStage(label, lambda job, part: function(job))]
        return function

    return register


@transaction.atomic
def submit(project: Project, user: User | None, kind: str, /, **args: Any) -> Job:
    job = Job(project=project, user=user, kind=kind, args=args)
    _start(job)
    return job


def _start(job: Job) -> None:
    stages = STAGES[job.kind]
    job.stage, job.progress, job.label, job.result = 0, 0, stages[0].label, {}
    if job.kind in VERSIONED:
        labels = [stage.label for stage in stages]
        job.result = {"version": VERSIONED[job.kind].version(), "stages": labels}
    job.save()
    queue_stage(job, stages[0].parts(job))


def is_outdated(job: Job) -> bool:
    """Whether another version of the code began the job."""
    return job.kind in VERSIONED and job.result.get("version") != VERSIONED[job.kind].version()


@transaction.atomic
def restart_outdated(job_id: int) -> None:
    """Start an outdated job again, unless it has ended or another worker has just done so."""
    job = Job.objects.select_for_update().filter(pk=job_id, state__in=Job.ACTIVE).first()
    if job and is_outdated(job):
        job.steps.all().delete()
        VERSIONED[job.kind].discard(job)
        _start(job)


def queue_stage(job: Job, parts: int) -> None:
    due = Now() + settings.JOB_LEASE
    steps = Step.objects.bulk_create(
        Step(job=job, stage=job.stage, part=part, due=due) for part in range(parts)
    )
    transaction.on_commit(partial(send, [step.pk for step in steps]))


def send(step_ids: Sequence[int]) -> None:
    """Tell the workers. If the broker is down the steps stay queued, and are sent again."""
    from review.server.celery import app  # Celery is slow to load, and most requests send nothing.

    try:
        for step_id in step_ids:
            app.send_task(TASK, (step_id,), ignore_result=True)
    except Exception as error:
        if disk_is_full(error):  # The embedded broker is a folder.
            end(Job.objects.get(steps=step_ids[0]), Job.State.FAILED, error=DISK_FULL)
        else:
            logger.warning("The broker could not be reached; the work will be sent again.")


def progress(job: Job, fraction: float, label: str | None = None) -> None:
    """Report from inside a handler, outside any transaction. Raises Cancelled if it was."""
    job.label = label or job.label
    running = Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE)
    if not running.update(progress=fraction, label=job.label):
        raise Cancelled


def cancel(job: Job) -> bool:
    """Stop a job or, if it has handed over since its page was drawn, the one that carries on."""
    if end(job, Job.State.CANCELLED):
        return True
    successors = Job.objects.filter(project=job.project_id, args__follows=job.pk)
    return any(cancel(successor) for successor in successors)


def hand_over(job: Job, successor: Job) -> None:
    """End a job in the transaction that submits its successor, so that Cancel stops one of them."""
    if not end(job, Job.State.DONE, progress=1):
        raise Cancelled
    successor.args["follows"] = job.pk
    successor.save(update_fields=["args"])


def end(job: Job, state: Job.State, **fields: Any) -> bool:
    """End a job, unless it has ended already."""
    active = Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE)
    return bool(active.update(state=state, finished=Now(), **fields))


def steps_in_hand() -> QuerySet[Step]:
    """The steps that a living worker is running, even if their job has been cancelled."""
    return Step.objects.filter(state=Step.State.RUNNING, due__gt=Now())


def living_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gt=Now() - settings.JOB_LEASE)
