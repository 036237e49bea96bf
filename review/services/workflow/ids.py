"""Giving a file's records other ids. They stay the same records, and keep their decisions."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from linkage.errors import InputError
from review.models import DataFile, Job, Project
from review.models.records import pack_columns
from review.services import jobs
from review.services.files import versions
from review.services.workflow import loading

KIND = "change_ids"


def change(datafile: DataFile, user: User, columns: Sequence[str]) -> None:
    """Have a worker make the file's next version, with these id columns or with row numbers."""
    if set(columns) != set(datafile.id_columns):
        facts = {"side": datafile.side, "version": datafile.version, "columns": list(columns)}
        jobs.submit(datafile.project, user, KIND, **facts)


def under_way(project: Project) -> Job | None:
    return project.jobs.filter(kind=KIND, state__in=Job.ACTIVE).first()


def refusals(project: Project, datafiles: Sequence[DataFile]) -> list[str]:
    """Why the present files did not get the ids that were last asked for."""
    changes = project.jobs.filter(kind=KIND).order_by("pk")
    last = (changes.filter(args__side=f.side, args__version=f.version).last() for f in datafiles)
    return [job.error for job in last if job and job.state == Job.State.FAILED]


@jobs.handler(KIND, "Giving the records their new ids")
def _change(job: Job) -> None:
    current = versions.current_file(job.project, job.args["side"])
    id_column = pack_columns(job.args["columns"])
    if current is None or current.id_column == id_column:
        return
    if current.version != job.args["version"]:
        raise InputError(f"The {current.side} file was changed meanwhile. Choose its id again.")
    table = versions.source_table(current)
    loading.add_table(job.project, job.user, current.side, table, current.checksum, id_column)
