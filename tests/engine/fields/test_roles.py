"""Proposing roles, from headers and from values."""

import zlib
from datetime import date, timedelta

import jellyfish
import pandas as pd
import pytest

from linkage.reading import as_table
from linkage.roles import describe_proposal, field_name, propose_fields
from linkage.roles.headers import read_header
from linkage.roles.partners import MOST_PARTNERS

ROLES = {
    "id": "id",
    "household_id": "household",
    "cluster": "cluster",
    "house_number": "house_number",
    "street": "street",
    "unit": "unit",
    "phone": "phone",
    "first_name": "first_name",
    "middle_initial": "middle_name",
    "last_name": "last_name",
    "sex": "sex",
    "age": "age",
    "relationship": "relationship",
    "marital_status": "marital_status",
}


def proposed(census, survey):
    return propose_fields(as_table(census, "census"), as_table(survey, "survey"))


def roles(census, survey):
    """Each file's role for each column that has one."""
    fields = proposed(census, survey)
    return [
        {source.column: field.role.value for field in fields if (source := getattr(field, side))}
        for side in ("census", "survey")
    ]


def numbered(frame):
    return frame.set_axis([f"V{n + 1}" for n in range(frame.shape[1])], axis=1)


def number_from(frame, *columns):
    """A number that is the same for the same values in either file."""
    return frame[list(columns)].agg("|".join, axis=1).map(lambda text: zlib.crc32(text.encode()))


def birthdays(frame, form):
    days = number_from(frame, "first_name", "last_name") % 29000
    return days.map(lambda day: f"{date(1930, 1, 1) + timedelta(day):{form}}")


@pytest.mark.parametrize(
    ("meaning", "headers"),
    [
        ("first_name", "FirstName, fname_c1, GIVEN NAMES, Prénom, Imię, Имя, inventor_name_first"),
        ("last_name", "SURNAME, NAMELAST, Apellido paterno, nom_naissance, Soyad, surname_l"),
        ("birth_date", "DoB, Date of birth, Geb.-Datum, fecha_nac, Né(e) le"),
        ("sex", "Q3_sex, gender_code, Geschlecht, 性别"),
        ("household", "hhid, household_id, id_menage"),
        ("id", "rec_id, unique_id, household_member_id, voter_reg_num"),
        ("postcode", "zip5, PLZ, Code postal, res_zip"),
        ("other", "mother_first_name, mailing_address, relative_name, nome_mae, HoH"),
        ("ignore", "interview_date, latitude, interview__status, _submission__status"),
        ("weight", "weight, PERWT, design_weight"),
        ("line", "line_no, PERNUM, members__id, redcap_repeat_instance, person_number"),
        ("", "V12, hh_size, date_of_death, decision, age_group"),
    ],
)
def test_what_headers_mean(meaning, headers):
    assert {read_header(header).meaning for header in headers.split(", ")} == {meaning}


def test_plain_headers(census, survey):
    assert roles(census, survey) == [ROLES, ROLES]


def test_meaningless_headers(census, survey):
    expected = {f"V{n + 1}": ROLES[name] for n, name in enumerate(census.columns)}
    expected["V3"] = "area"  # so few clusters could as well be districts
    assert roles(numbered(census), numbered(survey)) == [expected, expected]


@pytest.mark.parametrize("seed", range(5))
def test_meaningless_headers_in_any_order_are_paired_with_the_other_files(census, survey, seed):
    order = ["id", *survey.columns[1:].to_series().sample(frac=1, random_state=seed)]
    expected = {f"V{n + 1}": ROLES[name] for n, name in enumerate(order)}
    assert roles(census, numbered(survey[order]))[1] == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_makes_no_difference(census, survey, seed):
    census = pd.concat([census] * 3, ignore_index=True)
    files = numbered(census.assign(id=census.index.astype(str))), numbered(survey.iloc[:, ::-1])
    shuffled = (frame.sample(frac=1, random_state=seed) for frame in files)
    assert proposed(*shuffled) == proposed(*files)


def test_a_home_in_an_unknown_language_is_not_taken_for_facts_about_the_person(census, survey):
    def translated(frame):
        frame["street"] = frame.street.str.rsplit(n=1).str[0].fillna("")
        kept = frame[["id", "first_name", "last_name", "age", "street", "house_number"]]
        return kept.set_axis(["id", "jina", "ukoo", "umri", "mtaa", "nyumba"], axis=1)

    for found in roles(translated(census), translated(survey)):
        assert (found["mtaa"], found["nyumba"]) == ("street", "house_number")


def test_first_names_under_the_header_of_surnames(census, survey):
    survey = survey.rename(columns={"first_name": "last_name", "last_name": "first_name"})
    exchanged = ROLES | {"first_name": "last_name", "last_name": "first_name"}
    assert roles(census, survey) == [ROLES, exchanged]


def test_a_coded_column_with_an_unknown_header_finds_its_like(census, survey):
    survey["q7"] = survey.pop("sex").map({"M": "1", "F": "2"})
    assert roles(census, survey)[1]["q7"] == "sex"


def test_dates_in_another_form_are_births_only_if_they_span_the_same_years(census, survey):
    census["dob"] = birthdays(census, "%Y%m%d")
    survey["visited"] = [f"{day % 28 + 1}/03/2020" for day in survey.index]
    survey["kuzaliwa"] = birthdays(survey, "%d/%m/%Y")
    found = roles(census, survey)[1]
    assert found["kuzaliwa"] == "birth_date"
    assert "visited" not in found


def test_name_is_whichever_part_is_left_over(census, survey):
    survey["name"] = survey.pop("first_name") + " " + survey.pop("last_name")
    found = roles(census.rename(columns={"last_name": "name"}), survey)
    assert [side["name"] for side in found] == ["last_name", "full_name"]


def test_a_street_with_numbers_is_a_whole_address(census, survey):
    survey["street"] = survey.pop("house_number") + " " + survey.street
    assert [side["street"] for side in roles(census, survey)] == ["street", "address"]


def test_a_mailing_address_serves_where_there_is_no_other(census, survey):
    mailing = {"house_number": "mailing_address_street_number", "street": "mailing_street"}
    found = roles(census.assign(mailing_street="PO Box 1"), survey.rename(columns=mailing))
    assert found == [ROLES, {mailing.get(name, name): role for name, role in ROLES.items()}]


def test_columns_that_repeat_others_count_once(census, survey):
    for frame in (census, survey):
        frame["code"] = frame.last_name.map(jellyfish.soundex)
        frame["search"] = frame.last_name + " " + frame.street
        frame["age_group"] = frame.age.map(lambda age: age and str(int(age) // 10))
        frame["is_female"] = frame.sex.map({"M": "no", "F": "yes"})
    assert roles(census, survey) == [ROLES, ROLES]


def test_unknown_columns_in_both_files_are_used(census, survey):
    for frame in (census, survey):
        person = number_from(frame, "first_name", "last_name", "age")
        frame["faith"] = (person % 3).map(dict(enumerate(["Quaker", "Jain", "Sikh"])))
        frame["card"] = person.astype(str).where(person % 9 > 0, "")
    survey["only_here"] = (survey.index % 5).astype(str)
    found = roles(census, survey.rename(columns={"faith": "creed"}))[1]
    assert found == ROLES | {"creed": "category", "card": "identifier"}


def test_serial_numbers_are_never_evidence(census, survey):
    for frame in (census, survey):
        frame["lfd"] = frame["person_key"] = (frame.index + 1).astype(str)
    assert roles(census, survey) == [ROLES, ROLES]


def test_a_cluster_that_labels_each_person_is_no_block(census, survey):
    for frame in (census, survey):
        frame["cluster"] = frame.index.astype(str)
    assert "cluster" not in roles(census, survey)[0]


def test_household_numbers_that_start_afresh_need_their_cluster(census, survey):
    for frame in (census, survey):
        numbers = frame.groupby("cluster").household_id.rank(method="dense")
        frame["household_id"] = numbers.astype(int).astype(str)
    assert roles(census, survey) == [ROLES, ROLES]
    assert "household_id" not in roles(census.drop(columns="cluster"), survey)[0]


def test_a_long_questionnaire_adds_few_fields(census, survey):
    def answered(frame):
        answers = {f"answer {n}": frame.id.map(lambda i, n=n: crc(i, n)) for n in range(40)}
        return frame.assign(**answers)

    def crc(text, n):
        return "ABCDE"[zlib.crc32(f"{n}{text}".encode()) % 5]

    assert len(proposed(answered(census), answered(survey))) == len(ROLES) + MOST_PARTNERS


def test_missing_codes_are_suggested_but_a_rare_surname_is_not_one(census, survey):
    survey.loc[:40, ["age", "last_name"]] = ["999", "Unknown"]
    survey.loc[50:52, "last_name"] = ["NULL", "NA", "NAN"]
    census.loc[:99, "first_name"] = "NULL"
    fields = {field.name: field for field in proposed(census, survey)}
    assert fields["age"].survey.missing == ("999",)
    assert fields["last_name"].survey.missing == ("UNKNOWN",)
    assert "NULL" in fields["first_name"].census.missing


def test_guesses_and_unused_columns_are_told(census, survey):
    assert not describe_proposal(*tables(census, survey), proposed(census, survey))
    survey = survey.rename(columns={"age": "umri"}).assign(latitude="1.5")
    guessed, unused = describe_proposal(*tables(census, survey), proposed(census, survey))
    assert "“umri” as age" in guessed
    assert unused == "Not compared: “latitude”."


def tables(census, survey):
    return as_table(census, "census"), as_table(survey, "survey")


def test_a_fields_name_is_safe_and_its_own():
    assert field_name("Lieu: né", set()) == "lieu_ne"
    assert field_name("Age", set()) == "age_2"
    assert field_name("?", {"column"}) == "column_2"
