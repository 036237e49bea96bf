"""Arrow tables in Django's storage, which web servers and workers share."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from django.core.files.storage import default_storage

from linkage.writing.durable import replacing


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


def load_table(name: str) -> pa.Table:
    """Map a table into memory; only the parts that are used are read."""
    return pa.ipc.open_file(pa.memory_map(default_storage.path(name))).read_all()


def delete_folder(name: str) -> None:
    shutil.rmtree(path_of(name), ignore_errors=True)


@dataclass(frozen=True)
class FolderStore:
    """The `linkage.stages.Store` of one run. Its tables are scratch, removed when the run ends."""

    folder: str

    def save(self, name: str, table: pa.Table) -> None:
        save_table(f"{self.folder}/{name}.arrow", table, durable=False)

    def load(self, name: str) -> pa.Table:
        return load_table(f"{self.folder}/{name}.arrow")
