"""Dates and ages in the forms that programs and offices give them."""

from datetime import date

import pytest

from linkage.spec import Field, Role, Source
from linkage.standardise import standard_columns
from tests.engine.fields.test_standardise import standard, table, words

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
