"""Time and memory to upload, correct, export, release, back up, restore and delete a project.

    python -m tests.benchmarks.loading FOLDER [--services] [--uploads-only]

FOLDER holds census.csv and survey.csv. The database is SQLite, or with --services a PostgreSQL of
its own. Uploads and the export go through the API. The jobs run one after another in this process;
`browser_path` times them on workers. Memory is the process's own, without mapped files (Linux).
"""

import argparse
import os
import threading
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import requests
from waitress import create_server

from tests import services
from tests.benchmarks.own_memory import watched


@contextmanager
def timed(work):
    clock, processor = time.perf_counter(), time.process_time()
    with watched(os.getpid()) as sizes:
        yield
    seconds, processor = time.perf_counter() - clock, time.process_time() - processor
    print(f"| {work} | {seconds:.1f} | {processor:.1f} | {max(sizes):,.0f} |", flush=True)


def serve():
    """Answer requests in a thread of this process, and return the address."""
    from django.core.wsgi import get_wsgi_application

    server = create_server(get_wsgi_application(), host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://127.0.0.1:{server.effective_port}"


def as_form(path, mode):
    """A form with a file, in pieces, so that sending it adds nothing to this process's memory."""
    field = '--EDGE\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
    yield f"{field.format('mode', '')}{mode}\r\n".encode()
    yield field.format("file", f'; filename="{path.name}"').encode()
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")
    yield b"\r\n--EDGE--\r\n"


def main(folder, scratch, uploads_only):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection

    from review.models import Job, Step
    from review.services import projects
    from review.services.jobs import steps
    from review.services.projects import tokens
    from review.services.projects.archive import restoring, writing

    def finish_jobs():
        while step := Step.objects.filter(state=Step.State.QUEUED).order_by("pk").first():
            steps.run(step.pk)
        assert not Job.objects.exclude(state=Job.State.DONE).values_list("error")

    def post(path, **options):
        response = session.post(f"{api}/{path}", **options)
        assert response.ok, response.text
        finish_jobs()
        return response.json()

    def upload(side, path, what, mode="replace"):
        form = {"Content-Type": "multipart/form-data; boundary=EDGE"}
        with timed(f"Upload and preview {what}"):
            job = post(f"uploads/{side}", data=as_form(path, mode), headers=form)["job"]["id"]
        with timed(f"Load {what}"):
            post(f"uploads/{side}/accept", json={"job": job})

    call_command("migrate", verbosity=0)
    steps.load_handlers()
    user = User.objects.create_user("benchmark")
    project = projects.create("Benchmark", user)
    api, session = f"{serve()}/api/projects/{project.pk}", requests.Session()
    session.headers["Authorization"] = f"Bearer {tokens.issue(user, 'benchmark', 1)}"
    print(f"| On {connection.display_name} | Seconds | Processor seconds | Peak MB |")
    print("|---|--:|--:|--:|")
    for side in ("census", "survey"):
        upload(side, folder / f"{side}.csv", f"the {side}")
    if uploads_only:
        return
    post("runs")
    project.refresh_from_db()

    with timed("Export and download the decisions with their fields, as CSV"):
        job = post("exports", json={"with_fields": True})["id"]
        assert sum(map(len, session.get(f"{api}/exports/{job}", stream=True).iter_content(1 << 20)))
    with timed("Sign off a release"):
        post("releases", json={"name": "First", "provisional": True})
    with timed("Back up the linked project"):
        writing.write_archive(project, scratch / "archive.zip")
    copy = projects.create("Copy", user)
    with timed(f"Restore it, from {(scratch / 'archive.zip').stat().st_size / 1e6:.0f} MB"):
        restoring.restore(copy, user, scratch / "archive.zip", "archive")
    with timed("Delete the copy"):
        projects.delete(copy, user)

    header, *lines = (folder / "survey.csv").read_text().splitlines()
    lines[::100] = [f"{line}x" for line in lines[::100]]
    (scratch / "corrected.csv").write_text("\n".join([header, *lines]))
    (scratch / "late.csv").write_text("\n".join([header, *(f"L{line}" for line in lines[::100])]))
    del lines
    upload("survey", scratch / "corrected.csv", "a survey with 1% corrected")
    upload("survey", scratch / "late.csv", "1% more, appended", "append")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--services", action="store_true")
    parser.add_argument("--uploads-only", action="store_true")
    options = parser.parse_args()
    with (
        services.running() if options.services else nullcontext({}) as variables,
        TemporaryDirectory() as data,
    ):
        os.environ.update(variables, HEARTHLINK_DATA=f"{data}/data")
        os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
        django.setup()
        main(options.folder, Path(data), options.uploads_only)
