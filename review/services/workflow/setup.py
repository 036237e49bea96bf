"""A project's spec. Only a manager's own choices are stored; the rest is proposed afresh."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from msgspec.structs import replace

from linkage.core.role import KEY_ROLES
from linkage.core.sides import SIDES, BySide, Side
from linkage.errors import InputError
from linkage.pipeline import Blocking, preview_blocking, preview_duplicates, preview_prepared
from linkage.prepare import Prepared, household_counts, prepared, with_fields_proposed
from linkage.prepare.standardising import standardised
from linkage.profile import Profile, profile
from linkage.reading import SourceTable
from linkage.roles import propose_fields
from linkage.roles.choices import on_both_sides
from linkage.spec import Field, Pass, Role, Spec
from linkage.standardise.checks import check_fields
from review.models import DataFile, Job, Project
from review.services import jobs
from review.services.files import versions
from review.services.storage import activity
from review.services.workflow import ids, keys, preparing

KIND = "setup"
CHECK_FORMAT = 2  # A check of an earlier format lacks what the pages show, and is made again.


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """What a spec makes of the files. `spec` is complete, as far as its faults allow."""

    spec: Spec
    profile: Profile
    counts: tuple[int, ...] = ()
    keys: dict[str, str] = {}
    notes: tuple[str, ...] = ()
    blocking_problem: str = ""
    rule_counts: tuple[int, ...] = ()
    proposed_keys: tuple[Field, ...] = ()
    sides: tuple[Side, ...] = SIDES

    @property
    def ready(self) -> bool:
        return not (self.profile.problem or self.blocking_problem)


def chosen_spec(project: Project) -> Spec:
    return msgspec.convert(project.spec, Spec)


@transaction.atomic
def save_spec(project: Project, user: User, spec: Spec, change: str) -> None:
    if project.one_file:
        spec = replace(spec, fields=on_both_sides(spec.fields))
    if spec != chosen_spec(project):
        project.spec = msgspec.to_builtins(spec)
        project.save(update_fields=["spec"])
        activity.record(project, user, "setup_changed", change=change)


def spec_for_run(project: Project) -> Spec:
    """The spec that the set-up page shows, or would show."""
    datafiles = current_files(project)
    if datafiles is None:
        raise InputError(no_files(project))
    job = _latest_job(project, datafiles)
    if job and job.state == Job.State.DONE:
        return check_of(job).spec
    return _with_fields(project, chosen_spec(project), datafiles)


def no_files(project: Project) -> str:
    wanted = "the file" if project.one_file else "both the census file and the survey file"
    return f"Upload {wanted} first."


def current_files(project: Project) -> list[DataFile] | None:
    found = [datafile for side in SIDES if (datafile := versions.current_file(project, side))]
    return found if len(found) == len(SIDES) else None


@transaction.atomic
def checking(project: Project, user: User, datafiles: list[DataFile], again: bool = False) -> Job:
    """The job that checks the present spec against the present files, started if need be.

    While a file is being given other ids, it is that job, which has to end first.
    """
    if changing := ids.under_way(project):
        return changing
    job = _latest_job(project, datafiles)
    if job and not (again and job.state in (Job.State.FAILED, Job.State.CANCELLED)):
        return job
    for outdated in project.jobs.filter(kind=KIND, state__in=Job.ACTIVE):
        jobs.cancel(outdated)
    numbers = [datafile.version for datafile in datafiles]
    subject = _subject(project, datafiles)
    return jobs.submit(project, user, KIND, subject=subject, versions=numbers, spec=project.spec)


def state(project: Project, **page: object) -> object:
    """What every set-up form is drawn from: the files, the spec and any change of ids."""
    changing = ids.under_way(project)
    return _subject(project, current_files(project) or []), changing and changing.pk


def check_of(job: Job) -> Check:
    return msgspec.convert(job.result, Check)


def last_check(project: Project) -> Job | None:
    return project.jobs.filter(kind=KIND, state=Job.State.DONE).order_by("pk").last()


def _subject(project: Project, datafiles: list[DataFile]) -> str:
    numbers = [(datafile.version, datafile.checksum) for datafile in datafiles]
    return hashlib.sha256(
        msgspec.json.encode([CHECK_FORMAT, numbers, chosen_spec(project)])
    ).hexdigest()


def _latest_job(project: Project, datafiles: list[DataFile]) -> Job | None:
    """The latest check, if it is of this spec and these files. It cancelled any earlier one."""
    job = project.jobs.filter(kind=KIND).order_by("pk").last()
    return job if job and job.args["subject"] == _subject(project, datafiles) else None


@jobs.handler(KIND, "Looking at the columns")
def _check(job: Job) -> jobs.Outcome:
    datafiles = [
        job.project.files.get(side=side, version=version)
        for side, version in zip(cycle(job.project.sides), job.args["versions"], strict=False)
    ]
    census, survey = map(versions.source_table, datafiles)
    chosen, proposal = msgspec.convert(job.args["spec"], Spec), propose_fields(census, survey)
    spec = _with_fields(job.project, chosen, datafiles, proposal)
    with suppress(InputError):  # The profile reports it.
        spec = with_fields_proposed(spec, census, survey)
    jobs.progress(job, 0.1)
    store = None if job.project.one_file else preparing.prepare_files(job, datafiles, spec)
    jobs.progress(job, 0.6)
    known = (standardised(store), household_counts(store)) if store else (None, None)
    check = Check(
        spec=spec,
        profile=profile(census, survey, spec.fields, *known),
        proposed_keys=tuple(field for field in proposal if field.role in KEY_ROLES),
        sides=job.project.sides,
    )
    if not check.profile.problem:
        jobs.progress(job, 0.8, "Counting each pass's pairs")
        check = _with_blocking(check, census, survey, prepared(store) if store else None)
    return msgspec.to_builtins(check)


def _with_blocking(
    check: Check, census: SourceTable, survey: SourceTable, ready: Prepared | None
) -> Check:
    def preview(spec: Spec) -> Blocking:
        if ready and spec is check.spec:
            return preview_prepared(ready)
        if check.sides == SIDES:
            return preview_blocking(census, survey, spec)
        return preview_duplicates(census, spec)

    try:
        found = preview(check.spec)
    except InputError as error:
        check = replace(check, blocking_problem=str(error), notes=check.profile.notes)
    else:
        return replace(
            check,
            spec=found.spec,
            counts=found.counts,
            keys=found.keys,
            notes=found.notes,
            rule_counts=found.rule_counts,
        )
    # The page still needs the keys on offer, so that the faulty pass can be mended.
    try:
        return replace(check, keys=preview(Spec(fields=check.spec.fields)).keys)
    except InputError:
        return check


def _with_fields(
    project: Project, spec: Spec, datafiles: list[DataFile], proposal: Sequence[Field] = ()
) -> Spec:
    """The spec with fields: the ids that the files have, and keys that no new batch has moved."""
    files, tables = BySide(*datafiles), list(map(versions.source_table, datafiles))
    fields = keys.with_ids(spec.fields or proposal or propose_fields(*tables), files)
    return replace(spec, fields=keys.as_last_run(project, fields, files, bool(spec.fields)))


def valid_passes(passes: Sequence[Pass]) -> tuple[Pass, ...]:
    """Each pass once, with the leftover passes after those whose leftovers they take."""
    if all(one.leftover for one in passes):
        raise InputError("Keep at least one pass that takes all the records.")
    return tuple(sorted(dict.fromkeys(passes), key=lambda one: one.leftover))


def choose_method(project: Project, user: User, method: Any, **rates: float) -> None:
    spec = chosen_spec(project)
    # Each method has passes of its own; the cascade is little else.
    chosen = replace(spec, method=method, passes=spec.passes * (method == spec.method), **rates)
    save_spec(project, user, chosen, "the method and error targets")


def load_spec(project: Project, user: User, spec: Spec) -> None:
    """Save a spec from elsewhere, if it fits the files. Ids stay those confirmed at upload."""
    given = on_both_sides(spec.fields) if project.one_file else spec.fields
    fields = [field for field in given if field.role != Role.ID]
    for side in SIDES:
        if datafile := versions.current_file(project, side):
            check_fields(fields, side, versions.source_table(datafile))
    save_spec(project, user, spec, "a spec was loaded")


def save_fields(project: Project, user: User, fields: tuple[Field, ...], change: str) -> None:
    fields = tuple(field for field in fields if field.census or not project.one_file)
    save_spec(project, user, replace(chosen_spec(project), fields=fields), change)
