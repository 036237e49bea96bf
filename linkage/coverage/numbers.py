"""Weights and counts, from text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Floats

_NUMBER = r"^\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?$"


def numbers_in(column: pa.ChunkedArray) -> Floats:
    """Each value as a number of zero or more, or NaN.

    A comma is the decimal mark unless the column has a point, or could all be thousands.
    """
    typed = pc.utf8_trim_whitespace(column)
    commas = typed.filter(pc.match_substring(typed, ","))
    thousands = pc.all(pc.match_substring_regex(commas, r"^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"))
    pointed = pc.any(pc.match_substring(typed, ".")).as_py()
    if pointed and thousands.as_py():
        typed = pc.replace_substring(typed, ",", "")
    elif not pointed and not thousands.as_py():
        typed = pc.replace_substring(typed, ",", ".")
    readable = pc.if_else(pc.match_substring_regex(typed, _NUMBER), typed, None)
    return np.asarray(readable.cast(pa.float64()).fill_null(np.nan))
