"""The tables that go beside the coverage table: content error, households and the samples."""

from collections.abc import Sequence

import msgspec
import numpy as np
import pyarrow as pa

from linkage.core.arrays import MISSING
from linkage.core.sides import SIDES
from linkage.coverage.content import Agreement, content_error
from linkage.coverage.findings import Study
from linkage.coverage.samples import Samples
from linkage.standardise.movers import Mover

TOTAL = "Total"
MOST_CATEGORIES = 40
"""Agreement is shown for a field with no more groups than this."""
HOUSEHOLD_SIZES = {"1 person": 1, "2 or 3": 2, "4 or 5": 4, "6 or more": 6}


def table_of(rows: Sequence[dict], texts: Sequence[str], numbers: Sequence[str]) -> pa.Table:
    """The rows as a table, with null for a figure that has no basis."""
    kinds = dict.fromkeys(texts, pa.string()) | dict.fromkeys(numbers, pa.float64())
    return pa.table(
        {
            name: pa.array([row.get(name) for row in rows], kind, from_pandas=True)
            for name, kind in kinds.items()
        }
    )


def content_table(study: Study, samples: Samples, age_bands: Sequence[int]) -> pa.Table:
    """A row for each group of each shared category, among linked people, and then its total."""
    linked = study.findings.survey.linked[samples.rows.survey]
    survey = samples.rows.survey[linked]
    census, weight = study.findings.survey.partner[survey], samples.p.weight[linked]
    rows = []
    for category in study.categories.values():
        if not category.shared or category.is_place:
            continue
        groups = category.groups(age_bands)
        blank = len(groups.names) - 1
        ours, theirs = (
            np.where(codes == blank, MISSING, codes)
            for codes in (groups.census[census], groups.survey[survey])
        )
        found = content_error(ours, theirs, weight, blank)
        own = [
            {"category": name} | msgspec.structs.asdict(each)
            for name, each in zip(groups.names, found.categories, strict=False)
            if each.census or each.survey
        ]
        if 0 < len(own) <= MOST_CATEGORIES:
            whole = {
                "category": TOTAL,
                "census": found.people,
                "survey": found.people,
                "both": sum(each.both for each in found.categories),
                "index_of_inconsistency": found.aggregate_index,
                "gross_difference_rate": found.gross_difference_rate,
            }
            rows += [row | {"field": category.name} for row in (*own, whole)]
    numbers = (*Agreement.__struct_fields__, "gross_difference_rate")
    return table_of(rows, ("field", "category"), numbers)


def household_table(study: Study, samples: Samples) -> pa.Table:
    """The survey's households of census day by size, and how many of their members matched.

    A member counts as matched if that is likelier than not. The unresolved are left out.
    """
    p = samples.p
    kept = (p.mover != Mover.IN_MOVER) & ~np.isnan(p.matched)
    homes = study.findings.survey.household[samples.rows.survey[kept]]
    _, home, sizes = np.unique(homes, return_inverse=True, return_counts=True)
    found = np.bincount(home, p.matched[kept] > 0.5)
    weight = np.bincount(home, p.weight[kept]) / sizes
    size_class = np.searchsorted(list(HOUSEHOLD_SIZES.values()), sizes, side="right") - 1
    classes = {name: size_class == number for number, name in enumerate(HOUSEHOLD_SIZES)}
    parts = {
        "households": found >= 0,
        "all_matched": found == sizes,
        "some_matched": (found > 0) & (found < sizes),
        "none_matched": found == 0,
    }
    rows = []
    for name, among in (classes | {TOTAL: sizes > 0}).items():
        row = {part: weight[among & flags].sum() for part, flags in parts.items()}
        if row["households"]:
            rate = 1 - row["none_matched"] / row["households"]
            rows.append({"size": name, **row, "match_rate": rate})
    return table_of(rows, ["size"], [*parts, "match_rate"])


def sample_table(study: Study, samples: Samples) -> pa.Table:
    """A row for each record of the two samples, with all that the estimator takes from it."""
    p, e, labels = samples.p, samples.e, pa.array(samples.strata.labels)
    own = {
        "survey": {
            "mover_status": pa.array([each.code for each in Mover]).take(p.mover),
            "matched": pa.array(p.matched, from_pandas=True),
        },
        "census": {"erroneous": e.erroneous, "insufficient": e.insufficient},
    }
    parts = []
    for name, sample, side in zip("EP", (e, p), SIDES, strict=True):
        fixed, unit = sample.unit == MISSING, sample.unit.astype(np.int32)
        design_stratum = samples.jackknife.stratum[unit].astype(np.int32)
        columns = {
            "sample": pa.repeat(name, len(unit)),
            "id": study.findings[side].ids.take(samples.rows[side]).cast(pa.string()),
            "stratum": labels.take(sample.stratum),
            "design_stratum": pa.array(design_stratum + 1, mask=fixed),
            "unit": pa.array(unit + 1, mask=fixed),
            "weight": sample.weight,
            "open": sample.open,
        }
        parts.append(pa.table(columns | own[side]))
    return pa.concat_tables(parts[::-1], promote_options="permissive")
