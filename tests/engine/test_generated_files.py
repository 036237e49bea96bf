"""Planning, the sampled fit and accuracy, on generated files whose true links are known."""

import numpy as np
import pytest

import linkage
from linkage.accuracy.truth import read_truth
from linkage.blocking import planning
from linkage.blocking.blocks import block, block_keys
from linkage.methods.household import fitting
from linkage.prepare import prepare
from linkage.simulate import simulate
from tests.scoring import score

FIGURES = ("fewest_errors", "false_links", "possible", "missed")
AT_MOST = {
    "household": (31, 3, 70, 12),
    "freq": (253, 10, 245, 192),
    "em": (261, 12, 261, 199),
    "cascade": (1180, 6, 3030, 815),
}
"""Each limit is at most a fifth, or two pairs, above what the method gives."""


def generate(folder, **size):
    simulate(folder, seed=5, **size)
    return folder


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("town"), people=8_000)


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    """A survey large enough that the model is fitted on a sample of it."""
    return generate(tmp_path_factory.mktemp("city"), people=40_000, census_people=50_000)


def link(folder, **spec):
    files = folder / "census.csv", folder / "survey.csv"
    return linkage.link(*files, linkage.Spec(**spec), details=False)


def figures_of(result, folder):
    linkage.decisions(result).replace("", None).to_csv(folder / "decisions.csv", index=False)
    figures = score(folder / "decisions.csv", folder / "truth.csv")
    assert not figures["reused_records"]
    return figures


def over_limits(figures, limits):
    return {f: figures[f] for f, most in zip(FIGURES, limits, strict=True) if figures[f] > most}


@pytest.mark.parametrize("method", AT_MOST)
def test_errors_stay_within_close_limits(town, method):
    assert not over_limits(figures_of(link(town, method=method), town), AT_MOST[method])


def test_a_fit_on_a_sample_is_as_good_as_one_on_the_whole_survey(city, monkeypatch):
    sampled = link(city)
    assert len(sampled.survey) > 1.25 * fitting.SAMPLE
    figures = figures_of(sampled, city)
    assert sampled.report.fit.converged
    assert sampled.report.expected_matches == pytest.approx(figures["true_matches"], rel=0.002)

    monkeypatch.setattr(fitting, "SAMPLE", len(sampled.survey))
    whole = link(city)
    assert figures["fewest_errors"] <= 1.15 * figures_of(whole, city)["fewest_errors"]
    for ours, theirs in zip(sampled.report.fit.terms, whole.report.fit.terms, strict=True):
        if ours.name in ("first_name", "last_name", "age"):
            expected = [level.m for level in theirs.levels]
            assert [level.m for level in ours.levels] == pytest.approx(expected, abs=0.01)
    assert not over_limits(figures, (178, 16, 430, 47))


@pytest.fixture(scope="module")
def prepared(town):
    tables = (linkage.read_table(town / name) for name in ("census.csv", "survey.csv"))
    return prepare(*tables, linkage.Spec())


def test_planned_passes_reach_nearly_every_match_within_their_budget(town, prepared):
    records = prepared.records
    truth = read_truth(linkage.read_table(town / "truth.csv").data, *prepared.ids)
    matches = records.census.positions()[truth.census], records.survey.positions()[truth.survey]

    def reach(passes):
        keys = [block_keys(records, each.keys, *matches) for each in passes]
        return np.any([(census == survey) & (census != 0) for census, survey in keys], 0).mean()

    passes = planning.choose_passes(records)
    ordinary = [each for each in passes if not each.leftover]
    budget = planning.ORDINARY.pairs(len(records.census) + len(records.survey))
    assert len(ordinary) <= planning.ORDINARY.passes
    assert max(block(records, each.keys).pairs for each in ordinary) <= budget
    assert reach(ordinary) >= 0.98
    assert reach(passes) >= 0.999


def test_a_pass_reaches_the_patterns_that_have_all_its_keys():
    amounts = np.random.default_rng(0).random(32)
    slow = [sum(amounts[p] for p in range(32) if p & keys == keys) for keys in range(32)]
    assert planning._reach(amounts) == pytest.approx(slow)


def test_matches_lost_to_narrow_passes_are_estimated_and_reported(town):
    narrow = (linkage.Pass(("first_name", "sex")), linkage.Pass(("last_name", "age")))
    result = link(town, passes=narrow)
    lost = figures_of(result, town)["true_matches"] - result.report.expected_matches
    assert result.report.lost_to_blocking == pytest.approx(lost, rel=0.5)
    assert any("outside every blocking pass" in warning for warning in result.report.warnings)
