"""Writing a file so that readers, even after a power cut, find all of it or none of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_SUFFIX = ".draft"


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """A draft to write to, which replaces `path` if the block succeeds and is deleted if not.

    Scratch files, which need not survive a power cut, are quicker with `durable=False`.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}{DRAFT_SUFFIX}")
    try:
        yield draft
        if durable:
            move_into_place(draft, path)
        else:
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def move_into_place(draft: Path, path: Path) -> None:
    """Rename a file or folder, with its content on the disk before its new name is."""
    flush(draft)
    draft.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    """Wait until the disk holds a file's bytes, or a folder's list of names."""
    if not path.is_dir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        return
    # Windows and some network drives cannot flush a folder.
    with suppress(OSError):
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
