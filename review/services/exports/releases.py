"""Signing off a release."""

import uuid

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from linkage.coverage.measure import TABLES
from linkage.errors import InputError
from linkage.writing.durable import flush, move_into_place
from linkage.writing.formats import write_table
from review.models import Job, Project, Release
from review.models.keys import next_number
from review.services import jobs
from review.services.exports.downloads import is_small
from review.services.exports.snapshots import Progress, Snapshot, from_args, kinds_of, unwatched
from review.services.storage import activity, tables

JOB = "release"


def check_name(project: Project, name: str) -> None:
    if project.releases.filter(name=name).exists():
        raise InputError(f"There is already a release called “{name}”. Choose another name.")


def request(
    snapshot: Snapshot, user: User, name: str, note: str = "", provisional: bool = False
) -> Release | None:
    """Sign off a small project at once. A large one is left to a worker, and gives None."""
    if is_small(snapshot.run):
        _check(snapshot, name, provisional)
        return sign_off(snapshot, user, name, note)
    submit(snapshot, user, name, note, provisional)
    return None


def submit(snapshot: Snapshot, user: User, name: str, note: str, provisional: bool) -> Job:
    """Have a worker sign off the release."""
    _check(snapshot, name, provisional)
    return jobs.submit(snapshot.project, user, JOB, name=name, note=note, **snapshot.args)


def _check(snapshot: Snapshot, name: str, provisional: bool) -> None:
    check_name(snapshot.project, name)
    if snapshot.unfinished and not provisional:
        raise InputError("Review is unfinished. Finish it, or sign off as provisional.")


def sign_off(
    snapshot: Snapshot,
    user: User | None,
    name: str,
    note: str = "",
    progress: Progress = unwatched,
) -> Release:
    """Store every table, then make the release visible, so that none is ever half there."""
    project = snapshot.project
    check_name(project, name)
    try:
        treatment, kinds = snapshot.coverage().treatment, list(kinds_of(project))
    except InputError:  # The links are worth releasing by themselves. The report gives the reason.
        treatment, kinds = None, [kind for kind in kinds_of(project) if kind not in TABLES]
    kinds = [kind for kind in kinds if kind != "all_rows"]  # It is made from the decisions.
    summary = msgspec.to_builtins(
        msgspec.structs.replace(snapshot.summary, choices=snapshot.choices, treatment=treatment)
    )
    scratch = f"{project.folder}/tmp/release-{uuid.uuid4().hex}"
    draft = tables.path_of(scratch)
    draft.mkdir(mode=0o700, parents=True)
    try:
        for done, kind in enumerate(kinds):
            progress(done / len(kinds))
            write_table(snapshot.rows(kind)[0], draft / f"{kind}.parquet")
        with transaction.atomic():
            project.lock()
            check_name(project, name)
            release = Release.objects.create(
                project=project,
                number=next_number(project.releases),
                name=name,
                note=note,
                run=snapshot.run,
                upper=snapshot.cutoffs.upper,
                lower=snapshot.cutoffs.lower,
                place=snapshot.place,
                summary=summary,
                user=user,
            )
            activity.record(
                project, user, "release_signed_off", name=name, state=snapshot.statement
            )
            # A sign-off that died before its commit may have left a folder with this number.
            tables.delete_folder(release.folder)
            folder = tables.path_of(release.folder)
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            flush(folder.parent.parent)
            move_into_place(draft, folder)
    finally:
        tables.delete_folder(scratch)
    return release


@jobs.handler(JOB, "Freezing the release")
def _sign_off(job: Job) -> None:
    args = job.args
    if not job.project.releases.filter(name=args["name"], created__gte=job.created).exists():
        snapshot = from_args(job.project, args)
        sign_off(snapshot, job.user, args["name"], args["note"], lambda f: jobs.progress(job, f))
