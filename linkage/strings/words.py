"""Kernels over the words of two packed strings, whatever their order."""

import numpy as np

from linkage.core.arrays import Ints, Offset
from linkage.core.kernels import njit
from linkage.strings.packed import SPACE, one_edit

LONGEST_PARTICLE = 3
"""A leading word so short, such as VAN, DE or AL, is shared by many unrelated names."""
SHORTEST_SLIPPED = 4
"""Shorter words that are one letter apart are mostly different words."""


@njit(cache=True, nogil=True)
def word_length(chars: Ints, start: Offset, end: Offset) -> int:
    length = 0
    while start + length < end and chars[start + length] != SPACE:
        length += 1
    return length


@njit(cache=True, nogil=True)
def same_letters(chars: Ints, a: Offset, length_a: int, b: Offset, length_b: int) -> bool:
    """Whether two strings are the same but for their spaces."""
    i = j = 0
    while i < length_a and j < length_b:
        if chars[a + i] == chars[b + j]:
            i, j = i + 1, j + 1
        elif chars[a + i] == SPACE:
            i += 1
        elif chars[b + j] == SPACE:
            j += 1
        else:
            return False
    return i == length_a and j == length_b


@njit(cache=True, nogil=True)
def shared_particles(chars: Ints, a: Offset, b: Offset, short: int) -> int:
    """The length of the short words, with their spaces, that both strings begin with."""
    shared = 0
    for place in range(short):
        if chars[a + place] != chars[b + place] or place - shared > LONGEST_PARTICLE:
            break
        if chars[a + place] == SPACE:
            shared = place + 1
    return shared


@njit(cache=True, nogil=True)
def slips_among_words(chars: Ints, whole: Offset, long: int, part: Offset, short: int) -> int:
    """How many of `part`'s words are in `whole` only with a slip, or -1 if one is not in it.

    Each word of `whole` serves once.
    """
    slips, used, at = 0, 0, np.int64(part)
    while at < part + short:
        length = word_length(chars, at, part + short)
        found, slipped, other, bit = 0, 1, np.int64(whole), 1
        while other < whole + long and slipped:
            size = word_length(chars, other, whole + long)
            if not used & bit:
                if same_letters(chars, at, length, other, size):
                    found, slipped = bit, 0
                elif min(length, size) >= SHORTEST_SLIPPED and one_edit(
                    chars, at, length, other, size
                ):
                    found = bit
            other, bit = other + size + 1, bit << 1
        if not found:
            return -1
        slips, used, at = slips + slipped, used | found, at + length + 1
    return slips
