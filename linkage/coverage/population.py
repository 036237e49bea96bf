"""Dual-system estimates of a population, from a census and a survey of some of its clusters.

In each stratum, the survey's match rate estimates the share of people whom the census counted,
and the population is the census's correct enumerations divided by that share.
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from linkage.core.arrays import MISSING, Flags, Floats, Ints

_SURVEYED, _CONFIRMED = 0.5, 0.1
"""A sampled cluster has the first of these parts of the usual survey records per census record,
or the second in survey records that are linked within it."""
_GROUPS = 500
"""Past this many clusters the jackknife leaves them out in groups, which bounds its memory."""


@dataclass(frozen=True)
class Census:
    """One entry for each census record. `cluster` shares its codes with the survey's."""

    stratum: Ints
    cluster: Ints
    erroneous: Flags


@dataclass(frozen=True)
class Survey:
    """One entry for each survey record that is in scope and no duplicate.

    `matched` is 1, 0, the probability of an open possible link, or NaN for an unresolved record.
    `open` marks the last two, and `local` those linked within their own cluster. The jackknife
    uses `household` where there are no clusters.
    """

    stratum: Ints
    cluster: Ints
    household: Ints
    weight: Floats
    matched: Floats
    open: Flags
    local: Flags


class Estimate(msgspec.Struct, frozen=True):
    """Weighted counts and estimates for a stratum. NaN stands for "cannot be estimated".

    `least` and `most` are the population if every open record, or none, proves a match.
    A `borrowed` stratum has no match of its own, and uses the whole survey's match rate.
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
    borrowed: bool


@dataclass(frozen=True)
class Population:
    """The estimates by stratum and in all. `counted` marks census records in sampled clusters."""

    strata: tuple[Estimate, ...]
    total: Estimate
    counted: Flags
    clusters: int
    stray_clusters: int


def estimate_population(census: Census, survey: Survey, strata: int) -> Population:
    """Estimates for `strata` strata, and their sum, with jackknife standard errors.

    A match counts wherever the census put the person, but a census record outside the sampled
    clusters never adds to the census count. Census records take their cluster's mean weight.
    Unweighted, the estimate is for the sampled clusters themselves, whose census count is known.
    """
    if (survey.cluster != MISSING).any() and (census.cluster != MISSING).any():
        census_weight, sampled, strays = _sampled_clusters(census, survey)
        groups = min(int(sampled.sum()), _GROUPS)
        group_of = (sampled.cumsum() - 1) % groups
        census_group = group_of[census.cluster]
        survey_group = np.where(
            sampled[survey.cluster], group_of[survey.cluster], survey.household % groups
        )
        clusters = int(sampled.sum())
    else:
        # The whole census is counted, so only the survey's households are a sample.
        census_weight, clusters, strays = np.ones(len(census.stratum)), 0, 0
        households, index = np.unique(survey.household, return_inverse=True)
        groups = max(min(len(households), _GROUPS), 1)
        census_group, survey_group = np.full(len(census.stratum), groups), index % groups

    def sums(group: Ints, stratum: Ints, weight: Floats) -> Floats:
        """Shape (1 + groups, strata): the whole sample, then with each group left out."""
        cells = np.bincount(group * strata + stratum, weight, (groups + 1) * strata)
        sampled, fixed = cells.reshape(-1, strata)[:-1], cells[-strata:]
        whole = sampled.sum(axis=0)
        return np.vstack([whole, (whole - sampled) * groups / max(groups - 1, 1)]) + fixed

    def of_survey(values: Floats | Flags) -> Floats:
        return sums(survey_group, survey.stratum, survey.weight * values)

    counts = sums(census_group, census.stratum, census_weight)
    correct = sums(census_group, census.stratum, census_weight * ~census.erroneous)
    people, known = of_survey(np.ones(len(survey.weight))), of_survey(~np.isnan(survey.matched))
    matches = of_survey(np.nan_to_num(survey.matched))
    settled = of_survey(np.where(survey.open, 0, survey.matched))

    with np.errstate(divide="ignore", invalid="ignore"):
        if (survey.weight == 1).all():
            # Only the rates are then uncertain, not how many people the clusters happen to hold.
            correct = np.where(counts > 0, correct * counts[0] / counts, correct[0])
            counts = np.broadcast_to(counts[0], counts.shape)
        population = _populations(correct, matches, known)
        least = _populations(correct, settled + of_survey(survey.open), people)[0]
        most = _populations(correct, settled, people)[0]
        counts, correct, people, known, matches = map(
            _with_total, (counts, correct, people, known, matches)
        )
        undercount = 1 - counts / population
        table = np.column_stack(
            [
                *(counts[0], correct[0], people[0], matches[0] / known[0]),
                *(population[0], _jackknife(population[1:])),
                *(undercount[0], _jackknife(undercount[1:])),
                *(np.fmin(least, population[0]), np.maximum(most, population[0])),
            ]
        )
    estimates = [
        Estimate(*[*row, bool(matched == 0)])
        for row, matched in zip(table.tolist(), matches[0], strict=True)
    ]
    return Population(tuple(estimates[:-1]), estimates[-1], census_weight > 0, clusters, strays)


def _sampled_clusters(census: Census, survey: Survey) -> tuple[Floats, Flags, int]:
    """Each census record's weight, the sampled clusters, and the number of stray ones.

    One mistyped cluster in the survey would otherwise bring in a whole surrounding block.
    The flags have a last, false entry for MISSING to index.
    """
    size = int(max(census.cluster.max(), survey.cluster.max())) + 2
    surveyed = np.bincount(survey.cluster % size, minlength=size)
    surveyed[MISSING] = 0
    confirmed = np.bincount(survey.cluster % size, survey.local, size).clip(max=surveyed)
    counted = np.maximum(np.bincount(census.cluster % size, minlength=size), 1)
    usual = counted * np.median((surveyed / counted)[survey.cluster[survey.cluster != MISSING]])
    sampled = (surveyed >= _SURVEYED * usual) | (confirmed >= _CONFIRMED * usual)
    mean_weight = np.bincount(survey.cluster % size, survey.weight, size) / np.maximum(surveyed, 1)
    return (mean_weight * sampled)[census.cluster], sampled, int(((surveyed > 0) & ~sampled).sum())


def _populations(correct: Floats, matches: Floats, people: Floats) -> Floats:
    overall = matches.sum(axis=1, keepdims=True) / people.sum(axis=1, keepdims=True)
    rate = np.where(matches > 1e-9, matches / people, overall)
    return _with_total(correct / np.where(rate > 1e-9, rate, np.nan))


def _with_total(values: Floats) -> Floats:
    return np.column_stack([values, values.sum(axis=1)])


def _jackknife(replicates: Floats) -> Floats:
    if len(replicates) < 2:
        return np.full(replicates.shape[1], np.nan)
    return np.sqrt(len(replicates) - 1) * replicates.std(axis=0)
