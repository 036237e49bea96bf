"""A worker process: Celery's consumer, and beside it the sweep for lost work."""

import logging
import os
import signal
import threading
import time
from typing import Any

from celery import signals
from django.conf import settings
from django.db import close_old_connections

from review.celery import app
from review.services import steps

logger = logging.getLogger(__name__)


def run() -> None:
    steps.load_handlers()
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
def keep_our_logging(**_: Any) -> None:
    """Any receiver of this signal stops Celery from installing its own handlers."""


@signals.worker_init.connect
def start_sweeping(**_: Any) -> None:
    threading.Thread(target=_sweep_for_ever, daemon=True).start()


@signals.worker_ready.connect
def on_ready(sender: Any, **_: Any) -> None:
    # The pool's threads cannot wake the event loop, which would acknowledge a finished task,
    # and so take the next one, up to a second late.
    sender.timer.call_repeatedly(0.02, lambda: None)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, _leave)


def _sweep_for_ever() -> None:
    while True:
        try:
            close_old_connections()
            steps.sweep()
        except Exception as error:
            logger.warning("The database did not answer (%s); trying again.", type(error).__name__)
        time.sleep(min(settings.JOB_LEASE.total_seconds() / 4, 3))


def _leave(*_: Any) -> None:
    """Stop at once. A step can take minutes and cannot be interrupted, but is safe to repeat."""
    farewell = threading.Thread(target=steps.hand_back, daemon=True)
    farewell.start()
    farewell.join(2)
    os._exit(0)
