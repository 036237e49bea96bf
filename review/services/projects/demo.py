"""The demo project: an invented census and a survey of it, linked with the proposed set-up."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from linkage.core.sides import SIDES
from review.models import Job, Project
from review.services import jobs, projects
from review.services.coverage import choices
from review.services.files import versions
from review.services.workflow import loading, starting

PEOPLE = 6_000


@transaction.atomic
def create(user: User) -> Project:
    project = projects.create("Demo town", user)
    jobs.submit(project, user, "demo")
    return project


@jobs.handler("demo", "Inventing a town")
def _build(job: Job) -> None:
    from linkage.simulate import simulate

    project = job.project
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        simulate(Path(folder), people=PEOPLE, country=True)
        for done, side in enumerate(SIDES, start=1):
            jobs.progress(job, done / 3)
            if versions.current_file(project, side) is None:
                loading.add_file(project, job.user, side, Path(folder, f"{side}.csv"))
    with transaction.atomic():
        if project.runs.exists():
            return
        choices.change(project, job.user, by=("province",), design_strata="province")
        run = starting.start_run(project, job.user)
        assert run.job
        jobs.hand_over(job, run.job)
