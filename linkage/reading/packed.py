"""Unpacking gzip and zip files, within the limits."""

import gzip
import shutil
import zipfile
from pathlib import Path, PurePosixPath

from linkage.errors import InputError
from linkage.reading import limits

BLOCK = 1 << 20
TABLES = {
    *(".csv", ".tsv", ".tab", ".psv", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".parquet", ".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"),
}


def unpack_gzip(path: Path, folder: Path, name: str) -> Path:
    """Unpack a gzip. It does not state its size, so the limits are checked block by block."""
    target = folder / "table"
    with path.open("rb") as file, gzip.open(file) as packed, target.open("wb") as unpacked:
        while block := packed.read(BLOCK):
            limits.check_unpacked(name, file.tell(), unpacked.tell() + len(block))
            unpacked.write(block)
    return target


def unpack_zip(
    path: Path, folder: Path, name: str, member: str | None
) -> tuple[Path, str, tuple[str, ...]]:
    """Unpack one table. Returns its path, its name in the zip and the names of all the tables."""
    size = path.stat().st_size
    with zipfile.ZipFile(path) as package:
        files = {
            info.filename: PurePosixPath(info.filename).suffix.lower()
            for info in package.infolist()
            if not info.is_dir() and not PurePosixPath(info.filename).name.startswith(".")
        }
        tables = tuple(file for file in files if files[file] in TABLES) or tuple(files)
        if not tables:
            raise InputError(f"{name} is empty.")
        if member is None and len(tables) == 1:
            member = tables[0]
        if member not in files:
            raise SeveralTables(name, tables)
        catalogues = [file for file in files if files[file] == ".sas7bcat"]
        for file, target in zip([member, *catalogues], ["table", "table.sas7bcat"], strict=False):
            info = package.getinfo(file)
            if info.flag_bits & 1:
                raise InputError(f"{name} is protected by a password. Unpack it first.")
            limits.check_unpacked(name, size, info.file_size)
            with package.open(info) as packed, (folder / target).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked, BLOCK)
    return folder / "table", member, tables


class SeveralTables(InputError):
    """A zip holds more than one table, and none of them was chosen."""

    def __init__(self, name: str, members: tuple[str, ...]) -> None:
        listed = ", ".join(members[:10]) + ", …" * (len(members) > 10)
        super().__init__(f"{name} holds these files: {listed}. Choose one, or zip it by itself.")
        self.members = members
