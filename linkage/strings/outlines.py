"""A value's outline: one int64 from which most pairs of unlike values can be told apart.

From the lowest bit up, it holds which letters occur (32 bits), the first two characters (7 each),
how many characters are repeats (8) and the length (8). A value too long for that has every letter.
"""

import numpy as np

from linkage.core.arrays import Ints
from linkage.core.kernels import njit

LETTERS, BYTE, ASCII = 0xFFFFFFFF, 0xFF, 0x7F
SPACED = 1
"""The bit of the space among the letters."""
INITIAL_AT, SECOND_AT, REPEATS_AT, LENGTH_AT = 32, 39, 46, 54


@njit(cache=True, nogil=True)
def _count_bits(bits: int) -> int:
    bits -= bits >> 1 & 0x55555555
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    return (bits + (bits >> 4) & 0x0F0F0F0F) * 0x01010101 >> 24 & BYTE


@njit(cache=True, nogil=True)
def outlines(chars: Ints, starts: Ints) -> Ints:
    """The outline of each packed value, and last that of a blank."""
    found = np.zeros(len(starts), np.int64)
    for value in range(len(starts) - 1):
        text = chars[starts[value] : starts[value + 1]]
        letters, length = 0, min(len(text), BYTE)
        for char in text:
            letters |= 1 << (char & 31)
        repeats = length - _count_bits(letters)
        found[value] = LETTERS if length == BYTE else letters
        found[value] |= repeats << REPEATS_AT | length << LENGTH_AT
        found[value] |= (text[0] & ASCII if length else 0) << INITIAL_AT
        found[value] |= (text[1] & ASCII if length > 1 else 0) << SECOND_AT
    return found


@njit(cache=True, nogil=True)
def length_of(outline: int) -> int:
    return outline >> LENGTH_AT


@njit(cache=True, nogil=True)
def same_initial(a: int, b: int) -> bool:
    return (a ^ b) >> INITIAL_AT & ASCII == 0


@njit(cache=True, nogil=True)
def _most_shared(a: int, b: int) -> int:
    """The most characters that two values can have in common."""
    return _count_bits(a & b & LETTERS) + min(a >> REPEATS_AT & BYTE, b >> REPEATS_AT & BYTE)


@njit(cache=True, nogil=True)
def may_be_one_edit(a: int, b: int) -> bool:
    return _most_shared(a, b) >= max(length_of(a), length_of(b)) - 1


@njit(cache=True, nogil=True)
def surely_unlike(a: int, b: int, percent: int) -> bool:
    """A proof that two single words have less Jaro-Winkler similarity than that.

    It is given only where they share no more of their beginning than the initial.
    """
    first, second, shared = length_of(a), length_of(b), _most_shared(a, b)
    # With a boost of 10%, the similarity is 0.1 + 0.9 times Jaro's.
    boost = 10 * same_initial(a, b)
    bar = 3 * (percent - boost) - (100 - boost)
    unlike = (100 - boost) * shared * (first + second) < bar * first * second
    same_start = same_initial(a, b) & ((a ^ b) >> SECOND_AT & ASCII == 0)
    return unlike & ((a | b) & SPACED == 0) & (not same_start)
