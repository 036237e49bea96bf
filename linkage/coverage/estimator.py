"""The coverage table: dual-system estimates from a P sample and an E sample.

In each stratum the P sample's match rate estimates the share of people whom the census counted,
the E sample estimates the share of census records that are correct, and

    population = correct census records / match rate

Procedures A, B and C for movers are those of the United Nations' *Post Enumeration Surveys:
Operational Guidelines* (2010).
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from linkage.coverage.choices import Procedure
from linkage.coverage.design import Jackknife
from linkage.standardise.movers import Mover

FEWEST_OUT_MOVERS = 10
"""With fewer in a stratum, their match rate is noise, and procedure C falls back on A."""
LIKELY = 0.5
"""A match rate needs a record with more than this chance. Long shots alone are no basis."""
NOTHING = 1e-6
"""A weighted total below this is what rounding left of zero."""


@dataclass(frozen=True)
class Sample:
    """Records' strata, jackknife units and weights. `open` ones may still change their status.

    A record whose unit is MISSING is not a sample of anything, and stays in every replicate.
    """

    stratum: Ints
    unit: Ints
    weight: Floats
    open: Flags


@dataclass(frozen=True)
class PSample(Sample):
    """The survey's people, each once, less those out of scope or with too little to match on.

    `matched` is 1, 0, the probability of an open possible link, or NaN for an unresolved record,
    which takes the rate of those of its stratum with its `mover` status.
    """

    mover: Ints
    matched: Floats


@dataclass(frozen=True)
class ESample(Sample):
    """The census's records in the sampled clusters.

    `erroneous` is 1, 0, or 1 - 1/k for one of k copies of which nobody knows the right one.
    `insufficient` records have too little to match on, and are neither correct nor erroneous.
    """

    erroneous: Floats
    insufficient: Flags


class Estimate(msgspec.Struct, frozen=True):
    """One row of the coverage table, weighted. NaN stands for "cannot be estimated".

    `undercount` and `omission_rate` are shares of the population, and `undercount_low` and
    `undercount_high` a 95% interval. `least` and `most` bound the population, however the open
    records turn out. A `borrowed` stratum has no likely match, and uses the whole survey's
    rate. `procedure` is the one that the stratum had the movers for.
    """

    census: float
    correct: float
    survey: float
    match_rate: float
    population: float
    population_error: float
    undercount: float
    undercount_error: float
    least: float
    most: float
    erroneous: float
    insufficient: float
    omissions: float
    omission_rate: float
    net_undercount: float
    gross_error: float
    adjustment_factor: float
    undercount_low: float
    undercount_high: float
    borrowed: bool
    procedure: str


def coverage_table(
    p: PSample,
    e: ESample,
    jackknife: Jackknife,
    strata: int,
    procedure: Procedure,
    census_counts: Floats | None = None,
) -> list[Estimate]:
    """A row for each stratum, and then their sum.

    `census_counts` are the census's own, by stratum. Without them they are estimated from the
    E sample, whose weights must then be the clusters'.
    """

    p_cells, e_cells = (
        (each.unit % (len(jackknife) + 1)).astype(np.int64) * strata + each.stratum
        for each in (p, e)
    )

    def total(sample: Sample, values: Floats | Flags | float) -> Floats:
        """(1 + units, strata): in the whole sample, and then in each replicate."""
        cells, size = p_cells if sample is p else e_cells, (len(jackknife) + 1) * strata
        sums = (
            np.bincount(cells, sample.weight * values, size) if np.any(values) else np.zeros(size)
        )
        by_unit = sums.astype(float).reshape(-1, strata)
        return jackknife.totals(by_unit[:MISSING]) + by_unit[MISSING]

    out_movers = np.bincount(p.stratum[p.mover == Mover.OUT_MOVER], minlength=strata)
    used = np.where((procedure == "C") & (out_movers < FEWEST_OUT_MOVERS), "A", procedure)
    groups = [p.mover == each for each in (Mover.NON_MOVER, Mover.OUT_MOVER, Mover.IN_MOVER)]
    stayed, left, arrived = (total(p, group) for group in groups)
    movers = np.where(used == "A", left, arrived)

    def matches(matched: Floats) -> tuple[Floats, Floats]:
        """The matches, and the people whom they are among."""
        known = ~np.isnan(matched)
        own, out, into = (
            _ratio(total(p, np.where(group & known, matched, 0)), total(p, group & known))
            for group in groups
        )
        parts = [(stayed, own), (movers, np.where(used == "B", into, out))]
        found = sum(np.nan_to_num(people * rate) for people, rate in parts)
        return np.asarray(found), np.asarray(sum(n * ~np.isnan(rate) for n, rate in parts))

    sampled = total(e, 1.0)
    census = sampled if census_counts is None else np.broadcast_to(census_counts, sampled.shape)

    def in_census(values: Floats | Flags) -> Floats:
        return census * _rates(total(e, values), sampled, sampled > NOTHING)

    def has_matches(matched: Floats) -> Flags:
        return matches(np.where(matched <= LIKELY, 0, matched))[0] > NOTHING

    def population(matched: Floats, erroneous: Floats) -> Floats:
        found, people = matches(matched)
        correct = in_census((1 - erroneous) * ~e.insufficient)
        own = has_matches(matched)
        rates = np.where(own.any(axis=1, keepdims=True), _rates(found, people, own), np.nan)
        return _with_sum(_ratio(correct, rates))

    estimate = population(p.matched, e.erroneous)
    least = population(np.where(p.open, 1.0, p.matched), np.where(e.open, 1.0, e.erroneous))[0]
    most = population(np.where(p.open, 0.0, p.matched), e.erroneous)[0]
    counts = _with_sum(census)
    undercount = 1 - _ratio(counts, estimate)
    erroneous, insufficient, found, people, surveyed = (
        _with_sum(values)[0]
        for values in (
            in_census(e.erroneous * ~e.insufficient),
            in_census(e.insufficient),
            *matches(p.matched),
            stayed + movers,
        )
    )

    present = np.zeros((len(jackknife), strata + 1), bool)
    present[p.unit, p.stratum] = present[p.unit, strata] = True
    reach = jackknife.errors_in_interval(present, undercount)
    population_error, undercount_error = (
        np.where(np.isnan(reach), np.nan, jackknife.error(each)) for each in (estimate, undercount)
    )
    omissions = estimate[0] - (counts[0] - erroneous)
    backed = has_matches(p.matched)[0]
    columns = {
        "census": counts[0],
        "correct": counts[0] - erroneous - insufficient,
        "survey": surveyed,
        "match_rate": _ratio(found, people),
        "population": estimate[0],
        "population_error": population_error,
        "undercount": undercount[0],
        "undercount_error": undercount_error,
        "least": np.minimum(least, estimate[0]),
        "most": np.maximum(most, estimate[0]),
        "erroneous": erroneous,
        "insufficient": insufficient,
        "omissions": omissions,
        "omission_rate": _ratio(omissions, estimate[0]),
        "net_undercount": estimate[0] - counts[0],
        "gross_error": omissions + erroneous,
        "adjustment_factor": _ratio(estimate[0], counts[0]),
        "undercount_low": undercount[0] - reach * undercount_error,
        "undercount_high": undercount[0] + reach * undercount_error,
        "borrowed": ~np.append(backed, backed.any()),
        "procedure": np.append(used, procedure if procedure in used else "A"),
    }
    return [
        Estimate(**{name: column[row].item() for name, column in columns.items()})
        for row in range(strata + 1)
    ]


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > NOTHING, whole, np.nan)


def _rates(part: Floats, whole: Floats, own: Flags) -> Floats:
    """Each stratum's rate where it has its `own`, and elsewhere that of all strata together."""
    overall = _ratio(part.sum(axis=1, keepdims=True), whole.sum(axis=1, keepdims=True))
    return np.where(own, _ratio(part, whole), overall)


def _with_sum(values: Floats) -> Floats:
    return np.column_stack([values, values.sum(axis=1)])
