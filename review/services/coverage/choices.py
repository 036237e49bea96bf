"""The project's one set of choices for its coverage estimates, with any table of totals."""

from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from linkage.coverage.choices import CoverageChoices
from linkage.coverage.totals import read_totals
from linkage.reading import read_table
from review.models import Job, Project
from review.services import jobs
from review.services.storage import activity, tables

TOTALS_JOB = "totals"


def saved(project: Project) -> CoverageChoices:
    return msgspec.convert(project.coverage, CoverageChoices)


@transaction.atomic
def change(project: Project, user: User | None, **changes: Any) -> None:
    """Change some of the choices, and leave the others as they are stored now."""
    choices = msgspec.structs.replace(saved(project.lock()), **changes)
    project.coverage = msgspec.to_builtins(choices)
    project.save(update_fields=["coverage"])
    facts = {name: value for name, value in changes.items() if value}
    if "totals" in changes:
        facts["totals"] = choices.totals.name if choices.totals else "none"
    activity.record(project, user, "coverage_choices_saved", **facts)


@transaction.atomic
def upload_totals(project: Project, user: User, path: Path, name: str) -> Job:
    """Take over a file that has arrived, for a worker to read."""
    folder = f"{project.folder}/tmp/totals-{uuid4().hex}"
    tables.path_of(folder).mkdir(mode=0o700, parents=True)
    path.replace(tables.path_of(folder) / "original")
    return jobs.submit(project, user, TOTALS_JOB, folder=folder, name=name)


@jobs.handler(TOTALS_JOB, "Reading the totals")
def _read_totals(job: Job) -> None:
    folder = tables.path_of(job.args["folder"])
    try:
        totals = read_totals(read_table(folder / "original", name=job.args["name"], scratch=folder))
        with transaction.atomic():
            # Ending the job in the same transaction settles a race with Cancel.
            if jobs.end(job, Job.State.DONE, progress=1):
                change(job.project, job.user, totals=totals)
    finally:
        tables.delete_folder(job.args["folder"])
