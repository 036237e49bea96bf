import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkage.names.codes import CODES, suggest_code, suggest_codes
from linkage.names.grades import Grade, grade_name, grade_names

VECTORS = Path(__file__).parent / "vectors"


def vectors(name):
    with (VECTORS / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("a", "b", "part", "grade", "measures"),
    [
        ("Angela", "Angelo", "first", Grade.PROBABLE_MATCH, "M1 M3"),
        ("Juan", "John", "first", Grade.POSSIBLE_NONMATCH, "N2 N4"),
        ("Jones", "Jones-Smith", "last", Grade.PROBABLE_MATCH, "M2"),
        ("Jones", "Jones-Smith", "first", Grade.POSSIBLE_MATCH, "M2"),
        ("Joe", "Joseph", "first", Grade.UNDECIDED, ""),
        ("Al", "El", "first", Grade.UNDECIDED, "M1 N2"),
        ("Smith", "Baca", "last", Grade.PROBABLE_NONMATCH, "N1 N2 N3 N4 N5"),
        (" Muñoz", "MUNOZ", "last", Grade.IDENTICAL, ""),
        ("", "", "last", Grade.MISSING, ""),
        (None, "Ann", "first", Grade.MISSING, ""),
    ],
)
def test_grades(a, b, part, grade, measures):
    found = grade_name(a, b, part)
    assert (found.grade, " ".join(found.measures)) == (grade, measures)


@pytest.mark.parametrize("part", ["first", "last"])
def test_measures_follow_from_the_distances_that_r_gives(part):
    rows = [
        row
        for row in vectors("stringdist.csv")
        if row["a"] != row["b"]
        and all(n.isascii() and n.isupper() and n == n.strip() for n in (row["a"], row["b"]))
    ]
    found = grade_names([r["a"] for r in rows], [r["b"] for r in rows], part).measure_labels()
    for row, measures in zip(rows, found.to_pylist(), strict=True):
        d = {name: round(float(row[name]), 3) for name in list(row)[3:-2]}
        gap = abs(len(row["a"]) - len(row["b"]))
        ones = sum(d[name] == 1 for name in d if name.startswith(("cosine", "jaccard")))
        fired = {
            "M1": d["lcs"] <= 2,
            "M2": d["lcs"] >= 3 and d["qgram2"] - gap <= 1,
            "M3": d["osa"] <= 1 and d["jw0"] <= 0.12,
            "N1": sum(d[name] - gap >= 6 for name in ("lcs", "dl", "qgram2")) >= 2,
            "N2": d["jw10"] >= 0.3 and gap <= 4,
            "N3": d["cosine1"] >= 0.75 if part == "first" else d["qgram1"] >= 5 and gap <= 3,
            "N4": d["lcs"] >= 4 and ones >= 4,
            "N5": d["jaccard1"] >= 0.8,
        }
        assert measures.split() == [name for name in fired if fired[name]], row


def test_help_gives_the_reports_own_error_rate():
    assert "wrong 12 times in 28" in Grade.POSSIBLE_MATCH.help("first")


def test_suggestions_mostly_agree_with_the_reports_reviewers():
    rows = vectors("name_codes.csv")
    agreed = [suggest_code(r["name_a"], r["name_b"], r["field"]) == int(r["code"]) for r in rows]
    assert sum(agreed) >= 28


@pytest.mark.parametrize(
    ("part", "pairs", "code"),
    [
        ("first", "Phillip/Philip, Micheal/Michael, Ann Marie/Annmarie", 20),
        ("first", "Alberto/Albert, Diana/Diane", 21),
        ("first", "James Jr./James", 22),
        ("first", "Ana Lucia/Ana", 23),
        ("first", "Bill/William, Peggy/Margaret, Miguelito/Miguel", 25),
        ("first", "Kristopher/Christopher, Bryan/Brien, Katherine/Kathryn", 30),
        ("first", "Guillermo/William, Pedro/Peter", 31),
        ("first", "Jason/Mason, Jane/June", 32),
        ("first", "Mario/Maria, Daniel/Danielle, Paul/Paula", 33),
        ("first", "Karen/Denise, Al/Ed", 0),
        ("last", "O'Brien/OBRIEN, De La Cruz/Delacruz", 1),
        ("last", "Gonzalez/Gonzales, Shackleford/Shackelford", 21),
        ("last", "Garcia Lopez/Lopez, Smith/Smith Jr", 22),
        ("last", "Richard/Richardson, Hall Jr/Hall Sr", 3),
        ("last", "De Leon/De Souza, Li/Wu", 0),
    ],
)
def test_the_rules_reach_pairs_outside_the_report(part, pairs, code):
    for pair in pairs.split(", "):
        assert suggest_code(*pair.split("/"), part) == code, pair


def test_a_first_name_found_among_the_other_records_names_is_exchanged():
    assert suggest_code("Lee", "Harper", "first", ["", "Harper"], [None, "Lee"]) == 24


names = st.none() | st.text("AOJNé -", max_size=6) | st.sampled_from(["John", "Juan", "Jo Jr"])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(names, names, names), max_size=12), st.sampled_from(["first", "last"]))
def test_columns_and_single_pairs_agree_in_either_order(rows, part):
    a, b, middle = ([row[k] for row in rows] for k in range(3))
    assert grade_names(a, b, part).grades.tolist() == [
        grade_name(y, x, part).grade for x, y, _ in rows
    ]
    codes = suggest_codes(a, b, part, [middle]).tolist()
    assert codes == [suggest_code(y, x, part, (), [m]) for x, y, m in rows]
    assert set(codes) <= CODES[part].keys()
