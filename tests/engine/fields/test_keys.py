"""Keys of several columns, and the roles that go with them."""

import msgspec
import pandas as pd
import pytest

import linkage
from linkage.cli import main
from linkage.core.records import arrange
from linkage.core.sides import SIDES, BySide
from linkage.joining import as_people
from linkage.prepare import ids_of, prepare, with_fields_proposed
from linkage.reading import as_table, record_ids
from linkage.roles import propose_id
from linkage.spec import Field, Role, Source, Spec
from linkage.standardise import standardise
from tests.coded_files import CODES, PERSON, coded


def proposed(census, survey, spec=None):
    tables = as_people(census, "census"), as_people(survey, "survey")
    return with_fields_proposed(spec or Spec(), *tables)


def arranged(census, survey, spec=None):
    tables = as_people(census, "census"), as_people(survey, "survey")
    spec = with_fields_proposed(spec or Spec(), *tables)
    return arrange(standardise(*tables, spec.fields).columns, ids_of(spec, *tables))


def compared(spec):
    return {f.census.column for f in spec.fields if f.census and f.role not in ("id", "household")}


@pytest.mark.parametrize(
    "headers",
    [
        CODES,
        ["ID_PROV", "ID_DIST", "ID_EA", "ID_HH", "P01_LINE"],
        ["region", "departement", "grappe", "menage", "num_ordre"],
        ["mkoa", "wilaya", "eneo", "hh_no", "mtu"],
        ["V1", "V2", "V3", "V4", "V5"],
        ["id01", "id02", "id03", "id04", "id05"],
        ["province", "district", "ea", "household", "id"],
    ],
)
def test_codes_that_restart_are_nested(census, survey, headers):
    files = [
        coded(f).rename(columns=dict(zip(CODES, headers, strict=True))) for f in (census, survey)
    ]
    spec, records = proposed(*files), arranged(*files)
    assert spec.key(Role.ID, "survey") == tuple(headers)
    assert spec.key(Role.HOUSEHOLD, "census") == tuple(headers[:4])
    assert spec.key(Role.CLUSTER, "census") == tuple(headers[:3])
    assert len(records.census.keys) == census.groupby(["cluster", "household_id"]).ngroups
    assert len(set(records.columns["cluster"].census)) == census.cluster.nunique()
    assert not compared(spec) & set(headers[3:])


def test_clusters_agree_whatever_their_padding(census):
    padded = coded(census)
    bare = padded.assign(ea=padded.ea.str.lstrip("0"), district="0" + padded.district)
    cluster = arranged(padded, bare).columns["cluster"]
    assert set(cluster.census) == set(cluster.survey)


def test_a_survey_of_one_district_is_nested_as_its_census_is(census, survey):
    spec = proposed(coded(census), coded(survey).query("province == '1' and district == '1'"))
    assert spec.key(Role.CLUSTER, "survey") == ("province", "district", "ea")


@pytest.mark.parametrize("building", ["structure_no", "dwelling", "building_no"])
def test_households_are_numbered_within_buildings(census, building):
    frame = coded(census)
    number = frame.hh_no.astype(int)
    frame.insert(3, building, (number - (number % 5 == 0)).astype(str))
    frame["hh_no"] = (1 + (number % 5 == 0)).astype(str)
    assert len(arranged(frame, frame).census.keys) == coded(census).groupby(CODES[:4]).ngroups


@pytest.mark.parametrize(
    ("household", "line"),
    [("interview__key", "members__id"), ("SERIAL", "PERNUM"), ("hhid", "person_id")],
)
def test_an_id_is_made_of_a_household_and_a_line(census, household, line):
    frame = census[PERSON].copy()
    frame.insert(0, household, (pd.factorize(census.household_id)[0] + 1).astype(str))
    frame.insert(1, line, (frame.groupby(household).cumcount() + 1).astype(str))
    spec = proposed(frame, frame)
    assert spec.key(Role.ID, "census") == (household, line)
    assert spec.key(Role.HOUSEHOLD, "census") == (household,)


def test_a_serial_is_the_household_with_no_surname_to_show_it(census):
    whole = coded(census)
    serials = (whole.groupby(CODES[:4]).ngroup() + 1).astype(str)
    frame = whole[["first_name", "age"]].assign(SERIAL=serials, PERNUM=whole.line_no)
    assert propose_id(as_table(frame, "t")) == ("SERIAL", "PERNUM")


def test_a_first_batch_from_one_area_gets_the_keys_that_later_ones_need(census):
    whole = coded(census)
    first = whole[(whole[CODES[:3]] == whole[CODES[:3]].iloc[0]).all(axis=1)]
    spec = proposed(first, first)
    assert [len(spec.key(role, "census")) for role in ("id", "household", "cluster")] == [5, 4, 3]


def test_a_batch_entered_twice_does_not_turn_the_ids_into_row_numbers(census):
    frame = pd.concat([coded(census), coded(census)[:400]], ignore_index=True)
    assert propose_id(as_table(frame, "t")) == tuple(CODES)


def test_a_line_number_beside_an_id_is_no_evidence(census):
    frame = census.assign(q1=(census.groupby("household_id").cumcount() + 1).astype(str))
    spec = proposed(frame, frame)
    assert spec.key(Role.ID, "census") == ("id",)
    assert "q1" not in compared(spec)


def test_ids_are_written_as_typed_in_the_order_of_the_file():
    table = as_table(pd.DataFrame({"ea": ["005"], "hh": [" 17"], "line": ["3"]}), "t")
    assert record_ids(table, ["line", "ea", "hh"]).to_pylist() == ["005-17-3"]


def test_two_keys_never_give_one_id():
    table = as_table(pd.DataFrame({"a": ["1-2", "1"], "b": ["3", "2-3"]}), "t")
    with pytest.raises(linkage.InputError, match=r'different keys.*"1-2-3" in rows'):
        record_ids(table, ["a", "b"])


@pytest.mark.parametrize("header", ["id", "person_id"])
def test_ids_that_start_again_are_still_the_ids(census, header):
    census["id"] = [f"C{n % (len(census) * 2 // 3)}" for n in range(len(census))]
    assert propose_id(as_table(census.rename(columns={"id": header}), "t")) == (header,)


def test_a_household_left_open_is_settled_and_then_outlasts_a_later_batch(census):
    frame = census.assign(household_id=coded(census).hh_no)
    roles = {"household": "household_id", "cluster": "cluster", "last_name": "last_name"}
    open_spec = Spec(
        fields=tuple(Field(r, Role(r), Source(c), Source(c)) for r, c in roles.items())
    )
    stated = proposed(frame, frame, open_spec)
    assert stated.key(Role.HOUSEHOLD, "survey") == ("cluster", "household_id")
    assert Spec.from_json(stated.to_json()) == stated

    batch = pd.concat([frame] * 9).assign(household_id=lambda f: [f"N{n}" for n in range(len(f))])
    later = pd.concat([frame, batch])
    assert proposed(frame, later, open_spec).key(Role.HOUSEHOLD, "survey") == ("household_id",)
    before, after = (arranged(frame, survey, stated).survey.keys for survey in (frame, later))
    assert set(before) < set(after)


def test_households_within_a_cluster_keep_the_keys_that_0_1_0_gave_them():
    frame = pd.DataFrame({"ea": ["01", "2", "3", ""], "hh": "1", "last_name": list("ABCD")})
    roles = {"household": "hh", "cluster": "ea", "last_name": "last_name"}
    spec = Spec(fields=tuple(Field(r, Role(r), Source(c), Source(c)) for r, c in roles.items()))
    assert sorted(arranged(frame, frame, spec).census.keys.tolist()) == [
        -5992607353921143870,
        -4469792346726154275,
        1579676652315501277,
        2719693744477920231,
    ]


def test_a_key_that_merges_areas_is_noted(census):
    tables = BySide.of(lambda side: as_table(coded(census), side))
    spec = proposed(tables.census, tables.survey)
    bare = Field("cluster", Role.CLUSTER, Source("ea"), Source("ea"))
    fields = tuple(bare if field.role == Role.CLUSTER else field for field in spec.fields)
    notes = prepare(
        tables.census, tables.survey, msgspec.structs.replace(spec, fields=fields)
    ).notes
    assert sum("“ea” start again within province, district" in note for note in notes) == 2


def test_weight_and_mover_status_are_kept_and_never_compared(census, survey):
    census["weight"] = "1.5"
    survey = survey.assign(
        weight="60.7",
        status=["non-mover", "in-mover"] * (len(survey) // 2) + ["out-mover"] * (len(survey) % 2),
    )
    spec = proposed(census, survey)
    assert spec.column(Role.WEIGHT, "survey") == "weight"
    assert [spec.column(Role.MOVER_STATUS, side) for side in SIDES] == [None, "status"]
    assert not arranged(census, survey).columns.keys() & {"weight", "mover_status", "status"}


@pytest.mark.parametrize(
    "headers",
    [
        ["chef_prenom", "chef_nom", "epouse_prenom", "epouse_nom"],
        ["mfirst", "mlast", "wfirst", "wlast"],
        ["first_h", "last_h", "first_w", "last_w"],
        ["Husband first name", "Husband surname", "Wife first name", "Wife surname"],
    ],
)
def test_the_head_of_a_couple_is_the_person(census, headers):
    names = census[["first_name", "last_name"]]
    wives = names.sample(frac=1, random_state=1).reset_index(drop=True)
    frame = pd.concat([names, wives], axis=1).set_axis(headers, axis=1)[headers[::-1]]
    roles = {field.census.column: field.role for field in proposed(frame, frame).fields}
    assert [roles[name] for name in headers] == ["first_name", "last_name", "text", "text"]


def test_a_second_name_does_not_take_the_place_of_the_surname(census):
    second = census.first_name.shift(7).where(census.index % 3 == 0, "").fillna("")
    born = [f"{1930 + n * 7 % 80}/03/{1 + n % 28:02}" for n in range(len(census))]
    frame = pd.DataFrame(
        {"fname": census.first_name, "sname": second, "surname": census.last_name, "date": born}
    )
    roles = [field.role for field in proposed(frame, frame).fields]
    assert roles == ["first_name", "middle_name", "last_name", "birth_date"]
    assert proposed(frame, frame).column(Role.LAST_NAME, "census") == "surname"


def test_the_command_line_chooses_ids_and_roles(census, survey, tmp_path, capsys):
    survey.loc[3, "id"] = ""
    files = [str(tmp_path / f"{side}.csv") for side in SIDES]
    for frame, file in zip((census, survey), files, strict=True):
        frame.rename(columns={"phone": "x9"}).to_csv(file, index=False)
    saved = tmp_path / "spec.json"
    command = ["link", *files, "--out", str(tmp_path / "out.csv"), "--save-spec", str(saved)]
    assert main(command) == 1
    assert "--survey-id" in capsys.readouterr().err
    assert Spec.from_json(saved.read_bytes()).column(Role.ID, "survey") == "id"

    options = ["--survey-id", "rows", "--role", "identifier=x9", "--census-role", "ignore=sex"]
    assert main([*command, *options]) == 0
    spec = Spec.from_json(saved.read_bytes())
    assert [spec.column(Role.ID, side) for side in SIDES] == ["id", None]
    assert [spec.column(Role.IDENTIFIER, side) for side in SIDES] == ["x9", "x9"]
    assert [spec.column(Role.SEX, side) for side in SIDES] == [None, "sex"]
    for wrong, said in (("colour=x9", "does not give a role"), ("age=x8", "no column “x8”")):
        assert main([*command, "--role", wrong]) == 1
        assert said in capsys.readouterr().err
