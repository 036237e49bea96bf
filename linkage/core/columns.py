"""Standardised, dictionary-encoded columns: what every stage after standardising works on."""

from dataclasses import dataclass

import pyarrow as pa

from linkage.core.arrays import Ints
from linkage.core.sides import Sided
from linkage.spec import Role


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
