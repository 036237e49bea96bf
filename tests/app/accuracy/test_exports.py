import io
import re
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from linkage.cli import main as engine_command
from linkage.reading import ReadOptions, read_table
from linkage.spec import Spec
from linkage.writing.formats import FORMATS
from review.models.decisions import Kind, Label
from review.services.decisions.write import Change
from review.services.exports import downloads
from review.services.exports.snapshots import KINDS
from tests.app.accuracy.conftest import csv_rows


def test_the_decisions_file_has_every_record_and_clerks_decisions(study, clerk):
    first, second = study.with_decision("link")[:2]
    study.label(first["survey_id"], second["census_id"], user=clerk)
    rows = study.rows(original="on")
    assert list(rows[0])[:6] == [
        *("census_id", "survey_id", "weight", "probability", "decision", "decided_by")
    ]
    for side in ("census", "survey"):
        everyone = study.project.records.filter(side=side).values_list("source_id", flat=True)
        assert {row[f"{side}_id"] for row in rows} - {""} == set(everyone)
        links = Counter(row[f"{side}_id"] for row in rows if row["decision"] == "link")
        assert max(links.values()) == 1
        assert all(row[f"{side}_id"] == row[f"{side}_id_original"] for row in rows)
    (made,) = [row for row in rows if row["survey_id"] == first["survey_id"]]
    assert (made["census_id"], made["decided_by"]) == (second["census_id"], "carl")
    assert (made["weight"], made["probability"]) == ("0", "")
    assert "census_first_name" not in study.rows()[0]


@pytest.mark.parametrize("fields", [[], ["--with-fields"], ["--all-rows"]])
def test_before_review_the_decisions_are_those_of_the_link_command(study, tmp_path, fields):
    files = [str(study.folder / f"{side}.csv") for side in ("census", "survey")]
    assert engine_command(["link", *files, "--out", str(tmp_path / "out.csv"), *fields]) == 0
    expected = csv_rows((tmp_path / "out.csv").read_bytes())
    kind = "all_rows" if "--all-rows" in fields else "decisions"
    rows = study.rows(kind, original="on" if "--with-fields" in fields else "")
    assert list(rows[0])[:8] == list(expected[0])[:8]
    assert [{name: row[name] for name in expected[0]} for row in rows] == expected


def test_every_table_comes_in_every_format_with_the_same_rows(study, tmp_path):
    study.finish_review()
    for kind in KINDS:
        expected = study.rows(kind)
        assert expected
        for ending in FORMATS:
            path = tmp_path / f"{kind}.{ending}"
            path.write_bytes(study.download(kind, ending).getvalue())
            data = read_table(path).data if ending != "xlsx" else first_sheet(path)
            assert data.column_names == list(expected[0])
            column = data.column_names[1]
            assert data[column].to_pylist() == [row[column] for row in expected]
    spec = Spec.from_json(study.download("spec", "json").getvalue())
    assert spec.fields
    assert spec.passes
    assert {"setting": "fields.1.role", "value": spec.fields[0].role} in study.rows("spec")
    assert b"can be exported as CSV" in study.download("pairs", "json").content


def test_the_manual_defines_every_column(study):
    study.finish_review()
    pages = (Path(__file__).parents[3] / "docs" / name for name in ("exports.md", "coverage.md"))
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    tables = [study.rows(kind) for kind in KINDS]
    columns = {re.sub("^weight_.*", "weight_TERM", name) for rows in tables for name in rows[0]}
    assert {name for name in columns if f"`{name}`" not in manual} == set()


def first_sheet(path):
    return read_table(path, ReadOptions(sheet="Data")).data


def test_the_other_tables_agree_with_the_decisions(study):
    spare = next(row["census_id"] for row in study.with_decision("nonlink") if row["census_id"])
    links = {(row["census_id"], row["survey_id"]) for row in study.with_decision("link")}
    study.outcome("census", spare, Label.DUPLICATE, primary=min(links)[0])
    for kind in ("census", "survey", "pairs"):
        rows = [row for row in study.rows(kind) if row["decision"] == "link"]
        assert {(row["census_id"], row["survey_id"]) for row in rows} == links
    census = study.rows("census")
    assert len(census) == study.project.adopted_run.census_file.rows
    (copy,) = [row for row in census if row["outcome_census"] and row["decided_by"] != "computer"]
    assert (copy["census_id"], copy["primary_census_id"]) == (spare, min(links)[0])
    assert sum(int(row["links"]) for row in study.rows("households")) == len(links)
    pairs = study.rows("pairs")
    assert len(pairs) == study.project.adopted_run.pairs.count()
    for row in pairs:
        parts = sum(float(value) for name, value in row.items() if name.startswith("weight_"))
        assert parts == pytest.approx(float(row["weight"]), abs=0.1)


def test_a_sure_copy_is_settled_until_a_clerk_links_it(study):
    rows = {row["census_id"]: row for row in study.rows("census")}
    copies = (row for row in rows.values() if row["outcome_census"] == "duplicate")
    copy = next(row for row in copies if rows[row["primary_census_id"]]["decision"] == "link")
    primary = rows[copy["primary_census_id"]]
    assert (copy["decided_by"], primary["outcome_census"]) == ("computer", "")
    study.label(primary["survey_id"], copy["census_id"])
    rows = {row["census_id"]: row for row in study.rows("census")}
    assert rows[copy["census_id"]]["outcome_census"] == ""
    assert rows[primary["census_id"]]["primary_census_id"] == copy["census_id"]


def test_names_are_graded_and_a_clerks_code_wins(study):
    links = [row for row in study.rows(original="on") if row["decision"] == "link"]
    for row in links:
        same = row["census_last_name"] == row["survey_last_name"] != ""
        assert (row["last_name_grade"] == "identical") == same
    slip = next(row for row in links if row["first_name_grade"] == "probable match")
    assert "M3" in slip["first_name_measures"]
    assert slip["first_name_code"] not in ("", "1", "31")
    survey, census = (study.record(side, slip[f"{side}_id"]).pk for side in ("survey", "census"))
    study.save(Change(Kind.FIRST_NAME_CODE, survey, census, Label.TEXT, "31"))
    (changed,) = [row for row in study.rows() if row["survey_id"] == slip["survey_id"]]
    assert changed["first_name_code"] == "31"


def test_unfinished_review_is_stated_in_the_name_and_the_rows(study):
    assert "provisional" in study.download().filename
    assert {row["review"] for row in study.rows()} == {"unfinished"}
    study.finish_review()
    assert study.download().filename == "test-project-decisions.csv"
    assert {row["review"] for row in study.rows()} == {"finished"}


def test_review_can_finish_with_records_left_unresolved_but_not_in_the_field(study):
    study.finish_review()
    link = study.with_decision("link")[0]
    study.label(link["survey_id"], link["census_id"], Label.UNSURE)
    assert "provisional" in study.download().filename
    study.outcome("survey", link["survey_id"], Label.FOLLOW_UP)
    assert "provisional" in study.download().filename
    study.outcome("survey", link["survey_id"], Label.UNRESOLVED)
    assert "provisional" not in study.download().filename


def test_a_large_export_is_a_job_and_shows_the_moment_it_was_asked_for(
    study, monkeypatch, finish_jobs, clerk_client
):
    expected, top = study.download().getvalue(), study.rows()[0]
    monkeypatch.setattr(downloads, "SMALL", 0)
    assert study.download().status_code == 302
    study.label(top["survey_id"], top["census_id"], Label.NONMATCH)
    finish_jobs()
    address = study.url("download-export", downloads.recent(study.project).get().pk)
    assert address in study.client.get(study.url("exports")).content.decode()
    assert study.client.get(address).getvalue() == expected
    assert clerk_client.get(address).status_code == 403

    path = downloads.path_of(downloads.recent(study.project).get())
    downloads.discard_expired()
    assert path.exists()
    monkeypatch.setattr(downloads, "KEPT_FOR", timedelta(0))
    downloads.discard_expired()
    assert not path.exists()


def test_exports_are_in_the_history_and_closed_to_clerks(study, clerk_client):
    study.download("survey", "parquet", original="on")
    event = study.project.events.get(kind="exported")
    assert (event.user, event.data["original_fields"]) == (study.manager, "yes")
    data = {"kind": "decisions", "format": "csv"}
    assert clerk_client.post(study.url("exports"), data).status_code == 403


def test_the_command_writes_what_the_browser_does(study, tmp_path):
    said, out = io.StringIO(), tmp_path / "out.csv"
    call_command(
        "export", "Test project", "--out", out, "--table=survey", "--with-fields", stderr=said
    )
    assert "Provisional" in said.getvalue()
    assert "command_line" in study.project.events.get(kind="exported").data
    assert out.read_bytes() == study.download("survey", original="on").getvalue()
    for arguments, cause in [
        (["Nothing", "--out", out], "No project is called"),
        ([study.project.pk, "--out", out, "--release=Final"], "no release"),
        ([study.project.pk, "--out", tmp_path / "out.json"], "Cannot write a .json"),
        ([study.project.pk, "--out", tmp_path / "no" / "out.csv"], "does not exist"),
    ]:
        with pytest.raises(CommandError, match=cause):
            call_command("export", *arguments)


def test_files_that_share_nobody_still_have_every_page_and_table(
    unlinked_study, link_files, tmp_path
):
    study = unlinked_study
    header = "id,first_name,last_name,age\n"
    (tmp_path / "c.csv").write_text(f"{header}1,Ann,Oakes,30\n2,=1+1,Birch,41\n")
    (tmp_path / "s.csv").write_text(f"{header}1,Zed,Young,77\n2,<b>Xu</b>,Wu,5\n")
    link_files(tmp_path / "c.csv", tmp_path / "s.csv")
    for name in ("cutoffs", "accuracy", "audits", "truth", "learn", "report", "population"):
        assert (
            study.client.get(
                study.url(name), {"by": "survey:first_name"} if name == "report" else {}
            ).status_code
            == 200
        )
    for kind in KINDS:
        assert study.download(kind, "dta").status_code == 200
    assert [row["census_first_name"] for row in study.rows("census", original="on")] == [
        "Ann",
        "'=1+1",
    ]
    report = study.client.get(study.url("report"), {"by": "survey:first_name"}).content.decode()
    assert "&lt;b&gt;Xu" in report
