"""Files that are made during the request."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from shutil import copyfileobj

import pyarrow as pa
from django.conf import settings
from django.http import FileResponse

from linkage.writing.formats import write_table
from review.services.exports.snapshots import slug
from review.services.storage import activity
from review.services.storage.litter import EXPORTING
from review.views.access import Request


def send(name: str, write: Callable[[Path], object]) -> FileResponse:
    """The copy that is sent has no name on disk, so nothing outlives the response."""
    copy = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
    with tempfile.TemporaryDirectory(prefix=EXPORTING, dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        write(Path(folder) / name)
        with (Path(folder) / name).open("rb") as file:
            copyfileobj(file, copy)
    copy.seek(0)
    return FileResponse(copy, as_attachment=True, filename=name)


def send_table(request: Request, table: pa.Table, what: str) -> FileResponse:
    """Send a page's own table as CSV, and note it in the activity log."""
    response = send(f"{slug(what, 200)}.csv", lambda path: write_table(table, path))
    activity.record(request.member.project, request.user, "exported", what=what, format="csv")
    return response
