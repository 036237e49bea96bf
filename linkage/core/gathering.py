"""Looking up int32 codes by int32 places, without NumPy's copy of the places as int64."""

import numpy as np
from numpy.typing import NDArray

from linkage.core.arrays import Ints
from linkage.core.kernels import njit


def read_only(array: Ints) -> Ints:
    """An int32 view that is read-only, as stored arrays are, so that kernels compile once."""
    view = np.ascontiguousarray(array, np.int32).view()
    view.flags.writeable = False
    return view


def taken(values: Ints, places: Ints | slice) -> NDArray[np.int32]:
    """`values[places]`, with no check of the bounds. The place MISSING takes the last value."""
    if isinstance(places, slice):
        return np.asarray(values[places], np.int32)
    return _taken(read_only(values), read_only(places))


@njit(cache=True, nogil=True)
def _taken(values: Ints, places: Ints) -> NDArray[np.int32]:
    found = np.empty(len(places), np.int32)
    for number in range(len(places)):
        found[number] = values[places[number]]
    return found


@njit(cache=True, nogil=True)
def size_for(places: Ints) -> int:
    """The length of an array that has all these places.

    A kernel that calls an array's `max` makes numba import SciPy, which slows every small run.
    """
    size = 0
    for place in places:
        size = max(size, place + 1)
    return size
