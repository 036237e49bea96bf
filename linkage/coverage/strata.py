"""The coverage table's strata: each combination of groups, with the thinnest pooled."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.sides import BySide, Sided
from linkage.coverage.categories import BLANK, Category, stratifier
from linkage.coverage.choices import CoverageChoices
from linkage.coverage.totals import groups_in_totals
from linkage.errors import InputError
from linkage.spec import Role

MOST_STRATA = 3_000
"""Enough for a row for each cluster of a large survey. The jackknife's memory grows with it."""
FEWEST = 10
"""A match rate from fewer survey records than this is mostly noise."""
UNSAMPLED = "Not sampled"


@dataclass(frozen=True)
class Strata(Sided[Ints]):
    """Each input row's stratum, and each stratum's count in the table of totals, if any."""

    labels: list[str]
    census: Ints
    survey: Ints
    totals: Floats | None


def stratify(
    categories: dict[str, Category],
    choices: CoverageChoices,
    in_sample: BySide[Flags],
    census: pa.Table,
) -> Strata:
    totals, bands = choices.totals, choices.age_bands
    ends = np.cumsum([len(in_sample.census), len(in_sample.survey)])
    codes, parts = np.zeros(ends[-1] + (len(totals.rows) if totals else 0), np.int64), []
    chosen = {each.name: each for each in (stratifier(categories, n) for n in choices.by)}.values()
    for category in chosen:
        groups = category.groups(bands)
        listed = [groups.census, groups.survey]
        if totals:
            listed.append(groups_in_totals(totals, categories, category, groups, census, bands))
        group = np.concatenate(listed)
        codes = np.unique(codes * len(groups.names) + group, return_inverse=True)[1]
        parts.append((groups.names, group))

    size, (ours, theirs, _) = codes.max() + 1, np.split(codes, ends)
    counted = np.bincount(ours[in_sample.census], minlength=size)
    surveyed = np.bincount(theirs[in_sample.survey], minlength=size)
    if any(each.column.role == Role.CLUSTER for each in chosen) and len(chosen) == 1:
        thin = counted == 0
    else:
        # Such as typing slips make: rare in the survey, and in the census too.
        thin = (surveyed < FEWEST) & (counted * surveyed.sum() < 3 * FEWEST * counted.sum())
    unsampled = counted + surveyed == 0
    thin &= ~unsampled
    thin &= thin.sum() > 1
    pooled = np.select([thin, unsampled], [size, size + 1], np.arange(size))
    used, examples, codes = np.unique(pooled[codes], return_index=True, return_inverse=True)
    if len(used) > MOST_STRATA:
        raise InputError(
            f"These columns make {len(used):,} strata, and at most {MOST_STRATA:,} can be "
            "estimated. Choose fewer columns, or coarser ones."
        )
    special = {size: f"{thin.sum():,} small strata, pooled", size + 1: UNSAMPLED}
    labels = [
        special.get(code) or " · ".join(names[group[row]] for names, group in parts) or "Everyone"
        for code, row in zip(used, examples, strict=True)
    ]
    ours, theirs, listed_in = np.split(codes, ends)
    if not totals:
        return Strata(labels, ours, theirs, None)
    counts = np.bincount(listed_in, totals.counts, len(labels)).astype(float)
    for stratum in np.flatnonzero((counts == 0) & (used < size)):
        if BLANK not in labels[stratum] and counted[used[stratum]] >= FEWEST:
            raise InputError(f"{totals.name} has no count for “{labels[stratum]}”.")
    return Strata(labels, ours, theirs, counts)
