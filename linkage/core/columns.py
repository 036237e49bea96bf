"""Standardised, dictionary-encoded columns: what every stage after standardising works on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow as pa

from linkage.core.arrays import Ints
from linkage.core.gathering import counted
from linkage.core.role import Role
from linkage.core.sides import Side, Sided


@dataclass(frozen=True)
class Column(Sided[Ints]):
    """One field of both files, as int32 codes into `values`. A blank has the code MISSING.

    `values` holds distinct, non-empty, upper-case ASCII strings, in no set order; some may
    be unused. The first, middle and last name columns share one `values`, so their codes
    can be compared with each other. `others` has the (census, survey) codes of each further
    column of the field, such as a birth name; of all these the best agreement counts.
    """

    role: Role
    values: pa.Array
    census: Ints
    survey: Ints
    others: tuple[tuple[Ints, Ints], ...] = ()

    def every(self, side: Side) -> list[Ints]:
        """One file's own codes, and then those of each further column."""
        return [self[side], *(other[side == "survey"] for other in self.others)]

    def rearranged(self, arrange: Callable[[Ints, Ints], tuple[Ints, Ints]]) -> "Column":
        """The column with other records: `arrange` takes and gives census and survey codes."""
        census, survey = arrange(self.census, self.survey)
        others = tuple(arrange(*other) for other in self.others)
        return replace(self, census=census, survey=survey, others=others)

    def changed(self, side: Side, change: Callable[[Ints], Ints]) -> "Column":
        """The column with one file's codes changed, and its further columns likewise."""
        if side == "census":
            return self.rearranged(lambda census, survey: (change(census), survey))
        return self.rearranged(lambda census, survey: (census, change(survey)))

    def against_itself(self, side: Side) -> "Column":
        """One file's values on both sides."""
        return self.rearranged(lambda *codes: (codes[side == "survey"],) * 2)

    def counts(self, side: Side) -> Ints:
        """How many of one file's records hold each value."""
        return counted(self[side], len(self.values))
