import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import inv_boxcox

from linkage.errors import InputError
from linkage.methods.published.belin_rubin import belin_rubin
from linkage.methods.published.direct_rule import direct_cutoffs

field = st.tuples(st.floats(0.6, 0.99), st.floats(0.01, 0.5))
rate = st.floats(0.0001, 0.3)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(field, min_size=1, max_size=6), rate, rate)
def test_the_direct_rule_takes_all_that_its_error_rates_allow(fields, false_link, missed):
    m, u = np.array(fields).T
    agree, disagree = np.log(m / u).round(2), np.log((1 - m) / (1 - u)).round(2)
    cutoffs = direct_cutoffs(zip(m, u, agree, disagree, strict=True), false_link, missed)
    patterns = np.array(list(itertools.product([False, True], repeat=len(m))))
    weight = np.where(patterns, agree, disagree).sum(axis=1).round(2)
    among_matches, among_others = (np.where(patterns, p, 1 - p).prod(axis=1) for p in (m, u))
    assert among_others[weight > cutoffs.upper].sum() <= false_link + 1e-12
    assert among_others[weight >= cutoffs.upper].sum() > false_link - 1e-12
    assert among_matches[weight < cutoffs.lower].sum() <= missed + 1e-12
    if cutoffs.lower < cutoffs.upper:
        assert among_matches[weight <= cutoffs.lower].sum() > missed - 1e-12


def mixture(count, share, seed):
    """Weights that the powers 2 and 0.5 make normal."""
    random = np.random.default_rng(seed)
    match = random.random(count) < share
    matches = inv_boxcox(random.normal(300, 70, count).clip(min=1), 2)
    others = inv_boxcox(random.normal(4.5, 0.9, count), 0.5)
    return np.where(match, matches, others), match


def test_belin_rubin_recovers_the_shapes_the_share_and_the_error_rate():
    weights, match = mixture(50_000, 0.8, seed=1)
    fitted = belin_rubin(weights, mixture(40_000, 0.5, seed=2), resamples=20)
    assert fitted.shapes.matches.power == pytest.approx(2, abs=0.2)
    assert fitted.shapes.nonmatches.power == pytest.approx(0.5, abs=0.1)
    assert fitted.share == pytest.approx(0.8, abs=0.01)
    assert np.mean(~match[weights > fitted.cutoff_for(0.01)]) == pytest.approx(0.01, rel=0.15)

    carried = belin_rubin(weights, fitted.shapes, resamples=20)
    assert carried.rates == pytest.approx(fitted.rates)


def test_belin_rubin_intervals_mostly_cover_the_true_rate():
    weights, match = mixture(1_000_000, 0.8, seed=0)
    true = np.mean(~match[weights > 15])
    intervals = [
        belin_rubin(mixture(3000, 0.8, seed)[0], mixture(600, 0.5, 100 + seed), 60).at(15)
        for seed in range(1, 11)
    ]
    assert sum(low <= true <= high for _, low, high in intervals) >= 8
    assert all(high < 3 * true for *_, high in intervals)


def test_belin_rubin_refuses_too_few_labels():
    with pytest.raises(InputError, match="at least 20 labelled"):
        belin_rubin(mixture(500, 0.8, 1)[0], mixture(30, 0.9, 2))
