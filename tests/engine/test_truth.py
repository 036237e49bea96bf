import numpy as np
import pyarrow as pa
import pytest

from linkage.accuracy.truth import Truth, precision_recall, read_truth
from linkage.errors import InputError

CENSUS, SURVEY = pa.array(["01", "02", "03"]), pa.array(["a", "b", "c"])


def pairs(truth):
    return list(zip(truth.census.tolist(), truth.survey.tolist(), strict=True))


@pytest.mark.parametrize("headers", [("census_id", "survey_id"), ("Census", "PES"), ("x", "y")])
def test_columns_are_found_by_name_or_content_in_any_order(headers):
    table = pa.table(
        {headers[1]: ["b", "a", "b", "c", ""], headers[0]: ["01", "03 ", "01", "9", "02"]}
    )
    truth = read_truth(table, CENSUS, SURVEY)
    assert pairs(truth) == [(0, 1), (2, 0)]
    assert truth.unknown == 1


def test_a_decisions_file_gives_only_its_links():
    table = pa.table(
        {"census_id": ["01", "02"], "survey_id": ["a", "b"], "decision": ["link", "possible"]}
    )
    assert pairs(read_truth(table, CENSUS, SURVEY)) == [(0, 0)]


@pytest.mark.parametrize(
    ("table", "survey_ids", "cause"),
    [
        ({"x": ["01"], "y": ["02"]}, CENSUS, "Name it census_id"),
        ({"census_id": ["1"], "survey_id": ["a"]}, SURVEY, "leading zeros"),
        ({"census_id": ["01"]}, SURVEY, "needs two columns"),
    ],
)
def test_an_ambiguous_or_foreign_file_is_refused(table, survey_ids, cause):
    with pytest.raises(InputError, match=cause):
        read_truth(pa.table(table), CENSUS, survey_ids)


def test_matches_that_were_never_paired_count_against_recall():
    curve = precision_recall(np.array([5.0, 9, 5, 1]), np.array([True, True, False, True]), 6)
    assert curve.weights.tolist() == [9, 5, 1]
    assert curve.precision.tolist() == [1, 2 / 3, 3 / 4]
    assert curve.recall.tolist() == [1 / 6, 2 / 6, 3 / 6]
    assert (curve.lowest_within(0.002), curve.lowest_within(0.25)) == (0, 2)


def test_a_person_with_copies_is_one_match():
    truth = Truth(np.array([0, 1, 1, 2]), np.array([0, 0, 1, 2]))
    assert (len(truth), truth.matches, truth.one_to_one) == (4, 2, False)
    census, survey = np.array([0, 1, 2, 3]), np.array([0, 1, 2, 0])
    assert truth.repeats(census, survey, np.array([1.0, 2, 0, 9])).tolist() == [1, 0, 0, 0]
