"""Runs on real Celery workers, on whichever database and broker the environment names."""

import subprocess
import sys

from linkage import stages
from linkage.simulate import simulate
from review.models import Job, Step
from review.services import jobs
from review.services.workflow import run_job
from tests.server import HEARTHLINK, FirstAccount, started
from tests.services import wait_until

MORTAL = (sys.executable, "-m", "tests.processes.mortal_worker")


def test_one_two_and_four_workers_give_the_same_decisions(
    start_worker, start_run, finish_jobs, assert_as_library, tmp_path
):
    simulate(tmp_path, people=22_000, seed=3)
    workers = []
    for count in (1, 2, 4):
        while len(workers) < count:
            workers.append(start_worker(HEARTHLINK_CONCURRENCY="1"))
        wait_until(lambda: jobs.living_workers().count() == len(workers))
        run = start_run(tmp_path if count == 1 else None)
        finish_jobs()
        assert_as_library(run, tmp_path)
        assert min(count, 2) <= run.job.steps.values("worker").distinct().count() <= count


def test_a_run_outlives_a_killed_worker_at_every_stage(
    start_worker, start_run, finish_jobs, assert_as_library, simulated_files
):
    start_worker(MORTAL, HEARTHLINK_LEASE_SECONDS="1")
    run = start_run(simulated_files)
    finish_jobs()
    assert_as_library(run, simulated_files)
    # The last stage ends the job in its own transaction, so it needs no second attempt.
    repeated = set(run.job.steps.filter(attempts__gt=1).values_list("stage", flat=True))
    # Only a long search for duplicates has tasks in the stages that spread it.
    idle = {stage.label for stage in stages.STAGES if stage.name.startswith("group-")}
    labels = [stage.label for stage in jobs.STAGES[run_job.KIND][:-1]]
    assert repeated >= {number for number, label in enumerate(labels) if label not in idle}


def test_a_task_that_always_dies_ends_as_a_clear_failure(
    start_worker, start_run, finish_jobs, simulated_files, manager_client
):
    start_worker((*MORTAL, "always"), HEARTHLINK_LEASE_SECONDS="0.5")
    run = start_run(simulated_files)
    finish_jobs()
    assert "The worker stopped 4 times" in manager_client.get(run.get_absolute_url()).text
    run.project.refresh_from_db()
    assert run.project.adopted_run is None


def test_every_task_delivered_again_and_again_runs_once(
    start_worker, start_run, assert_as_library, simulated_files
):
    start_worker()
    wait_until(jobs.living_workers().exists)
    run = start_run(simulated_files)
    copies = {}

    def resend_until_ended():
        for step in Step.objects.values_list("pk", flat=True):
            copies[step] = copies.get(step, 0) + 1
            jobs.send([step] if copies[step] <= 3 else [])
        run.job.refresh_from_db()
        return not run.job.active

    wait_until(resend_until_ended)
    assert_as_library(run, simulated_files)
    assert set(Step.objects.values_list("attempts", flat=True)) == {1}


def test_web_server_and_worker_apart_as_in_docker_compose(process_environment, start_worker):
    def worker_is_healthy():
        check = [*HEARTHLINK, "worker", "--check"]
        return subprocess.run(check, env=process_environment, capture_output=True).returncode == 0

    data = process_environment["HEARTHLINK_DATA"]
    with started(data, "--no-worker", env=process_environment) as server:
        user = FirstAccount(server)
        project = user.create_demo()
        assert "No worker is running" in user.get(f"{project}jobs/{Job.objects.get().pk}/")
        assert not worker_is_healthy()
        start_worker()
        wait_until(lambda: "Run 1 is adopted" in user.get(project), pause=0.2)
        assert worker_is_healthy()
