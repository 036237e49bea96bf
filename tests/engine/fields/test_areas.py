"""Clusters and households stay apart, and meet the other file's, in any layout of codes."""

import random
from itertools import product

import pyarrow as pa
import pytest

from linkage.joining import as_people
from linkage.prepare import prepare
from linkage.roles import propose_fields
from linkage.spec import Role, Spec
from linkage.standardise import standard_columns

NAMES = ["Awa", "Moussa", "Fatou", "Marie", "Jean", "Ana", "Luis", "Rosa", "Juan", "Elena"]
PERSON = " first_name={first} last_name={last} age={age}"
PARTS = "province={p} district={d} ea={e} hh={h} line={line}"
NO_AREAS = "ea={e} hh={h} line={line}"


def invented():
    draw, rows = random.Random(1), []
    for cluster, (p, d, e) in enumerate(product((1, 2), (1, 2), (1, 2, 3)), 1):
        for h in range(1, draw.randint(9, 12)):
            last = "".join(draw.choices(["ba", "di", "ko", "lu", "me", "sa", "to"], k=4))
            home, size = cluster * 20 + h, draw.randint(1, 6)
            place = {"p": p, "d": d, "e": e, "h": h, "home": home, "cluster": cluster}
            for line in range(1, size + 1):
                person = {"first": draw.choice(NAMES), "last": last, "age": draw.randint(0, 80)}
                rows.append(place | person | {"line": line, "size": size, "n": len(rows) + 1})
    return rows


EVERYONE = invented()
FEW_AREAS = [row for row in EVERYONE if row["cluster"] in (1, 5, 12)]


def table(rows, layout):
    columns = dict(column.split("=") for column in layout.split())
    return pa.table({name: [v.format(**row) for row in rows] for name, v in columns.items()})


def standard(census, survey):
    tables = as_people(census, "census"), as_people(survey, "survey")
    return standard_columns(*tables, propose_fields(*tables))


def assert_true_keys(found, survey_rows=EVERYONE):
    home, cluster = found.columns["household"], found.columns["cluster"]
    for codes, rows in ((home.census, EVERYONE), (home.survey, survey_rows)):
        truth = [row["home"] for row in rows]
        assert len(set(zip(codes, truth, strict=True))) == len(set(codes)) == len(set(truth))
    codes = [*cluster.census, *cluster.survey]
    truth = [row["cluster"] for row in (*EVERYONE, *survey_rows)]
    assert len(set(zip(codes, truth, strict=True))) == len(set(codes)) == 12


@pytest.mark.parametrize("survey", [EVERYONE, FEW_AREAS], ids=["all", "few"])
@pytest.mark.parametrize(
    "layout",
    [
        "Governorate=North{p}th Woreda=Upper{d}nd EA={e} HH={h} Line={line}",
        "Governorate=North{p}th Woreda=Upper{d}nd EA={e} HH={h}",
        "EA={e} HH={h} Line={line} Ward={d} Zone={p}",
        "ea={e} hh={h} line={line} kaya={size} woreda={d} kilil={p}",
        "wil_code={p} wil_name=N{p}th mou_code={d} mou_name=U{d}nd ea={e} hh={h} line={line}",
        "ENT={p} MUN={d} AGEB={e} ID_VIV={home} HOGAR=1 NUMPER={line}",
        "SERIAL={home} STATEFIP={p} COUNTYICP={d} ENUMDIST={e} PERNUM={line}",
        "province={p} taille={size} ea={cluster} hh={h} line={line}",
        "_index={n} geo/province={p} geo/district={d} geo/ea={e} _parent_index={home}",
    ],
)
def test_areas_are_found_and_nothing_else_is_taken_for_one(layout, survey):
    assert_true_keys(standard(*(table(r, layout + PERSON) for r in (EVERYONE, survey))), survey)


@pytest.mark.parametrize("survey", [EVERYONE, FEW_AREAS], ids=["all", "few"])
@pytest.mark.parametrize("exchanged", [False, True])
@pytest.mark.parametrize(
    "other",
    [
        "ea_code={p:02}{d:02}{e:03}",
        "cluster={p}-{d:02}-{e:03}",
        "province={p} district={d} ea={p}{d:02}{e:03}",
        "province={p} district={p}{d:02} ea={e}",
        "province=North{p}th district=Upper{d}nd ea={e}",
    ],
)
def test_clusters_meet_however_each_file_writes_them(other, exchanged, survey):
    layouts = [PARTS, other + " hh={h} line={line}"][:: -1 if exchanged else 1]
    found = standard(table(EVERYONE, layouts[0] + PERSON), table(survey, layouts[1] + PERSON))
    assert_true_keys(found, survey)


def test_a_survey_without_the_areas_does_not_merge_the_clusters_of_the_census():
    census, bare = table(EVERYONE, PARTS + PERSON), NO_AREAS + PERSON
    assert_true_keys(standard(census, table(FEW_AREAS, bare)), FEW_AREAS)
    found = standard(census, table(EVERYONE, bare))
    assert "cluster" not in found.columns
    assert any("same areas in both" in note for note in found.notes)


def test_the_households_of_a_few_areas_have_the_key_that_a_later_batch_needs():
    tables = (as_people(table(rows, PARTS + PERSON), "t") for rows in (EVERYONE, FEW_AREAS))
    key = Spec(fields=propose_fields(*tables)).key(Role.HOUSEHOLD, "survey")
    assert key == ("province", "district", "ea", "hh")


def test_a_district_that_is_sometimes_blank_still_parts_households():
    rows = [row | {"d": ""} if row["cluster"] == 4 else row for row in EVERYONE]
    homes = standard(*[table(rows, PARTS + PERSON)] * 2).columns["household"]
    assert len(set(homes.census)) == len({row["home"] for row in rows})


def test_households_with_no_cluster_to_part_them_are_noted():
    rows = [row | {"e": ""} if row["cluster"] in (4, 5) else row for row in EVERYONE]
    notes = standard(table(rows, PARTS + PERSON), table(EVERYONE, PARTS + PERSON)).notes
    count = sum(row["e"] == "" for row in rows)
    assert sum(f"number but no “ea”: {count}." in note for note in notes) == 1


def test_a_key_that_no_column_can_complete_is_noted():
    whole, bare = (as_people(table(EVERYONE, key + PERSON), "t") for key in (PARTS, NO_AREAS))
    notes = prepare(whole, bare, Spec()).notes
    assert [note[:13] for note in notes if "the same “line”" in note] == ["In the survey"]


def test_codes_that_differ_only_in_their_hyphens_stay_apart():
    starts = ["1-12", "11-2", "1-1", "2-1"]
    rows = [r | {"e": f"{starts[r['cluster'] % 4]}-{r['cluster'] // 4}"} for r in EVERYONE]
    assert_true_keys(standard(*[table(rows, "cluster={e} hh={h} line={line}" + PERSON)] * 2))


def test_late_members_join_their_households_without_the_padding():
    rows = [row | {"h": f"{row['h']:03}"} if row["line"] < 3 else row for row in EVERYONE]
    found = standard(*[table(rows, PARTS + PERSON)] * 2)
    assert_true_keys(found)
    homes = found.columns["household"]
    assert homes.values[homes.census[0]].as_py().endswith("001")


@pytest.mark.parametrize(
    ("people", "homes"),
    [
        (PARTS, "PROV={p} DIST={d} Cluster={e} Household={h} roof={size}"),
        (
            "hh={h} line={line} province={p} district={d} ea={e}",
            "hh={h} province={p} district={d} ea={e}",
        ),
    ],
)
def test_two_tables_are_joined_in_any_order_and_spelling_of_their_keys(people, homes):
    heads = [row for row in EVERYONE if row["line"] == 1]
    both = table(EVERYONE, people + PERSON), table(heads, homes)
    assert_true_keys(standard(both, both))


def test_age_bands_are_compared_with_birth_dates():
    rows = [
        row
        | {"born": f"{2020 - row['age']}-{1 + row['n'] % 12:02}-15"}
        | {"band": f"{row['age'] // 5 * 5}-{row['age'] // 5 * 5 + 4}"}
        for row in EVERYONE
    ]
    names = "first_name={first} last_name={last} "
    found = standard(table(rows, names + "dob={born}"), table(rows, names + "age_group={band}"))
    assert list(found.columns["age"].census) == list(found.columns["age"].survey)
    assert any("as in 2020" in note for note in found.notes)
