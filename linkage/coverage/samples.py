"""From each record's findings to the P sample, the E sample and the survey's design."""

import re
from dataclasses import dataclass

import numpy as np

from linkage.core.arrays import MISSING, Flags, Floats, Ints, Rows
from linkage.core.sides import BySide
from linkage.coverage.categories import clusters_of
from linkage.coverage.choices import CoverageChoices
from linkage.coverage.design import Jackknife, sampled_clusters
from linkage.coverage.estimator import ESample, PSample
from linkage.coverage.findings import Findings, Study
from linkage.coverage.numbers import numbers_in
from linkage.coverage.strata import Strata, stratify
from linkage.deciding.answers import NOT_PEOPLE
from linkage.errors import InputError
from linkage.spec import Role
from linkage.standardise.coded import Coded
from linkage.standardise.movers import UNREADABLE, Mover, read_movers

MOST_SLIPS = 0.05
"""The share of survey records whose design stratum may differ from their cluster's."""
_DESIGN_STRATA = re.compile(r"(design|sampling|sample)?[ _]?(strat(um|a|e)|estrato)", re.I)


@dataclass(frozen=True)
class Samples:
    """The two samples, with the input `rows` of each and the survey's columns that were used.

    `mover` has every survey record's status, or MISSING, and `sampled` each cluster's flag.
    """

    p: PSample
    e: ESample
    rows: BySide[Rows]
    jackknife: Jackknife
    strata: Strata
    mover: Ints
    clusters: BySide[Ints]
    sampled: Flags
    weight: str
    design_strata: str


def draw_samples(study: Study, choices: CoverageChoices) -> Samples:
    census, survey = study.findings.census, study.findings.survey
    mover = _movers(study)
    voiding = (*NOT_PEOPLE, *choices.removed)
    in_scope = ~_ruled_out(survey, voiding) & (mover != Mover.OUT_OF_SCOPE)
    people, matched = _each_person_once(survey, in_scope, mover.clip(min=0))
    if not len(people):
        raise InputError("No survey record is in scope, so there is nothing to estimate from.")
    weighted_by = choices.weight
    if weighted_by is None:
        weighted_by = study.spec.column(Role.WEIGHT, "survey") or ""
    weight = _weights(study, weighted_by, people)

    clusters = clusters_of(study.categories, BySide(len(census), len(survey)))
    cluster = clusters.survey[people]
    if (cluster != MISSING).any():
        local = survey.linked & (clusters.census[survey.partner] == clusters.survey)
        sampled = sampled_clusters(clusters.census, cluster, local[people])
        counted = np.flatnonzero(sampled[clusters.census])
        place = np.where(sampled, sampled.cumsum() - 1, MISSING)
        drawn, census_drawn = place[cluster], place[clusters.census[counted]]
        own = _weights(study, choices.cluster_weight, people) if choices.cluster_weight else weight
        known = drawn != MISSING
        mean = np.bincount(drawn[known], own[known]) / np.bincount(drawn[known])
        census_weight = mean[census_drawn]
    else:
        # The whole census is counted, so only the survey's households are a sample.
        sampled, counted = np.zeros(1, bool), np.arange(len(census))
        drawn = np.unique(survey.household[people], return_inverse=True)[1]
        census_drawn, census_weight = np.full(len(census), MISSING), np.ones(len(census))
    if not census_weight.any() or not weight.any():
        raise InputError(
            "No census record lies in a cluster that the survey visited. Check that the two files "
            "code their clusters alike, and that the weights are not all zero."
        )
    design_strata, jackknife = _jackknife(study, choices, people, drawn)
    unit = np.append(jackknife.unit, MISSING)
    # A household with a mistyped cluster was drawn in one that is not known.
    survey_unit = np.where(drawn == MISSING, survey.household[people] % len(jackknife), unit[drawn])

    rows = BySide(counted, people)
    in_sample = BySide.of(lambda s: np.bincount(rows[s], minlength=len(study.findings[s])) > 0)
    strata = stratify(study.categories, choices, in_sample, study.files.census.data)
    is_open = ~np.isin(matched, (0, 1))
    p = PSample(
        strata.survey[people], survey_unit, weight, is_open, mover.clip(min=0)[people], matched
    )
    unconfirmed, erroneous, insufficient = _entries(census, voiding)
    e = ESample(
        strata.census[counted],
        unit[census_drawn],
        census_weight,
        unconfirmed[counted],
        erroneous[counted],
        insufficient[counted],
    )
    return Samples(
        p, e, rows, jackknife, strata, mover, clusters, sampled, weighted_by, design_strata
    )


def _ruled_out(file: Findings, voiding: tuple[str, ...]) -> Flags:
    return file.has_outcome(*voiding) & ~(file.has_outcome("duplicate") & (file.copy_of >= 0))


def _each_person_once(survey: Findings, in_scope: Flags, mover: Ints) -> tuple[Rows, Floats]:
    """The P sample's rows, and their chances of a match, which a person's copies pool.

    Someone who left one sampled home for another is both an out-mover and an in-mover.
    """
    usable = in_scope & (survey.linked | ~survey.too_little)
    person = survey.people(usable)
    pooled = np.bincount(person, np.nan_to_num(survey.matched)).clip(max=1)[person]
    matched = np.where(np.isnan(survey.matched) & (pooled < 1), np.nan, pooled)
    rows = np.flatnonzero(usable)
    rows = rows[np.lexsort((survey.copy_of[rows] != MISSING, ~survey.linked[rows]))]
    listing = person[rows].astype(np.int64) * 2 + (mover[rows] == Mover.IN_MOVER)
    rows = np.sort(rows[np.unique(listing, return_index=True)[1]])
    return rows, matched[rows]


def _entries(census: Findings, voiding: tuple[str, ...]) -> tuple[Flags, Floats, Flags]:
    """For each census record: whether it is unconfirmed, its erroneous share, and whether it
    has too little to match on."""
    ruled_out = _ruled_out(census, voiding)
    person = census.people(~ruled_out)
    linked, confirmed = (
        np.bincount(person, flags)[person] > 0
        for flags in (census.linked, census.has_outcome("confirmed"))
    )
    # Confirming a record does not make it matchable: its person still counts as missed.
    insufficient = census.too_little & ~linked & ~ruled_out
    erroneous = np.where(ruled_out, 1.0, 1 - 1 / np.bincount(person)[person])
    return ~(linked | confirmed | ruled_out | insufficient), erroneous, insufficient


def _movers(study: Study) -> Ints:
    corrected, survey = study.findings.survey.mover, study.files.survey
    source = study.spec.source(Role.MOVER_STATUS, "survey")
    if source is None:
        return corrected
    own, typed = read_movers(survey, source)
    mover = np.where(corrected == MISSING, own, corrected)
    if len(strange := np.unique(typed.codes[mover == UNREADABLE])):
        codes = ", ".join(f"“{code[:30]}”" for code in typed.values.take(strange[:8]).to_pylist())
        raise InputError(
            f"Who moved? In {survey.name}, “{source.column}” holds {codes}. Say whether each means "
            "non-mover, out-mover, in-mover or out of scope: pair the values on the Set-up page "
            "and run again, or give each with --mover, as in --mover 1=non-mover."
        )
    return mover


def _survey_column(study: Study, name: str) -> Coded:
    survey = study.files.survey
    if name not in survey.data.column_names:
        raise InputError(f"{survey.name} has no column “{name}”.")
    return Coded.of(survey.data[name])


def _weights(study: Study, name: str, rows: Rows) -> Floats:
    if not name:
        return np.ones(len(rows))
    column = _survey_column(study, name)
    weights = numbers_in(column.values)[column.codes[rows]]
    for row in rows[np.isnan(weights)][:1]:
        raise InputError(
            f"Survey record {study.findings.survey.ids[row]} has "
            f"“{column.values[column.codes[row]]}” in “{name}”. Every weight must be a number, "
            "zero or more, with a point for decimals."
        )
    return weights


def _jackknife(
    study: Study, choices: CoverageChoices, people: Rows, drawn: Ints
) -> tuple[str, Jackknife]:
    """The column of design strata, and the jackknife over the clusters or households `drawn`."""
    name = choices.design_strata
    if name is None:
        name = next(filter(_DESIGN_STRATA.fullmatch, study.files.survey.data.column_names), "")
    strata, known = np.zeros(drawn.max() + 1, int), drawn != MISSING
    if name:
        codes = _survey_column(study, name).codes[people[known]]
        strata[drawn[known]] = codes
        if np.mean(strata[drawn[known]] != codes) > MOST_SLIPS:
            if choices.design_strata is None:
                return "", Jackknife.over(np.zeros_like(strata))
            raise InputError(
                f"“{name}” differs within clusters, so it cannot be the strata within which "
                "they were drawn."
            )
    return name, Jackknife.over(strata)
