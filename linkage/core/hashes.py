"""Hashes of strings that are the same in every process and run."""

import numpy as np
import pyarrow as pa

from linkage.core.arrays import Ints, packed
from linkage.core.kernels import njit

ODD = np.uint64(0x9E3779B97F4A7C15)
"""Multiplying by it mixes a word's bits upwards, and loses none."""


@njit(cache=True, nogil=True)
def _hashes(chars: Ints, starts: Ints) -> Ints:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for value in range(len(hashes)):
        state = np.uint64(0xCBF29CE484222325)
        for position in range(starts[value], starts[value + 1]):
            state = (state ^ np.uint64(chars[position])) * np.uint64(0x100000001B3)
        hashes[value] = state
    return hashes


def scramble(state: Ints) -> Ints:
    """Spread uint64 values evenly over their range."""
    mixed = state >> np.uint64(31)
    mixed ^= state
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(29)
    return mixed


def hashes(values: pa.StringArray) -> Ints:
    """A uint64 for each value (FNV-1a), the same in every process and run."""
    return scramble(_hashes(*packed(values)))
