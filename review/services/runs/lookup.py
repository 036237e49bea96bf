"""Finding a few items of a large array, in time that does not grow with the array."""

from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from linkage.core.arrays import Flags, Ints

Numbers = NDArray[np.signedinteger[Any]]
"""Plain integers, which pass for any of the numberings."""


def is_many(wanted: int, size: int) -> bool:
    """Whether so many searches would take longer than filling a table of this size once."""
    return wanted > max(1_000, size // 1_000)


def stretches(starts: Ints, stops: Ints) -> Ints:
    """The numbers from each start up to its stop, one stretch after another."""
    lengths = np.maximum(stops - starts, 0)
    shifts = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    return shifts + np.arange(len(shifts))


def distinct(*parts: Ints) -> Numbers:
    """Each number once, ascending. `np.unique` hashes first, which takes many times as long."""
    numbers = np.sort(np.concatenate(parts))
    first = np.ones(len(numbers), bool)
    first[1:] = numbers[1:] != numbers[:-1]
    return numbers[first]


def among(numbers: Ints, ascending: Ints) -> Flags:
    """Whether each number is one of some that are in order."""
    if not len(ascending):
        return np.zeros(np.shape(numbers), bool)
    if is_many(min(np.size(numbers), len(ascending)), int(ascending[-1]) - int(ascending[0])):
        return np.isin(numbers, ascending, kind="table")
    return ascending.take(ascending.searchsorted(numbers), mode="clip") == numbers


def marks(rows: Ints, columns: Ints, height: int, width: int) -> csr_array:
    """A sparse table of flags, set at these places."""
    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.ones(len(columns), bool), places), shape=(height, width))


class Groups:
    """The items of groups that are numbered from 0: the columns that are marked in each row."""

    def __init__(self, marked: csr_array) -> None:
        self._starts, self._items = marked.indptr, marked.indices

    @classmethod
    def of(cls, groups: Ints, items: Ints, count: int) -> "Groups":
        return cls(marks(groups, items, count, int(items.max(initial=0)) + 1))

    def __getitem__(self, groups: ArrayLike) -> Numbers:
        """The items of each group in turn. MISSING has none."""
        groups = np.asarray(groups, np.intp)
        return self._items[stretches(self._starts[groups], self._starts[groups + 1])]

    def sizes(self, groups: Ints) -> Ints:
        return np.maximum(self._starts[groups + 1] - self._starts[groups], 0)


class RowsByKey:
    """The rows in which any of some columns, all of one length, holds a key."""

    def __init__(self, *columns: Ints) -> None:
        keys = np.concatenate(columns, dtype=np.int64)
        order = np.argsort(keys)
        self._keys, self._rows = keys[order], order % max(len(columns[0]), 1)

    def __getitem__(self, keys: ArrayLike) -> Numbers:
        """The rows that hold any of these keys, each once, ascending."""
        keys, find = np.asarray(keys, np.int64), self._keys.searchsorted
        keys = keys[self._keys.take(find(keys), mode="clip") == keys] if len(self._keys) else keys
        return distinct(self._rows[stretches(find(keys), find(keys, "right"))])


class RowsByText:
    """The rows of a column without nulls that hold a text."""

    def __init__(self, texts: pa.Array) -> None:
        self._texts, self._order = texts, pc.sort_indices(texts).to_numpy().astype(np.int32)

    def __getitem__(self, text: str) -> Ints:
        start, stop = (
            find(self._order, text, key=self._at) for find in (bisect_left, bisect_right)
        )
        return self._order[start:stop]

    def _at(self, row: int) -> str:
        return str(self._texts[row].as_py())
