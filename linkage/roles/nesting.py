"""How whole columns of codes group a file's rows, and whether one restarts inside another.

A sample cannot show this: it holds hardly any two people of one household.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags, Ints
from linkage.core.numbering import numbered
from linkage.standardise.coded import Coded, is_filled

SLIPS = 0.1  # Up to this share of people may be given another area than their housemates.
FULL_SIZE = 0.25  # A second cluster under one code is at least this share of a usual one.
FEWEST_IN_CLUSTER = 8  # Fewer rows may be one household that was given the wrong area.


@dataclass(frozen=True)
class Groups:
    """Each row's group, counted from 0, and whether the row has the innermost code at all."""

    codes: Ints
    filled: Flags

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Groups":
        coded = Coded.of(column)
        return cls(coded.codes, is_filled(pc.utf8_trim_whitespace(coded.values))[coded.codes])

    def within(self, *outer: "Groups") -> "Groups":
        """These groups, each split by the outer ones."""
        codes = self.codes
        for other in outer:
            codes = numbered(codes.astype(np.int64) * len(other.sizes) + other.codes)[0]
        return Groups(codes, self.filled)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.filled], minlength=self.codes.max(initial=-1) + 1)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def mean_size(self) -> float:
        return int(self.sizes.sum()) / max(self.count, 1)

    @property
    def distinct(self) -> float:
        """Groups for each row of the file: 1 if these codes would serve as ids."""
        return self.count / max(len(self.codes), 1)

    def strays(self, outer: "Groups") -> Ints:
        """The sizes of the pieces into which outer codes cut these groups, but for each largest."""
        seen = np.zeros(len(self.sizes), outer.codes.dtype)
        seen[self.codes] = outer.codes
        if not ((seen[self.codes] != outer.codes) & self.filled).any():
            return np.empty(0, np.int64)
        pieces = Groups(self.codes, self.filled & outer.filled).within(outer)
        whole = np.zeros(len(pieces.sizes), np.int64)
        whole[pieces.codes] = self.codes
        order = np.lexsort((-pieces.sizes, whole))
        return pieces.sizes[order[1:][whole[order[1:]] == whole[order[:-1]]]]


def households_restart(households: Groups, outer: Groups) -> bool:
    """Whether the same household numbers are used again under other outer codes."""
    return bool(households.strays(outer).sum() > SLIPS * households.sizes.sum())


def clusters_restart(clusters: Groups, outer: Groups) -> bool:
    """Whether a code names whole clusters in two areas. In a sample of areas, few codes may."""
    strays = clusters.strays(outer)
    if not len(strays):
        return False
    sizes = clusters.within(outer).sizes
    usual = np.median(np.repeat(sizes, sizes))
    whole = strays[strays >= max(FULL_SIZE * usual, FEWEST_IN_CLUSTER)].sum()
    return bool(whole > strays.sum() / 2 or strays.sum() > 3 * SLIPS * sizes.sum())
