"""Redis loses its queue and PostgreSQL its connections in the middle of a run."""

import os
import time

import pytest
from django.db import connection

from linkage.simulate import simulate
from review.services import jobs
from tests.services import Services, wait_until


@pytest.mark.parametrize("server", ["redis", "postgres"])
def test_a_run_outlives_crashes_of(
    server, start_worker, start_run, finish_jobs, assert_as_library, tmp_path
):
    services = Services(os.environ)
    simulate(tmp_path, people=30_000, seed=4)
    worker = start_worker(HEARTHLINK_LEASE_SECONDS="2")
    run = start_run(tmp_path)
    for stage in (1, 4):
        wait_until(run.job.steps.filter(stage=stage).exists)
        getattr(services, f"crash_{server}")()
        time.sleep(1)
        getattr(services, f"start_{server}")()
        connection.close()
    assert not run.project.runs.filter(state="finished").exists()
    finish_jobs()
    assert_as_library(run, tmp_path)
    assert worker.poll() is None


def test_a_run_started_while_redis_is_down_begins_when_it_is_back(
    start_worker, start_run, finish_jobs, assert_as_library, simulated_files, settings
):
    services = Services(os.environ)
    settings.JOB_LEASE /= 15
    start_worker(HEARTHLINK_LEASE_SECONDS="2")
    wait_until(jobs.living_workers().exists)
    services.crash_redis()
    try:
        run = start_run(simulated_files)
        wait_until(lambda: not jobs.living_workers().exists())
    finally:
        services.start_redis()
    finish_jobs()
    assert_as_library(run, simulated_files)


def test_pages_say_when_the_database_is_away(transactional_db, manager_client):
    services = Services(os.environ)
    manager_client.raise_request_exception = False
    services.crash_postgres()
    try:
        page = manager_client.get("/")
    finally:
        services.start_postgres()
        connection.close()
    assert (page.status_code, "cannot be reached" in page.text) == (503, True)
    assert manager_client.get("/").status_code == 200
