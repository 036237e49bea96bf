"""Kombu's filesystem transport, made safe against a reader that is quicker than the writer.

The original writes a message under its final name, and its reader takes no lock. An empty
file, from that race or a full disk, then stops the worker.
"""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps

from linkage.writing.durable import replacing


class Channel(filesystem.Channel):
    # Kombu's two base classes name the second parameter differently.
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        path = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")
        with replacing(path, durable=False) as draft:
            draft.write_text(dumps(payload))


class Transport(filesystem.Transport):
    Channel = Channel
