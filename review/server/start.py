"""`hearthlink start`: migrate, then serve the pages and keep a worker running until stopped."""

import errno
import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from linkage.cli import Parser
from linkage.errors import InputError
from review.server.datafolder import keep_temporary_files

WEB_THREADS = 8


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if options.data:
        os.environ["HEARTHLINK_DATA"] = options.data
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _listen(options.host, options.port) as listener:
        keep_temporary_files()
        _migrate()
        with nullcontext() if options.no_worker else _worker():
            _serve(listener)
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="hearthlink start", description="Run the web server and a worker until Ctrl-C."
    )
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    parser.add_argument("--data", metavar="DIR", help="default: HEARTHLINK_DATA or ~/.hearthlink")
    parser.add_argument("--host", default="127.0.0.1", help="default: this computer only")
    parser.add_argument("--no-worker", action="store_true", help="when workers run elsewhere")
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
def _worker() -> Iterator[None]:
    """Run a worker in a process of its own, where it cannot slow the pages; restart it if it dies.

    It leaves when its input closes, so it goes with this process even if that is killed.
    """
    command = [sys.executable, "-m", "review", "worker", "--until-input-closes"]
    theirs, ours = os.pipe()
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            subprocess.run(command, stdin=theirs, cwd=Path(__file__).parents[2])
            if not stopping.wait(1):
                print("The worker stopped. Starting another.", file=sys.stderr)

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(ours)
        supervisor.join()


def _serve(listener: socket.socket) -> None:
    import waitress
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.db import connection
    from django.urls import reverse

    from review.screens.links import invitation_path
    from review.services.projects import invitations

    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=WEB_THREADS,
        connection_limit=500,
        url_scheme="https" if settings.PUBLIC_URL.startswith("https:") else "http",
        ident=None,
    )
    address = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
    lines = [f"Hearthlink is running at {address}/", f"Its data is in {settings.DATA_DIR}"]
    if secret := invitations.first_account_secret():
        link = invitation_path(secret)
        lines += ["", "Open this one-time link to create the first account:", f"  {address}{link}"]
    connection.close()
    # Import every page now, and spare each later collection a 100 ms walk over those modules.
    reverse("projects")
    gc.freeze()
    # A save holds its project's lock over a dozen queries, and by default would wait 5 ms after
    # each for any busy thread to yield, with every other clerk's save queued behind it.
    sys.setswitchinterval(0.0005)
    print(*lines, "", "Press Ctrl-C to stop.", sep="\n", flush=True)
    server.run()
