"""Removing the copies of people's records that a broken upload or a killed server left behind."""

import shutil
import time
from contextlib import suppress

from django.conf import settings

from review.services.storage import tables

ABANDONED_SECONDS = 24 * 3600
EXPORTING = "hearthlink-export-"
"""How the temporary folder of an export that is made during a request is named."""
INVENTING = "hearthlink-invented-"
"""And that of the invented people on whom a worker warms up."""
TEMPORARY = ("tmp*.upload*", f"{EXPORTING}*", f"{INVENTING}*")
"""Django's copies of uploads, and those folders. Whatever else is there may still be wanted."""
PREPARING = "prepared-"
"""How the folder is named in which the set-up's check leaves its work for a run."""
ARCHIVING = "archiving-"
"""And the one that holds the database's rows on their way into an archive."""
WAITING = (
    *("projects/*/tmp/arriving/*", "restoring/*/*"),
    *(f"projects/*/tmp/{prefix}*" for prefix in (PREPARING, ARCHIVING)),
)


def discard_abandoned() -> None:
    places = {settings.FILE_UPLOAD_TEMP_DIR: TEMPORARY, tables.path_of(""): WAITING}
    for folder, patterns in places.items():
        for path in (path for pattern in patterns for path in folder.glob(pattern)):
            # What is in use, or has just gone, is left to the next sweep.
            with suppress(OSError):
                if path.stat().st_mtime > time.time() - ABANDONED_SECONDS:
                    continue
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
