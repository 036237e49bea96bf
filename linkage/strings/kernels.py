"""Compiled edit and q-gram distances, defined as in R's stringdist (van der Loo, 2014).

Strings are runs of code points in one array, given by their start and length.
"""

import numpy as np

from linkage.core.arrays import Floats, Ints
from linkage.core.kernels import njit
from linkage.strings.jaro import common_prefix, jaro

OSA, LV, DL, LCS, QGRAM, COSINE, JACCARD, JW = 0, 1, 2, 3, 4, 7, 10, 13
"""The first row of each distance in the output."""

POINT_BITS = 21
POINT_MASK = 2**POINT_BITS - 1
FAR = 2**29


@njit(cache=True, nogil=True, inline="always")
def _edit_distances(
    chars: Ints, a: int, length_a: int, b: int, length_b: int, rows: Ints, swaps: Ints
) -> tuple[int, int, int, int]:
    """Return osa, lv, dl and lcs from one sweep, which keeps three rows of each table.

    Unrestricted swaps need no more than that: see Zhao and Sahni (2019).
    """
    while length_a and length_b and chars[a] == chars[b]:
        a, b, length_a, length_b = a + 1, b + 1, length_a - 1, length_b - 1
    while length_a and length_b and chars[a + length_a - 1] == chars[b + length_b - 1]:
        length_a, length_b = length_a - 1, length_b - 1
    older, old, new = 0, 1, 2
    for j in range(length_b + 1):
        swaps[j] = FAR
        for table in range(4):
            rows[older, j, table] = FAR
            rows[new, j, table] = j
    for i in range(1, length_a + 1):
        older, old, new = old, new, older
        for table in range(4):
            rows[new, 0, table] = i
        osa = lv = dl = lcs = i
        letter = chars[a + i - 1]
        row_swap = FAR
        for j in range(1, length_b + 1):
            if letter == chars[b + j - 1]:
                osa, lv = rows[old, j - 1, OSA], rows[old, j - 1, LV]
                dl, lcs = rows[old, j - 1, DL], rows[old, j - 1, LCS]
                swaps[j] = rows[old, j - 2, DL] - i if j > 1 else FAR
                row_swap = rows[older, j - 1, DL] - j if i > 1 else FAR
            else:
                osa = 1 + min(osa, rows[old, j, OSA], rows[old, j - 1, OSA])
                lv = 1 + min(lv, rows[old, j, LV], rows[old, j - 1, LV])
                dl = 1 + min(dl, rows[old, j, DL], rows[old, j - 1, DL])
                lcs = 1 + min(lcs, rows[old, j, LCS])
                follows_in_b = j > 1 and letter == chars[b + j - 2]
                follows_in_a = i > 1 and chars[a + i - 2] == chars[b + j - 1]
                if follows_in_b:
                    dl = min(dl, swaps[j] + i)
                if follows_in_a:
                    dl = min(dl, row_swap + j)
                if follows_in_a and follows_in_b:
                    osa = min(osa, rows[older, j - 2, OSA] + 1)
            rows[new, j, OSA], rows[new, j, LV] = osa, lv
            rows[new, j, DL], rows[new, j, LCS] = dl, lcs
    j = length_b
    return rows[new, j, OSA], rows[new, j, LV], rows[new, j, DL], rows[new, j, LCS]


@njit(cache=True, nogil=True, inline="always")
def _sort_trigrams(chars: Ints, a: int, length: int, side: int, grams: Ints, count: int) -> None:
    """Insert a string's trigrams, zero-padded at its end, into the `count` sorted `grams`.

    The lowest bit says which string a gram is from. Trigram order is also bigram and letter
    order, so one sort serves every q.
    """
    gram = np.uint64(0)
    for i in range(length - 1, -1, -1):
        gram = (gram >> np.uint64(POINT_BITS)) | np.uint64((chars[a + i] + 1) << 2 * POINT_BITS)
        tagged = (gram << np.uint64(1)) | np.uint64(side)
        place = count
        while place and grams[place - 1] > tagged:
            grams[place] = grams[place - 1]
            place -= 1
        grams[place] = tagged
        count += 1


@njit(cache=True, nogil=True, inline="always")
def _gram_distances(grams: Ints, count: int, q: int) -> tuple[int, float, float]:
    """Return the q-gram, cosine and Jaccard distances from both strings' sorted grams."""
    shift = np.uint64(1 + (3 - q) * POINT_BITS)
    apart = dot = square_a = square_b = shared = either = in_a = in_b = 0
    for k in range(count):
        gram = grams[k] >> shift
        whole = int(gram & np.uint64(POINT_MASK) != 0)
        from_b = int(grams[k] & np.uint64(1) != 0)
        in_a += whole * (1 - from_b)
        in_b += whole * from_b
        # Multiplying by `last` instead of testing it avoids a branch that cannot be predicted.
        last = int(k + 1 == count) | int(grams[k + 1] >> shift != gram)
        x, y = last * in_a, last * in_b
        apart += abs(x - y)
        dot += x * y
        square_a += x * x
        square_b += y * y
        shared += x * y > 0
        either += x + y > 0
        in_a, in_b = in_a - x, in_b - y
    if either == 0:
        return 0, 0.0, 0.0
    return apart, 1 - dot / np.sqrt(float(square_a) * square_b), 1 - shared / either


@njit(cache=True, nogil=True, error_model="numpy")
def all_distances(chars: Ints, offsets: Ints, longest: int, masks: Ints, out: Floats) -> None:
    """Fill `out`, (16, n), with the distances between strings k and n + k."""
    pairs = out.shape[1]
    rows = np.empty((3, longest + 1, 4), np.int64)
    swaps = np.empty(longest + 1, np.int64)
    grams = np.zeros(2 * longest + 1, np.uint64)
    for k in range(pairs):
        a, b = offsets[k], offsets[pairs + k]
        length_a, length_b = offsets[k + 1] - a, offsets[pairs + k + 1] - b
        edits = _edit_distances(chars, a, length_a, b, length_b, rows, swaps)
        out[OSA, k], out[LV, k], out[DL, k], out[LCS, k] = edits
        if edits[LV] == 0:
            out[:, k] = 0
            continue
        _sort_trigrams(chars, a, length_a, 0, grams, 0)
        _sort_trigrams(chars, b, length_b, 1, grams, length_a)
        for q in range(3):
            measured = _gram_distances(grams, length_a + length_b, q + 1)
            out[QGRAM + q, k], out[COSINE + q, k], out[JACCARD + q, k] = measured
        distance = 1 - jaro(chars, a, length_a, b, length_b, masks)
        prefix = common_prefix(chars, a, length_a, b, length_b)
        for tenths in range(3):
            out[JW + tenths, k] = distance * (1 - tenths * prefix / 10)
