"""Honest probabilities where no household vouches for a pair, and learning from labels."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import linkage
from linkage.accuracy.calibration import Calibration, calibrate_by_labels
from linkage.deciding.cutoffs import probability_of
from linkage.methods.household import fitting
from tests.benchmarks.calibration import figures, judged, labels_from_the_queue

PEOPLE, SHARED = 3_000, 1_200


@pytest.fixture(scope="module")
def registers():
    """Two lists of people with guessed birth years. The careless fifth err on several fields."""
    random = np.random.default_rng(1)

    def words(kinds, size):
        pool = ["".join(random.choice(list("ABDEGIKLMNORSTUVZ"), 7)) for _ in range(kinds)]
        shares = 1 / np.arange(2, kinds + 2)
        return random.choice(pool, size, p=shares / shares.sum())

    size = 2 * PEOPLE - SHARED
    names = {"first_name": 80, "last_name": 900, "birth_place": 25}
    people = pd.DataFrame({name: words(kinds, size) for name, kinds in names.items()})
    people = people.assign(birth_year=random.integers(1820, 1870, size), id=range(size))
    census, survey = people[:PEOPLE], people[-PEOPLE:].copy()
    careless = random.random(PEOPLE) < 0.2
    survey["birth_year"] += random.normal(0, np.where(careless, 4, 1)).round().astype(int)
    for name in names:
        wrong = random.random(PEOPLE) < np.where(careless, 0.15, 0.02)
        survey.loc[wrong, name] = random.choice(people[name], wrong.sum())
    shared = [str(number) for number in range(PEOPLE - SHARED, PEOPLE)]
    truth = pd.DataFrame({"census_id": shared, "survey_id": shared})
    return census.astype(str), survey.astype(str), truth


@pytest.fixture(scope="module")
def unlabelled(registers):
    return linkage.link(*registers[:2], details=False)


def test_predicted_errors_are_near_the_truth_without_households(registers, unlabelled):
    found = figures(unlabelled, registers[2])
    assert found["Missed"] / 2 <= found["Predicted missed"] <= 2 * found["Missed"], found
    assert abs(found["False links"] - found["Predicted false"]) <= 10
    assert found["Worst band"] < 0.15, found
    years = next(term for term in unlabelled.report.fit.terms if term.name == "birth_date")
    assert 0.3 < next(each.m for each in years.levels if "a year apart" in each.label) < 0.55


def test_labels_outside_the_sample_count(registers, unlabelled, monkeypatch):
    monkeypatch.setattr(fitting, "SAMPLE", 1_000)
    labels = labels_from_the_queue(judged(unlabelled, registers[2]), 400)
    honest = linkage.link(*registers[:2], labels=labels)
    assert "The model is fitted with 400 labels." in honest.report.notes
    assert np.allclose(
        np.sum(honest.pairs["parts"].to_pylist(), 1), honest.pairs["weight"], atol=0.02
    )
    # The labelled pairs are the doubtful ones, but must not make all matches look doubtful.
    assert honest.report.expected_matches == pytest.approx(SHARED, rel=0.15)

    strict = labels.set_column(0, "match", pa.array(np.arange(400) % 10 == 0))
    doubting = linkage.link(*registers[:2], labels=strict, details=False)
    assert doubting.report.expected_matches < 0.9 * honest.report.expected_matches


def test_labels_of_doubtful_pairs_show_how_far_probabilities_are_out():
    random = np.random.default_rng(0)
    odds = random.uniform(-2, 4, 2_000)
    match = random.random(len(odds)) < probability_of(odds + 1)
    line = calibrate_by_labels(probability_of(odds), match)
    assert (line.shift, line.slope) == pytest.approx((1, 1), abs=0.2)
    assert calibrate_by_labels(probability_of(odds[match]), match[match]) == Calibration()
