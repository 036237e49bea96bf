"""Jobs survive what brokers and workers really do: repeat, lose and abandon tasks."""

import errno
import os
import time
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from linkage.errors import InputError
from review.models import Job, Step
from review.services import jobs
from review.services.jobs import steps


@pytest.fixture
def submit(project, manager, monkeypatch):
    def submit(*stages):
        monkeypatch.setitem(jobs.STAGES, "test", stages)
        return jobs.submit(project, manager, "test")

    return submit


@pytest.fixture
def sent(monkeypatch):
    ids = []
    monkeypatch.setattr(jobs, "send", ids.extend)
    return ids


def raising(error):
    def run(job, part):
        raise error

    return jobs.JobStage("Failing", run)


def lapse():
    Step.objects.update(due=timezone.now() - timedelta(seconds=5))


def test_stages_run_in_order_and_an_empty_one_is_passed_over(submit, finish_jobs):
    calls = []

    def stage(name, parts):
        return jobs.JobStage(name, lambda job, part: calls.append((name, part)), lambda job: parts)

    job = submit(stage("a", 2), stage("b", 0), stage("c", 1), stage("d", 0))
    finish_jobs()
    job.refresh_from_db()
    assert calls == [("a", 0), ("a", 1), ("c", 0)]
    assert (job.state, job.progress) == ("done", 1)


def test_a_task_delivered_twice_runs_once(submit):
    calls = []

    def run(job, part):
        calls.append(part)
        steps.run(step.pk)

    step = submit(jobs.JobStage("Working", run)).steps.get()
    steps.run(step.pk)
    steps.run(step.pk)
    assert calls == [0]


def test_a_lost_task_is_sent_again_but_only_when_overdue(submit, sent):
    step = submit(jobs.JobStage("Working", lambda job, part: None)).steps.get()
    steps.sweep()
    assert sent == []
    lapse()
    steps.sweep()
    steps.sweep()
    assert sent == [step.pk]


def test_a_step_handed_back_at_a_clean_stop_is_resumed(transactional_db, submit, sent):
    job = submit(jobs.JobStage("Working", lambda job, part: None))
    step = steps._claim(job.steps.get().pk)
    steps.hand_back()
    sent.clear()
    time.sleep(0.01)
    steps.sweep()
    assert sent == [step.pk]
    steps.run(step.pk)
    assert Job.objects.get().state == "done"


def test_an_attempt_that_was_taken_over_cannot_fail_the_job(submit, sent):
    def run(job, part):
        if sent:
            return {"by": "second"}
        lapse()
        steps.sweep()
        steps.run(sent[0])
        raise RuntimeError

    job = submit(jobs.JobStage("Working", run), jobs.JobStage("More", lambda job, part: None))
    steps.run(job.steps.get().pk)
    job.refresh_from_db()
    assert (job.state, job.label, job.result) == ("running", "More", {"by": "second"})


def test_a_step_that_keeps_dying_fails_the_job(submit, sent):
    job = submit(raising(SystemExit()))
    for _ in range(steps.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            steps.run(job.steps.get().pk)
        lapse()
        steps.sweep()
    job.refresh_from_db()
    assert job.state == "failed"
    assert "stopped 4 times at “Failing”" in job.error


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("The file has no rows."), "The file has no rows."),
        (OSError(errno.ENOSPC, "No space left"), "disk is full"),
        (MemoryError(), "ran out of memory"),
        (OSError(errno.ENOMEM, "No memory"), "ran out of memory"),
        (OSError(f"Memory mapping file failed: {os.strerror(errno.ENOMEM)}"), "ran out of memory"),
        (RuntimeError("can't start new thread"), "ran out of memory"),
        (KeyError("JANE DOE"), "fault of its own (KeyError)"),
    ],
)
def test_a_failure_is_explained(submit, finish_jobs, error, message):
    job = submit(raising(error))
    finish_jobs()
    job.refresh_from_db()
    assert job.state == "failed"
    assert message in job.error
    assert "JANE" not in job.error


def test_cancelling_stops_a_job_at_its_next_report(submit, finish_jobs):
    def run(job, part):
        jobs.cancel(job)
        jobs.progress(job, 0.5)
        pytest.fail("It went on.")

    job = submit(jobs.JobStage("Working", run), raising(AssertionError()))
    finish_jobs()
    job.refresh_from_db()
    assert job.state == "cancelled"
    assert not jobs.steps_in_hand().exists()


def test_the_page_says_when_no_worker_is_running(submit, manager_client, project):
    url = reverse("job", args=[project.pk, submit(raising(InputError())).pk])
    assert "No worker is running" in manager_client.get(url).text
    steps.sweep()
    assert "No worker is running" not in manager_client.get(url).text
    steps.hand_back()
    assert "No worker is running" in manager_client.get(url).text


def test_cancelling_returns_only_to_our_own_pages(submit, manager_client, project):
    job = submit(raising(InputError()))
    url = reverse("cancel-job", args=[project.pk, job.pk])
    assert (
        manager_client.post(url, {"next": "//elsewhere.invalid/"}).url == project.get_absolute_url()
    )
    assert Job.objects.get().state == "cancelled"
    assert manager_client.get(reverse("job", args=[project.pk, job.pk]))["HX-Refresh"] == "true"
