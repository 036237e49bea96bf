from dataclasses import replace

import numpy as np
import pytest

from linkage.coverage.population import Census, Survey, estimate_population

CENSUS_RATES, SURVEY_RATES = np.array([0.95, 0.75]), np.array([0.9, 0.6])


def country(seed, clusters=900, every=6):
    """A census of every cluster, with duplicates and misplaced people, and a survey of some.

    Returns both, and the true population of each stratum in the country and in the sample.
    """
    random = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(clusters), random.integers(30, 120, clusters))
    people = len(cluster)
    stratum = (random.random(people) < random.random(clusters)[cluster] * 0.6).astype(int)
    counted = random.random(people) < CENSUS_RATES[stratum]
    placed = (cluster + random.choice([-1, 0, 1], people, p=[0.02, 0.96, 0.02])) % clusters
    twice = counted & (random.random(people) < 0.03)
    rows = np.concatenate([np.flatnonzero(counted), np.flatnonzero(twice)])
    census = Census(stratum[rows], placed[rows], np.arange(len(rows)) >= counted.sum())
    sampled = np.isin(cluster, random.choice(clusters, clusters // every, replace=False))
    asked = sampled & (random.random(people) < SURVEY_RATES[stratum])
    size = asked.sum()
    survey = Survey(
        stratum[asked],
        cluster[asked],
        household=np.arange(size) // 3,
        weight=np.ones(size),
        matched=counted[asked].astype(float),
        open=np.zeros(size, bool),
        local=(counted & (placed == cluster))[asked],
    )
    return census, survey, np.bincount(stratum), np.bincount(stratum[sampled])


def test_it_recovers_the_sampled_clusters_population_among_surrounding_blocks():
    ratios, errors = [], []
    for seed in range(60):
        census, survey, _, truth = country(seed)
        result = estimate_population(census, survey, 2)
        ratios.append([stratum.population for stratum in result.strata] / truth)
        errors.append(abs(result.total.population - truth.sum()) / result.total.population_error)
    assert np.abs(np.mean(ratios, axis=0) - 1).max() < 0.005
    assert np.abs(np.array(ratios) - 1).max() < 0.04
    assert np.mean(np.array(errors) < 1.96) >= 0.9
    assert np.mean(errors) > 0.4


def test_weights_recover_the_whole_country_within_the_standard_errors():
    covered = []
    for seed in range(100):
        census, survey, truth, _ = country(seed, clusters=600)
        total = estimate_population(census, replace(survey, weight=6 * survey.weight), 2).total
        undercount = 1 - len(census.stratum) / truth.sum()
        covered.append(
            [
                abs(total.population - truth.sum()) / total.population_error,
                abs(total.undercount - undercount) / total.undercount_error,
            ]
        )
    assert (np.array(covered) < 1.96).mean(axis=0).min() >= 0.9
    assert np.mean(covered, axis=0).min() > 0.6


def small(matched, census_clusters=(0, 0, 0, 0, 1, 1, 1, 1)):
    matched = np.array(matched, float)
    size = len(matched)
    census = Census(np.zeros(8, int), np.array(census_clusters), np.arange(8) == 0)
    clusters = np.arange(size) % 2 if census_clusters[0] >= 0 else np.full(size, -1)
    is_open = ~np.isin(matched, (0, 1))
    return census, Survey(
        np.zeros(size, int),
        clusters,
        np.arange(size),
        np.ones(size),
        matched,
        is_open,
        matched == 1,
    )


def test_a_worked_example_with_open_records():
    total = estimate_population(*small([1, 1, 1, 0, 0.5, np.nan]), 1).total
    assert (total.census, total.correct, total.survey) == (8, 7, 6)
    assert total.match_rate == pytest.approx(3.5 / 5)
    assert total.population == pytest.approx(10)
    assert total.undercount == pytest.approx(0.2)
    assert (total.least, total.most) == pytest.approx((7 * 6 / 5, 7 * 6 / 3))


def test_households_with_a_mistyped_cluster_bring_in_no_surrounding_block():
    census, survey, _, _ = country(1)
    before = estimate_population(census, survey, 2)
    clusters, local = survey.cluster.copy(), survey.local.copy()
    for slip, block in enumerate(np.setdiff1d(census.cluster, clusters)[:40]):
        household = slice(100 * slip, 100 * slip + 7)
        clusters[household], local[household] = block, False
    after = estimate_population(census, replace(survey, cluster=clusters, local=local), 2)
    assert after.stray_clusters == 40
    assert after.total.population == pytest.approx(before.total.population)


def test_a_large_cluster_of_which_a_fifth_was_surveyed_still_counts():
    census, survey, _, _ = country(1)
    kept = (survey.cluster != survey.cluster[0]) | (np.arange(len(survey.cluster)) % 5 == 0)
    thinned = Survey(*(column[kept] for column in vars(survey).values()))
    assert estimate_population(census, thinned, 2).stray_clusters == 0


def test_without_clusters_the_whole_census_counts():
    result = estimate_population(*small([1, 1, 1, 0], census_clusters=[-1] * 8), 1)
    assert result.total.population == pytest.approx(7 / 0.75)
    assert result.total.population_error > 0
    assert result.clusters == 0


def test_a_stratum_with_no_match_borrows_and_no_matches_give_no_estimate():
    census, survey = small([1, 1, 1, 0])
    result = estimate_population(replace(census, stratum=np.arange(8) // 7), survey, 2)
    assert result.strata[1].borrowed
    assert result.strata[1].population == pytest.approx(1 / 0.75)
    assert np.isnan(estimate_population(*small([0, 0]), 1).total.population)
