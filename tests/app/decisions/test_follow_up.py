"""The list that goes to the field, and importing outcomes and decisions by id."""

import csv
import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from review.models.decisions import Label
from review.services.decisions import importing

HEADER = "census_id,survey_id,decision,outcome,primary_id,note\n"


@pytest.fixture
def office(office):
    office.configure(outcome_codes=["Moved away"])
    office.run("s1 c1 9", "s2 c2 9", "s4 c4 9", "s6 c6 3")
    return office


@pytest.fixture
def upload(office, manager_client):
    def send(content, **fields):
        file = SimpleUploadedFile("back.csv", content.encode() if type(content) is str else content)
        return manager_client.post(office.url("follow-up"), {"file": file, **fields}, follow=True)

    return send


def listed(office, client, ending="csv", **fields):
    return client.post(office.url("follow-up-list"), {"format": ending, **fields}).getvalue()


def test_the_list_has_fields_and_notes_and_blank_answers(office, clerk, manager_client):
    office.outcome(clerk, "c8", Label.FOLLOW_UP)
    office.outcome(clerk, "s7", Label.FOLLOW_UP)
    office.outcome(clerk, "s5", Label.OUT_OF_SCOPE)
    office.note(clerk, "s7", "=ask next door")
    first, second = csv.DictReader(io.StringIO(listed(office, manager_client).decode()))
    wanted = {"survey_id": "s7", "survey_first_name": "JO", "clerk_note": "'=ask next door"}
    assert first.items() >= (wanted | {"outcome": "", "note": ""}).items()
    assert (second["census_id"], second["survey_id"], second["census_age"]) == ("c8", "", "52")

    rows = csv.DictReader(io.StringIO(listed(office, manager_client, unmatched_too="on").decode()))
    assert {row["survey_id"] or row["census_id"] for row in rows} == {"s3", "s6", "s7", "c8"}
    assert office.project.events.filter(kind="exported").count() == 2


def test_the_list_comes_back_from_a_spreadsheet(office, clerk, manager_client, upload):
    for record in ("s3", "s6", "s7"):
        office.outcome(clerk, record, Label.FOLLOW_UP)
    book = openpyxl.load_workbook(io.BytesIO(listed(office, manager_client, "xlsx")))
    rows = {row[1].value: row for row in book.active.iter_rows()}
    rows["s3"][0].value, rows["s3"][2].value = "c3", "Match"
    rows["s7"][3].value, rows["s7"][5].value = "moved-away", "Left in May"
    book.save(back := io.BytesIO())
    assert "3 answers imported. 1 row had no answer" in upload(back.getvalue()).text
    assert office.pairs(column="decided_by")["s3 c3"] == "maria"
    outcomes = office.records("outcome")
    assert [outcomes[record] for record in ("s3", "s6", "s7")] == ["", "follow_up", "Moved away"]
    assert "0 answers imported. 3 were already here" in upload(back.getvalue()).text


def test_decisions_made_elsewhere_overrule_the_computer_and_leave_its_own_rows(office, upload):
    upload(
        "Survey ID;Census ID;Decision;decided_by\n"
        "s1;c2;link;ann\ns4;c4;non-match;ann\ns6;c6;link;computer\ns7;;nonlink;ann\n"
    )
    assert office.pairs() == {"s1 c2": "link", "s6 c6": "possible"}
    assert office.records("outcome")["s7"] == ""


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("c99,s7,match,,,", "the census has no record with the id “c99”"),
        ("s7,c7,match,,,", "the census has no record with the id “s7”"),
        (",,,no_match,,", "it has neither"),
        ("c7,s7,yes,,,", "“yes” is not match"),
        ("c7,s7,?,,,", "“?” is not match"),
        (",s7,,gone,,", "the outcome “gone” is not one of no_match"),
        (",s7,match,,,", "a decision needs both ids"),
        (",s7,non-match,,,", "a decision needs both ids"),
        ("c7,s7,nonmatch,no_match,,", "a row with both ids takes a decision"),
        (",s7,,duplicate,,", "a duplicate needs a primary"),
        (",s7,,,s6,", "a primary_id needs the outcome duplicate"),
        ("c3,s7,match,,,", "it contradicts row 2"),
        (",s3,,no_match,,", "it contradicts row 2"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(office, upload, row, problem):
    assert f"Row 3: {problem}" in upload(f"{HEADER}c3,s3,match,,,\n{row}\n").text
    assert not office.project.decisions.exists()


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("id,result\ns1,match\n", "needs a survey_id or census_id column"),
        ("survey_id,outcome,outcome\ns7,,no_match\n", "more than one outcome column"),
        (b"%PDF-1.7 and so on", "back.csv"),
        (f"{HEADER},s7,,no_match,,\n,s6,,no_match,,\n,s5,,no_match,,\n", "Import it in parts"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(upload, monkeypatch, content, problem):
    monkeypatch.setattr(importing, "MOST_ROWS", 2)
    assert problem in upload(content).context["form"].errors["file"][0]


def test_an_old_list_is_refused_once_row_numbers_have_changed(office, manager_client, upload):
    office.upload("survey")
    office.project.files.filter(side="survey").update(id_column="")
    office.run()
    assert "an older list" in upload(f"{HEADER},s7,,no_match,,\n").text
    assert b"survey 2" in listed(office, manager_client, unmatched_too="on")
    assert "1 answer imported" in upload("survey_id,outcome,numbering\ns7,no_match,survey 2\n").text


def test_a_clerks_decision_gives_way_only_when_the_manager_says_so(office, clerk, upload):
    office.label(clerk, "s6", "c6")
    office.label(clerk, "s7", "c7", Label.NONMATCH)
    rows = f"{HEADER}c8,s6,match,,,\nc7,s7,match,,,\n"
    assert len(upload(rows).context["problems"]) == 2
    assert office.pairs()["s6 c6"] == "link"
    upload(rows, replace="on")
    assert {pair for pair in office.pairs() if pair >= "s6"} == {"s6 c8", "s7 c7"}
