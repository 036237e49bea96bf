"""One column of one file as codes into its distinct values, so that each is cleaned once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags, Ints
from linkage.core.gathering import counted, taken
from linkage.core.numbering import numbered_texts
from linkage.reading import limits
from linkage.strings.text import Cleaner, of_one_type


@dataclass(frozen=True)
class Coded:
    """Row i holds `values[codes[i]]`. Values may repeat, and a blank is the empty string."""

    values: pa.StringArray
    codes: Ints

    @classmethod
    def of(cls, column: pa.Array | pa.ChunkedArray) -> "Coded":
        if column.nbytes > limits.ARRAY_BYTES:
            column = column.cast(pa.large_string())
        codes, values = numbered_texts(column)
        kind = pa.large_string() if values.nbytes > limits.ARRAY_BYTES else pa.string()
        return cls(values.cast(kind), codes)

    def map(self, clean: Cleaner) -> "Coded":
        return Coded(clean(self.values), self.codes)

    def map_each(self, clean: Callable[[str], str]) -> "Coded":
        return Coded(strings([clean(value) for value in self.values.to_pylist()]), self.codes)

    def spread(self, part: "Coded") -> "Coded":
        """Carry something worked out for each of the values back to the rows."""
        return Coded(part.values, part.codes[self.codes])

    def filled(self) -> Flags:
        return is_filled(self.values)[self.codes]

    def where(self, keep: Flags, other: "Coded") -> "Coded":
        """This column in the rows to keep, and the other in the rest."""
        codes = np.where(keep, self.codes, other.codes + len(self.values))
        return Coded(pa.concat_arrays(of_one_type(self.values, other.values)), codes)

    def counts(self) -> Ints:
        """The number of rows that hold each of the values."""
        return counted(self.codes, len(self.values))

    def rows(self) -> pa.StringArray:
        return self.values.take(self.codes)


def strings(values: Sequence[str]) -> pa.StringArray:
    return pa.array(values, pa.string())


def flags(mask: pa.BooleanArray) -> Flags:
    return mask.to_numpy(zero_copy_only=False)


def is_filled(values: pa.StringArray) -> Flags:
    return pc.binary_length(values).to_numpy() > 0


def first_filled(*candidates: Coded | None) -> Coded | None:
    """In each row, the value of the first candidate that has one."""
    merged = None
    for column in candidates:
        if column is not None and is_filled(column.values).any():
            merged = column if merged is None else merged.where(merged.filled(), column)
    return merged


def share(columns: Sequence[Coded]) -> tuple[pa.StringArray, list[Ints]]:
    """Recode columns into one list of distinct, non-empty values; blanks become MISSING."""
    distinct = list({id(column): column for column in columns}.values())
    # The blank goes in first and so takes code 0, which the shift turns into MISSING.
    values = of_one_type(strings([""]), *(column.values for column in distinct))
    united = Coded.of(pa.chunked_array(values))
    ends = np.cumsum([1, *(len(column.values) for column in distinct)])
    lookups = np.split(united.codes + np.int32(MISSING), ends)[1:-1]
    codes = {id(c): taken(lookup, c.codes) for lookup, c in zip(lookups, distinct, strict=True)}
    return pa.concat_arrays([united.values[1:]]), [codes[id(column)] for column in columns]
