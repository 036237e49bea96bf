import os
from pathlib import Path

from django.core.files.storage import default_storage

from linkage.results import Cutoffs
from linkage.simulate import simulate
from linkage.writing.formats import FORMATS
from review.models.decisions import Label
from review.services.accuracy import cutoffs
from review.services.decisions import status
from review.services.exports import downloads
from review.services.exports.differences import compare
from review.services.exports.snapshots import KINDS, Live
from review.services.workflow import adopting


def sign_off(study, name, **data):
    return study.client.post(study.url("releases"), {"name": name, **data})


def test_a_release_exports_the_same_bytes_whatever_happens_later(study, link_files, tmp_path):
    study.finish_review()
    live = study.download(original="on").getvalue()
    sign_off(study, "Final")

    def exports():
        wanted = [*((kind, "csv") for kind in KINDS), *(("decisions", each) for each in FORMATS)]
        return [study.download(*each, release=1, original="on").getvalue() for each in wanted]

    before, top = exports(), study.rows()[0]
    assert before[0] == live
    study.label(top["survey_id"], top["census_id"], Label.NONMATCH)
    cutoffs.set_cutoffs(study.project.adopted_run, study.manager, Cutoffs(20, 10))
    study.manager.username = "renamed"
    study.manager.save()
    type(study.project).objects.update(name="Renamed")
    simulate(tmp_path, people=300, seed=9)
    adopting.adopt(link_files(tmp_path / "census.csv", tmp_path / "survey.csv"), study.manager)
    assert exports() == before
    assert study.download(original="on").getvalue() != live
    for name in ("report", "population"):
        assert study.client.get(study.url(name), {"release": 1}).context["source"].run.number == 1
    moves = dict(study.client.get(study.url("compare-releases"), {"before": 1}).context["moves"])
    assert sum(row[-1] for row in moves.values()) == 300


def test_unfinished_review_is_signed_off_only_knowingly_and_stays_provisional(study):
    assert b"Review is unfinished. Finish it" in sign_off(study, "Early").content
    assert not study.project.releases.exists()
    sign_off(study, "Early", provisional="on")
    assert b"already a release" in sign_off(study, "Early", provisional="on").content
    study.finish_review()
    assert study.download(release=1).filename == "test-project-early-decisions-provisional.csv"
    assert b"review was unfinished" in study.client.get(study.url("report"), {"release": 1}).content


def test_a_release_is_on_the_disk_once_it_is_signed_off(study, monkeypatch):
    flushed = set()
    monkeypatch.setattr(os, "fsync", lambda file: flushed.add(os.fstat(file).st_ino))
    sign_off(study, "Final", provisional="on")
    folder = Path(default_storage.path(study.project.releases.get().folder))
    files = [folder / f"{kind}.parquet" for kind in KINDS.keys() - {"all_rows"}]
    assert {path.stat().st_ino for path in (*files, folder, *folder.parents[:2])} <= flushed


def test_two_releases_can_be_compared(study):
    sign_off(study, "One", provisional="on")
    first, second = study.with_decision("link")[:2]
    study.label(first["survey_id"], second["census_id"])
    sign_off(study, "Two", provisional="on")
    address = study.url("compare-releases") + "?before=1&after=2"
    context = study.client.get(address).context
    changed = {row["survey_id"]: row for row in context["changed"]}
    assert changed.keys() >= {first["survey_id"], second["survey_id"]}
    assert changed[first["survey_id"]]["after_census_id"] == second["census_id"]
    assert changed[second["survey_id"]]["after_decision"] != "link"
    assert context["relinked"] == 1
    assert len(study.client.post(address).getvalue().splitlines()) == 1 + len(changed)


def test_a_large_release_is_frozen_by_a_job_as_it_was_when_signed(study, monkeypatch, finish_jobs):
    expected, top = study.download().getvalue(), study.rows()[0]
    with monkeypatch.context() as patch:
        patch.setattr(downloads, "SMALL", 0)
        sign_off(study, "Big", provisional="on")
    study.label(top["survey_id"], top["census_id"], Label.NONMATCH)
    assert not study.project.releases.exists()
    finish_jobs()
    assert study.download(release=1).getvalue() == expected


def test_runs_are_compared_by_person_when_row_numbers_move(link_files, simulated_files, tmp_path):
    def run(order):
        for side in ("census", "survey"):
            lines = (simulated_files / f"{side}.csv").read_text().splitlines(keepends=True)
            header, *rows = (line.partition(",")[2] for line in lines)
            (tmp_path / f"{side}.csv").write_text("".join([header, *order(dict.fromkeys(rows))]))
        run = link_files(tmp_path / "census.csv", tmp_path / "survey.csv")
        return Live(run.project, status.statuses_of(run.project, run=run))

    found = compare(run(list), run(reversed))
    assert (found.moves[0][0] > 500, found.relinked, len(found.changed)) == (True, 0, 0)


def test_the_overview_and_exports_agree_on_whether_review_is_finished(study):
    def pages():
        return (study.client.get(study.url(name)).text for name in ("overview", "exports"))

    study.finish_review()
    overview, exports = pages()
    assert "Sign off a release" in overview and "review is unfinished" not in exports
    alone = next(row["survey_id"] for row in study.with_decision("nonlink") if row["survey_id"])
    study.outcome("survey", alone, Label.FOLLOW_UP)
    overview, exports = pages()
    assert "Sign off a release" not in overview and "Finish the follow-up" in overview
    assert "1 record awaiting field follow-up" in exports
