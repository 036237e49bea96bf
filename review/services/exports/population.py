"""Dual-system estimates, made from nothing but the per-record exports and the files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from linkage.core.sides import SIDES, Side
from linkage.coverage.population import Census, Estimate, Survey, estimate_population
from linkage.duplicates.in_link import either_way
from linkage.errors import InputError
from linkage.spec import Field
from review.models.decisions import NOT_PEOPLE
from review.services.exports.snapshots import Snapshot
from review.services.exports.strata import stratify


@dataclass(frozen=True)
class Treatment:
    """How many records met each special case, unweighted."""

    clusters: int
    stray_clusters: int
    surrounding: int
    across: int
    outside: int
    erroneous: int
    unconfirmed_duplicates: int
    survey_removed: int
    possible: int
    unresolved: int


@dataclass(frozen=True)
class Estimates:
    strata: list[tuple[str, Estimate]]
    total: Estimate
    treatment: Treatment

    @property
    def borrowed(self) -> bool:
        return any(estimate.borrowed for _, estimate in self.strata)

    def table(self) -> pa.Table:
        rows = [*self.strata, ("Total", self.total)]
        columns = {"stratum": pa.array([label for label, _ in rows])}
        for name in Estimate.__struct_fields__:
            values = [getattr(estimate, name) for _, estimate in rows]
            columns[name] = pa.array(values, from_pandas=True)
        return pa.table(columns)


def estimate(
    snapshot: Snapshot, by: Sequence[Field] = (), weight: str = "", removed: Sequence[str] = ()
) -> Estimates:
    """Estimates by stratum. `weight` is a survey column; `removed` outcomes void a record."""
    census, survey = (snapshot.records(side) for side in SIDES)
    labels, strata = stratify(snapshot.run, by)
    clusters = _clusters(census, survey)
    voiding = [*(label.code for label in NOT_PEOPLE), *removed]
    ruled_out = {
        side: np.asarray(pc.is_in(table[f"outcome_{side}"], pa.array(voiding)))
        for side, table in zip(SIDES, (census, survey), strict=True)
    }
    copies = _surplus_copies(census, "census") & ~ruled_out["census"]
    surplus = _surplus_copies(survey, "survey")
    kept = ~ruled_out["survey"] & ~surplus
    if not kept.any():
        raise InputError("No survey record is in scope, so there is nothing to estimate from.")

    matched = _pooled(survey, surplus)[kept]
    possible = np.asarray(pc.equal(survey["decision"], "possible"))[kept] & ~np.isnan(matched)
    erroneous = ruled_out["census"] | copies
    linked = np.asarray(pc.equal(survey["decision"], "link"))
    partners, local = survey["census_row"].filter(linked).to_numpy(), linked.copy()
    local[linked] = clusters["census"][partners] == clusters["survey"][linked]
    found = estimate_population(
        Census(strata[: len(census)], clusters["census"], erroneous),
        Survey(
            stratum=strata[len(census) :][kept],
            cluster=clusters["survey"][kept],
            household=survey["household_number"].to_numpy()[kept],
            weight=_weights(snapshot, survey, weight, kept),
            matched=matched,
            open=possible | np.isnan(matched),
            local=local[kept],
        ),
        len(labels),
    )
    if not found.counted.any():
        raise InputError(
            "No census record lies in a cluster that the survey visited. Check that the two files "
            "code their clusters alike, and that the weights are not all zero."
        )
    treatment = Treatment(
        clusters=found.clusters,
        stray_clusters=found.stray_clusters,
        surrounding=int(np.sum(~found.counted)),
        across=int(np.sum(linked & ~local)),
        outside=int(np.sum(~found.counted[partners])),
        erroneous=int(np.sum(erroneous & found.counted)),
        unconfirmed_duplicates=int(np.sum(copies & found.counted)),
        survey_removed=int(np.sum(~kept)),
        possible=int(possible.sum()),
        unresolved=int(np.isnan(matched).sum()),
    )
    rows = [row for row in zip(labels, found.strata, strict=True) if row[1].census or row[1].survey]
    return Estimates(rows, found.total, treatment)


def _clusters(census: pa.Table, survey: pa.Table) -> dict[Side, Ints]:
    names = census["cluster"].cast(pa.string()), survey["cluster"].cast(pa.string())
    both = pa.concat_arrays([column.combine_chunks() for column in names])
    codes = both.dictionary_encode().indices.fill_null(MISSING).to_numpy().astype(np.int64)
    return {"census": codes[: len(census)], "survey": codes[len(census) :]}


def _surplus_copies(records: pa.Table, side: Side) -> Flags:
    """Of two likely duplicates that no clerk has looked at, the one less likely to be linked.

    Two records that are both linked are two people.
    """
    twin = records[f"duplicate_of_{side}_id"]
    flagged = np.flatnonzero(twin.is_valid())
    surplus = np.zeros(len(records), bool)
    if len(flagged):
        twins = pc.index_in(twin.take(flagged), records[f"{side}_id"]).to_numpy()
        chance = np.nan_to_num(records["matched"].to_numpy())
        own, other = chance[flagged], chance[twins]
        # Runs of 0.1.0 flag each of two records as a copy of the other.
        one_way = np.asarray(twin.take(twins).is_null())
        surplus[flagged] = (own < other) | ((own == other) & (one_way | (flagged > twins)))
        surplus[twins[one_way & (own > other)]] = True
        surplus &= np.asarray(pc.not_equal(records["decision"], "link"))
    return surplus


def _pooled(survey: pa.Table, surplus: Flags) -> Floats:
    """Each record's chance of a match. Two copies of one person share one chance between them."""
    matched = survey["matched"].to_numpy().copy()
    if surplus.any():
        named = pc.index_in(survey["duplicate_of_survey_id"], survey["survey_id"])
        twins = either_way(named.fill_null(MISSING).to_numpy())[surplus]
        np.add.at(matched, twins, np.nan_to_num(matched[surplus]))
    return matched.clip(max=1)


def _weights(snapshot: Snapshot, survey: pa.Table, column: str, kept: Flags) -> Floats:
    if not column:
        return np.ones(kept.sum())
    typed = pc.utf8_trim_whitespace(snapshot.original("survey")[column].filter(kept))
    readable = pc.match_substring_regex(typed, r"^\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?$")
    if (bad := pc.index(readable, False).as_py()) >= 0:
        raise InputError(
            f"Survey record {survey['survey_id'].filter(kept)[bad]} has “{typed[bad]}” in "
            f"“{column}”. Every weight must be a number, zero or more, with a point for decimals."
        )
    return typed.cast(pa.float64()).to_numpy()
