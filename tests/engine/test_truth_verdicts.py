import pyarrow as pa
import pytest

from linkage.accuracy.truth import read_truth
from linkage.errors import InputError

CENSUS, SURVEY = pa.array(["c0", "c1", "c2"]), pa.array(["s0", "s1", "s2"])


def true_rows(heading, values):
    table = pa.table({"census_id": CENSUS, "survey_id": SURVEY, heading: values})
    return read_truth(table, CENSUS, SURVEY).census.tolist()


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("match", ["1", "0", "1"]),
        ("Is Match", ["1.0", "0.0", " 1 "]),
        ("true_link", ["TRUE", "", "Yes"]),
        ("decision", ["Link", "possible", "LINK"]),
        ("Decision", ["Match", "Non-match", "link"]),
    ],
)
def test_only_the_rows_called_matches_are_true(heading, values):
    assert true_rows(heading, values) == [0, 2]


def test_a_column_that_holds_no_verdict_is_passed_over():
    assert true_rows("match", ["m1", "m2", "m3"]) == [0, 1, 2]


@pytest.mark.parametrize("strange", ["2", "-1", "0.1"])
def test_a_verdict_that_could_mean_either_is_refused(strange):
    with pytest.raises(InputError, match=f"“match” holds “{strange}”"):
        true_rows("match", ["1", strange, "1"])
