"""From values as typed to values that can be compared."""

from datetime import date

import jellyfish
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkage.errors import InputError
from linkage.profile import profile
from linkage.reading import SourceTable, as_table
from linkage.roles import propose_fields
from linkage.spec import Field, Role, Source
from linkage.standardise import standard_columns, standardise
from linkage.standardise.reading import DateOrderError
from linkage.strings.soundex import soundex

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def table(**columns):
    return SourceTable("file.csv", pa.table({k: pa.array(v, "string") for k, v in columns.items()}))


def words(column, side="census"):
    values = [*column.values.to_pylist(), ""]
    return [values[code] for code in getattr(column, side)]


def parts(role, values, **reading):
    """Each value's standard parts, by name."""
    file, source = table(typed=values), Source("typed", **reading)
    found = standard_columns(file, file, [Field("x", Role(role), source, source)])
    columns = {key: words(column) for key, column in (found.columns | found.left_out).items()}
    return [{k: v[row] for k, v in columns.items() if v[row]} for row in range(len(values))]


def standard(role, values, **reading):
    return [" ".join(row.values()) for row in parts(role, values, **reading)]


def unconfigured(census, survey):
    tables = as_table(census, "census"), as_table(survey, "survey")
    return standardise(*tables, propose_fields(*tables))


def agreement(found, expected, key):
    """The share of survey records that have the same standard value in two results."""
    return np.mean(
        np.array(words(found.columns[key], "survey")) == words(expected.columns[key], "survey")
    )


@pytest.mark.parametrize(
    ("role", "examples"),
    [
        ("first_name", {"José": "JOSE", "Mr. John": "JOHN", "J.": "J", "Baby": "", "李": "LI"}),
        ("first_name", {"Unknown": "", "???": "", "Jean-Luc": "JEAN LUC", "a" * 200: "A" * 120}),
        ("last_name", {"O'Neil": "ONEIL", "Null": "NULL", "NA": "NA", "Nan": "NAN"}),
        ("last_name", {"Child": "CHILD", "Иванов": "IVANOV", "Smith Jr.": "SMITH JR"}),
        ("age", {"41.0": "41", "041": "41", "41 yrs": "41", "6 months": "0", "999": "", "-1": ""}),
        ("sex", {"Male": "M", "f": "F", "2 - Female": "F", "1": "1", "U": "", "男": "NAN"}),
        ("sex", {"H": "M", "M": "F"}),
        ("cluster", {"00024": "24", "24.0": "24", "a-7": "A7"}),
        ("house_number", {"12 b": "12B", "2.6E+03": "2600", "2.600000e+03": "2600"}),
        ("phone", {"(555) 203-4567 x12": "5552034567", "0000000": "", "999-999-9999": ""}),
        ("postcode", {"sw1a 1aa": "SW1A1AA", "02134-1234": "2134", "2134": "2134", "00000": ""}),
        ("identifier", {"078-05-1120": "78051120", "N/A": "", "1.23457E+11": ""}),
        ("street", {"Oak Road": "OAK", "OAK RD.": "OAK", "Second St": "2", "Hauptstr.": "HAUPT"}),
        ("unit", {"Apt. 4": "4", "#4": "4", "04": "4"}),
        ("category", {"Not stated": "", "null": "", "None": "NONE", "Tax-free": "TAX FREE"}),
    ],
)
def test_standard_forms(role, examples):
    assert standard(role, list(examples)) == list(examples.values())


def test_declared_codes_are_missing_in_any_case_or_form():
    assert standard("age", ["99", "99.0", " dk", "41"], missing=("99", "DK")) == ["", "", "", "41"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Dr. John A. Smith, Jr.", "JOHN|A|SMITH|JR"),
        ("Smith, John A", "JOHN|A|SMITH|"),
        ("María de la Cruz", "MARIA||DE LA CRUZ|"),
        ("Anne-Marie Smith-Jones", "ANNE MARIE||SMITH JONES|"),
        ("Ann Lord", "ANN||LORD|"),
        ("Mrs Smith", "||SMITH|"),
        ("Unknown Smith", "||SMITH|"),
    ],
)
def test_full_names(typed, expected):
    (found,) = parts("full_name", [typed])
    keys = ("first_name", "middle_name", "last_name", "suffix")
    assert "|".join(found.get(key, "") for key in keys) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("12B N. Main Street, Apt. #4, Salem, OR 97301-1234", "12B|N MAIN|4|97301|SALEM"),
        ("12 Oak St Salem 97301", "12|OAK||97301|SALEM"),
        ("Flat 2, 14 High St, London SW1A 1AA", "14|HIGH|2|SW1A1AA|LONDON"),
        ("2/14 Smith St", "14|SMITH|2||"),
        ("Hauptstraße 12a, 10115 Berlin", "12A|HAUPT||10115|BERLIN"),
        ("12 bis rue de la Paix 75002 Paris", "12B|DE LA PAIX||75002|PARIS"),
        ("ul. Długa 5/7", "5|DLUGA|7||"),
        ("100 Highway 54", "100|HWY 54|||"),
        ("Rose Cottage, Mill Lane", "|ROSE COTTAGE MILL LANE|||"),
        ("no fixed abode", "||||"),
    ],
)
def test_free_text_addresses(typed, expected):
    (found,) = parts("address", [typed])
    keys = ("house_number", "street", "unit", "postcode", "town_in_address")
    assert "|".join(found.get(key, "") for key in keys) == expected


def test_routes_and_boxes():
    found = parts("address", ["RR 2 Box 14A", "Rural Route 2, Bx 14-A", "P.O. Box 7"])
    assert found == [{"route": "2", "box": "14A"}] * 2 + [{"box": "7"}]


@pytest.mark.parametrize(
    "form", ["%Y%m%d", "%d%m%Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y",
             "%d%b%Y:00:00:00", "%Y-%m-%d 00:00:00", "%Y年%m月%d日", "excel"],
)  # fmt: skip
@settings(seeded, max_examples=8)
@given(st.lists(st.dates(date(1901, 1, 1), date(2025, 1, 1)), max_size=6))
def test_every_form_of_a_date_reads_the_same(form, days):
    days = [date(1959, 8, 23), *days]
    serials = [str((day - date(1899, 12, 30)).days) for day in days]
    typed = serials if form == "excel" else [f"{day:{form}}" for day in days]
    assert standard("birth_date", typed) == [f"{day:%Y%m%d}" for day in days]


@pytest.mark.parametrize("epoch", [date(1899, 12, 30), date(1960, 1, 1), date(1970, 1, 1)])
@pytest.mark.parametrize("years", [range(1930, 2020, 3), range(1972, 1985)])
def test_day_counts_are_read_from_the_day_that_fits_the_other_file(epoch, years):
    days = [date(year, 1 + year % 12, 1 + year % 28) for year in years]
    written = table(born=[f"{day:%Y-%m-%d}" for day in days])
    counted = table(born=[str((day - epoch).days) for day in days])
    fields = [Field("birth_date", Role.BIRTH_DATE, Source("born"), Source("born"))]
    for files in ((written, counted), (counted, written)):
        column = standardise(*files, fields).columns["birth_date"]
        assert words(column) == words(column, "survey") == [f"{day:%Y%m%d}" for day in days]


def test_day_counts_may_hold_a_time_of_day_or_a_mistyped_year():
    assert standard("birth_date", ["18622.5", "30745", "1480180"])[:2] == ["19501225", "19840304"]


def test_a_slip_among_settled_dates_is_missing_and_stops_nothing():
    assert standard("birth_date", ["948-01-21", *["1950-12-25"] * 150])[:2] == ["", "19501225"]


def test_one_slip_does_not_turn_years_into_day_counts():
    typed = ["1950", "1984", "25/12/1950", "30/01/1960", "19855", "99999"]
    assert standard("birth_date", typed)[:3] == ["1950????", "1984????", "19501225"]


def test_a_few_short_years_do_not_put_the_order_in_doubt():
    assert standard("birth_date", ["25/12/1950", "30/01/1960", "05/06/47"])[2] == "19470605"


def test_telephone_numbers_are_read_in_any_script_s_digits():
    assert standard("phone", ["٢٠٣-٤٥٦٧", "२०३४५६८ ext. 9"]) == ["2034567", "2034568"]


def test_impossible_and_partial_dates_keep_what_is_there():
    typed = ["25/12/1950", "31/02/1950", "08/1909", "??/08/1909", "1909", "01/01/1900"]
    expected = ["19501225", "19500231", "190908??", "190908??", "1909????", ""]
    assert standard("birth_date", typed) == expected


def test_an_order_that_cannot_be_told_is_asked_for():
    typed = ["01/02/1950", "03/04/1960"]
    with pytest.raises(DateOrderError, match="whether the day or the month comes first"):
        standard("birth_date", typed)
    assert standard("birth_date", typed, date_order="mdy") == ["19500102", "19600304"]


def test_three_columns_agree_with_two_digit_years():
    census = table(y=["1909", "1950.0"], m=["Aug", "12"], d=["23", ""])
    survey = table(born=["23/08/09", "25/12/50"])
    fields = [
        Field(name, Role(name), census=Source(name[6]))
        for name in ("birth_year", "birth_month", "birth_day")
    ]
    fields.append(Field("birth_date", Role.BIRTH_DATE, survey=Source("born", date_order="dmy")))
    column = standardise(census, survey, fields).columns["birth_date"]
    assert words(column) == ["19090823", "195012??"]
    assert words(column, "survey") == ["19090823", "19501225"]


@pytest.mark.parametrize(
    "form",
    [
        "{first_name} {middle_initial} {last_name}",
        "{last_name}, {first_name} {middle_initial}",
        "{last_name} {first_name} {middle_initial}",
        "{first_name} {last_name} Ortega",
        "{last_name} Ortega {first_name}",
    ],
)
def test_a_full_name_is_split_as_the_other_file_bears_out(census, survey, form):
    # Spelt backwards, no first name is well known.
    for frame in (census, survey):
        frame["first_name"] = frame.first_name.str[::-1]
    expected = unconfigured(census, survey)
    survey["name"] = [form.format(**row) for row in survey.to_dict("records")]
    found = unconfigured(census, survey.drop(columns=["first_name", "middle_initial", "last_name"]))
    assert agreement(found, expected, "first_name") > 0.93
    assert agreement(found, expected, "last_name") > 0.93


def test_a_free_text_address_agrees_with_its_parts(census, survey):
    expected = unconfigured(census, survey)
    unit = survey.pop("unit").map(lambda unit: unit and f" Apt {unit}")
    survey["address"] = survey.pop("house_number") + " " + survey.pop("street") + unit + ", Salem"
    found = unconfigured(census, survey)
    for key in ("house_number", "street", "unit"):
        assert agreement(found, expected, key) > 0.95


@pytest.mark.parametrize("codes", [("Male", "Female"), ("1", "2"), ("2", "1"), ("V", "M")])
def test_sex_in_another_coding_is_aligned(census, survey, codes):
    expected = unconfigured(census, survey)
    survey["sex"] = survey.sex.replace(dict(zip("MF", codes, strict=True)))
    found = unconfigured(census, survey)
    assert agreement(found, expected, "sex") == 1
    assert any("code sex differently" in note for note in found.notes) == (codes[0] != "Male")


def test_codes_that_nobody_pairs_are_left_out_until_the_user_does(census, survey):
    survey["sex"] = survey.sex.replace({"M": "1", "F": "2"})
    tables = as_table(census, "census"), as_table(survey, "survey")
    age = Field("age", Role.AGE, Source("age"), Source("age"))
    found = standardise(*tables, [age, Field("sex", Role.SEX, Source("sex"), Source("sex"))])
    assert "sex" in found.left_out
    assert "never overlap" in found.notes[0]
    paired = Source("sex", recode=(("1", "M"), ("2", "F")))
    found = standardise(*tables, [age, Field("sex", Role.SEX, Source("sex"), paired)])
    assert set(words(found.columns["sex"], "survey")) - {""} == {"M", "F"}


def test_ages_come_from_birth_years_where_one_file_has_none(census, survey):
    expected = unconfigured(census, survey)
    survey["yob"] = survey.pop("age").map(lambda age: age and str(2011 - int(age)))
    found = unconfigured(census, survey)
    assert agreement(found, expected, "age") == 1
    assert "as in 2011" in found.notes[0]


def test_an_area_code_in_one_file_only_is_dropped(census, survey):
    expected = unconfigured(census, survey)
    survey["phone"] = survey.phone.map(lambda phone: phone and f"(503) {phone}")
    assert agreement(unconfigured(census, survey), expected, "phone") > 0.98


def test_empty_and_constant_columns_are_left_out_with_a_note(census, survey):
    found = unconfigured(census.assign(city="Salem"), survey.assign(city="SALEM", phone=""))
    assert found.left_out.keys() >= {"city", "phone"}
    assert "City is left out: it has the same value in every record." in found.notes
    assert "Phone is left out: it is empty in the survey." in found.notes


def test_nothing_to_compare_names_the_columns():
    with pytest.raises(InputError, match=r"nothing to compare.*has the columns a\..*columns b\."):
        standardise(table(a=["x"]), table(b=["y"]), [])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ([("age", "age", "gone")], "has no column “gone”"),
        ([("age", "age", "a"), ("years", "age", "b")], "each given as age"),
        ([("id", "id", "a"), ("age", "age", "a")], "more than one role"),
        ([("sex", "text", "a")], "needs another name"),
    ],
)
def test_contradictory_fields_are_refused(fields, message):
    file = table(a=["1"], b=["2"])
    with pytest.raises(InputError, match=message):
        standardise(file, file, [Field(n, Role(r), Source(c), Source(c)) for n, r, c in fields])


@seeded
@given(st.lists(st.text("ABCDHLMRTWY", min_size=1, max_size=9), min_size=1))
def test_soundex_agrees_with_jellyfish(names):
    assert soundex(pa.array(names)).to_pylist() == list(map(jellyfish.soundex, names))


def test_a_name_with_no_letters_has_no_soundex():
    assert soundex(pa.array(["", "123", "Ødegård"])).to_pylist() == ["", "", "O326"]


PIECES = ["", " ", ",", "-", "/", "#", "0", "12", "1950", "99999", "1e+9", "²", "٣", "Oak", "Rd",
          "Jr", "de", "Mr", "Box", "NULL", "é", "李", "\n", "Aug", "?", ".0", ":"]  # fmt: skip
anything = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(max_size=8)


@pytest.mark.parametrize("role", [role for role in Role if role not in (Role.ID, Role.HOUSEHOLD)])
@settings(seeded, max_examples=15)
@given(st.lists(anything, min_size=1, max_size=12))
def test_any_text_gives_plain_capitals_in_any_row_order(role, typed):
    found = parts(role, typed, date_order="dmy")
    assert found == parts(role, typed[::-1], date_order="dmy")[::-1]
    for value in (value for row in found for value in row.values()):
        assert value.isascii()
        assert value == value.upper()


HEADERS = ["id", "name", "surname", "first", "dob", "age", "sex", "address", "address2", "hhid",
           "year", "phone", "V1", "V2", "kazi", "mji"]  # fmt: skip


@st.composite
def files(draw):
    rows = draw(st.integers(1, 12))
    headers = draw(st.lists(st.sampled_from(HEADERS), min_size=1, max_size=6, unique=True))
    column = st.lists(anything, min_size=rows, max_size=rows)
    return table(**{header: draw(column) for header in headers})


@seeded
@given(files(), files())
def test_any_two_files_get_fields_that_do_not_contradict_each_other(census, survey):
    found = profile(census, survey, propose_fields(census, survey))
    assert not found.problem or found.date_question or "nothing to compare" in found.problem
