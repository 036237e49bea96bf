"""Dates and ages in the forms that programs and offices give them."""

from datetime import date

import pytest

from linkage.spec import Field, Role, Source
from linkage.standardise import standard_columns
from tests.engine.fields.test_standardise import standard, table, unconfigured, words

DAYS = [date(year, 1 + year % 12, 1 + year % 28) for year in range(1925, 2020, 3)]


@pytest.mark.parametrize(
    ("start", "ticks", "zone"),
    [
        (date(1970, 1, 1), 1, 0),
        (date(1970, 1, 1), 1000, 0),
        (date(1970, 1, 1), 1000, -19_800),
        (date(1970, 1, 1), 10**9, 0),
        (date(1960, 1, 1), 1, 0),
        (date(1960, 1, 1), 1000, 0),
        (date(1582, 10, 14), 1, 0),
    ],
)
def test_dates_as_counts_of_seconds_or_their_parts(start, ticks, zone):
    counted = table(born=[str(((day - start).days * 86_400 + zone) * ticks) for day in DAYS])
    fields = [Field("birth_date", Role.BIRTH_DATE, Source("born"), Source("born"))]
    found = standard_columns(table(born=list(map(str, DAYS))), counted, fields)
    assert words(found.columns["birth_date"], "survey") == [f"{day:%Y%m%d}" for day in DAYS]


def test_other_long_numbers_are_not_taken_for_dates():
    assert standard("birth_date", ["5012251234", "8403044321"]) == ["", ""]


def test_mistyped_dates_among_settled_ones_raise_no_question():
    typed = ["16/12/1947", "08/23/9960", "21/24/1943", *map(str, DAYS)]
    assert standard("birth_date", typed)[:3] == ["19471216", "99600823", ""]


def test_a_wrong_year_still_shows_the_order():
    assert standard("birth_date", ["08/23/9960", "01/02/1950"])[1] == "19500102"
    assert standard("birth_date", ["25/12/2493", "01/02/2530"]) == ["24931225", "25300201"]


def notes_on(role, census, survey, missing=()):
    fields = [Field(role, Role(role), Source("typed"), Source("typed", missing))]
    return " ".join(standard_columns(table(typed=census), table(typed=survey), fields).notes)


def test_impossible_and_unreadable_dates_are_counted():
    good = ["1950-12-25", "1984-03-04"]
    notes = notes_on("birth_date", good, [*good, "2017-02-31", "9960-08-23", "5012251234", ""])
    assert "2 impossible dates, such as 2017-02-31 (rows 3 and 4)" in notes
    assert "1 unreadable or stand-in date, such as 5012251234" in notes
    assert notes_on("birth_date", good, ["25/12/2493", "04/03/2527"]) == ""


def test_a_full_column_is_not_called_empty():
    assert "none of its values in the survey can be read" in notes_on("age", ["41"], ["adult"])
    assert "empty in the survey" in notes_on("age", ["41"], ["unknown"])


def test_a_missing_code_that_matches_nothing_is_pointed_out():
    notes = notes_on("age", ["41", "7"], ["41", "99.0"], missing=("99", "999"))
    assert ("never holds “999”" in notes, "“99”" in notes) == (True, False)


@pytest.mark.parametrize("role", ["first_name", "last_name", "category", "street", "household"])
def test_what_programs_write_for_a_blank_is_missing(role):
    assert standard(role, ["<NA>", "(null)", "\\N", "#REF!", "LEE"]) == ["", "", "", "", "LEE"]


@pytest.mark.parametrize(
    ("heading", "form", "last"),
    [
        ("age", "{0}-{1}", "80+"),
        ("age_group", "{0} to {1} years", "80 and over"),
        ("V7", "[{0},{2})", "80+"),
    ],
)
def test_age_bands_are_compared_with_ages(census, heading, form, last):
    def band(age):
        low = int(age) // 5 * 5
        return last if low >= 80 else form.format(low, low + 4, low + 5)

    census = census[census["age"].str.isdigit()]
    survey = census.drop(columns="age").assign(**{heading: census["age"].map(band)})
    age = unconfigured(census, survey).columns["age"]
    assert words(age, "census") == words(age, "survey")
    assert len(set(words(age))) == 17
