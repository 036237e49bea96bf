"""Telling the server's own failures apart, so that each can say what to do."""

import errno
import os

from django.db import InterfaceError, OperationalError

KEPT = "Your files and decisions are unharmed."
DISK_FULL = f"The server's disk is full. Free some space, then try again. {KEPT}"
NO_MEMORY = (
    "The server ran out of memory. Close other programs or give it more, then try again. A run "
    f"needs less with stricter blocking passes, or with HEARTHLINK_CONCURRENCY=1. {KEPT}"
)
WINDOWS_NO_MEMORY = (8, 14, 1450, 1455)
"""Windows' codes for a lack of memory, of system resources and of room in the paging file."""


def disk_is_full(error: BaseException | None) -> bool:
    """Whether an error, or one that Django or Kombu wrapped in it, means a full disk."""
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "pgcode", None) == "53100"
        or disk_is_full(error.__cause__)
    )


def memory_ran_out(error: BaseException | None) -> bool:
    """Whether an error, or one wrapped in it, means that the system refused memory."""
    return error is not None and (
        isinstance(error, MemoryError)
        or getattr(error, "errno", None) == errno.ENOMEM
        or getattr(error, "winerror", None) in WINDOWS_NO_MEMORY
        or getattr(error, "pgcode", None) == "53200"
        # A file that Arrow cannot map, and a thread with no room for its stack, have no code.
        or (isinstance(error, OSError) and os.strerror(errno.ENOMEM) in str(error))
        or (isinstance(error, RuntimeError) and str(error) == "can't start new thread")
        or memory_ran_out(error.__cause__)
    )


def database_is_away(error: BaseException | None) -> bool:
    lacking = disk_is_full(error) or memory_ran_out(error)
    return isinstance(error, OperationalError | InterfaceError) and not lacking
