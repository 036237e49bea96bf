"""What linking, review and follow-up found out about each record of one file."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from linkage.core.arrays import MISSING, Flags, Floats, Ints, Rows
from linkage.core.sides import BySide
from linkage.coverage.categories import Category
from linkage.reading import SourceTable
from linkage.spec import Spec

TWO_PEOPLE = 1.5
"""Copies of one person share one chance of a match. Past this sum, each has a match of its own."""


@dataclass(frozen=True)
class Findings:
    """Each array has an entry for each input row.

    partner     the row of its link, or MISSING
    matched     1, 0, the probability of its possible links, or NaN if it is unresolved
    outcome     the code of its outcome, or ""
    copy_of     the row that the computer takes it to repeat, until a person rules, or MISSING
    too_little  whether it holds too little to match on
    mover       the `Mover` that a person gave it in place of the file's, or MISSING
    """

    ids: pa.ChunkedArray
    household: Ints
    partner: Rows
    matched: Floats
    outcome: pa.ChunkedArray
    copy_of: Ints
    too_little: Flags
    mover: Ints

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def linked(self) -> Flags:
        return self.partner != MISSING

    def has_outcome(self, *codes: str) -> Flags:
        return np.asarray(pc.is_in(self.outcome, pa.array(codes, pa.string())))

    def people(self, among: Flags) -> Ints:
        """A number for each record, which its copies `among` these share."""
        copy = np.flatnonzero((self.copy_of != MISSING) & among)
        original = self.copy_of[copy]
        same = among[original] & ~(self.matched[copy] + self.matched[original] > TWO_PEOPLE)
        edges = (np.ones(same.sum(), bool), (copy[same], original[same]))
        return connected_components(coo_array(edges, (len(self), len(self))), directed=False)[1]


@dataclass(frozen=True)
class Study:
    """Everything that an estimate is made from, but for the choices."""

    files: BySide[SourceTable]
    spec: Spec
    categories: dict[str, Category]
    findings: BySide[Findings]
