"""Telling the server's own failures apart, so that each can say what to do."""

import errno

from django.db import InterfaceError, OperationalError

KEPT = "Your files and decisions are unharmed."
DISK_FULL = f"The server's disk is full. Free some space, then try again. {KEPT}"


def disk_is_full(error: BaseException | None) -> bool:
    """Whether an error, or one that Django or Kombu wrapped in it, means a full disk."""
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "pgcode", None) == "53100"
        or disk_is_full(error.__cause__)
    )


def database_is_away(error: BaseException | None) -> bool:
    return isinstance(error, OperationalError | InterfaceError) and not disk_is_full(error)
