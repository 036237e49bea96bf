import pyarrow as pa
import pytest

from linkage.deciding.rule import decisions_table
from linkage.pipeline import link
from linkage.spec import Field, Pass, Role, Source, Spec

COLUMNS = {
    "id": Role.ID,
    "first": Role.FIRST_NAME,
    "last": Role.LAST_NAME,
    "born": Role.BIRTH_DATE,
    "ssn": Role.IDENTIFIER,
}
FIELDS = tuple(Field(name, role, Source(name), Source(name)) for name, role in COLUMNS.items())
OTHERS = ["x,Ingrid,Olsen,1931-01-21,401739265", "y,Kofi,Boateng,1992-12-30,502816347"]
PERSON = "William,Hernandez,1970-03-15,518406789"


def run(census, survey, passes=()):
    tables = [
        pa.Table.from_pylist(
            [
                dict(zip(COLUMNS, line.split(","), strict=True))
                for line in [*(f"{n},{person}" for n, person in enumerate(people)), *OTHERS]
            ]
        )
        for people in (census, survey)
    ]
    result = link(*tables, Spec(method="cascade", fields=FIELDS, passes=passes))
    rows = decisions_table(result).to_pylist()
    return result, {r["census_id"]: r["decision"] for r in rows if r["survey_id"] == "0"}


def test_the_passes_start_as_in_the_report():
    assert [each.keys for each in run([PERSON], [PERSON])[0].report.spec.passes[:3]] == [
        ("last_name", "first_name", "birth_date", "ssn:last4"),
        ("last_name:soundex", "first_name:soundex", "birth_date", "ssn:last4"),
        ("last_name:soundex", "birth_date", "ssn:last4"),
    ]


@pytest.mark.parametrize(
    ("survey", "decision", "flagged"),
    [
        (PERSON, "link", False),
        ("Wiliam,Hernandes,1970-03-15,6789", "link", False),
        ("William,Hernandez-Ruiz,1970-03-15,518406789", "link", False),
        ("William,Hernandez,1970-03-15,", "link", False),
        ("William,Hernandez,1970-04-15,518406789", "possible", True),
        ("William,Hernandez,1970-03-15,518406780", "possible", True),
        ("William,Hernandez,1970-03-15,730926789", "possible", True),
        ("Bill,Hernandez,1970-03-15,518406789", "possible", False),
        ("Robert,Hernandez,1970-03-15,518406789", "nonlink", False),
        ("William,Hernandez,,", "nonlink", False),
    ],
)
def test_verdicts(survey, decision, flagged):
    result, decisions = run([PERSON], [survey])
    assert list(decisions.values()) == [decision]
    assert any(result.pairs["needs_review"].to_pylist()) == flagged


def test_a_conflict_within_a_pass_goes_to_a_clerk():
    census = ["Wiliam,Hernandez,1970-03-15,730926789", "Willliam,Hernandes,1970-03-15,264156789"]
    survey = ["William,Hernandez,1970-03-15,6789"]
    assert run(census, survey)[1] == {"0": "possible", "1": "possible"}


def test_two_copies_of_one_person_are_no_conflict():
    census = [PERSON.replace("William", name) for name in ("Wiliam", "Willliam")]
    assert list(run(census, [PERSON])[1].values()) == ["link"]


def test_an_earlier_pass_takes_its_records_from_later_ones():
    assert run([PERSON.replace("William", "Wiliam"), PERSON], [PERSON])[1] == {"1": "link"}


def test_edited_passes_reach_further_but_names_alone_need_a_clerk():
    passes = (Pass(("last_name", "first_name")),)
    assert run([PERSON], ["William,Hernandez,,"], passes)[1] == {"0": "possible"}
