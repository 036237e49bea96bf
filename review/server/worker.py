"""A worker process: Celery's consumer, and beside it the sweep for lost work."""

import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from celery.worker import state
from django.conf import settings
from django.db import close_old_connections

from review.server import warming
from review.server.celery import app
from review.services.decisions import import_job
from review.services.exports import downloads
from review.services.jobs import steps
from review.services.projects.archive import restoring
from review.services.storage import litter, tables
from review.services.workflow import run_job, stored_pairs

logger = logging.getLogger(__name__)
LULL_SECONDS = 3
"""This long without a task shows that no job is merely between two of its stages."""


def run(until_input_closes: bool) -> None:
    _leave_on_signals()
    if until_input_closes:
        _watch_input()
    steps.load_handlers()
    # Celery would run Django's checks, which import every page.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # As root, Celery advises an option of its own command, which this one does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    _in_background(_sweep_for_ever)
    _in_background(warm_up)
    if settings.REDIS_URL:
        app.steps["consumer"].add(KeepAwake)
    # Threads share compiled kernels and mapped files, and the engine releases the GIL.
    app.Worker(
        pool_cls="threads",
        concurrency=settings.WORKER_CONCURRENCY,
        hostname=steps.worker_name(),
        quiet=True,
        redirect_stdouts=False,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """Any receiver of this signal stops Celery from installing its own handlers."""


@signals.worker_ready.connect
def _take_back_the_signals(**_: Any) -> None:
    _leave_on_signals()


class KeepAwake(bootsteps.StartStopStep):
    """The pool's threads cannot wake the event loop, which would take the next task a second late.

    A consumer's steps start again on each connection, which drops the timers of the last.
    """

    def start(self, consumer: Any) -> None:
        consumer.timer.call_repeatedly(0.02, lambda: None)


def _in_background(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _sweep_for_ever() -> None:
    while True:
        try:
            close_old_connections()
            # A worker that cannot hear of work must not be shown as alive.
            with app.connection_for_read() as broker:
                broker.ensure_connection(max_retries=0)
            steps.sweep()
            run_job.discard_abandoned()
            downloads.discard_expired()
            import_job.discard_expired()
            restoring.discard_unseen_failures()
            litter.discard_abandoned()
            tables.finish_deleting()
            stored_pairs.resume_stopped()
        except Exception as error:
            kind = f"{type(error).__module__}.{type(error).__name__}"
            logger.warning("The database or the broker did not answer (%s); trying again.", kind)
        time.sleep(min(settings.JOB_LEASE.total_seconds() / 4, 3))


def warm_up() -> None:
    """Compile what every run needs at once, and the rest when there is nothing else to do."""
    try:
        warming.for_any_run()
        for compile_kernels in (warming.for_the_case_screen, warming.for_larger_files):
            _wait_for_a_lull()
            compile_kernels()
    except Exception:
        logger.warning("Warming up failed, so the first run may be slower.", exc_info=True)


def _wait_for_a_lull() -> None:
    while True:
        begun = state.all_total_count[0]
        time.sleep(LULL_SECONDS)
        if begun == state.all_total_count[0] and not state.active_requests:
            return


def _leave_on_signals() -> None:
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: _leave())


def _watch_input() -> None:
    """Leave when standard input closes.

    The pipe is moved aside first. On Windows a library that looks at standard input as it loads,
    as SciPy's do, would wait for ever behind the pending read.
    """
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        os.read(pipe, 1)
        _leave()

    _in_background(wait)


def _leave() -> None:
    """Stop at once. A step can take minutes and cannot be interrupted, but is safe to repeat."""
    _in_background(steps.hand_back).join(2)
    os._exit(0)
