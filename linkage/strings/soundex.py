"""American Soundex over a whole array of names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.strings.text import fold, only_where, rewrite

_SKIPPED = 7
_DIGITS = np.zeros(256, np.uint8)
for _digit, _letters in enumerate(["BFPV", "CGJKQSXZ", "DT", "L", "MN", "R", "HW"], start=1):
    _DIGITS[list(_letters.encode())] = _digit


def soundex(values: pa.StringArray) -> pa.StringArray:
    """The four-character code of each name, or the empty string if it has no letters.

    Accents fold first. H, W and punctuation do not separate two letters of the same code.
    """
    names = fold(values)
    mixed = pc.invert(pc.ascii_is_alpha(names))
    names = only_where(names, mixed, lambda some: rewrite(some, ("[^A-Z]", "")))
    lengths = pc.binary_length(names).to_numpy()
    letters = np.frombuffer(names.buffers()[2] or b"", np.uint8, lengths.sum())
    named = np.flatnonzero(lengths)
    at = (np.cumsum(lengths) - lengths)[named]
    end = at + lengths[named]

    codes = np.full((len(names), 4), ord("0"), np.uint8)
    codes[named, 0] = letters[at]
    previous, written = _DIGITS[letters[at]], np.ones(len(named), np.int64)
    while len(named):
        going = (at + 1 < end) & (written < 4)
        named, at, end = named[going], at[going] + 1, end[going]
        previous, written = previous[going], written[going]
        digit = _DIGITS[letters[at]]
        sounded = (digit != previous) & (digit != 0) & (digit != _SKIPPED)
        codes[named[sounded], written[sounded]] += digit[sounded]
        written += sounded
        previous = np.where(digit == _SKIPPED, previous, digit)
    fixed = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(4), len(names), [None, pa.py_buffer(codes.ravel())]
    )
    return pc.if_else(lengths > 0, fixed.cast(pa.string()), "")
