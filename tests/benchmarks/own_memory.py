"""The memory that processes hold of their own, without the files that they map (Linux)."""

import re
import threading
from contextlib import contextmanager
from pathlib import Path


def own_megabytes(process):
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


@contextmanager
def watched(*processes):
    """A list that gains the largest process's megabytes fifty times a second."""

    def watch():
        while not over.wait(0.02):
            sizes.append(max(map(own_megabytes, processes)))

    over, sizes = threading.Event(), [max(map(own_megabytes, processes))]
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield sizes
    finally:
        over.set()
