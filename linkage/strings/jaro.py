"""The Jaro and Jaro-Winkler comparators, as Winkler and Thibaudeau (1991) define them.

Transpositions are not rounded and the prefix boost has no threshold, unlike in rapidfuzz and
jellyfish. Strings are slices of unsigned integer arrays; `masks` is zeroed uint64 scratch space
with a cell for each possible character, and is left zeroed.
"""

import numpy as np

from linkage.core.arrays import Ints, Offset
from linkage.core.kernels import njit

WORD = 64
ONE = np.uint64(1)
ALL = np.uint64(2**WORD - 1)
PAIRED = -1


@njit(cache=True, nogil=True, inline="always")
def _similarity(common: int, out_of_order: int, length_a: int, length_b: int) -> float:
    if common == 0:
        return 0.0
    return (common / length_a + common / length_b + (common - out_of_order / 2) / common) / 3


@njit(cache=True, nogil=True)
def _jaro_long(
    chars: Ints, a: Offset, length_a: int, b: Offset, length_b: int, masks: Ints
) -> float:
    """The same in linear time, for strings with more characters than a word has bits.

    Each character's places in `b`, counted from 1, are a chain from `masks` by way of `following`.
    """
    reach = max(0, max(length_a, length_b) // 2 - 1)
    following, paired = np.zeros(length_b + 1, np.int64), np.empty(length_a, np.int64)
    for j in range(length_b, 0, -1):
        following[j], masks[chars[b + j - 1]] = masks[chars[b + j - 1]], j
    common = 0
    for i in range(length_a):
        char = chars[a + i]
        place = np.int64(masks[char])
        while 0 < place <= i - reach:
            place = following[place]
        if 0 < place <= i + reach + 1:
            masks[char], following[place] = following[place], PAIRED
            paired[common] = char
            common += 1
        else:
            masks[char] = place
    seen = out_of_order = 0
    for j in range(length_b):
        masks[chars[b + j]] = 0
        if following[j + 1] == PAIRED:
            out_of_order += paired[seen] != chars[b + j]
            seen += 1
    return _similarity(common, out_of_order, length_a, length_b)


@njit(cache=True, nogil=True, error_model="numpy")
def jaro(chars: Ints, a: Offset, length_a: int, b: Offset, length_b: int, masks: Ints) -> float:
    """Jaro similarity of the strings that start at `a` and `b` in `chars`."""
    if length_a == 0 or length_b == 0:
        return 1.0 if length_a == length_b else 0.0
    if length_a > WORD or length_b > WORD:
        return _jaro_long(chars, a, length_a, b, length_b, masks)
    for j in range(length_b):
        masks[chars[b + j]] |= ONE << np.uint64(j)
    reach = max(0, max(length_a, length_b) // 2 - 1)
    window = ALL >> np.uint64(WORD - 1 - reach)
    used_a = used_b = np.uint64(0)
    common = 0
    for i in range(length_a):
        free = masks[chars[a + i]] & window & ~used_b
        used_b |= free & (~free + ONE)
        used_a |= np.uint64(free != 0) << np.uint64(i)
        common += free != 0
        window = (window << ONE) | np.uint64(i < reach)
    out_of_order = 0
    for i in range(length_a):
        lowest = used_b & (~used_b + ONE) & (np.uint64(0) - ((used_a >> np.uint64(i)) & ONE))
        out_of_order += (lowest & ~masks[chars[a + i]]) != 0
        used_b ^= lowest
    for j in range(length_b):
        masks[chars[b + j]] = 0
    return _similarity(common, out_of_order, length_a, length_b)


@njit(cache=True, nogil=True, inline="always")
def common_prefix(chars: Ints, a: Offset, length_a: int, b: Offset, length_b: int) -> int:
    """How many of the first four characters agree: the l of Winkler's boost."""
    limit = min(4, length_a, length_b)
    length = 0
    while length < limit and chars[a + length] == chars[b + length]:
        length += 1
    return length
