"""Generated files, bent in one way: the result is about as good as without the bent part, and the
reported loss is honest. BENT_SEEDS=N runs every bend on N seeds, where CI runs each on one."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage.reporting import MOST_POSSIBLE
from linkage.results import SetAside
from linkage.simulate import simulate

SEEDS = range(int(os.environ.get("BENT_SEEDS", "1")))
PEOPLE = 1_600
FIELDS = ("first_name", "last_name", "birth_date", "sex", "phone", "street", "cluster")


@cache
def town(seed):
    """A census, a survey and their true pairs, with birth dates in place of ages."""
    with TemporaryDirectory() as folder:
        simulate(folder, people=PEOPLE, seed=100 + seed)
        census, survey, truth = (
            pd.read_csv(Path(folder, f"{name}.csv"), dtype=str, keep_default_na=False)
            for name in ("census", "survey", "truth")
        )
    random = np.random.default_rng(seed)
    day = {each: random.integers(365) for each in [*census.id, *survey.id]}
    day |= {c: day[s] for c, s in zip(truth.census_id, truth.survey_id, strict=True)}

    def born(file):
        years = pd.to_datetime(file.age.map(lambda age: age and f"{2020 - int(age)}-01-01"))
        dates = years + pd.to_timedelta(file.id.map(day), "D")
        return file.drop(columns="age").assign(birth_date=dates.dt.strftime("%Y-%m-%d").fillna(""))

    return born(census), born(survey), set(zip(truth.census_id, truth.survey_id, strict=True))


@dataclass
class Outcome:
    """A run's errors, counting only the pairs of records that `truth` could speak of."""

    result: linkage.Result
    false: int
    possible: int
    missed: int
    unpaired: int

    @property
    def errors(self):
        return self.false + self.missed + self.possible / 4


def run(census, survey, truth, spec=None):
    result = linkage.link(census, survey, spec, details=False)
    frame = linkage.decisions(result)
    links, possible = (
        set(zip(part.census_id, part.survey_id, strict=True))
        for part in (frame[frame.decision == kind] for kind in ("link", "possible"))
    )
    ids = [result[side]["id"].take(result.pairs[f"{side}_row"]) for side in ("census", "survey")]
    paired = set(zip(*(each.to_pylist() for each in ids), strict=True))

    def without(found):
        return len({s for _, s in truth} - {s for _, s in truth & found})

    for side in (0, 1):
        assert pd.Series([pair[side] for pair in possible]).value_counts().le(MOST_POSSIBLE).all()
    return Outcome(
        result, len(links - truth), len(possible), without(links | possible), without(paired)
    )


@cache
def plain(seed, *dropped):
    census, survey, truth = town(seed)
    return run(census.drop(columns=list(dropped)), survey.drop(columns=list(dropped)), truth)


def assert_honest(outcome):
    lost = outcome.result.report.lost_to_blocking
    assert abs(lost - outcome.unpaired) <= 10 or 0.5 <= lost / outcome.unpaired <= 2


def assert_as_good(bent, straight):
    assert bent.errors <= 1.25 * straight.errors + 8
    assert_honest(bent)


def notes(outcome):
    return " ".join(outcome.result.report.notes)


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture
def random(seed, request):
    return np.random.default_rng([seed, *request.node.originalname.encode()])


def test_files_of_equal_length(seed):
    census, survey, truth = town(seed)
    size = min(len(census), len(survey))
    census, survey = census.head(size), survey.head(size)
    kept = {*census.id, *survey.id}
    assert_as_good(run(census, survey, {p for p in truth if kept >= set(p)}), plain(seed))


def test_a_file_against_its_copy_with_typos(seed, random):
    survey = town(seed)[1]
    slipped = random.random(len(survey)) < random.choice([0, 0.1])
    copy = survey.assign(last_name=survey.last_name.where(~slipped, "X" + survey.last_name.str[1:]))
    assert_as_good(run(survey, copy, {(each, each) for each in survey.id}), plain(seed))


@pytest.mark.parametrize("turn", range(2))
def test_one_field_scrambled(seed, random, turn):
    census, survey, truth = town(seed)
    field = FIELDS[(2 * seed + turn) % len(FIELDS)]
    bent = run(census, survey.assign(**{field: random.permutation(survey[field])}), truth)
    assert_as_good(bent, plain(seed, field))


@pytest.mark.parametrize("unit", ["days", "years"])
def test_birth_dates_shifted(seed, random, unit):
    census, survey, truth = town(seed)
    gap = int(random.integers(2, 3_000 if unit == "days" else 40))
    dates = pd.to_datetime(survey.birth_date) - pd.DateOffset(**{unit: gap})
    bent = run(census, survey.assign(birth_date=dates.dt.strftime("%Y-%m-%d").fillna("")), truth)
    assert_as_good(bent, plain(seed))
    assert f"{gap:,} {unit} earlier in the survey" in notes(bent)


def with_block(file, row, count):
    ids = [f"Z{row['id']}-{number}" for number in range(count)]
    return pd.concat([file, pd.DataFrame([row] * count).assign(id=ids)]).fillna("")


@pytest.mark.parametrize("kind", ["copies", "blanks", "withheld"])
def test_a_block_of_odd_rows_changes_nobody_else(seed, random, kind):
    census, survey, truth = town(seed)
    whole = {*census.id[census.birth_date != ""], *survey.id[survey.birth_date != ""]}
    pair = random.choice(sorted(each for each in truth if whole >= set(each)))
    count, files = int(random.integers(20, 600)), []
    for file, one in zip((census, survey), pair, strict=True):
        row = file[file.id == one].iloc[0].to_dict()
        if kind == "blanks":
            row = {"id": one}
        elif kind == "withheld":
            row |= {"first_name": "Resident", "last_name": "Abbeyfield", "birth_date": ""}
        files.append(with_block(file, row, count))
    bent, straight = run(*files, truth), plain(seed)
    assert bent.result.report.spec.fields == straight.result.report.spec.fields
    assert abs(bent.errors - straight.errors) <= 3
    assert_honest(bent)
    reason = SetAside.COPY if kind == "copies" else SetAside.TOO_LITTLE
    for side in ("census", "survey"):
        assert bent.result[side]["set_aside"].to_pylist()[-count:] == [reason] * count
    assert bent.result.report.set_aside == straight.result.report.set_aside + 2 * count


def test_names_reversed(seed, random):
    census, survey, truth = town(seed)
    turned = random.random(len(survey)) < random.uniform(0.05, 0.5)
    first, last = survey.first_name, survey.last_name
    survey = survey.assign(
        first_name=first.where(~turned, last), last_name=last.where(~turned, first)
    )
    assert_as_good(run(census, survey, truth), plain(seed))


@pytest.mark.parametrize("method", ["household", "freq"])
def test_the_loss_of_a_narrow_pass_is_measured(seed, random, method):
    keys = [("phone",), ("birth_date", "last_name"), ("street", "house_number", "first_name")]
    passes = (linkage.Pass(keys[random.integers(len(keys))]),)
    narrow = run(*town(seed), linkage.Spec(method=method, passes=passes))
    assert_honest(narrow)
    if narrow.unpaired > 30:
        assert any("outside every" in warning for warning in narrow.result.report.warnings)
