"""Standardised, dictionary-encoded columns: what every stage after standardising works on."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkage.core.arrays import Ints
from linkage.core.role import Role
from linkage.core.sides import Side, Sided


@dataclass(frozen=True)
class Column(Sided[Ints]):
    """One field of both files, as int32 codes into `values`. A blank has the code MISSING.

    `values` holds distinct, non-empty, upper-case ASCII strings, in no set order; some may
    be unused. The first, middle and last name columns share one `values`, so their codes
    can be compared with each other.
    """

    role: Role
    values: pa.StringArray
    census: Ints
    survey: Ints

    def counts(self, side: Side) -> Ints:
        """How many of one file's records hold each value."""
        return np.bincount(self[side] + 1, minlength=len(self.values) + 1)[1:]
