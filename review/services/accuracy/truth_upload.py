"""A truth file's way into a project. A worker reads it, as it does every file that is sent."""

from pathlib import Path
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import transaction

from linkage.errors import InputError
from review.models import Job, Project
from review.services import jobs
from review.services.accuracy import truth
from review.services.files import chunks

KIND = "read_truth"


@transaction.atomic
def begin(project: Project, user: User, path: Path, name: str) -> Job:
    """Take over a file that has arrived, in place of any that is still being read."""
    project.lock()
    if earlier := being_read(project):
        jobs.cancel(earlier)
    token = uuid4()
    waiting = _waiting(project, token)
    waiting.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.replace(waiting)
    return jobs.submit(project, user, KIND, name=name, token=token.hex)


def being_read(project: Project) -> Job | None:
    return project.jobs.filter(kind=KIND, state__in=Job.ACTIVE).first()


def _waiting(project: Project, token: UUID) -> Path:
    """Among the arriving files, where one that no worker reads is cleared away in time."""
    return chunks.path_of(f"{project.folder}/tmp/arriving", token)


@jobs.handler(KIND, "Reading the truth file")
def _read(job: Job) -> None:
    def finish() -> None:
        # Ending the job in the same transaction settles a race with Cancel, or a later upload.
        if not jobs.end(job, Job.State.DONE, progress=1):
            raise jobs.Cancelled

    path = _waiting(job.project, UUID(job.args["token"]))
    try:
        truth.set_truth(job.project, job.user, path, job.args["name"], finish)
    except (InputError, jobs.Cancelled):
        path.unlink(missing_ok=True)
        raise
    path.unlink(missing_ok=True)
