"""Each stage of a run on one single-threaded worker and on two, on PostgreSQL and Redis.

    python -m tests.benchmarks.workers [FOLDER] [--people N]

FOLDER holds census.csv and survey.csv; without it, files are simulated. A stage is sharded if it
has more than one task. Its time runs from the start of its first task to the end of its last.
The estimate for a national census scales both files, and one worker's costs, in proportion.
"""

import argparse
import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from linkage.simulate import simulate
from tests import services
from tests.server import HEARTHLINK

NATIONAL_CENSUS, NATIONAL_WORKERS = 60_000_000, 16
ONE_THREAD = dict.fromkeys(("HEARTHLINK_CONCURRENCY", "HEARTHLINK_THREADS", "OMP_NUM_THREADS"), "1")


def time_runs(folder, small):
    """The stages' timings with one worker and with two, the census's size, and peak gigabytes."""
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection

    from review.services import jobs, projects
    from review.services.runs import results
    from review.services.workflow import loading, run_job, starting

    def loaded(files):
        project = projects.create("Benchmark", user)
        for side in ("census", "survey"):
            loading.add_file(project, user, side, files / f"{side}.csv")
        return project

    def linked(project):
        run = starting.start_run(project, user)
        services.wait_until(lambda: not starting.active_run(project), seconds=3600, pause=0.5)
        services.wait_until(lambda: not jobs.steps_in_hand().exists())
        run.refresh_from_db()
        assert run.finished, run.job.error
        return run

    call_command("migrate", verbosity=0)
    user = User.objects.create_user("benchmark")
    project, warming, finished = loaded(folder), loaded(small), []
    with ExitStack() as workers:
        for count in (1, 2):
            command = [*HEARTHLINK, "worker", "--until-input-closes"]
            worker = workers.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | ONE_THREAD)
            )
            services.wait_until(lambda count=count: jobs.living_workers().count() == count)
            linked(warming)
            # Otherwise PostgreSQL tidies up after one run during the next, on the same cores.
            with connection.cursor() as cursor:
                cursor.execute("VACUUM ANALYZE")
                cursor.execute("CHECKPOINT")
            finished.append(linked(project))
            if count == 1:
                status = Path(f"/proc/{worker.pid}/status").read_text()
                peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 2**20
    assert results.run_table(finished[0], "pairs") == results.run_table(finished[1], "pairs")
    stages = list(zip(*map(run_job.timings, finished), strict=True))
    return stages, finished[0].census_file.rows, peak


def row(label, tasks, one, two):
    print(f"| {label} | {tasks} | {one:.1f} | {two:.1f} | {one / two:.2f} |")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--people", type=int, default=1_000_000)
    options = parser.parse_args()
    with services.running() as variables, TemporaryDirectory() as scratch:
        small, folder = Path(scratch, "small"), options.folder or Path(scratch, "large")
        simulate(small, people=20_000)
        if not options.folder:
            simulate(folder, people=options.people, seed=5)
        os.environ.update(variables, HEARTHLINK_DATA=f"{scratch}/data")
        os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
        django.setup()
        stages, census, peak = time_runs(folder, small)

    print("| Stage | Tasks | One worker, s | Two workers, s | Speed-up |\n|---|--:|--:|--:|--:|")
    for one, two in stages:
        row(one.label, one.tasks, one.seconds, two.seconds)
    sharded = [stage for stage in stages if stage[0].tasks > 1]
    for label, chosen in (("**Sharded stages**", sharded), ("**Whole run**", stages)):
        seconds = (sum(each.seconds for each in column) for column in zip(*chosen, strict=True))
        row(label, sum(one.tasks for one, _ in chosen), *seconds)

    scale = NATIONAL_CENSUS / census
    spread = scale * sum(one.seconds for one, _ in sharded) / 60
    alone = scale * sum(one.seconds for one, _ in stages) / 60 - spread
    print(
        f"\nOne worker peaked at {peak:.1f} GB, mapped files included, on {census:,} census "
        f"records. Estimate for {NATIONAL_CENSUS:,}, with the survey scaled alike: {alone:.0f} min "
        f"in the stages of one task, {spread:.0f} worker-minutes in the sharded ones, so "
        f"{alone + spread / NATIONAL_WORKERS:.0f} min on {NATIONAL_WORKERS} workers if the "
        f"database keeps up; and up to {scale * peak:.0f} GB on each worker."
    )


if __name__ == "__main__":
    main()
