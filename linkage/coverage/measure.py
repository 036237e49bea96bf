"""From a study and its choices to the published tables. Every way in to coverage comes here."""

from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
import pyarrow as pa

from linkage.core.arrays import MISSING, Floats
from linkage.coverage.cautions import NEAR, cautions
from linkage.coverage.choices import CoverageChoices, Procedure
from linkage.coverage.estimator import Estimate, coverage_table
from linkage.coverage.findings import Study
from linkage.coverage.samples import Samples, draw_samples
from linkage.coverage.tables import TOTAL, content_table, household_table, sample_table
from linkage.errors import InputError
from linkage.standardise.movers import Mover

Basis = Literal["totals", "file", "clusters", "sample"]
"""The census count is from a table of totals, the whole file, the sampled clusters weighted up,
or those clusters as they are."""


class Treatment(msgspec.Struct, frozen=True, kw_only=True):
    """What was settled from the data, and how many records met each case, unweighted.

    `procedure` is None if nothing says who moved. `movers` counts each `Mover`.
    """

    procedure: Procedure | None
    basis: Basis
    weight: str
    design_strata: str
    warnings: tuple[str, ...]
    movers: tuple[int, ...]
    no_mover_status: int
    clusters: int
    stray_clusters: int
    surrounding: int
    across: int
    erroneous: int
    copies: int
    unconfirmed: int
    insufficient: int
    survey_removed: int
    possible: int
    unresolved: int


@dataclass(frozen=True)
class Coverage:
    """`coverage` has a row for each stratum and the total. docs/coverage.md has the columns."""

    treatment: Treatment
    coverage: pa.Table
    content_error: pa.Table
    household_rates: pa.Table
    coverage_sample: pa.Table

    @property
    def total(self) -> dict:
        return self.coverage.slice(len(self.coverage) - 1).to_pylist()[0]

    @property
    def reach(self) -> tuple[float, float] | None:
        """The least and most net undercount that the open records allow, if that is known."""
        census, least, most = (self.total[name] for name in ("census", "least", "most"))
        return (1 - census / least, 1 - census / most) if least and most else None


TABLES = ("coverage", "content_error", "household_rates", "coverage_sample")


def measure(study: Study, choices: CoverageChoices) -> Coverage:
    samples = draw_samples(study, choices)
    basis, counts = _census_counts(samples, choices)
    procedure, warnings = _procedure(samples, choices, whole=_is_whole(samples, choices))
    labels = [*samples.strata.labels, TOTAL]
    estimates = coverage_table(
        samples.p, samples.e, samples.jackknife, len(labels) - 1, procedure or "A", counts
    )
    kept = [n for n, row in enumerate(estimates) if row.census or row.survey]
    columns = {"stratum": pa.array([labels[n] for n in kept])}
    for name, kind in Estimate.__annotations__.items():
        values = [getattr(estimates[n], name) for n in kept]
        columns[name] = pa.array(values, pa.float64() if kind is float else None, from_pandas=True)
    if procedure is None:
        columns["procedure"] = pa.repeat("none", len(kept))
    if not samples.sampled.any() and basis == "file":
        warnings.append(
            "The files have no cluster column in common, so the whole census counts. That is right "
            "only if the survey is a random sample of all the ground that the census file covers."
        )
    warnings += cautions(samples, estimates)
    return Coverage(
        _treatment(study, samples, procedure, basis, warnings),
        pa.table(columns),
        content_table(study, samples, choices.age_bands),
        household_table(study, samples),
        sample_table(study, samples),
    )


def _surveyed(samples: Samples) -> float:
    """The survey's weighted total, with those who moved counted once."""
    stayed, left, arrived = np.bincount(samples.p.mover, samples.p.weight, 3)
    return float(stayed + max(left, arrived))


def _is_whole(samples: Samples, choices: CoverageChoices) -> bool:
    """Whether the census file holds all the people whom the survey stands for."""
    if choices.census_count:
        return choices.census_count == "file"
    share = _surveyed(samples) / len(samples.strata.census)
    return not samples.sampled.any() or (bool(samples.weight) and NEAR <= share <= 1 / NEAR)


def _census_counts(samples: Samples, choices: CoverageChoices) -> tuple[Basis, Floats | None]:
    """Each stratum's census count, or None if it is to be estimated from the E sample."""
    strata, e = samples.strata, samples.e
    if strata.totals is not None:
        return "totals", strata.totals
    if _is_whole(samples, choices) or not samples.sampled.any():
        return "file", np.bincount(strata.census, minlength=len(strata.labels)).astype(float)
    if not samples.weight and not choices.cluster_weight:
        return "sample", np.bincount(e.stratum, minlength=len(strata.labels)).astype(float)
    if not choices.cluster_weight and (share := _surveyed(samples) / e.weight.sum()) < NEAR:
        raise InputError(
            f"Did the survey take only some households in each cluster? It has {share:.0%} as many "
            f"people as the census has there, so “{samples.weight}” may overstate the clusters' "
            "weights. Give a column of cluster weights, which is that same column if every "
            "household was to be surveyed, or a table of the census's totals."
        )
    return "clusters", None


def _procedure(
    samples: Samples, choices: CoverageChoices, whole: bool
) -> tuple[Procedure | None, list[str]]:
    """The chosen procedure or the best that the data allow, and warnings about it."""
    left, arrived = (each in samples.p.mover for each in (Mover.OUT_MOVER, Mover.IN_MOVER))
    procedure = choices.procedure
    if (samples.mover == MISSING).all():
        if procedure:
            raise InputError(
                f"Procedure {procedure} needs each survey person's mover status, and no column "
                "has that role."
            )
        return None, [
            "No column gives the survey's mover status, so no allowance is made for movers. Anyone "
            "who came or was born after census day counts as missed, which raises the undercount."
        ]
    if procedure is None:
        procedure = "C" if left and arrived else "B" if arrived and whole else "A"
    if procedure in "BC" and not arrived:
        raise InputError(f"Procedure {procedure} needs in-movers, and the survey has none.")
    if procedure == "C" and not left:
        raise InputError("Procedure C needs out-movers, and the survey has none.")
    if procedure == "B" and not whole:
        return procedure, [
            "Procedure B needs each in-mover's census-day record, and the census file seems not to "
            "be whole. In-movers from outside it count as missed, which raises the undercount."
        ]
    if procedure == "A" and arrived and not left:
        return procedure, [
            "The survey lists no out-movers, so the match rate is that of non-movers alone."
        ]
    return procedure, []


def _treatment(
    study: Study, samples: Samples, procedure: Procedure | None, basis: Basis, warnings: list[str]
) -> Treatment:
    p, e, survey, clusters = samples.p, samples.e, study.findings.survey, samples.clusters
    visited = np.unique(clusters.survey[samples.rows.survey])
    sought = (p.mover != Mover.IN_MOVER) if procedure != "B" else (p.mover != Mover.OUT_MOVER)
    counts = {
        "no_mover_status": samples.mover == MISSING,
        "clusters": samples.sampled,
        "stray_clusters": ~samples.sampled[visited[visited != MISSING]],
        "across": survey.linked & (clusters.census[survey.partner] != clusters.survey),
        "erroneous": e.erroneous == 1,
        "copies": (e.erroneous > 0) & (e.erroneous < 1),
        "unconfirmed": e.open,
        "insufficient": e.insufficient,
        "possible": sought & p.open & ~np.isnan(p.matched),
        "unresolved": sought & np.isnan(p.matched),
    }
    return Treatment(
        procedure=procedure,
        basis=basis,
        weight=samples.weight,
        design_strata=samples.design_strata,
        warnings=tuple(warnings),
        movers=tuple(np.bincount(samples.mover.clip(min=0), minlength=len(Mover)).tolist()),
        surrounding=len(clusters.census) - len(e.weight),
        survey_removed=len(survey) - len(p.weight),
        **{name: int(np.count_nonzero(flags)) for name, flags in counts.items()},
    )
