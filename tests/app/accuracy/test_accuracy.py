from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from linkage.errors import InputError
from linkage.results import Cutoffs
from review.models import AuditItem
from review.models.decisions import Label
from review.services import projects
from review.services.accuracy import audits, cutoffs, truth
from review.services.accuracy.audit_results import Findings
from review.services.workflow import loading, refit, starting
from tests.app.accuracy.conftest import csv_rows


def upload_truth(study, content=None):
    content = content or (study.folder / "truth.csv").read_bytes()
    file = SimpleUploadedFile("truth.csv", content)
    waiting = study.client.post(study.url("truth"), {"file": file}).url
    assert "Reading the truth file" in study.client.get(waiting).text
    study.finish_jobs()
    return study.client.get(waiting)


def spoil(study):
    """Make one false link, which loses two matches, and break one true link."""
    first, second, third = study.with_decision("link")[:3]
    study.label(first["survey_id"], second["census_id"])
    study.label(third["survey_id"], third["census_id"], Label.NONMATCH)
    return first


def test_a_truth_file_gives_exact_figures_and_errors_to_open(study):
    wrong = spoil(study)
    links = {(row["survey_id"], row["census_id"]) for row in study.with_decision("link")}
    pairs = csv_rows((study.folder / "truth.csv").read_bytes())
    true = links & {(row["survey_id"], row["census_id"]) for row in pairs}
    context = upload_truth(study).context
    errors = context["errors"]
    assert errors.precision == len(true) / len(links)
    assert errors.recall == pytest.approx(len(true) / len(study.truth))
    assert len(errors.rejected) + len(errors.lost) + len(errors.pending) == len(study.truth) - len(
        true
    )
    assert wrong["survey_id"] in [row.survey.source_id for row in context["rows"]]
    assert (
        study.client.get(
            study.url("record-case", context["rows"][0].survey.pk), follow=True
        ).status_code
        == 200
    )


def test_a_match_that_blocking_lost_counts_against_recall(study):
    before = upload_truth(study).context["errors"]
    known = (study.folder / "truth.csv").read_text()
    alone = [
        row
        for row in study.with_decision("nonlink")
        if (row["census_id"] or row["survey_id"]) not in known
    ]
    extra = f"{alone[0]['census_id']},{alone[-1]['survey_id']}\n".encode()
    after = upload_truth(study, (study.folder / "truth.csv").read_bytes() + extra).context["errors"]
    assert len(after.lost) == len(before.lost) + 1
    assert after.recall < before.recall


def test_a_truth_file_that_is_not_one_to_one_says_so(study):
    once = "census_id,survey_id\n" + "".join(f"{c},{s}\n" for s, c in study.truth.items())
    assert b"more than one true pair" not in upload_truth(study, once.encode()).content
    extra = f"{study.with_decision('nonlink')[0]['census_id']},{min(study.truth)}\n".encode()
    response = upload_truth(study, (study.folder / "truth.csv").read_bytes() + extra)
    assert b"more than one true pair" in response.content


def test_a_foreign_truth_file_is_refused_and_the_old_one_kept(study):
    upload_truth(study)
    assert b"No row of the truth file" in upload_truth(study, b"census_id,survey_id\nx,y\n").content
    assert study.client.get(study.url("accuracy")).context["summary"].exact
    study.client.post(study.url("remove-truth"))
    assert study.client.get(study.url("accuracy")).context["summary"].exact is None


def test_a_truth_file_of_row_numbers_does_not_outlast_a_replacement(study, tmp_path, finish_jobs):
    def link_without_ids(step):
        for side in ("census", "survey"):
            header, *rows = (study.folder / f"{side}.csv").read_text().splitlines()
            lines = [line.partition(",")[2] for line in (header, *rows[::step])]
            (tmp_path / "file.csv").write_text("\n".join(lines))
            loading.add_file(project, study.manager, side, tmp_path / "file.csv")
        run = starting.start_run(project, study.manager)
        finish_jobs()
        project.refresh_from_db()
        return project.runs.get(pk=run.pk)

    project = projects.create("No ids", study.manager)
    first = link_without_ids(1)
    (tmp_path / "truth.csv").write_text("census_id,survey_id\n1,2\n")
    truth.set_truth(project, study.manager, tmp_path / "truth.csv", "truth.csv")
    assert truth.truth_for(link_without_ids(-1)) is None
    assert len(truth.truth_for(first)) == 1


def test_auditing_everyone_gives_the_truth_files_figures(study, clerk):
    spoil(study)
    errors = upload_truth(study).context["errors"]
    audit = audits.draw(study.project, study.manager, 1000, 1000)
    study.answer_audit(clerk)
    findings = Findings(audit)
    assert findings.accuracy.precision.low == pytest.approx(errors.precision)
    assert findings.accuracy.recall.high == pytest.approx(errors.recall)
    assert len(findings.errors()["false"]) == len(errors.false)
    assert findings.proposal.lower <= audit.lower <= audit.upper <= findings.proposal.upper
    assert b"Cutoffs that it suggests" in study.client.get(audit.get_absolute_url()).content
    assert b"Proposed from" in study.client.get(study.url("cutoffs")).content


def test_the_frame_is_frozen_and_queue_labels_never_count(study, clerk):
    planned = study.client.get(study.url("audits"), {"margin": 2}).context["form"].initial
    study.client.post(study.url("audits"), planned)
    audit = study.project.audits.get()
    assert audit.items.count() == sum(planned.values())
    frame = study.client.post(study.url("audit-frame", 1)).getvalue()
    assert sum(1 / item.inclusion for item in audit.items.all()) == pytest.approx(600)

    item = audit.items.exclude(linked=None).first()
    study.label(item.survey.source_id, item.linked.source_id, Label.NONMATCH)
    cutoffs.set_cutoffs(study.project.adopted_run, study.manager, Cutoffs(30, 20))
    assert Findings(audit).answered == 0
    assert study.client.post(study.url("audit-frame", 1)).getvalue() == frame

    place = study.statuses.place
    study.answer_audit(clerk)
    assert Findings(audit).accuracy.precision.estimate > 0.95
    assert study.statuses.place == place
    assert refit.label_counts(study.project) == (0, 1)


def test_clerks_get_different_cases_and_never_their_own_decisions(study, clerk, add_clerk):
    link = study.with_decision("link")[0]
    study.label(link["survey_id"], link["census_id"], user=clerk)
    audit, other = audits.draw(study.project, study.manager, 12, 6, seed=1), add_clerk("cleo")
    mine, theirs = audits.next_item(study.project, clerk), audits.next_item(study.project, other)
    assert mine != theirs
    assert audits.next_item(study.project, clerk) == mine
    audit.items.filter(pk=theirs.pk).update(leased_until=timezone.now() - timedelta(seconds=1))
    study.answer_audit(clerk)
    (left,) = audit.items.filter(verdict="")
    assert left.survey.source_id == link["survey_id"]
    assert left.linked_id in audits.candidates(left)
    assert Findings(audit).accuracy.precision.estimate is None
    with pytest.raises(InputError, match="Another clerk"):
        audits.answer(mine, other, "nobody")

    audits.void_answers(study.project, clerk)
    assert audits.waiting(study.project) == audit.items.count()


def test_finding_the_other_copy_of_a_linked_duplicate_is_no_error(study, clerk):
    link, copy = study.with_decision("link")[0], study.with_decision("nonlink")[0]["census_id"]
    study.outcome("census", copy, Label.DUPLICATE, primary=link["census_id"])
    audit = audits.draw(study.project, study.manager, 1000, 0)
    item = audit.items.get(survey__source_id=link["survey_id"])
    audits.answer(item, clerk, "match", study.record("census", copy))
    assert not any(map(len, Findings(audit).errors().values()))


def test_one_audit_is_open_at_a_time_and_a_closed_one_takes_no_answers(study, clerk):
    audits.draw(study.project, study.manager, 20, 10)
    item = audits.next_item(study.project, clerk)
    assert (
        b"still open"
        in study.client.post(study.url("audits"), {"links": 9, "unmatched": 9}).content
    )
    with pytest.raises(InputError, match="this project's census"):
        audits.answer(item, clerk, "match", item.survey)
    study.client.post(study.url("close-audit", 1))
    with pytest.raises(InputError, match="closed"):
        audits.answer(item, clerk, "nobody")
    assert not AuditItem.objects.exclude(verdict="").exists()
    assert audits.draw(study.project, study.manager, 20, 10).number == 2


def test_learning_makes_a_candidate_and_shows_what_would_change(study, finish_jobs):
    assert b"nothing to learn from" in study.client.post(study.url("learn"), follow=True).content
    study.finish_review()
    cutoffs.set_cutoffs(study.project.adopted_run, study.manager, Cutoffs(15, 0))
    assert study.client.post(study.url("learn")).url == study.url("run-changes", 2)
    assert b"progress" in study.client.get(study.url("run-changes", 2)).content
    finish_jobs()
    assert study.statuses.index.run.number == 1
    assert study.project.runs.get(number=2).labels_used == sum(refit.label_counts(study.project))
    context = study.client.get(study.url("run-changes", 2)).context
    promised = sum(row[0] for _, row in context["moves"])
    assert promised > study.statuses.counts.links
    study.client.post(study.url("adopt-run", 2))
    assert study.statuses.counts.links == promised
