"""What the profile says of each column."""

from linkage.profile import Value, profile
from linkage.reading import as_table
from linkage.roles import propose_fields
from linkage.spec import Field, Role, Source


def profiled(census, survey, fields=None):
    tables = as_table(census, "census"), as_table(survey, "survey")
    found = profile(*tables, fields or propose_fields(*tables))
    return found, {column.name: column for column in found.survey}


def test_fill_rate_commonest_values_and_standard_forms(census, survey):
    survey = survey[:100].assign(
        street=["Oak Road"] * 60 + ["unknown"] * 30 + [" "] * 10, weight="1.5"
    )
    found, columns = profiled(census, survey)
    street = columns["street"]
    assert (street.rows, street.filled, street.distinct, street.set_aside) == (100, 90, 2, 30)
    assert street.values == (Value("Oak Road", 60, "OAK"), Value("unknown", 30, ""))
    assert street.suggested_missing == ("UNKNOWN",)
    assert columns["weight"].values == (Value("1.5", 100, None),)
    assert not (found.problem or found.coded_differently)


def test_a_full_name_shows_its_parts(census, survey):
    survey = survey[["id", "age"]].assign(name="Smith, John A.")
    assert profiled(census, survey)[1]["name"].values[0].standard == "JOHN · A · SMITH"


def test_impossible_and_partial_dates_are_counted_and_shown_as_typed(census, survey):
    survey = survey[:6].assign(dob=["25/12/1950"] * 3 + ["31/02/1950"] * 2 + ["08/1909"])
    born = profiled(census, survey)[1]["dob"]
    assert (born.impossible_dates, born.partial_dates) == (2, 1)
    assert born.values[1:] == (
        Value("31/02/1950", 2, "1950-02-31"),
        Value("08/1909", 1, "1909-08-??"),
    )


def test_an_unknown_date_order_is_a_question(census, survey):
    question = profiled(census, survey.assign(dob="01/02/1950"))[0].date_question
    assert (question.side, question.column, question.example) == ("survey", "dob", "01/02/1950")


def test_differing_codings_are_pointed_out(census, survey):
    survey["sex"] = survey.sex.replace({"M": "1", "F": "2"})
    fields = [Field(name, Role(name), Source(name), Source(name)) for name in ("age", "sex")]
    found, _ = profiled(census, survey, fields)
    assert (found.coded_differently, found.compared) == (("sex",), ("age",))
