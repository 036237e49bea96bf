"""Families whose columns have slid by a row, or are too few to tell relatives apart."""

import numpy as np
import pandas as pd
import pytest

import linkage


@pytest.fixture(scope="module")
def families():
    random, size = np.random.default_rng(5), 600
    words = np.array(["".join(random.choice(list("ABDEGIKLMNORSTU"), 7)) for _ in range(300)])
    home, given = np.arange(size) // 4, random.integers(0, 100, size)
    born = np.datetime64("1940-01-01") + random.integers(0, 29_000, size)
    columns = {
        "id": np.arange(size),
        "household": home,
        "cluster": home // 15,
        "first_name": words[given],
        "last_name": words[100 + home],
        "sex": np.array(["M", "F"])[given % 2],
        "birth_date": born.astype(str),
    }
    return pd.DataFrame(columns).astype(str)


@pytest.mark.parametrize("column", ["birth_date", "first_name"])
def test_a_slid_column_is_left_out_and_takes_no_other_with_it(families, column):
    result = linkage.link(families, families.assign(**{column: np.roll(families[column], 1)}))
    left_out = [note.split(" is ")[0] for note in result.report.notes if "is left out" in note]
    assert left_out == [column.replace("_", " ").capitalize()]
    links = linkage.decisions(result).query("decision == 'link'")
    assert links.census_id.tolist() == links.survey_id.tolist()
    assert len(links) > 0.9 * len(families)


def test_relatives_are_not_sure_copies_for_want_of_fields(families):
    thin = families.drop(columns=["first_name", "birth_date"])
    assert linkage.link(thin, thin).report.set_aside == 0
