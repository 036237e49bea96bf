"""The choices that a coverage estimate rests on, beyond the links."""

from typing import Annotated, Literal

import msgspec

Procedure = Literal["A", "B", "C"]
AGE_BANDS = (0, 10, 18, 30, 50, 65)


class Totals(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The census's own counts of groups of people. Each row has a value for each column."""

    name: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    counts: tuple[Annotated[float, msgspec.Meta(ge=0)], ...]

    def __post_init__(self) -> None:
        if len(self.rows) != len(self.counts) or {*map(len, self.rows)} != {len(self.columns)}:
            raise ValueError("Totals need a count for each row, and a value for each column")


class CoverageChoices(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """None leaves a choice to the data, and an empty name means no column.

    by              the fields or columns whose values form the table's strata
    age_bands       the first age of each band
    weight          the survey's column of design weights
    cluster_weight  its column of the clusters' own weights, where households were subsampled
    design_strata   its column of the strata within which clusters were drawn
    census_count    whether the census `file` is the whole count, or the sampled `clusters` are
                    weighted up to it. `totals` take the place of either.
    removed         a project's own outcomes that take a record out of the count
    """

    by: tuple[str, ...] = ()
    age_bands: tuple[Annotated[int, msgspec.Meta(ge=0, le=120)], ...] = AGE_BANDS
    procedure: Procedure | None = None
    weight: str | None = None
    cluster_weight: str = ""
    design_strata: str | None = None
    census_count: Literal["file", "clusters"] | None = None
    totals: Totals | None = None
    removed: tuple[str, ...] = ()
