"""The nine string distances, in the 16 configurations that Denman and Fortier-Shultz compare."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Floats
from linkage.core.threads import in_threads
from linkage.errors import InputError
from linkage.strings.kernels import all_distances
from linkage.strings.text import Names, as_strings

DISTANCES = (
    *("osa", "lv", "dl", "lcs", "qgram1", "qgram2", "qgram3"),
    *("cosine1", "cosine2", "cosine3", "jaccard1", "jaccard2", "jaccard3", "jw0", "jw10", "jw20"),
)
COUNTED = DISTANCES[:7]
CHUNK = 16_384

T = TypeVar("T")


def distances(a: Names, b: Names) -> pa.Table:
    """A column for each of DISTANCES, on the strings exactly as given, by code point."""

    def batch(a: pa.StringArray, b: pa.StringArray) -> pa.RecordBatch:
        rows = zip(DISTANCES, measure(a, b), strict=True)
        return pa.record_batch(
            {name: row.astype(np.int32) if name in COUNTED else row for name, row in rows}
        )

    return pa.Table.from_batches(in_chunks(batch, as_strings(a), as_strings(b)))


def in_chunks(
    work: Callable[[pa.StringArray, pa.StringArray], T], a: pa.StringArray, b: pa.StringArray
) -> list[T]:
    """Apply `work` to successive slices of the pairs, on all threads. There is always a slice."""
    if len(a) != len(b):
        raise InputError(f"Names are compared row for row, but there are {len(a)} and {len(b)}.")
    if len(a) <= CHUNK:
        return [work(a, b)]
    starts = range(0, len(a), CHUNK)
    return in_threads(lambda start: work(a.slice(start, CHUNK), b.slice(start, CHUNK)), starts)


def measure(a: pa.StringArray, b: pa.StringArray) -> Floats:
    """The distances of n pairs, as a (16, n) array in the order of DISTANCES."""
    both = pa.concat_arrays([a, b])
    lengths = pc.utf8_length(both).to_numpy()
    text = both.buffers()[2].to_pybytes().decode()
    chars = np.frombuffer(text.encode("utf-32-le"), np.int32)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    masks = np.zeros(chars.max(initial=0) + 1, np.uint64)
    out = np.empty((len(DISTANCES), len(a)))
    all_distances(chars, offsets, int(lengths.max(initial=0)), masks, out)
    return out
