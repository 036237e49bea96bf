"""The worker's side of jobs: claim a step, hold its lease, and move the job on.

Brokers lose tasks and deliver them twice, so nothing here trusts a message. A step is claimed
by a conditional update, and only the attempt that holds it may finish it. Times are the
database's, as workers' clocks differ.
"""

import logging
import os
import pkgutil
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from linkage.errors import InputError
from review import services
from review.models import Job, Step, Worker
from review.services import jobs
from review.services.jobs.faults import (
    DISK_FULL,
    KEPT,
    NO_MEMORY,
    database_is_away,
    disk_is_full,
    memory_ran_out,
)

logger = logging.getLogger(__name__)
MAX_ATTEMPTS = 4


@cache
def load_handlers() -> None:
    for module in pkgutil.walk_packages(services.__path__, f"{services.__name__}."):
        import_module(module.name)


def worker_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def run(step_id: int) -> None:
    """Run a step, unless it is done, held by another worker or no longer wanted."""
    load_handlers()
    step = _claim(step_id)
    if step is None:
        return
    try:
        with _lease(step):
            outcome = jobs.STAGES[step.job.kind][step.stage].run(step.job, step.part)
            _finish(step, outcome or {})
    except jobs.Cancelled:
        _finish(step, {})
    except Exception as error:
        if database_is_away(error):
            raise  # The lease will lapse and the step be tried again.
        if not isinstance(error, InputError):
            logger.exception("Failed: %s", step)
        _fail(step, _explain(error, step))


def sweep() -> None:
    """Show that this worker lives, and send again whatever is overdue."""
    Worker.objects.update_or_create(name=worker_name(), defaults={"seen": Now()})
    Worker.objects.filter(seen__lt=Now() - 10 * settings.JOB_LEASE).delete()
    overdue = Step.objects.filter(job__state__in=Job.ACTIVE, due__lt=Now()).exclude(
        state=Step.State.DONE
    )
    for step in overdue.select_related("job"):
        again = {"state": Step.State.QUEUED, "due": Now() + settings.JOB_LEASE}
        same = Step.objects.filter(pk=step.pk, state=step.state, attempts=step.attempts)
        if not same.filter(due__lt=Now()).update(**again):
            continue
        if step.attempts < MAX_ATTEMPTS:
            jobs.send([step.pk])
        else:
            message = (
                f"The worker stopped {step.attempts} times at “{step.job.label}”. Most often it "
                "has run out of memory: give it more, or use stricter blocking passes, then try "
                f"again. {KEPT}"
            )
            jobs.end(step.job, Job.State.FAILED, error=message)


def hand_back() -> None:
    """On a clean stop, let the next sweep take this worker's steps without waiting."""
    mine = Step.objects.filter(worker=worker_name(), state=Step.State.RUNNING)
    mine.update(state=Step.State.QUEUED, attempts=F("attempts") - 1, due=Now())
    Worker.objects.filter(name=worker_name()).delete()


@transaction.atomic
def _claim(step_id: int) -> Step | None:
    job = Job.objects.filter(steps=step_id, state__in=Job.ACTIVE).first()
    if job is None:
        return None
    if jobs.is_outdated(job):
        jobs.restart_outdated(job.pk)
        return None
    claimed = Step.objects.filter(
        pk=step_id, state=Step.State.QUEUED, attempts__lt=MAX_ATTEMPTS
    ).update(
        state=Step.State.RUNNING,
        attempts=F("attempts") + 1,
        due=Now() + settings.JOB_LEASE,
        started=Now(),
        worker=worker_name(),
    )
    if not claimed:
        return None
    step = Step.objects.select_related("job__project", "job__user").get(pk=step_id)
    Job.objects.filter(pk=step.job_id, state=Job.State.QUEUED).update(state=Job.State.RUNNING)
    return step


def _held(step: Step) -> QuerySet[Step]:
    """The step, if no later attempt has taken it over."""
    return Step.objects.filter(pk=step.pk, attempts=step.attempts).exclude(state=Step.State.DONE)


@contextmanager
def _lease(step: Step) -> Iterator[None]:
    over = threading.Event()

    def renew() -> None:
        while not over.wait(settings.JOB_LEASE.total_seconds() / 4):
            with suppress(DatabaseError):
                _held(step).update(state=Step.State.RUNNING, due=Now() + settings.JOB_LEASE)
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        over.set()


@transaction.atomic
def _finish(step: Step, outcome: dict[str, object]) -> None:
    """Mark the step done. Whoever finishes a stage's last part queues the next stage."""
    job = Job.objects.select_for_update().filter(pk=step.job_id, state__in=Job.ACTIVE).first()
    if not _release(step) or job is None:
        return
    stages = jobs.STAGES[job.kind]
    parts = job.steps.filter(stage=job.stage)
    share = parts.filter(state=Step.State.DONE).count() / parts.count()
    job.result |= outcome
    job.progress = (job.stage + share) / len(stages)
    if share == 1:
        for job.stage in range(job.stage + 1, len(stages)):  # noqa: B020
            if count := stages[job.stage].parts(job):
                job.label = stages[job.stage].label
                jobs.queue_stage(job, count)
                break
        else:
            job.state, job.progress, job.finished = Job.State.DONE, 1, Now()
    job.save()


@transaction.atomic
def _fail(step: Step, message: str) -> None:
    if _release(step):
        jobs.end(step.job, Job.State.FAILED, error=message)


def _release(step: Step) -> bool:
    return bool(_held(step).update(state=Step.State.DONE, finished=Now()))


def _explain(error: Exception, step: Step) -> str:
    if isinstance(error, InputError):
        return str(error)
    if disk_is_full(error):
        return DISK_FULL
    if memory_ran_out(error):
        return NO_MEMORY
    return (
        f"Hearthlink met a fault of its own ({type(error).__name__}) at “{step.job.label}”. Try "
        f"again, and if it recurs report it with the worker's log for job {step.job_id}. {KEPT}"
    )
