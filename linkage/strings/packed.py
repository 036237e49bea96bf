"""Kernels over a column's distinct values, read in place from their Arrow buffers."""

import numpy as np
import pyarrow as pa

from linkage.core.arrays import Floats, Ints, Offset, packed
from linkage.core.kernels import njit
from linkage.strings.jaro import common_prefix, jaro

SPACE = ord(" ")


@njit(cache=True, nogil=True, inline="always")
def one_edit(chars: Ints, a: Offset, length_a: int, b: Offset, length_b: int) -> bool:
    """Whether one insertion, deletion, substitution or adjacent swap joins two strings."""
    if abs(length_a - length_b) > 1:
        return False
    shorter, head, tail = min(length_a, length_b), 0, 0
    while head < shorter and chars[a + head] == chars[b + head]:
        head += 1
    end_a, end_b = a + length_a - 1, b + length_b - 1
    while tail < shorter - head and chars[end_a - tail] == chars[end_b - tail]:
        tail += 1
    rest = max(length_a, length_b) - head - tail
    if rest == 2 and length_a == length_b:
        return chars[a + head] == chars[b + head + 1] and chars[a + head + 1] == chars[b + head]
    return rest <= 1


@njit(cache=True, nogil=True)
def _similarities(chars: Ints, starts: Ints, first: Ints, second: Ints) -> tuple[Floats, Ints]:
    similarity = np.full(len(first), np.nan)
    prefix = np.zeros(len(first), np.int8)
    masks = np.zeros(256, np.uint64)
    for pair in range(len(first)):
        if first[pair] >= 0 and second[pair] >= 0:
            a, b = np.int64(starts[first[pair]]), np.int64(starts[second[pair]])
            length_a, length_b = starts[first[pair] + 1] - a, starts[second[pair] + 1] - b
            same = first[pair] == second[pair]
            similarity[pair] = 1.0 if same else jaro(chars, a, length_a, b, length_b, masks)
            prefix[pair] = common_prefix(chars, a, length_a, b, length_b)
    return similarity, prefix


def similarities(values: pa.StringArray, first: Ints, second: Ints) -> tuple[Floats, Ints]:
    """Jaro similarity (NaN for a blank) and common prefix length, for (pairs,) codes."""
    return _similarities(*packed(values), first, second)
