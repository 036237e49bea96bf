"""The list that goes to the field, and importing outcomes and decisions by id."""

import csv
import io
from datetime import timedelta

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from review.models.decisions import Label
from review.services.decisions import import_job, import_sheet
from review.services.storage import tables

HEADER = "census_id,survey_id,decision,outcome,primary_id,note\n"


@pytest.fixture
def office(office):
    office.configure(outcome_codes=["Moved away"])
    office.run("s1 c1 9", "s2 c2 9", "s4 c4 9", "s6 c6 3")
    return office


@pytest.fixture
def press(office, manager_client, finish_jobs):
    """Call with a URL's name and a form's fields for the page once the worker has finished."""

    def post(name, **fields):
        manager_client.post(office.url(name), fields)
        finish_jobs()
        return manager_client.get(office.url("follow-up"))

    return post


@pytest.fixture
def preview(press):
    def send(content, **fields):
        file = SimpleUploadedFile("back.csv", content.encode() if type(content) is str else content)
        return press("follow-up", file=file, **fields)

    return send


@pytest.fixture
def upload(preview, press):
    """Preview a file, and agree to the preview if there is anything to agree to."""

    def send(content, **fields):
        page = preview(content, **fields)
        if 'name="confirm"' not in page.text:
            return page
        return press("answer-import", id=page.context["job"].pk, confirm="")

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


def test_the_list_comes_back_from_a_spreadsheet(office, clerk, manager_client, preview, upload):
    for record in ("s3", "s6", "s7"):
        office.outcome(clerk, record, Label.FOLLOW_UP)
    book = openpyxl.load_workbook(io.BytesIO(listed(office, manager_client, "xlsx")))
    rows = {row[1].value: row for row in book.active.iter_rows()}
    rows["s3"][0].value, rows["s3"][2].value = "c3", "Match"
    rows["s7"][3].value, rows["s7"][5].value = "moved-away", "Left in May"
    book.save(back := io.BytesIO())
    assert "3 new answers. 1 row had no answer" in preview(back.getvalue()).text
    assert not office.project.actions.filter(cause="import")
    assert "3 answers imported" in upload(back.getvalue()).text
    assert office.pairs(column="decided_by")["s3 c3"] == "maria"
    outcomes = office.records("outcome")
    assert [outcomes[record] for record in ("s3", "s6", "s7")] == ["", "follow_up", "Moved away"]
    assert "0 new answers. 3 are already here" in upload(back.getvalue()).text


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
    monkeypatch.setattr(import_sheet, "MOST_ROWS", 2)
    assert problem in upload(content).context["job"].error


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
    assert len(upload(rows).context["job"].result["problems"]) == 2
    assert office.pairs()["s6 c6"] == "link"
    upload(rows, replace="on")
    assert {pair for pair in office.pairs() if pair >= "s6"} == {"s6 c8", "s7 c7"}


def filled_in(office, client, **answers):
    """The exported list, with these answers in every row. A column given as None is removed."""
    rows = [row | answers for row in csv.DictReader(io.StringIO(listed(office, client).decode()))]
    kept = [name for name, value in rows[0].items() if value is not None]
    writer = csv.DictWriter(text := io.StringIO(), kept, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(("record", "candidate"), [("s6", "c6"), ("c6", "s6")])
def test_a_row_names_its_candidate_so_that_match_is_a_whole_answer(
    office, clerk, manager_client, upload, record, candidate
):
    office.outcome(clerk, record, Label.FOLLOW_UP)
    back = filled_in(office, manager_client, decision="match")
    (row,) = csv.DictReader(io.StringIO(back))
    assert (row["candidate_id"], row["candidate_name"]) == (candidate, "KIM ADAMS")
    upload(back)
    assert (office.pairs()["s6 c6"], office.records("outcome")[record]) == ("link", "")


def test_a_row_can_reject_its_candidate_and_give_an_outcome(office, clerk, manager_client, upload):
    office.outcome(clerk, "s6", Label.FOLLOW_UP)
    upload(filled_in(office, manager_client, decision="non-match", outcome="unresolved"))
    assert ("s6 c6" in office.pairs(), office.records("outcome")["s6"]) == (False, "unresolved")


def test_another_projects_list_is_refused_by_its_mark_or_its_names(
    office, clerk, manager_client, upload
):
    office.outcome(clerk, "s1", Label.FOLLOW_UP)
    unmarked = {"outcome": "no_match", import_sheet.MARK: None}
    marked = filled_in(office, manager_client, outcome="no_match")
    strangers = filled_in(
        office, manager_client, survey_first_name="PAT", survey_last_name="LEE", **unmarked
    )
    corrected = filled_in(office, manager_client, survey_first_name="ANA", **unmarked)
    office.configure(created=office.project.created + timedelta(seconds=1))
    for back in (marked, strangers):
        assert "another project's list" in upload(back, replace="on").context["job"].error
    assert office.pairs()["s1 c1"] == "link"
    assert "1 answer imported" in upload(corrected).text


def test_the_web_process_reads_no_import_and_keeps_no_file(
    office, manager_client, press, monkeypatch
):
    def files():
        return list(tables.path_of(f"{office.project.folder}/tmp").glob("import-*/*"))

    with monkeypatch.context() as patch:
        patch.setattr(import_job, "read_table", None)
        file = SimpleUploadedFile("back.csv", f"{HEADER},s7,,no_match,,\n".encode())
        page = manager_client.post(office.url("follow-up"), {"file": file}, follow=True)
    assert ("Reading the import" in page.text, len(files())) == (True, 1)
    press("answer-import", id=page.context["job"].pk)
    assert not (files() or office.project.jobs.exists() or office.project.decisions.exists())


def test_an_abandoned_preview_expires_with_its_file(office, preview, press):
    job = preview(f"{HEADER},s7,,no_match,,\n").context["job"]
    (file,) = tables.path_of(f"{office.project.folder}/tmp").glob("import-*/original")
    import_job.discard_expired()
    assert file.exists()
    office.project.jobs.update(created=job.created - import_job.KEPT_FOR)
    import_job.discard_expired()
    assert not (file.exists() or office.project.jobs.exists())
    assert "out of date" in press("answer-import", id=job.pk, confirm="").text


def test_discarding_a_preview_that_was_just_confirmed_spares_its_file(office, preview, finish_jobs):
    job = preview(f"{HEADER},s7,,no_match,,\n").context["job"]
    import_job.confirm(job)
    import_job.discard(job)
    finish_jobs()
    assert office.project.actions.filter(cause="import").count() == 1


def test_only_what_was_previewed_is_imported_and_only_once(office, clerk, preview, press):
    first = preview(f"{HEADER}c2,s1,match,,,\n", replace="on").context["job"]
    assert first.result["preview"]["broken"] == 2
    office.label(clerk, "s1", "c1")
    again = press("answer-import", id=first.pk, confirm="")
    assert "Decisions changed after your preview" in again.text
    assert "out of date" in press("answer-import", id=first.pk, confirm="").text
    assert office.pairs()["s1 c1"] == "link"
    for _ in range(2):
        press("answer-import", id=again.context["job"].pk, confirm="")
    assert office.pairs()["s1 c2"] == "link"
    assert office.project.actions.filter(cause="import").count() == 1


def test_an_import_is_taken_back_whole(office, clerk, upload, press):
    office.label(clerk, "s6", "c6")
    office.outcome(clerk, "s7", Label.FOLLOW_UP)
    before = office.pairs(column="decided_by"), office.records("outcome")
    page = upload(f"{HEADER}c8,s6,match,,,\nc7,s7,match,,,seen\n,s1,,no_match,,\n", replace="on")
    assert (office.pairs(column="decided_by"), office.records("outcome")) != before
    for said in ("The import is taken back", "already been taken back"):
        assert said in press("take-back-import", id=page.context["imports"][0].pk).text
    assert (office.pairs(column="decided_by"), office.records("outcome")) == before


def test_taking_back_leaves_later_work_alone(office, clerk, upload, press):
    office.label(clerk, "s6", "c6")
    page = upload(f"{HEADER}c8,s6,match,,,\nc7,s7,match,,,\n", replace="on")
    office.label(clerk, "s7", "c6")
    assert "1 had changed since" in press("take-back-import", id=page.context["imports"][0].pk).text
    assert {pair: is_ for pair, is_ in office.pairs().items() if pair >= "s6"} == {"s7 c6": "link"}


def test_a_ruling_gives_way_to_an_import_only_when_the_manager_says_so(office, clerk, upload):
    office.label(clerk, "s6", "c6", Label.UNSURE)
    office.label(office.manager, "s6", "c6")
    for row in ("c6,s6,non-match,,,", "c6,s7,match,,,", ",s6,,out_of_scope,,"):
        assert "a manager has ruled" in upload(f"{HEADER}{row}\n", replace="on").text
    upload(f"{HEADER}c6,s6,non-match,,,\n", replace_rulings="on")
    assert "s6 c6" not in office.pairs()
