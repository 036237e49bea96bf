"""`hearthlink start`: migrate, then serve the pages and keep a worker running until stopped."""

import errno
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from linkage.cli import Parser
from linkage.errors import InputError
from review.server import environment, web
from review.server.datafolder import keep_temporary_files

MOST_WEB_PROCESSES = 64
"""More is surely a slip: each holds its own copy of the runs in use, and database connections."""


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if options.data:
        os.environ["HEARTHLINK_DATA"] = options.data
    processes = _web_processes(options.web_processes)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _listen(options.host, options.port) as listener:
        keep_temporary_files()
        _migrate()
        # One for all: Ctrl-C ends the worker too, and it must not be replaced while others stop.
        stopping = threading.Event()
        with (
            nullcontext() if options.no_worker else _worker(stopping),
            _more_web_processes(listener, processes - 1, stopping) as others_ready,
        ):
            web.serve(listener, partial(_announce, listener, others_ready))
    return 0


def _web_processes(asked: int | None) -> int:
    count = environment.positive("HEARTHLINK_WEB_PROCESSES", 1) if asked is None else asked
    if count not in range(1, MOST_WEB_PROCESSES + 1):
        raise InputError(f"The number of web processes must be from 1 to {MOST_WEB_PROCESSES}.")
    return int(count)


def _parser() -> Parser:
    parser = Parser(
        prog="hearthlink start", description="Run the web server and a worker until Ctrl-C."
    )
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    parser.add_argument("--data", metavar="DIR", help="default: HEARTHLINK_DATA or ~/.hearthlink")
    parser.add_argument("--host", default="127.0.0.1", help="default: this computer only")
    parser.add_argument("--no-worker", action="store_true", help="when workers run elsewhere")
    parser.add_argument(
        "--web-processes", type=int, metavar="N", help="default: HEARTHLINK_WEB_PROCESSES or 1"
    )
    return parser


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 1 << 16:
        raise InputError(f"There is no port {port}. Choose one from 1024 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use. Stop what is using it, or choose another "
                f"with --port {port + 1}."
            ) from error
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error


def _migrate() -> None:
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    call_command("clearsessions")


@contextmanager
def _worker(stopping: threading.Event) -> Iterator[None]:
    """Run a worker in a process of its own, where it cannot slow the pages.

    It leaves when its input closes, so it goes with this process even if that is killed.
    """
    command = [sys.executable, "-m", "review", "worker", "--until-input-closes"]
    theirs, ours = os.pipe()
    run = partial(subprocess.run, command, stdin=theirs, cwd=Path(__file__).parents[2])
    with _kept_running("The worker", [run], stopping, stop=partial(os.close, ours)):
        yield


@contextmanager
def _more_web_processes(
    listener: socket.socket, count: int, stopping: threading.Event
) -> Iterator[list[threading.Event]]:
    """Yields an event for each, which is set once it answers. They too go with this process."""
    theirs, ours = multiprocessing.Pipe(duplex=False)
    ready = [threading.Event() for _ in range(count)]
    runs = [partial(web.serve_in_another_process, listener, theirs, each) for each in ready]
    with _kept_running("A web process", runs, stopping, stop=ours.close):
        yield ready


@contextmanager
def _kept_running(
    name: str,
    runs: Sequence[Callable[[], object]],
    stopping: threading.Event,
    stop: Callable[[], None],
) -> Iterator[None]:
    """Each of `runs` runs a process to its end, and is called again until `stop` ends them."""

    def supervise(run: Callable[[], object]) -> None:
        while not stopping.is_set():
            run()
            if not stopping.wait(1):
                print(f"{name} stopped. Starting another.", file=sys.stderr)

    supervisors = [threading.Thread(target=supervise, args=[run]) for run in runs]
    try:
        for supervisor in supervisors:
            supervisor.start()
        yield
    finally:
        stopping.set()
        stop()
        for supervisor in filter(threading.Thread.is_alive, supervisors):
            supervisor.join()


def _announce(listener: socket.socket, others_ready: list[threading.Event]) -> None:
    from django.conf import settings
    from django.db import connection

    from review.screens.links import invitation_path
    from review.services.projects import invitations

    address = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
    lines = [f"Hearthlink is running at {address}/", f"Its data is in {settings.DATA_DIR}"]
    if secret := invitations.first_account_secret():
        link = invitation_path(secret)
        lines += ["", "Open this one-time link to create the first account:", f"  {address}{link}"]
    connection.close()
    for ready in others_ready:
        ready.wait()
    print(*lines, "", "Press Ctrl-C to stop.", sep="\n", flush=True)
