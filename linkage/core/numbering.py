"""Numbering the distinct values of a column in the order in which they first appear.

Arrow's `dictionary_encode` gives the same codes, and serves for short columns. On long ones these
kernels are several times as fast, and their small tables stay in the processor's cache for longer.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags, Ints, packed
from linkage.core.hashes import ODD
from linkage.core.kernels import njit

FEWEST_ROWS = 50_000
"""In a shorter column, the kernels save less time than it takes to load them."""
FIRST_SLOTS, GROWTH, LOOK_AHEAD = 1 << 12, 4, 256
PIECE_ROWS = 1 << 16
WORD = 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(WORD + 1)], np.uint64)
"""For each number of bytes, the bits of a little-endian word that they fill."""


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The int32 code of each 64-bit key, and the distinct keys that the codes stand for."""
    if len(keys) < FEWEST_ROWS:
        encoded = pc.dictionary_encode(pa.array(keys))
        return encoded.indices.to_numpy(), encoded.dictionary.to_numpy()
    codes, first = _numbers(keys.view(np.uint64))
    return codes, keys[first]


def numbered_texts(column: pa.Array | pa.ChunkedArray) -> tuple[Ints, pa.StringArray]:
    """The same for a column of strings without nulls."""
    column = pa.chunked_array([column]) if isinstance(column, pa.Array) else column
    if len(column) >= FEWEST_ROWS:
        codes, first = _numbers(fingerprints(column))
        values = pa.concat_arrays(column.filter(pa.array(first)).chunks)
        if _are_spelt_so(column, codes, values):
            return codes, values
    encoded = pc.dictionary_encode(column).combine_chunks()
    return encoded.indices.to_numpy(), encoded.dictionary


def fingerprints(column: pa.ChunkedArray) -> Ints:
    """A uint64 for each string. Two that are shorter than a word never share one."""
    found = np.empty(len(column), np.uint64)
    for rows, piece in _pieces(column):
        _fingerprint(*_words(piece), found[rows])
    return found


def _pieces(column: pa.ChunkedArray) -> Iterator[tuple[slice, pa.StringArray]]:
    done = 0
    for batch in pa.table([column], ["values"]).to_batches(PIECE_ROWS):
        yield slice(done, done := done + len(batch)), batch.column(0)


def _words(values: pa.StringArray) -> tuple[Ints, Ints]:
    """The word that begins at each of the values' bytes, and where each value starts."""
    chars, starts = packed(values)
    padded = np.concatenate([chars[starts[0] : starts[-1]], np.zeros(WORD, np.uint8)])
    words = np.ndarray(len(padded) - WORD + 1, "<u8", padded, strides=(1,))
    # With no bytes, the one word would count as contiguous, and have the kernels compiled again.
    words = words if len(words) > 1 else np.zeros(4, np.uint64)[::2]
    return words, np.subtract(starts, starts[0], dtype=np.int64)


@njit(cache=True, nogil=True)
def _fingerprint(words: Ints, starts: Ints, found: Ints) -> None:
    for value in range(len(found)):
        at, end = starts[value], starts[value + 1]
        state = np.uint64(end - at) << np.uint64(56)
        while end - at >= WORD:
            state = (state ^ state >> np.uint64(29) ^ words[np.uint64(at)]) * ODD
            state = (state ^ state >> np.uint64(32)) * ODD
            at += WORD
        found[value] = state ^ words[np.uint64(at)] & _MASKS[np.uint64(end - at)]


def _are_spelt_so(column: pa.ChunkedArray, codes: Ints, values: pa.StringArray) -> bool:
    """Whether each row holds the value of its code, as it does unless fingerprints collide."""
    distinct, short = _words(values), _is_short(values)
    return all(
        (short and _is_short(piece)) or _equal(*_words(piece), *distinct, codes[rows])
        for rows, piece in _pieces(column)
    )


def _is_short(values: pa.StringArray) -> bool:
    return bool(np.diff(packed(values)[1]).max(initial=0) < WORD)


@njit(cache=True, nogil=True)
def _equal(words: Ints, starts: Ints, known: Ints, known_starts: Ints, codes: Ints) -> bool:
    differing = np.uint64(0)
    for row in range(len(codes)):
        code = np.uint64(codes[row])
        at, there = starts[row], known_starts[code]
        left = starts[row + 1] - at
        if left != known_starts[code + np.uint64(1)] - there:
            return False
        while left >= WORD:
            differing |= words[np.uint64(at)] ^ known[np.uint64(there)]
            at, there, left = at + WORD, there + WORD, left - WORD
        differing |= (words[np.uint64(at)] ^ known[np.uint64(there)]) & _MASKS[np.uint64(left)]
    return not differing


def _numbers(keys: Ints) -> tuple[Ints, Flags]:
    """Each key's code, and whether it is the first with that code."""
    codes, first = np.empty(len(keys), np.int32), np.zeros(len(keys), bool)
    known, slots, done, count = np.zeros(1, np.uint64), FIRST_SLOTS, 0, 0
    while done < len(keys):
        known = np.concatenate([known[: count + 1], np.empty(slots // 2 - count, np.uint64)])
        table, shift = np.zeros(slots, np.int32), np.uint64(65 - slots.bit_length())
        done, count = _number(keys, codes, first, table, shift, known, done, count)
        slots *= GROWTH
    return codes, first


@njit(cache=True, nogil=True)
def _number(
    keys: Ints,
    codes: Ints,
    first: Flags,
    table: Ints,
    shift: np.uint64,
    known: Ints,
    done: int,
    count: int,
) -> tuple[int, int]:
    """Go on from the `done` keys and `count` codes so far, until `known` is nearly full.

    `known` has the distinct keys from place 1 on, and `table` their places, by open addressing.
    """
    one, mask = np.uint64(1), np.uint64(len(table) - 1)
    for earlier in range(1, count + 1):
        slot = _home(known[earlier], shift)
        while table[slot]:
            slot = (slot + one) & mask
        table[slot] = earlier
    while done < len(keys) and count + LOOK_AHEAD < len(known):
        end = min(done + LOOK_AHEAD, len(keys))
        # With no branch between them, a batch's reads of the table wait for memory together.
        for row in range(np.uint64(done), np.uint64(end)):
            codes[row] = table[_home(keys[row], shift)]
        for row in range(np.uint64(done), np.uint64(end)):
            key, place = keys[row], np.int64(codes[row])
            if not place or known[np.uint64(place)] != key:
                slot = _home(key, shift)
                while table[slot] and known[np.uint64(table[slot])] != key:
                    slot = (slot + one) & mask
                if not table[slot]:
                    count += 1
                    table[slot], known[count], first[row] = count, key, True
                place = table[slot]
            codes[row] = place - 1
        done = end
    return done, count


@njit(cache=False, inline="always")
def _home(key: np.uint64, shift: np.uint64) -> np.uint64:
    return (key ^ key >> np.uint64(29)) * ODD >> shift
