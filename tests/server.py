"""`hearthlink start` as a real process."""

import re
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

HEARTHLINK = (sys.executable, "-m", "review")


class Server(NamedTuple):
    process: subprocess.Popen
    url: str
    first_account_link: str | None


@contextmanager
def started(data, *options, command=HEARTHLINK, **popen):
    """Start on a free port, in a process group of its own, and wait until it is ready."""
    arguments = [*command, "start", "--port", "0", "--data", data, *options]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, text=True, start_new_session=True, **popen
    ) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = process.stdout.readline()
                assert line, "The server stopped."
                printed += line
            url, *links = re.findall(r"https?://\S+", printed)
            yield Server(process, url.rstrip("/"), links[0] if links else None)
        finally:
            process.terminate()
