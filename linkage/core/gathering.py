"""Looking up and counting int32 codes, without the copy as int64 that NumPy makes of them."""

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


def counted(codes: Ints, size: int) -> Ints:
    """How often each of `size` codes occurs, with no check of the bounds. MISSING is left out."""
    return _counted(read_only(codes), int(size))[:size]


@njit(cache=True, nogil=True)
def _counted(codes: Ints, size: int) -> Ints:
    counts = np.zeros(size + 1, np.int64)
    for code in codes:
        counts[code] += 1
    return counts


@njit(cache=True, nogil=True)
def size_for(places: Ints) -> int:
    """The length of an array that has all these places.

    A kernel that calls an array's `max` makes numba import SciPy, which slows every small run.
    """
    size = 0
    for place in places:
        size = max(size, place + 1)
    return size
