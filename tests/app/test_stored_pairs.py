"""A run is in use before its pairs are all in the database."""

from datetime import timedelta

import pytest
from django.db import connection
from django.urls import reverse

from linkage.errors import InputError
from review.models import Job, Pair, Record, Step
from review.services import jobs, projects
from review.services.decisions import history
from review.services.jobs import steps
from review.services.projects import disk_use
from review.services.projects.archive import restoring, writing
from review.services.runs import results
from review.services.workflow import starting, stored_pairs


def take_a_step():
    waiting = Step.objects.filter(state=Step.State.QUEUED, job__state__in=Job.ACTIVE)
    steps.run(waiting.earliest("pk").pk)


def in_the_view():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM candidate_pairs")
        return cursor.fetchone()[0]


def kept(run):
    return len(results.run_table(run, "pairs"))


@pytest.fixture
def run(project, manager, load_files, simulated_files, monkeypatch):
    """A finished run, of whose pairs the first hundred are stored."""
    monkeypatch.setattr(stored_pairs, "PAIRS_PER_PART", 100)
    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    run = starting.start_run(project, manager)
    while not Pair.objects.exists():
        take_a_step()
    run.refresh_from_db()
    project.refresh_from_db()
    return run


def test_pages_are_whole_meanwhile_and_sql_sees_all_or_none(run, manager_client, finish_jobs):
    def proposals():
        return [history.proposals(record) for record in Record.objects.order_by("-pk")[:20]]

    assert (run.project.adopted_run, Pair.objects.count(), in_the_view()) == (run, 100, 0)
    assert manager_client.get(reverse("next-case", args=[run.project_id]), follow=True).context
    assert "being stored" in manager_client.get(run.get_absolute_url()).text
    meanwhile = proposals()
    assert any(proposal.other for (proposal, *_) in meanwhile)
    finish_jobs()
    assert in_the_view() == kept(run) > 100
    assert proposals() == meanwhile
    polled = manager_client.get(reverse("run-storing", args=[run.project_id, run.number])).text
    assert "All the pairs" in polled
    assert "hx-get" not in polled


def test_storing_that_stopped_goes_on_after_a_pause(run, manager_client, finish_jobs, settings):
    jobs.cancel(stored_pairs.jobs_of(run).get())
    assert "has stopped" in manager_client.get(run.get_absolute_url()).text
    stored_pairs.resume_stopped()
    assert stored_pairs.jobs_of(run).count() == 1
    settings.JOB_LEASE = timedelta(seconds=-1)
    for _ in range(2):
        stored_pairs.resume_stopped()
    assert stored_pairs.jobs_of(run).count() == 2
    finish_jobs()
    assert in_the_view() == Pair.objects.count() == kept(run)


def test_an_archive_made_meanwhile_restores_every_pair(run, manager, tmp_path):
    writing.write_archive(run.project, tmp_path / "a.zip")
    projects.delete(run.project, manager)
    assert not Pair.objects.exists()
    copy = projects.create("Copy", manager)
    restoring.restore(copy, manager, tmp_path / "a.zip", "a.zip")
    assert in_the_view() == kept(copy.adopted_run)


def test_a_run_is_deleted_only_once_nothing_stores_its_pairs(run, manager, manager_client):
    run.project.adopted_run = None
    run.project.save()
    with pytest.raises(InputError, match="under way"):
        disk_use.delete_run(run, manager)
    jobs.cancel(stored_pairs.jobs_of(run).get())
    disk_use.delete_run(run, manager)
    assert not Pair.objects.exists()
    left_open = manager_client.get(reverse("run-storing", args=[run.project_id, run.number]))
    assert left_open.headers["HX-Refresh"] == "true"
    assert not run.project.runs.filter(storing_pairs=True).exists()
