import pandas as pd
import pytest

from linkage.simulate import simulate


@pytest.fixture(scope="session")
def _town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    simulate(folder, people=1500, seed=3)
    names = ("census", "survey")
    return [pd.read_csv(folder / f"{n}.csv", dtype=str, keep_default_na=False) for n in names]


@pytest.fixture
def census(_town):
    return _town[0].copy()


@pytest.fixture
def survey(_town):
    return _town[1].copy()
