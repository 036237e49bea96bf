"""The blocks and the pooled values of a file against itself, beside plain ways to get them."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from linkage.blocking.blocks import candidates
from linkage.duplicates.files import stack
from linkage.duplicates.groups import connected, heaviest
from linkage.duplicates.pools import Pools
from linkage.duplicates.search import blocks_within
from linkage.joining import as_people
from linkage.simulate import simulate
from linkage.spec import Pass, Spec


@pytest.fixture(scope="module")
def itself(tmp_path_factory):
    folder = tmp_path_factory.mktemp("village")
    simulate(folder, people=300, seed=3)
    return stack([as_people(folder / "census.csv", "file")], Spec()).prepared.records


@pytest.mark.parametrize("keys", [("age",), ("last_name", "sex"), ("phone",), ()])
def test_a_pass_gives_each_pair_that_agrees_once(itself, keys):
    size = len(itself.census)
    values = [tuple(itself.columns[key].census[n] for key in keys) for n in range(size)]
    blocks = blocks_within(itself, Pass(keys), np.ones(size, bool))
    found = [
        pair
        for pairs in candidates([blocks], np.arange(size), size)
        for pair in zip(pairs.census.tolist(), pairs.survey.tolist(), strict=True)
    ]
    everyone = combinations(range(size), 2)
    assert sorted(found) == [
        (a, b) for a, b in everyone if values[a] == values[b] and -1 not in values[a]
    ]


@pytest.mark.parametrize("seed", range(3))
def test_pools_follow_the_merges_that_are_kept(itself, seed):
    random, size = np.random.default_rng(seed), len(itself.census)
    group = connected(size, *random.integers(size, size=(2, 40)))
    pools, ages, homes = Pools(itself, group, {}), itself.columns["age"].census, itself.census
    for _ in range(6):
        first, second = random.permutation(np.unique(group))[:40].reshape(2, -1)
        members = [[np.flatnonzero(group == name) for name in end] for end in (first, second)]
        shared = [
            bool({*homes.household[a]} & {*homes.household[b]})
            for a, b in zip(*members, strict=True)
        ]
        assert pools.share(homes.household, first, second).tolist() == shared
        good = random.random(len(first)) < 0.7
        pools.attempt(first, second)
        pools.settle(first, second, good)
        for kept, gone in zip(first[good], second[good], strict=True):
            group[group == gone] = kept
    for side in ("census", "survey"):
        for name in np.unique(group):
            votes = Counter(code for code in ages[group == name] if code >= 0)
            assert pools.sizes[side][name] == np.sum(group == name)
            assert votes[pools.records.columns["age"][side][name]] == max(votes.values(), default=0)


def test_each_record_gets_its_heaviest_pair():
    first, second, weight = np.array([[0, 0, 1, 3], [1, 2, 2, 4], [2, 5, 3, -1]])
    assert heaviest(6, first, second, weight, 0).tolist() == [1, 2, 1, -1, -1, -1]
