"""Receiving a large file in pieces, so that a dropped connection costs only one of them."""

import errno
import shutil
from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

from linkage.errors import InputError
from linkage.reading import limits
from review.services.jobs.faults import DISK_FULL, disk_is_full
from review.services.storage import tables

SPARE_BYTES = 50 * 10**6
"""Left free, so that an upload cannot stop clerks' decisions from being saved."""
INTERRUPTED = "The upload was interrupted, and nothing was changed. Choose the file again."


def path_of(folder: str, token: UUID) -> Path:
    return tables.path_of(f"{folder}/{token.hex}")


def receive(folder: str, token: UUID, size: int, offset: int, blocks: Iterable[bytes]) -> None:
    """Write one piece of a file of `size` bytes. A piece may be sent again."""
    limits.check_size("The file", size)
    path = path_of(folder, token)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if offset == 0:
            path.touch(mode=0o600)
        if not path.exists() or offset > path.stat().st_size:
            raise InputError(INTERRUPTED)
        if shutil.disk_usage(path).free < size - offset + SPARE_BYTES:
            raise OSError(errno.ENOSPC, DISK_FULL)
        with path.open("r+b") as file:
            file.seek(offset)
            for block in blocks:
                if file.tell() + len(block) > size:
                    raise InputError(INTERRUPTED)
                file.write(block)
    except (InputError, OSError) as error:
        path.unlink(missing_ok=True)
        if disk_is_full(error):
            raise InputError(DISK_FULL) from error
        raise


def whole(folder: str, token: UUID, size: int) -> Path:
    """The file, if all of it came."""
    path = path_of(folder, token)
    if not path.exists() or path.stat().st_size != size:
        path.unlink(missing_ok=True)
        raise InputError(INTERRUPTED)
    return path
