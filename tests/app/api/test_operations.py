"""A manager's job by script gives what the pages give."""

import errno
import io
import re
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import connection
from django.urls import reverse

from review.api import access
from review.models.decisions import Kind, Label
from review.services.cases import saving
from review.services.decisions import visibility
from review.services.decisions.write import Change
from review.services.exports.snapshots import KINDS
from review.services.files import chunks
from review.services.projects.archive import writing
from review.services.workflow import adopting, setup
from tests.screens import PAIRS, Town

MANUAL = Path(__file__).parents[3] / "docs" / "api.md"


@pytest.fixture
def send(script, finish_jobs):
    def send(side, text, **form):
        file = io.BytesIO(text.encode())
        file.name = f"{side}.csv"
        script("post", f"/uploads/{side}", 202, form={"file": file, **form})
        finish_jobs()
        return script("get", f"/uploads/{side}")

    return send


@pytest.fixture
def accept(script, finish_jobs):
    def accept(upload):
        script("post", f"/uploads/{upload['side']}/accept", 202, job=upload["job"]["id"])
        finish_jobs()

    return accept


@pytest.fixture
def export(script, finish_jobs):
    def export(**choices):
        job = script("post", "/exports", 202, **choices)
        assert script("get", f"/exports/{job['id']}", 409)["code"] == "refused"
        finish_jobs()
        return script("get", f"/exports/{job['id']}")

    return export


def test_files_are_appended_to_and_replaced_after_a_preview(script, send, accept):
    accept(send("survey", "id,name\n1,Ann Lee\n2,Bo Chen\n"))
    accept(send("survey", "id,name\n3,Cy Diaz\n", mode="append"))
    stale = send("survey", "id,name\n1,Ann Lee\n")
    latest = send("survey", "id,name\n1,Anne Lee\n3,Cy Diaz\n")
    assert latest["preview"]["effects"]["removed_ids"] == ["2"]
    script("post", "/uploads/survey/accept", 409, job=stale["job"]["id"])
    accept(latest)
    script("post", "/uploads/survey/accept", 404, job=latest["job"]["id"])
    assert [file["rows"] for file in script("get", "/files")] == [2, 3, 2]


def test_a_refused_file_says_why_and_can_be_read_another_way(script, send, accept, finish_jobs):
    upload = send("census", "id,name\n1,Ann Lee\n1,Bo Chen\n")
    refusal = script("post", "/uploads/census/accept", 409, job=upload["job"]["id"])
    assert refusal["message"] == upload["preview"]["error"]
    script("put", "/uploads/census", 202, id_columns=[])
    finish_jobs()
    accept(script("get", "/uploads/census"))
    assert script("get", "/files")[0]["rows"] == 2


def test_a_spec_is_set_run_and_adopted(linked_project, script, finish_jobs):
    assert script("post", "/spec/check")["spec"] is None
    finish_jobs()
    check = script("post", "/spec/check")
    assert check["problem"] is None
    assert script("put", "/spec", 409, method="best")["code"] == "refused"
    script("put", "/spec", **check["spec"] | {"false_link_rate": 0.01})
    assert script("post", "/runs", 202)["number"] == 2
    assert "still going" in script("post", "/runs", 409)["message"]
    script("post", "/runs/2/adopt", 409)
    finish_jobs()
    assert script("get", "/runs/2")["report"]["spec"]["false_link_rate"] == 0.01
    assert script("post", "/runs/2/adopt")["adopted"]
    assert [run["adopted"] for run in script("get", "/runs")] == [False, True]
    script("put", "/cutoffs", 409, run=1, upper=5, lower=0)
    kinds = list(
        linked_project.events.filter(user__username="maria").values_list("kind", flat=True)
    )
    assert {"setup_changed", "run_started", "run_adopted"} <= set(kinds)


def test_cutoffs_move_the_counts_but_not_a_release(linked_project, script, export, finish_jobs):
    before = script("get", "/cutoffs")["counts"]
    script("post", "/releases", 409, name="First")
    script("post", "/releases", 202, name="First", provisional=True)
    assert "LOWER" in script("put", "/cutoffs", 409, run=1, upper=0, lower=5)["message"]
    after = script("put", "/cutoffs", run=1, upper=12, lower=0)["counts"]
    assert after["links"] < before["links"]
    finish_jobs()
    assert [release["name"] for release in script("get", "/releases")] == ["First"]
    assert export(release=1).count(b",link,") == before["links"]
    assert export().count(b",link,") == after["links"]


def test_an_import_is_previewed_accepted_and_taken_back(linked_project, script, finish_jobs):
    def preview(row):
        file = io.BytesIO(f"census_id,survey_id,decision\n{row}\n".encode())
        file.name = "answers.csv"
        script("post", "/import", 202, form={"file": file})
        finish_jobs()
        return script("get", "/import")

    links = script("get", "")["counts"]["links"]
    wrong = preview("nobody,none,match")
    assert "Row 2" in script("post", "/import/accept", 409, job=wrong["id"])["message"]
    pair = linked_project.adopted_run.pairs.order_by("weight", "id").last()
    job = preview(f"{pair.census.source_id},{pair.survey.source_id},non-match")
    assert job["result"]["preview"]["broken"] == 1
    assert script("get", "")["counts"]["links"] == links
    script("post", "/import/accept", 202, job=job["id"])
    script("post", "/import/accept", 409, job=job["id"])
    finish_jobs()
    assert script("get", "")["counts"]["links"] == links - 1
    (made,) = script("get", "/imports")
    assert script("post", f"/imports/{made['id']}/take-back") == {"gone": 1, "kept": 0}
    assert script("get", "")["counts"]["links"] == links


def test_every_table_is_the_one_that_the_page_sends(worked_project, script, export, manager_client):
    for table in KINDS:
        form = {"kind": table, "format": "csv", "original": "on"}
        page = manager_client.post(f"{worked_project.get_absolute_url()}exports/", form)
        assert export(table=table, with_fields=True) == page.getvalue(), table
    script("post", "/exports", 409, table="decisions", format="json")


def test_a_clerks_token_sees_no_answer_that_awaits_a_blind_review(
    linked_project, clerk, add_clerk, script_for
):
    linked_project.second_review_share = 1
    linked_project.save()
    first, second = script_for(clerk), script_for(add_clerk("dora"))
    before = second("get", "")["counts"]
    pair = linked_project.adopted_run.pairs.order_by("weight", "id").last()
    change = Change(Kind.PAIR, pair.survey_id, pair.census_id, Label.NONMATCH)
    saving.save(clerk.memberships.get(), pair.household, [change], token=uuid4().hex, finish=True)
    assert first("get", "")["counts"]["links"] == before["links"] - 1
    assert second("get", "")["counts"] == second("get", "/cutoffs")["counts"] == before
    linked_project.hide_weights = True
    linked_project.save()
    second("get", "/cutoffs", 403)


def test_errors_have_a_code_and_a_message(script):
    assert script("put", "/cutoffs", 400, run=1, upper=1, lower=0, lowr=2) == {
        "code": "invalid",
        "message": "lowr: Extra inputs are not permitted.",
    }
    assert script("patch", "/cutoffs", 405)["code"] == "wrong_method"
    assert script("post", "/nothing", 404)["code"] == "not_found"
    assert "Link the files first" in script("get", "/cutoffs", 409)["message"]


def test_the_view_of_pairs_has_the_files_own_ids(linked_project, export):
    (query,) = re.findall("```sql\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    cursor = connection.cursor()
    cursor.execute(query)
    rows, exported = cursor.fetchall(), export(table="pairs").decode()
    assert len(rows) == 20
    assert all(f"{census},{survey}," in exported for census, survey, _ in rows)
    cursor.execute("SELECT count(*) FROM candidate_pairs")
    assert cursor.fetchone()[0] == len(exported.splitlines()) - 1


def test_adopting_can_keep_the_cutoffs_in_use(project, manager, script, tmp_path):
    town = Town(project, manager, tmp_path)
    town.run(*PAIRS)
    town.set_cutoffs(3.5, 1)
    for number in (2, 3):
        town.run(*PAIRS, adopt=False)
        script("post", f"/runs/{number}/adopt", **({"keep_cutoffs": True} if number == 2 else {}))
        assert script("get", "/cutoffs")["upper"] == (3.5 if number == 2 else 5)


def test_cutoffs_are_refused_if_another_run_is_adopted_during_the_request(
    project, manager, script, tmp_path, monkeypatch
):
    town, admit = Town(project, manager, tmp_path), access.admit
    town.run(*PAIRS)
    town.run(*PAIRS, adopt=False)

    def admit_then_adopt(*arguments):
        admit(*arguments)
        adopting.adopt(project.runs.get(number=2), manager)

    monkeypatch.setattr(access, "admit", admit_then_adopt)
    assert "Run 2" in script("put", "/cutoffs", 409, run=1, upper=9, lower=0)["message"]
    assert not project.runs.filter(upper=9).exists()


def test_a_run_that_nothing_needs_is_deleted(linked_project, script, finish_jobs):
    script("post", "/runs", 202)
    assert "cancel its job" in script("delete", "/runs/2", 409)["message"]
    finish_jobs()
    assert "adopted" in script("delete", "/runs/1", 409)["message"]
    for _ in range(2):
        script("delete", "/runs/2", 204)
    assert [run["state"] for run in script("get", "/runs")] == ["finished", "deleted"]
    assert linked_project.events.filter(kind="run_deleted").count() == 1


@pytest.mark.parametrize("download", ["decisions", "archive"])
def test_only_a_download_with_answers_passes_a_manager_over_for_blind_review(
    linked_project, clerk, manager, manager_client, export, finish_jobs, download
):
    linked_project.second_review_share = 1
    linked_project.save()
    pair = linked_project.adopted_run.pairs.order_by("weight", "id").last()
    change = Change(Kind.PAIR, pair.survey_id, pair.census_id, Label.NONMATCH)
    saving.save(clerk.memberships.get(), pair.household, [change], token=uuid4().hex, finish=True)
    export(table="spec", format="json")
    assert visibility.hidden_cases(manager.memberships.get())
    if download == "archive":
        job = writing.begin(linked_project, manager)
        finish_jobs()
        manager_client.get(reverse("download-archive", args=[linked_project.pk, job.pk])).getvalue()
    else:
        export(table=download)
    assert not visibility.hidden_cases(manager.memberships.get())


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "")])
def test_a_lack_of_memory_is_named(script, monkeypatch, error):
    def fail(project):
        raise error

    monkeypatch.setattr(setup, "chosen_spec", fail)
    assert "ran out of memory" in script("get", "/spec", 503)["message"]


def test_an_upload_with_no_room_has_the_code_of_a_full_disk(script, monkeypatch):
    monkeypatch.setattr(chunks, "SPARE_BYTES", 10**18)
    form = {"file": io.BytesIO(b"id,name\n1,Ana\n")}
    assert script("post", "/uploads/census", 507, form=form)["code"] == "disk_full"


@pytest.mark.parametrize(
    "options",
    [{"encoding": "nope"}, {"encoding": "hex"}, {"separator": "ab"}, {"separator": "\n"}],
)
def test_an_option_that_no_page_offers_is_refused_in_words(script, send, finish_jobs, options):
    send("census", "id,name\n1,Ana\n2,Ben\n")
    script("put", "/uploads/census", 202, **options)
    finish_jobs()
    upload = script("get", "/uploads/census")
    assert (upload["job"]["state"], upload["ready"]) == ("done", False)
    assert next(iter(options)) in upload["preview"]["error"]
