"""Arrow tables in Django's storage, which web servers and workers share."""

import gc
import logging
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

import pyarrow as pa
from django.core.files.storage import default_storage

from linkage.writing.durable import replacing

logger = logging.getLogger(__name__)
UNDELETED = "undeleted"
"""Holds an empty file named after each folder that could not be deleted yet."""


def path_of(name: str) -> Path:
    return Path(default_storage.path(name))


def save_table(name: str, table: pa.Table, durable: bool = True) -> None:
    """Write whole or not at all, so a reader or a second writer never meets half a file."""
    path = path_of(name)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = pa.ipc.IpcWriteOptions(unify_dictionaries=True)
    with (
        replacing(path, durable) as draft,
        draft.open("wb") as file,
        pa.ipc.new_file(file, table.schema, options=options) as writer,
    ):
        writer.write_table(table)


def link_table(name: str, saved: str) -> None:
    """Give a saved table a second name: a hard link where that works, and else a copy."""
    path = path_of(name)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as draft:
        if os.name != "nt":  # Windows would hold both names while either is mapped.
            with suppress(OSError):  # Many network drives have no hard links.
                os.link(path_of(saved), draft)
        if not draft.exists():
            shutil.copyfile(path_of(saved), draft)


def load_table(name: str) -> pa.Table:
    """Map a table into memory; only the parts that are used are read."""
    return pa.ipc.open_file(pa.memory_map(default_storage.path(name))).read_all()


def delete_folder(name: str) -> bool:
    """Whether the folder is gone. If it is not, `finish_deleting` goes on trying.

    Windows deletes no file that a process has open or mapped.
    """
    folder, note = path_of(name), _note_of(name)
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        gc.collect()  # A table stays mapped until the cycles that hold it are collected.
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        note.unlink(missing_ok=True)
        return True
    if not note.exists():
        logger.warning("%s is in use or protected. It will be deleted as soon as it can be.", name)
        note.parent.mkdir(mode=0o700, exist_ok=True)
        note.touch()
    return False


def undeleted() -> list[str]:
    """The folders that should be gone, and are not."""
    return sorted(unquote(note.name) for note in path_of(UNDELETED).glob("*"))


def finish_deleting() -> None:
    for name in undeleted():
        delete_folder(name)


def is_kept(name: str) -> bool:
    """Whether a folder exists, and neither it nor one around it is waiting to be deleted."""
    around = map(str, (name, *PurePosixPath(name).parents[:-1]))
    return path_of(name).is_dir() and not any(_note_of(each).exists() for each in around)


def size_of(name: str) -> int:
    """The bytes of the files in a folder."""
    total = 0
    for path in path_of(name).rglob("*"):
        with suppress(FileNotFoundError):  # A worker may be removing its scratch files.
            total += path.stat().st_size if path.is_file() else 0
    return total


def _note_of(name: str) -> Path:
    return path_of(f"{UNDELETED}/{quote(name, safe='')}")


@dataclass(frozen=True)
class FolderStore:
    """The `linkage.stages.Store` of one run. Its tables are scratch, removed when the run ends.

    `given` has the files of tables that are stored already, which are not written again.
    """

    folder: str
    given: Mapping[str, str] = field(default_factory=dict)

    def save(self, name: str, table: pa.Table) -> None:
        if name not in self.given:
            save_table(f"{self.folder}/{name}.arrow", table, durable=False)

    def load(self, name: str) -> pa.Table:
        return load_table(self.given.get(name, f"{self.folder}/{name}.arrow"))

    def release(self, pattern: str) -> None:
        """The tables stay: they take no memory, and a step that was sent twice may read them."""
