import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from linkage.accuracy.audit import (
    FEWEST,
    Basis,
    Stratum,
    allocate,
    draw,
    forecast,
    read_stratum,
    size_for,
)
from linkage.accuracy.calibration import calibrate
from linkage.accuracy.intervals import Interval, Tally, estimate_accuracy
from tests.benchmarks.audit_coverage import SCENARIOS, Linkage, invent, measure


@pytest.fixture(scope="module")
def frame():
    return invent(Linkage(), np.random.default_rng(3))[0]


@pytest.mark.parametrize("name", [name for name in SCENARIOS if "million" not in name])
def test_intervals_cover_the_truth_and_beat_a_simple_random_sample(name):
    population = invent(SCENARIOS[name], np.random.default_rng(1))
    _, figures = measure(population, margin=0.002, repeats=400)
    for rate in figures.values():
        assert rate["coverage"] >= 0.9
        # Where weight says nothing of the errors, no strata can help; they must cost little.
        assert rate["width"] < rate["wilson"] * (1.1 if SCENARIOS[name].hidden else 1)


@pytest.mark.parametrize("hidden", [0.001, 0.002, 0.003, 0.0045, 0.008])
def test_intervals_hold_when_the_only_errors_are_those_the_model_is_sure_of(hidden):
    population = invent(Linkage(mean_weight=30, hidden=hidden), np.random.default_rng(1))
    _, figures = measure(population, margin=0.004, repeats=500)
    assert min(rate["coverage"] for rate in figures.values()) >= 0.9


def test_checking_every_record_leaves_no_doubt():
    accuracy = estimate_accuracy([Tally(100, True, 100, 4, 1), Tally(20, False, 20, missed=3)])
    assert accuracy.precision == Interval(0.96, 0.96, 0.96)
    assert accuracy.recall == Interval(0.96, 0.96, 0.96)


def test_a_clean_sample_does_not_claim_perfection():
    precision = estimate_accuracy([Tally(100_000, True, 500)]).precision
    assert precision.estimate == precision.high == 1
    assert precision.low == pytest.approx(1 - 2.5 / 500, abs=1e-4)


def test_unsure_answers_widen_the_interval():
    firm = estimate_accuracy([Tally(1000, True, 100, false=2)]).precision
    unsure = estimate_accuracy([Tally(1000, True, 100, false=2, unsure=5)]).precision
    assert unsure.low < firm.low - 0.05
    assert unsure.high == firm.high


@pytest.mark.parametrize("answered", [0, 1])
def test_a_stratum_with_no_firm_answer_may_be_all_right_or_all_wrong(answered):
    whole = Tally(99, True, 99, false=4)
    accuracy = estimate_accuracy([whole, Tally(1, True, answered, unsure=answered)])
    assert accuracy.precision == Interval(None, 0.95, 0.96)
    accuracy = estimate_accuracy([whole, Tally(5, False, answered, unsure=answered)])
    assert accuracy.precision.estimate == 95 / 99
    assert accuracy.recall == Interval(None, 0.95, 1)


def test_only_an_audit_with_no_answer_has_no_figures():
    assert estimate_accuracy([Tally(100, True, 0)]) is None
    assert estimate_accuracy([Tally(100, True, 1, unsure=1)]).precision == Interval(None, 0, 1)


def test_with_no_links_there_is_no_precision():
    accuracy = estimate_accuracy([Tally(50, False, 10, missed=2)])
    assert accuracy.precision is None
    assert accuracy.recall.estimate == 0


@pytest.mark.parametrize("margin", [0.01, 0.002])
def test_the_planned_size_gives_the_wanted_margin_with_little_to_spare(frame, margin):
    accuracy = forecast(frame.strata, *size_for(frame.strata, margin))
    assert 0.9 * margin < max(accuracy.precision.margin, accuracy.recall.margin) <= margin


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 5000), st.floats(0, 1)), min_size=1), st.integers(0, 9000))
def test_allocation_spends_the_sample_within_each_stratums_bounds(shapes, total):
    strata = [Stratum(Basis.COMPUTER_LINK, size, size * rate) for size, rate in shapes]
    sampled = allocate(strata, total, 0)
    fewest = [min(FEWEST, stratum.size) for stratum in strata]
    assert all(low <= n <= s.size for low, n, s in zip(fewest, sampled, strata, strict=True))
    assert sum(sampled) == np.clip(total, sum(fewest), sum(s.size for s in strata))


def test_a_draw_repeats_from_its_seed_and_stays_stratified_if_cut_short(frame):
    sampled = allocate(frame.strata, 400, 200)
    records = draw(frame, sampled, seed=5)
    assert records.tolist() == draw(frame, sampled, seed=5).tolist()
    assert np.bincount(frame.stratum[np.unique(records)]).tolist() == sampled
    first_half = np.bincount(frame.stratum[records[:300]])
    assert np.abs(first_half - np.array(sampled) / 2).max() <= 2


def test_calibration_finds_overconfidence_and_stays_finite_without_errors():
    random = np.random.default_rng(1)
    odds = random.uniform(-10, 14, 3000)
    match = random.random(3000) < expit(0.5 * odds - 1)
    line = calibrate(expit(odds), match, np.full(3000, 0.1))
    assert (line.shift, line.slope) == pytest.approx((-1, 0.5), abs=0.15)
    clean = calibrate(np.array([1.0, 0.999, 0.0]), np.array([True, True, False]), np.ones(3))
    assert (clean.shift, clean.slope) == pytest.approx((0, 1), abs=0.05)


def test_strata_are_stored_as_codes_and_read_back(frame):
    stored = msgspec.json.decode(msgspec.json.encode(frame.strata))
    assert not any(isinstance(value, str) for each in stored for value in each.values())
    assert tuple(map(read_stratum, stored)) == frame.strata


@pytest.mark.parametrize(
    ("label", "linked", "basis"),
    [
        ("Computer links, weight 2.21 to 14.00", True, Basis.COMPUTER_LINK),
        ("Clerks' links", True, Basis.CLERK_LINK),
        ("Possible links still open", False, Basis.POSSIBLE),
        ("Unmatched, best candidate's weight -12.50 to -0.00", False, Basis.UNMATCHED),
        ("Unmatched, no candidate", False, Basis.UNMATCHED),
    ],
)
def test_strata_stored_by_the_first_release_read_the_same(label, linked, basis):
    stored = {"label": label, "linked": linked, "size": 40, "errors": 1.25}
    stratum = read_stratum(stored)
    assert {name: getattr(stratum, name) for name in stored} == stored
    assert stratum.basis == basis
