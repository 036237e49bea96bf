"""A person table with a household table, and exports with several rows for a person."""

import zipfile

import pandas as pd
import pytest

import linkage
from linkage.cli import main
from linkage.joining import as_people, read_people
from linkage.roles import propose_id
from tests.coded_files import CODES, PERSON, coded, two_tables


def zipped(path, **tables):
    with zipfile.ZipFile(path, "w") as package:
        for name, frame in tables.items():
            package.writestr(f"{name}.tab", frame.to_csv(sep="\t", index=False))
    return path


def test_a_zip_is_joined_and_its_gaps_are_counted(census, tmp_path):
    people, households = two_tables(census)
    gone, empty = households.interview__key.iloc[:2]
    people = people[people.interview__key != empty]
    actions = households[["interview__key"]].assign(action="1")
    path = zipped(tmp_path / "c.zip", hh=households[1:], roster=people, interview__actions=actions)
    table = read_people(path)
    assert table.data.column_names == [*people.columns, *CODES[:4]]
    assert table.data["first_name"].to_pylist() == list(people.first_name)
    assert f"People with no household: {sum(people.interview__key == gone)} (row" in table.notes[-1]
    assert table.notes[-1].endswith("Households with no people: 1.")
    assert propose_id(table) == ("interview__key", "roster__id")
    alone = read_people(path, linkage.ReadOptions(member="roster.tab"))
    assert alone.data.column_names == list(people.columns)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("PARENT_KEY", "KEY"), ("_parent_index", "_index"), ("household_id", "id"), ("kaya", "kaya")],
)
def test_two_sheets_are_joined_by_the_keys_that_tools_write(census, tmp_path, ours, theirs):
    people, households = two_tables(census[:300], ours, theirs)
    with pd.ExcelWriter(tmp_path / "c.xlsx") as book:
        households.assign(head_name="Ann Lee").to_excel(book, sheet_name="main", index=False)
        people.to_excel(book, sheet_name="members", index=False)
    table = read_people(tmp_path / "c.xlsx")
    assert table.data["ea"].to_pylist() == list(coded(census[:300]).ea)
    assert table.options.join == (ours,)


def test_a_join_of_several_columns_ignores_their_padding(census):
    people = coded(census)
    households = people[CODES[:4]].drop_duplicates()
    households = households.assign(ea=households.ea.str.lstrip("0"), weight=households.hh_no)
    table = as_people((people, households), "census")
    assert table.data["weight"].to_pylist() == list(people.hh_no)
    assert propose_id(table) == tuple(CODES)


def test_a_repeated_household_is_refused_by_name(census, tmp_path):
    people, households = two_tables(census)
    path = zipped(tmp_path / "c.zip", hh=pd.concat([households, households[:1]]), roster=people)
    key = households.interview__key.iloc[0]
    with pytest.raises(linkage.InputError, match=f"hh.tab in c.zip .*“{key}” in rows 2 and"):
        read_people(path)


def test_two_tables_of_people_are_not_joined(census, tmp_path):
    with pytest.raises(linkage.InputError, match="Choose one"):
        read_people(zipped(tmp_path / "c.zip", census=census, survey=census[:200]))


def test_the_command_line_takes_a_second_file(census, tmp_path):
    people, households = two_tables(census)
    people.to_csv(first := tmp_path / "people.csv", index=False)
    households.to_csv(second := tmp_path / "homes.csv", index=False)
    both, out = zipped(tmp_path / "s.zip", hh=households, roster=people), tmp_path / "out.csv"
    command = ["link", first, both, "--census-households", second, "--with-fields", "--out"]
    assert main(list(map(str, [*command, second]))) == 1
    assert main(list(map(str, [*command, out]))) == 0
    links = pd.read_csv(out, dtype=str).query("decision == 'link'")
    assert len(links) > 0.95 * len(people)
    assert set(links.census_id) <= set(people.interview__key + "-" + people.roster__id)
    assert links.census_ea.equals(links.survey_ea)


MARKS = ["record_id", "redcap_repeat_instrument", "redcap_repeat_instance"]


def test_repeating_forms_are_set_aside(census):
    people = census[PERSON].assign(record_id=census.id)
    visits = pd.DataFrame([[i, "visit", "1"] for i in census.id[:40]], columns=MARKS)
    table = as_people(pd.concat([visits.assign(seen="2020"), people], ignore_index=True), "s")
    assert table.data["record_id"].to_pylist() == list(census.id)
    assert table.notes[-1].endswith("set aside: 40.")
    assert propose_id(table) == ("record_id",)


def test_a_repeating_roster_is_joined_to_its_records(census):
    people, households = two_tables(census, "record_id", line=MARKS[2])
    export = pd.concat([households, people.assign(**{MARKS[1]: "member"})], ignore_index=True)
    table = as_people(export, "s")
    assert table.data["ea"].to_pylist() == list(coded(census).ea)
    assert propose_id(table) == ("record_id", MARKS[2])
