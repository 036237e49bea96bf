"""Each fast kernel against a slow, obvious version."""

import itertools
import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from linkage.core.arrays import packed
from linkage.core.pairs import Pairs, merge
from linkage.core.store import MemoryStore, fetch, keep
from linkage.deciding.assign import best_assignment, best_first, components
from linkage.methods.household.rivals import weigh_rivals
from linkage.strings.packed import one_edit, similarities

quick = settings(max_examples=150, deadline=None, derandomize=True)
words = st.text("ABC", min_size=1, max_size=7) | st.text("AB", min_size=60, max_size=70)


def graphs(weights, size=4):
    records = st.integers(0, size - 1)
    return st.dictionaries(st.tuples(records, records), weights, max_size=12)


def pairs_of(graph):
    census, survey = np.array(list(graph), int).reshape(-1, 2).T
    return Pairs.of(census, survey).having(weight=np.array(list(graph.values()), float))


def matchings(graph):
    for size in range(5):
        for chosen in itertools.combinations(graph, size):
            if len({c for c, _ in chosen}) == len({s for _, s in chosen}) == size:
                yield chosen


def slow_jaro(a, b):
    reach, used, paired = max(0, max(len(a), len(b)) // 2 - 1), set(), []
    for i, letter in enumerate(a):
        free = [j for j, x in enumerate(b) if x == letter and abs(i - j) <= reach and j not in used]
        if free:
            used.add(free[0])
            paired.append(letter)
    c = len(paired)
    t = sum(x != b[j] for x, j in zip(paired, sorted(used), strict=True)) / 2
    return (c / len(a) + c / len(b) + (c - t) / c) / 3 if c else 0


@quick
@given(words, words)
def test_jaro_follows_its_definition(a, b):
    similarity, _ = similarities(pa.array([a, b]), np.int32([0, 0]), np.int32([1, -1]))
    assert similarity[0] == pytest.approx(slow_jaro(a, b))
    assert math.isnan(similarity[1])


def test_jaro_follows_its_definition_for_long_addresses():
    random = np.random.default_rng(0)
    letters = list("AAAABBC DEFGHIJKLMNOPQRSTUVWXYZ")
    texts = ["".join(random.choice(letters, size)) for size in random.integers(1, 140, 60)]
    first, second = random.integers(len(texts), size=(2, 200), dtype=np.int32)
    expected = [slow_jaro(texts[a], texts[b]) for a, b in zip(first, second, strict=True)]
    assert similarities(pa.array(texts), first, second)[0] == pytest.approx(expected)


@quick
@given(words, words)
def test_one_edit_is_an_alignment_distance_of_at_most_one(a, b):
    chars, _ = packed(pa.array([a, b]))
    assert one_edit(chars, 0, len(a), len(a), len(b)) == (OSA.distance(a, b) <= 1)


@quick
@given(graphs(st.integers(-3, 9)))
def test_assignment_equals_brute_force(graph):
    pairs = pairs_of(graph)
    chosen = pairs.take(best_assignment(pairs, pairs.weight))
    assert len(set(chosen.census)) == len(set(chosen.survey)) == len(chosen)
    assert chosen.weight.sum() == max(sum(graph[pair] for pair in m) for m in matchings(graph))


@quick
@given(graphs(st.integers(-3, 9)))
def test_best_first_leaves_only_pairs_with_a_better_rival(graph):
    pairs = pairs_of(graph)
    flags = best_first(pairs)
    chosen = pairs.take(flags)
    assert len(set(chosen.census)) == len(set(chosen.survey)) == len(chosen)
    for (census, survey), weight in itertools.compress(graph.items(), ~flags):
        assert chosen.weight[(chosen.census == census) | (chosen.survey == survey)].max() >= weight


@quick
@given(graphs(st.just(0), size=8))
def test_components_join_pairs_that_share_a_record(graph):
    edges, pairs = list(graph), pairs_of(graph)
    expected = list(range(len(edges)))
    for _, (i, a), (j, b) in itertools.product(edges, enumerate(edges), enumerate(edges)):
        if a[0] == b[0] or a[1] == b[1]:
            expected[i] = min(expected[i], expected[j])
    assert components(pairs.census, pairs.survey).tolist() == expected


@quick
@given(graphs(st.floats(0.1, 35)))
def test_odds_among_strong_rivals_are_exact(graph):
    pairs = pairs_of(graph)
    totals = {m: math.exp(sum(graph[pair] for pair in m)) for m in matchings(graph)}
    expected = [
        math.log(sum(t for m, t in totals.items() if pair in m))
        - math.log(sum(t for m, t in totals.items() if pair not in m))
        for pair in graph
    ]
    assert weigh_rivals(pairs, pairs.weight, 4, 4).odds == pytest.approx(expected, abs=0.01)


def test_nearly_tied_twins_get_no_false_confidence():
    pairs = pairs_of({(0, 0): 30.3, (0, 1): 30, (1, 0): 30, (1, 1): 30})
    probability = weigh_rivals(pairs, pairs.weight, 2, 2).probability
    assert probability == pytest.approx([0.574, 0.426, 0.426, 0.574], abs=0.001)


@quick
@given(graphs(st.integers(0, 9)), graphs(st.integers(0, 9)))
def test_merged_pairs_keep_the_first_facts_and_survive_a_store(first, second):
    store = MemoryStore()
    keep(store, "pairs", merge([pairs_of(first), pairs_of(second)]))
    merged = fetch(store, "pairs", Pairs)
    kept = dict(zip(zip(merged.census, merged.survey, strict=True), merged.weight, strict=True))
    assert kept == second | first
    assert merged.weight[merged.locate(pairs_of(first))].tolist() == list(first.values())
