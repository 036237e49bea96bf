"""The private folder that holds the embedded database, the projects' files and the secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from linkage.errors import InputError


def data_folder() -> Path:
    """HEARTHLINK_DATA, or ~/.hearthlink, made if need be and closed to other users."""
    folder = Path(os.environ.get("HEARTHLINK_DATA") or "~/.hearthlink").expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            folder.chmod(0o700)
        for name in ("files", "queue", "tmp"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"The data folder {folder} cannot be used: {error.strerror}.") from error
    # A worker that this process starts may have another working directory.
    os.environ["HEARTHLINK_DATA"] = str(folder)
    return folder


def keep_temporary_files() -> None:
    """Have waitress, SQLite and other libraries spool only into the data folder."""
    tempfile.tempdir = str(data_folder() / "tmp")
    os.environ.update(dict.fromkeys(("TMPDIR", "TMP", "SQLITE_TMPDIR"), tempfile.tempdir))


def secret_key(folder: Path) -> str:
    """The installation's key, made once. Processes that start together all get the same one."""
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()
