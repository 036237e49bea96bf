"""Opening and checking an archive, which may be damaged or forged."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pyarrow as pa
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError

from linkage.errors import InputError
from linkage.reading import limits
from review.services.jobs.faults import disk_is_full, memory_ran_out
from review.services.projects.archive import contents

MANIFEST_BYTES = 20 * 10**6
SAFE_PATH = re.compile(r"(?!tmp/)\w[\w.-]{0,99}(/\w[\w.-]{0,99}){0,9}", re.ASCII)
FAULTS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, pa.ArrowException),
    *(msgspec.DecodeError, ValueError, LookupError, TypeError, OverflowError),
    *(ValidationError, DataError, IntegrityError),
)


class Versioned(msgspec.Struct):
    format: int


@contextmanager
def opened(path: Path, name: str) -> Iterator[tuple[zipfile.ZipFile, contents.Manifest]]:
    """The archive and its manifest. Any fault in what they hold becomes an InputError."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            limits.check_unpacked(name, path.stat().st_size, unpacked)
            with archive.open(contents.MANIFEST) as file:
                text = file.read(MANIFEST_BYTES)
            known = {model._meta.label_lower for model in contents.archived_models()}
            if msgspec.json.decode(text, type=Versioned).format > contents.FORMAT:
                raise too_new(name)
            manifest = msgspec.json.decode(text, type=contents.Manifest)
            if not known.issuperset(manifest.tables):
                raise too_new(name)
            if "review.project" not in manifest.tables:
                raise ValueError("There is no project.")
            if not all(map(SAFE_PATH.fullmatch, manifest.files)):
                raise ValueError("A file lies outside the project's folder.")
            yield archive, manifest
    except InputError:
        raise
    except (*FAULTS, OSError) as error:
        if disk_is_full(error) or memory_ran_out(error):
            raise
        raise _damaged(name) from error


def check_start(path: Path, name: str) -> None:
    """Refuse what is plainly no zip, without unpacking anything."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _damaged(name)


def _damaged(name: str) -> InputError:
    return InputError(
        f"{name} is not a Hearthlink archive, or is damaged or cut short. Nothing was "
        "restored. Copy it again, or make a new one."
    )


def too_new(name: str) -> InputError:
    return InputError(f"{name} was made by a later Hearthlink. Upgrade, then restore it.")


def unpack(archive: zipfile.ZipFile, member: str, target: Path) -> Path:
    """Copy one member out of the zip, testing its checksum and any Arrow table in it."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with archive.open(member) as packed, target.open("wb") as file:
        shutil.copyfileobj(packed, file, 1 << 20)
    if target.suffix == ".arrow":
        # Arrow trusts a table's offsets, and bad ones would read other memory.
        with pa.memory_map(str(target)) as mapped:
            pa.ipc.open_file(mapped).read_all().validate(full=True)
    return target
