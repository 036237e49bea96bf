"""Accents that were spoilt before the file came here, by saving it in the wrong encoding."""

import numpy as np
import pyarrow.compute as pc

from linkage.reading.table import SourceTable, name_rows

GARBLED = "accents look garbled"
"""The words that mark this note, which a run's report gives as a warning."""
_FOLLOWER = "[\\x{80}-\\x{bf}" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
_SIGNS = f"[Â-Å]{_FOLLOWER}|([Î-Û]{_FOLLOWER}){{2}}|[à-ï]{_FOLLOWER}{{2}}|\ufffd"
"""UTF-8 as Windows-1252 shows it, and the mark for a lost letter. A lone É» could be meant."""


def garbled_notes(table: SourceTable) -> list[str]:
    """A note on the values that hold such signs, if any do. They are not altered."""
    spoilt, example = np.zeros(len(table.data), bool), ""
    for column in table.data.columns:
        raw = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in column.chunks)
        if all(part.max(initial=0) < 0x80 for part in raw):
            continue
        found = pc.match_substring_regex(column, _SIGNS).to_numpy()
        if found.any():
            example = example or column[int(found.argmax())].as_py()[:40].replace("\0", "")
            spoilt |= found
    if not example:
        return []
    return [
        f"{GARBLED} in {name_rows(table, np.flatnonzero(spoilt))}, as in “{example}”. Such values "
        "will not agree with the right spelling. Export the file again from its source, as UTF-8"
    ]
