"""The household method's fit where the files are small, or say little about homes."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import isotonic_regression

import linkage
from linkage.methods.household.ordering import _pooled
from linkage.simulate import simulate

PERSON = ["id", "first_name", "last_name", "sex", "age"]


def invent(folder, people, seed):
    simulate(folder, people=people, seed=seed)
    return [pd.read_csv(folder / f"{n}.csv", dtype=str) for n in ("census", "survey", "truth")]


def levels_of(result, name):
    term = next(term for term in result.report.fit.terms if term.name == name)
    return {level.label: level for level in term.levels}


@pytest.mark.parametrize("seed", [1, 2])
def test_families_in_small_files_without_households_are_linked(tmp_path, seed):
    census, survey, truth = invent(tmp_path, 800, seed)
    result = linkage.link(census[PERSON], survey[PERSON], details=False)
    links = linkage.decisions(result).query("decision == 'link'")
    right = len(links.merge(truth))
    assert right > 0.8 * truth.survey_id.nunique()
    assert right > 0.99 * len(links)
    both = truth.merge(census, left_on="census_id", right_on="id")
    both = both.merge(survey, left_on="survey_id", right_on="id")
    same = (both.last_name_x == both.last_name_y).mean()
    assert levels_of(result, "last_name")["the same"].m == pytest.approx(same, abs=0.05)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_worse_agreement_never_outweighs_a_better_one(tmp_path, seed):
    result = linkage.link(*invent(tmp_path, 300, seed)[:2], details=False)
    for name in ("first_name", "last_name"):
        levels = levels_of(result, name)
        order = ("the same", "one slip apart", "very alike", "alike", "a little alike")
        assert all(levels[a].weight >= levels[b].weight - 0.05 for a, b in pairwise(order))
    sex = levels_of(result, "sex")
    assert sex["different"].weight < sex["both a rare value"].weight < 1


def test_pooling_a_chain_is_isotonic_regression():
    match, others = np.random.default_rng(0).dirichlet(np.ones(7), (2, 50))
    pooled = _pooled(np.array([0, *range(6)]), match, others)
    for m, u, found in zip(match, others, pooled, strict=True):
        assert m / found == pytest.approx(isotonic_regression(m / u, weights=u, increasing=False).x)


def test_namesakes_in_other_clusters_are_not_copies():
    """With no addresses and few households to a surname, neighbours hardly ever share one."""
    random = np.random.default_rng(0)

    def words(count):
        return np.array(
            ["".join(random.choice(list("ABDEGIKLMNORSTUVZ"), 8)) for _ in range(count)]
        )

    home = np.repeat(np.arange(1_200), random.integers(1, 6, 1_200))
    people = pd.DataFrame(
        {
            "id": range(len(home)),
            "household_id": home,
            "cluster": home // 30,
            "first_name": random.choice(words(300), len(home)),
            "last_name": random.choice(words(1_000), 1_200)[home],
            "sex": random.choice(["F", "M"], len(home)),
            "age": random.integers(0, 80, len(home)),
        }
    ).astype(str)
    census, survey = (people[random.random(len(home)) < 0.95] for _ in range(2))
    result = linkage.link(census, survey, details=False)
    assert levels_of(result, "last_name")["the same"].u > 0.2 / 1_000
    assert not result.survey["set_aside"].to_numpy().any()
