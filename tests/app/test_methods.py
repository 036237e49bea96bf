"""The published methods as a manager meets them, and the page that compares them."""

import csv
from uuid import uuid4

import pytest
from django.urls import reverse

from linkage.methods.published.catalogue import DESCRIPTIONS
from review.models import Job
from review.models.decisions import Kind, Label
from review.services.accuracy import truth
from review.services.cases import saving
from review.services.decisions import write
from review.services.runs import results
from review.services.workflow import compare_methods


@pytest.fixture
def url(project):
    return lambda name: reverse(name, args=[project.pk])


@pytest.fixture
def choose_and_run(project, manager_client, url, load_files, simulated_files, finish_jobs):
    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")

    def run(method, passes=None):
        choice = {"method": method, "false_link_rate": "0.1", "missed_match_rate": "0.25"}
        manager_client.post(url("setup-method"), choice)
        manager_client.get(url("setup"))
        finish_jobs()
        if passes:
            manager_client.post(url("setup-blocking"), passes)
        manager_client.post(url("start-run"))
        finish_jobs()
        project.refresh_from_db()
        return project.runs.latest("number")

    return run


@pytest.fixture
def label_lightest(project, manager, simulated_files):
    """Call to answer, from the truth, the lightest pairs that the adopted run assigned."""
    with (simulated_files / "truth.csv").open(newline="") as file:
        true = {(row["census_id"], row["survey_id"]) for row in csv.DictReader(file)}

    def label(count):
        member = project.members.get(user=manager)
        for pair in project.adopted_run.pairs.filter(assigned=True).order_by("weight")[:count]:
            match = (pair.census.source_id, pair.survey.source_id) in true
            answer = Label.MATCH if match else Label.NONMATCH
            change = write.Change(Kind.PAIR, pair.survey_id, pair.census_id, answer)
            saving.save(member, pair.household, [change], token=uuid4().hex, resolve=True)

    return label


@pytest.mark.parametrize("method", sorted(DESCRIPTIONS.keys() - {"household"}))
def test_each_method_can_be_chosen_run_and_reviewed(choose_and_run, manager_client, url, method):
    run = choose_and_run(method)
    assert run.finished and results.report_of(run).spec.method == method
    for page in ("model", "cutoffs", "accuracy", "queue"):
        assert manager_client.get(url(page)).status_code == 200
    model = manager_client.get(url("model")).text
    assert ("(EM)" in model) == (method not in ("crude", "cascade"))
    assert ("a level called Missing" in model) == (method == "cascade")
    case = manager_client.get(url("next-case"), follow=True)
    assert "/queue" not in case.redirect_chain[-1][0] and b"last name" in case.content.lower()


def test_the_cascade_runs_the_passes_that_the_manager_edits(choose_and_run):
    run = choose_and_run("cascade", {"key-0-0": "last_name", "key-0-1": "age"})
    assert [each.keys for each in results.report_of(run).spec.passes] == [("last_name", "age")]


def test_clerks_labels_feed_the_statistics_canada_iteration(
    choose_and_run, label_lightest, project, manager_client, url, finish_jobs
):
    def m(run):
        return [term.levels[0].m for term in results.report_of(run).fit.terms]

    first = choose_and_run("param")
    label_lightest(40)
    manager_client.post(url("learn"))
    finish_jobs()
    second = project.runs.latest("number")
    assert second.labels_used == 40 and m(second) != m(first)
    assert any("Labels settled" in note for note in results.report_of(second).notes)


def test_the_comparison_needs_a_run_and_then_something_to_judge_by(
    project, manager_client, url, link_files, simulated_files
):
    assert (
        b"Link the files first" in manager_client.post(url("compare-methods"), follow=True).content
    )
    link_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    assert b"nothing to judge" in manager_client.post(url("compare-methods"), follow=True).content
    assert compare_methods.latest(project) is None


def test_comparing_against_a_truth_file_changes_no_run(
    linked_project, manager, manager_client, url, simulated_files, finish_jobs
):
    true = truth.set_truth(linked_project, manager, simulated_files / "truth.csv", "<b>.csv")
    for _ in range(2):
        manager_client.post(url("compare-methods"), {"blocking": "paper"})
    finish_jobs()
    job = linked_project.jobs.get(kind=compare_methods.KIND)
    assert job.state == Job.State.DONE, job.error
    table = compare_methods.comparison_of(job)
    assert [row.method for row in table.rows] == list(DESCRIPTIONS)
    assert {row.true_links + row.true_clerical + row.missed for row in table.rows} == {true.matches}
    page = manager_client.get(url("compare-methods")).content.decode()
    assert f"{true.matches} true matches" in page and "&lt;b&gt;.csv" in page
    assert linked_project.runs.count() == 1


def test_comparing_by_labels_says_whom_it_favours(
    linked_project, label_lightest, manager_client, url, finish_jobs
):
    label_lightest(compare_methods.FEWEST_LABELS)
    manager_client.post(url("compare-methods"))
    finish_jobs()
    job = linked_project.jobs.get(kind=compare_methods.KIND)
    assert job.state == Job.State.DONE, job.error
    assert b"which favours household" in manager_client.get(url("compare-methods")).content
