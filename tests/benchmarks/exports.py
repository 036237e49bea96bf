"""Time and peak memory of `hearthlink export` as a whole process, and the evidence pages' times.

    python -m tests.benchmarks.exports [FOLDER] [--with-fields] [--formats csv ...] [--data DATA]

It first links FOLDER's census.csv and survey.csv, or a million invented people. Given --data, later
calls reuse them. An export by the pages is timed from the form to the end of the download, with
its job run in this process.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

NAME = "Export benchmark"


def finish_jobs():
    from review.models import Step
    from review.services.jobs import steps

    while step := Step.objects.filter(state=Step.State.QUEUED).order_by("pk").first():
        steps.run(step.pk)


def prepare(files, people):
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
    django.setup()
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from linkage.simulate import simulate
    from review.models import Project
    from review.services import projects
    from review.services.workflow import starting
    from review.services.workflow.loading import add_file

    call_command("migrate", verbosity=0)
    if project := Project.objects.filter(name=NAME).exclude(adopted_run=None).first():
        return project
    user = User.objects.create_user("benchmark")
    project = projects.create(NAME, user)
    with TemporaryDirectory() as folder:
        if not files:
            simulate(files := Path(folder), people=people, seed=5)
        for side in ("census", "survey"):
            add_file(project, user, side, files / f"{side}.csv")
    starting.start_run(project, user)
    finish_jobs()
    return Project.objects.get(pk=project.pk)


def measure(*arguments):
    """Seconds by the clock and of processor time, and peak megabytes, less mapped files (Linux)."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        private = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = max(peak, int(private[1]) if private else 0)
        time.sleep(0.02)
    _, status, usage = ended
    if status:
        sys.exit(f"Failed: {arguments}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1024


def time_pages(project, options):
    from django.test import Client
    from django.urls import reverse

    client = Client(HTTP_HOST="127.0.0.1")
    client.force_login(project.members.first().user, "django.contrib.auth.backends.ModelBackend")
    project.audits.all().delete()
    print("\n| Page | Seconds |\n|---|---|")
    for label, send, name, data in [
        ("Cutoffs, first visit after a start", client.get, "cutoffs", {}),
        ("Counts at new cutoffs", client.get, "cutoffs-preview", {"upper": 4, "lower": -1}),
        ("Planning an audit", client.get, "audits", {}),
        ("Drawing 1,000 records", client.post, "audits", {"links": 800, "unmatched": 200}),
        ("Report", client.get, "report", {}),
        ("Population by sex and age", client.get, "population", {"by": ["sex", "age"]}),
    ]:
        start = time.perf_counter()
        if send(reverse(name, args=[project.pk]), data).status_code >= 400:
            sys.exit(f"Failed: {label}")
        print(f"| {label} | {time.perf_counter() - start:.2f} |", flush=True)
    for ending in options.page_formats:
        start = time.perf_counter()
        form = {"kind": options.table, "format": ending, "original": options.with_fields}
        response = client.post(reverse("exports", args=[project.pk]), form)
        if not response.streaming:
            finish_jobs()
            job = project.jobs.latest("pk")
            response = client.get(reverse("download-export", args=[project.pk, job.pk]))
        size = sum(map(len, response.streaming_content)) / 1e6
        print(f"| Export as {ending}, {size:.0f} MB | {time.perf_counter() - start:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="*", default=["csv", "parquet", "xlsx", "sav", "dta"])
    parser.add_argument("--page-formats", nargs="*", default=["csv", "parquet"])
    parser.add_argument("--table", default="decisions")
    parser.add_argument("--with-fields", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["HEARTHLINK_DATA"] = str(options.data or Path(folder) / "data")
        project = prepare(options.folder, options.people)
        export = ["-m", "review", "export", NAME, "--table", options.table]
        export += ["--with-fields"] * options.with_fields
        print("| Format | Seconds | Processor seconds | Peak MB |\n|---|---|---|---|")
        for ending in options.formats:
            seconds, processor, peak = measure(*export, "--out", f"{folder}/out.{ending}")
            print(f"| {ending} | {seconds:.1f} | {processor:.1f} | {peak:,.0f} |", flush=True)
        time_pages(project, options)


if __name__ == "__main__":
    main()
