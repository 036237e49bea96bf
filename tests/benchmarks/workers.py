"""Each stage of a run on one single-threaded worker and on two, on PostgreSQL and Redis.

    python -m tests.benchmarks.workers [FOLDER] [--people N]

FOLDER holds census.csv and survey.csv; without it, files are simulated. A stage spreads if it has
more than one task. Its time runs from the start of its first task to the end of its last, and the
whole run's includes the waits between stages. Memory is a worker's own, without mapped files.
The estimate for a national census scales both files, and one worker's costs, in proportion.
"""

import argparse
import os
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import django

from linkage.results import TABLES
from linkage.simulate import simulate
from tests import services
from tests.benchmarks.own_memory import watched
from tests.server import HEARTHLINK

NATIONAL_CENSUS, NATIONAL_WORKERS = 60_000_000, 16
ONE_THREAD = dict.fromkeys(("HEARTHLINK_CONCURRENCY", "HEARTHLINK_THREADS", "OMP_NUM_THREADS"), "1")


class Measured(NamedTuple):
    """A run's stages, its seconds until clerks can start and until its pairs are stored."""

    stages: list
    to_review: float
    to_stored: float
    megabytes: float


def time_runs(folder, small):
    """A run with one worker and one with two, and the census's size."""
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection

    from review.models import Job
    from review.services import jobs, projects
    from review.services.runs import results
    from review.services.workflow import loading, run_job, starting

    def loaded(files):
        project = projects.create("Benchmark", user)
        for side in ("census", "survey"):
            loading.add_file(project, user, side, files / f"{side}.csv")
        return project

    def linked(project):
        def is_over(wanted):
            return lambda: not wanted.filter(state__in=Job.ACTIVE).exists()

        started = time.perf_counter()
        with watched(*processes) as sizes:
            run = starting.start_run(project, user)
            services.wait_until(is_over(Job.objects.filter(run=run)), seconds=3600, pause=0.25)
            to_review = time.perf_counter() - started
            services.wait_until(is_over(project.jobs), seconds=3600, pause=0.25)
        to_stored = time.perf_counter() - started
        services.wait_until(lambda: not jobs.steps_in_hand().exists())
        run.refresh_from_db()
        assert run.finished and not run.storing_pairs, run.job.error
        return run, Measured(run_job.timings(run), to_review, to_stored, max(sizes))

    call_command("migrate", verbosity=0)
    user = User.objects.create_user("benchmark")
    project, processes, finished = loaded(folder), [], []
    with ExitStack() as workers:
        for count in (1, 2):
            command = [*HEARTHLINK, "worker", "--until-input-closes"]
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | ONE_THREAD)
            processes.append(workers.enter_context(worker).pid)
            services.wait_until(lambda count=count: jobs.living_workers().count() == count)
            linked(loaded(small))
            # Otherwise PostgreSQL tidies up after one run during the next, on the same cores.
            with connection.cursor() as cursor:
                cursor.execute("VACUUM ANALYZE")
                cursor.execute("CHECKPOINT")
            finished.append(linked(project))
    runs, measured = zip(*finished, strict=True)
    for name in TABLES:
        assert results.run_table(runs[0], name) == results.run_table(runs[1], name)
    assert runs[0].report == runs[1].report
    return *measured, runs[0].census_file.rows


def row(label, tasks, one, two):
    print(f"| {label} | {tasks} | {one:.1f} | {two:.1f} | {one / two:.2f} |")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--people", type=int, default=5_000_000)
    options = parser.parse_args()
    with services.running() as variables, TemporaryDirectory() as scratch:
        small, folder = Path(scratch, "small"), options.folder or Path(scratch, "large")
        simulate(small, people=20_000)
        if not options.folder:
            simulate(folder, people=options.people, seed=5)
        os.environ.update(variables, HEARTHLINK_DATA=f"{scratch}/data")
        os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
        django.setup()
        one, two, census = time_runs(folder, small)

    print("| Stage | Tasks | One worker, s | Two workers, s | Speed-up |\n|---|--:|--:|--:|--:|")
    for alone, shared in zip(one.stages, two.stages, strict=True):
        row(alone.label, alone.tasks, alone.seconds, shared.seconds)
    row("**Until clerks can start**", "", one.to_review, two.to_review)
    row("**Until the pairs are stored**", "", one.to_stored, two.to_stored)

    total = sum(stage.seconds for stage in one.stages)
    unspread = sum(stage.seconds for stage in one.stages if stage.tasks == 1)
    scale, peak = NATIONAL_CENSUS / census, max(one.megabytes, two.megabytes) / 1024
    alone, spread = scale * unspread / 60, scale * (total - unspread) / 60
    print(
        f"\nBoth runs gave the same tables. Stages of one task took {unspread / total:.1%} of the "
        f"worker time, and no worker held more than {peak:.2f} GB, on {census:,} census records.\n"
        f"Estimate for {NATIONAL_CENSUS:,}, with the survey scaled alike: {alone:.1f} min in the "
        f"stages of one task and {spread:.0f} worker-minutes in the rest, so "
        f"{alone + spread / NATIONAL_WORKERS:.0f} min on {NATIONAL_WORKERS} workers if the "
        f"database keeps up; and up to {scale * peak:.0f} GB on each worker."
    )


if __name__ == "__main__":
    main()
