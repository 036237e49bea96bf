"""The web server, in one process or in several that take connections from the same socket."""

import gc
import multiprocessing
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait

from review.server.datafolder import keep_temporary_files

THREADS = 8


def serve(listener: socket.socket, when_ready: Callable[[], None]) -> None:
    """Answer requests until a KeyboardInterrupt."""
    import waitress
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.urls import reverse

    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=THREADS,
        connection_limit=500,
        url_scheme="https" if settings.PUBLIC_URL.startswith("https:") else "http",
        ident=None,
    )
    # Import every page now, and spare each later collection a 100 ms walk over those modules.
    reverse("projects")
    # Otherwise the first case would wait for one, and the first cutoff counts for the other.
    for module in ("pandas", "scipy.optimize"):
        import_module(module)
    gc.freeze()
    # A save holds its project's lock over a dozen queries, and by default would wait 5 ms after
    # each for any busy thread to yield, with every other clerk's save queued behind it.
    sys.setswitchinterval(0.0005)
    when_ready()
    server.run()


def serve_in_another_process(
    listener: socket.socket, lifeline: Connection, ready: threading.Event
) -> None:
    """Return when that process has ended, as it does once the far end of `lifeline` is closed."""
    heard, told = multiprocessing.Pipe(duplex=False)
    # Spawning hands over a socket on Windows too, and copies no thread or database connection.
    process = multiprocessing.get_context("spawn").Process(
        target=_serve_while_wanted, args=(listener, lifeline, told)
    )
    with heard, told:
        process.start()
        wait([heard, process.sentinel])
    ready.set()
    process.join()


def _serve_while_wanted(listener: socket.socket, lifeline: Connection, told: Connection) -> None:
    def stop_with_the_parent() -> None:
        wait([lifeline])
        signal.raise_signal(signal.SIGTERM)

    def stop(*_: object) -> None:
        # A service manager signals every process, and the parent's own request then follows.
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, stop)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=stop_with_the_parent, daemon=True).start()
        keep_temporary_files()
        serve(listener, lambda: told.send("ready"))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
