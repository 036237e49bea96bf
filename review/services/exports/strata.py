"""Groups of records, for match rates and for the strata of a population estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from linkage.core.arrays import Flags, Ints
from linkage.core.sides import Side
from linkage.errors import InputError
from linkage.spec import Field, Role, Source
from linkage.standardise import standardise
from linkage.standardise.reading import key_of
from review.models import Run
from review.services.exports.snapshots import Snapshot
from review.services.files import versions
from review.services.runs import results

BLANK = "(blank)"
MOST_STRATA = 400
FEWEST = 10
"""A match rate from fewer survey records than this is mostly noise."""
MOST_RATES = 60
AGE_BANDS = (0, 10, 18, 30, 50, 65)
_STRATIFIERS = (
    *(Role.SEX, Role.AGE, Role.BIRTH_DATE, Role.RELATIONSHIP, Role.MARITAL_STATUS),
    *(Role.CATEGORY, Role.AREA, Role.POSTCODE, Role.CLUSTER),
)


@dataclass(frozen=True)
class MatchRate:
    value: str
    records: int
    links: int
    possible: int

    @property
    def rate(self) -> float:
        return self.links / self.records


def choices(run: Run) -> dict[str, Field]:
    """The fields of both files that can form strata, and unused columns with one header in both."""
    fields = results.report_of(run).spec.fields
    found = {f.name: f for f in fields if f.role in _STRATIFIERS and f.census and f.survey}
    used = {source.column for f in fields for source in (f.census, f.survey) if source}
    for name in run.survey_file.columns:
        if name in run.census_file.columns and name not in used:
            found.setdefault(name, Field(name, Role.CATEGORY, Source(name), Source(name)))
    return found


def stratify(run: Run, fields: Sequence[Field]) -> tuple[list[str], Ints]:
    """The label of each stratum, and the stratum of each census record and then survey record."""
    tables = versions.source_table(run.census_file), versions.source_table(run.survey_file)
    codes, parts = np.zeros(sum(len(table.data) for table in tables), np.int64), []
    for field in fields:
        try:
            column = standardise(*tables, [field]).columns[key_of(field)]
        except (InputError, KeyError) as error:
            raise InputError(
                f"“{field.name}” cannot form strata: it is blank, has one value, or has no value "
                "that both files share."
            ) from error
        names, group = _grouped([*column.values.to_pylist(), ""], field.role)
        group = group[np.concatenate([column.census, column.survey])]
        codes = np.unique(codes * len(names) + group, return_inverse=True)[1]
        parts.append((names, group))

    thin = _too_thin(codes, len(tables[0].data))
    pooled = np.where(thin[codes], len(thin), codes)
    used, examples, codes = np.unique(pooled, return_index=True, return_inverse=True)
    if len(used) > MOST_STRATA:
        raise InputError(
            f"These columns make {len(used):,} strata, and at most {MOST_STRATA} can be "
            "estimated. Choose fewer columns, or coarser ones."
        )
    labels = [" · ".join(names[group[row]] for names, group in parts) for row in examples]
    if thin.any():
        labels[-1] = f"{thin.sum():,} small strata, pooled"
    return labels if fields else ["Everyone"], codes


def _too_thin(codes: Ints, census_size: int) -> Flags:
    """The strata to pool, such as typing slips make: rare in the survey, and in the census too."""
    census, survey = (
        np.bincount(part, minlength=codes.max() + 1) for part in np.split(codes, [census_size])
    )
    thin = (survey < FEWEST) & (census * survey.sum() < 3 * FEWEST * census_size)
    return thin & (thin.sum() > 1)


def match_rates(snapshot: Snapshot, side: Side, column: str) -> list[MatchRate]:
    """By a column's values as typed, ages in bands. The rarest values share one last row."""
    typed = pc.utf8_trim_whitespace(snapshot.original(side)[column])
    encoded = typed.combine_chunks().dictionary_encode()
    is_age = results.report_of(snapshot.run).spec.column(Role.AGE, side) == column
    values, indices = encoded.dictionary, encoded.indices.to_numpy()
    common = np.argsort(-np.bincount(indices), kind="stable")[: None if is_age else MOST_RATES]
    names, groups = _grouped(values.take(common).to_pylist(), Role.AGE if is_age else Role.TEXT)
    group = np.full(len(values), len(names))
    group[common] = groups
    names.append(f"{len(values) - len(common):,} rarer values")
    decision = snapshot.records(side)["decision"]
    counts = [
        np.bincount(group[indices][among], minlength=len(names)).tolist()
        for among in (
            slice(None),
            *(np.asarray(pc.equal(decision, d)) for d in ("link", "possible")),
        )
    ]
    return [MatchRate(*row) for row in zip(names, *counts, strict=True) if row[1]]


def _grouped(values: list[str], role: Role) -> tuple[list[str], Ints]:
    """The groups' names in their natural order, and each value's group."""
    keyed = [_group(value, role) for value in values]
    order = {key: place for place, key in enumerate(sorted(set(keyed)))}
    return [name for _, name in order], np.array([order[key] for key in keyed], np.int64)


def _group(value: str, role: Role) -> tuple[float, str]:
    number = float(value) if value.isascii() and value.isdigit() else None
    if role == Role.BIRTH_DATE:
        known = value[:3].isdigit()
        return (float(value[:3]), f"born {value[:3]}0s") if known else (np.inf, BLANK)
    if role == Role.AGE and number is not None:
        band = int(np.searchsorted(AGE_BANDS, number, side="right"))
        last = f" to {AGE_BANDS[band] - 1}" if band < len(AGE_BANDS) else " and over"
        return band, f"aged {AGE_BANDS[band - 1]}{last}"
    if not value:
        return np.inf, BLANK
    return (np.finfo(float).max if number is None else number), value
