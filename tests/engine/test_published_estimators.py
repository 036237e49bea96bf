"""Each estimator recovers the parameters of data drawn from its own model."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from linkage.methods.published import em, partial
from linkage.methods.published.dependence import fit_interactions, joint_corrections
from linkage.methods.published.frequency import frequency_ratios, frequency_weights
from linkage.methods.published.patterns import tally
from linkage.published_settings import Piecewise
from linkage.strings.packed import similarities

M = np.array([0.95, 0.9, 0.85, 0.8, 0.97, 0.9])
U = np.array([0.02, 0.1, 0.05, 0.3, 0.5, 0.01])


def independent_pairs(count, share=0.2, blank=0.1):
    random = np.random.default_rng(1)
    match = random.random(count) < share
    agreements = (random.random((count, len(M))) < np.where(match[:, None], M, U)).astype(np.int8)
    agreements[random.random(agreements.shape) < blank] = -1
    return agreements, match


def test_em_recovers_m_u_and_the_share_despite_blanks():
    found = em.fit_em(tally(independent_pairs(100_000)[0]))
    assert found.converged
    assert np.r_[found.m, found.u, found.share] == pytest.approx(np.r_[M, U, 0.2], abs=0.01)


def test_em_says_when_its_steps_ran_out():
    assert not em.fit_em(tally(independent_pairs(1000)[0]), max_steps=2).converged


def test_em_with_every_pair_labelled_counts_agreements():
    agreements, match = independent_pairs(500, blank=0)
    found = em.fit_em(tally(agreements, match))
    assert found.m == pytest.approx(agreements[match].mean(axis=0), abs=1e-5)


def test_fields_that_always_or_never_agree_or_are_blank_keep_finite_weights():
    agreements = independent_pairs(500)[0]
    agreements[:, :3] = [1, 0, -1]
    patterns = tally(agreements)
    assert np.isfinite(em.fit_em(patterns).weights(patterns)).all()


def test_the_two_adjustments():
    raw = em.Mixture(np.array([0.8, 0.8, 0.8]), np.array([0.9, 0.1, 0.001]), 0.1)
    fixed = np.array([0.9997, np.nan, np.nan])
    adjusted = em.adjust(raw, np.array([0.03, 0.4, 0.2]), 0.005, fixed)
    assert (adjusted.m.tolist(), adjusted.u.tolist()) == ([0.9997, 0.8, 0.8], [0.03, 0.1, 0.005])


@pytest.mark.parametrize(("reviewed", "within"), [(False, 0.03), (True, 0.01)])
def test_the_statistics_canada_iteration_recovers_m(reviewed, within):
    agreements, match = independent_pairs(50_000)
    doubtful = np.abs(agreements.clip(min=0).sum(axis=1) - 2.5) < 2
    labels = np.where(doubtful & reviewed, match, -1)
    found = em.fit_by_review(tally(agreements, labels), U, lambda log_odds: log_odds > 0)
    assert found.converged
    assert found.m == pytest.approx(M, abs=within)


def log_linear(main, pair, triple):
    cells = np.array(list(itertools.product([0, 1], repeat=4)))
    table = np.exp(cells @ main + pair * cells[:, :2].prod(1) + triple * cells[:, 1:].prod(1))
    return cells, table / table.sum()


def test_three_way_interactions_are_recovered():
    random = np.random.default_rng(2)
    agreements, match = independent_pairs(200_000)
    cells, among_matches = log_linear([1.0, 1.0, 1.5, 1.0], 1.0, 0.0)
    among_others = log_linear([-2.0, -2.0, -1.0, -1.0], 2.5, 2.0)[1]
    drawn = [random.choice(16, len(match), p=table) for table in (among_matches, among_others)]
    dependent = cells[np.where(match, *drawn)]
    dependent[random.random(dependent.shape) < 0.05] = -1
    patterns = tally(np.column_stack([dependent, agreements[:, :4]]))
    found = fit_interactions(patterns, [0, 1, 2, 3], em.fit_em(patterns))
    assert found.estimate.converged
    assert found.estimate.share == pytest.approx(0.2, abs=0.005)
    assert found.tables.ravel() == pytest.approx(np.r_[among_matches, among_others], abs=0.005)

    m, u = found.estimate.m[:4], found.estimate.u[:4]
    all_agree = np.log(m / u).sum() + found.corrections()[1, 1, 1, 1]
    assert all_agree == pytest.approx(np.log(among_matches[-1] / among_others[-1]), abs=0.05)


def test_the_joint_adjustment_counts_a_repeated_field_once():
    agreements, match = independent_pairs(100_000, blank=0)
    patterns = tally(agreements[:, [0, 0, 3]], match)
    corrections = joint_corrections(patterns, patterns.labels.astype(float), [0, 1, 2])
    assert corrections[1, 1, :2] == pytest.approx([-np.log(M[0] / U[0])] * 2, abs=0.1)
    assert not corrections[-1].any()


def test_frequency_ratios_recover_how_rare_names_are():
    random = np.random.default_rng(3)
    shares = np.array([0.6, 0.3, 0.09, 0.01])
    counts = random.multinomial(200_000, shares)
    assert frequency_ratios(counts, counts) == pytest.approx(1 / shares, rel=0.05)


@pytest.mark.parametrize(("printed", "weights"), [(True, [0.31, 0.13]), (False, [3.5, 0.65])])
def test_surname_weights_at_the_sizes_of_st_louis(printed, weights):
    census, survey = np.array([1, 150, 14_897, 0]), np.array([1, 121, 10_169, 1_781])
    found = frequency_weights(frequency_ratios(census, survey), 0.03125, 0.5, printed)
    assert found[:2] == pytest.approx(weights, abs=0.02)
    assert np.isnan(found[3])


def test_the_table_4_variant_reproduces_eighteen_printed_values():
    with (Path(__file__).parent / "vectors" / "winkler_table4.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    values = pa.array([row[side] for row in rows for side in ("name_a", "name_b")])
    first = np.arange(0, len(values), 2, dtype=np.int32)
    measured = similarities(values, first, first + 1)
    printed, standard = ([float(r[name]) for r in rows] for name in ("printed", "jaro_winkler"))
    assert partial.winkler(*measured) == pytest.approx(standard, abs=1e-6)
    assert np.sum(partial.winkler(*measured, table4=True).round(4) == printed) == 18


def test_piecewise_credit_jumps_at_its_breakpoints():
    similarity = np.array([1, 0.92, 0.919, 0.75, 0.749, 0.5, np.nan])
    expected = [1, 1, 1 - 1.5 * 0.081, 1 - 1.5 * 0.25, 1 - 3 * 0.251, 0, np.nan]
    found = partial.credit(similarity, partial.PUBLISHED_CURVES[0])
    assert found == pytest.approx(expected, nan_ok=True)
    assert partial.credit(np.array([0.9, 0.7])) == pytest.approx([0.55, 0])


def test_refitting_recovers_the_piecewise_constants():
    random = np.random.default_rng(4)
    true = Piecewise("first_name", 2.5, 4.0, 0.95, 0.85)
    similarity = random.integers(50, 101, 200_000) / 100
    log_odds = -4 + 7 * partial.credit(similarity, true)
    match = random.random(len(similarity)) < 1 / (1 + np.exp(-log_odds))
    assert partial.refit(partial.PUBLISHED_CURVES[0], similarity, match) == true
    assert partial.refit(true, similarity[:20], match[:20]) is None
