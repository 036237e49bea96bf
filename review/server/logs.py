"""Logs that say where something failed without saying whose data it was."""

import logging
import traceback
from typing import Any

from django.conf import settings


class PrivateFormatter(logging.Formatter):
    """Leaves out exceptions' messages, which quote rows and values, and requests' paths."""

    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        # A path can hold an invitation's secret; the route says as much without it.
        if match := getattr(getattr(record, "request", None), "resolver_match", None):
            status = getattr(record, "status_code", "")
            record = logging.makeLogRecord(
                vars(record) | {"msg": "%s at /%s", "args": (status, match.route)}
            )
        record.exc_text = None
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        if settings.DEBUG:
            return super().formatException(ei)
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + f"{kind.__module__}.{kind.__qualname__}"
