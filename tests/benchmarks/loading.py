"""Seconds to preview, load, correct, back up and restore a project's files.

    python -m tests.benchmarks.loading FOLDER
    python -m tests.services python -m tests.benchmarks.loading FOLDER

FOLDER holds census.csv and survey.csv. The first form uses SQLite, the second a PostgreSQL of its
own. The jobs run one after another in this process; `browser_path` times them on workers.
"""

import os
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import django


@contextmanager
def timed(work):
    clock = time.perf_counter()
    yield
    print(f"| {work} | {time.perf_counter() - clock:.1f} |", flush=True)


def main(folder, scratch):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection

    from review.models import Job, Step
    from review.services import projects
    from review.services.jobs import steps
    from review.services.projects.archive import restoring, writing
    from review.services.workflow import starting, uploads

    def finish_jobs():
        while step := Step.objects.filter(state=Step.State.QUEUED).order_by("pk").first():
            steps.run(step.pk)
        assert not Job.objects.exclude(state=Job.State.DONE).exists()

    def upload(side, path, what, mode="replace"):
        with timed(f"Preview {what}"):
            waiting = uploads.begin(project, user, side, path, path.name, mode)
            finish_jobs()
        with timed(f"Load {what}"):
            waiting.refresh_from_db()
            uploads.accept(waiting, user)
            finish_jobs()

    call_command("migrate", verbosity=0)
    user = User.objects.create_user("benchmark")
    project = projects.create("Benchmark", user)
    print(f"| On {connection.display_name} | Seconds |\n|---|--:|")
    for side in ("census", "survey"):
        upload(side, shutil.copy(folder / f"{side}.csv", scratch / "sent.csv"), f"the {side}")
    starting.start_run(project, user)
    finish_jobs()
    project.refresh_from_db()

    with timed("Back up the linked project"):
        writing.write_archive(project, scratch / "archive.zip")
    print(f"| (The archive, in MB) | {(scratch / 'archive.zip').stat().st_size / 1e6:.0f} |")
    with timed("Restore it"):
        restoring.restore(projects.create("Copy", user), user, scratch / "archive.zip", "archive")

    header, *lines = (folder / "survey.csv").read_text().splitlines()
    lines[::100] = [f"{line}x" for line in lines[::100]]
    (scratch / "sent.csv").write_text("\n".join([header, *lines]))
    upload("survey", scratch / "sent.csv", "a survey with 1% corrected")
    (scratch / "sent.csv").write_text("\n".join([header, *(f"L{line}" for line in lines[::100])]))
    upload("survey", scratch / "sent.csv", "1% more, appended", "append")


if __name__ == "__main__":
    with TemporaryDirectory() as data:
        os.environ["HEARTHLINK_DATA"] = f"{data}/data"
        os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
        django.setup()
        main(Path(sys.argv[1]), Path(data))
