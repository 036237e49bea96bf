"""What a project takes on disk, and deleting the runs that nothing needs."""

import shutil
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ForeignObjectRel, Model

from linkage.errors import InputError
from review.models import CutoffChange, Job, Pair, Project, Run
from review.models.decisions import DecisionEvent
from review.services import jobs
from review.services.runs import cache, results
from review.services.storage import activity, tables
from review.services.workflow import stored_pairs

PARTS = {
    "files": "Uploaded data, in every version",
    "runs": "Runs",
    "releases": "Releases",
    "tmp": "Uploads, exports, the archive and work in progress",
}
GO_WITH_THE_RUN: tuple[type[Model], ...] = (Pair, CutoffChange)


class RunUse(NamedTuple):
    run: Run
    bytes: int
    pairs: int
    needed: str
    """Why the run must stay, or "" if it can go."""


def parts(project: Project) -> dict[str, int]:
    """The bytes of the project's files, by what they hold."""
    sizes = {label: tables.size_of(f"{project.folder}/{name}") for name, label in PARTS.items()}
    rest = max(tables.size_of(project.folder) - sum(sizes.values()), 0)
    return sizes | {"Audits and the truth file": rest}


def free_bytes() -> int:
    return shutil.disk_usage(tables.path_of("")).free


def runs(project: Project) -> list[RunUse]:
    needed = _needed(project)
    return [
        RunUse(run, tables.size_of(run.folder), _pairs(run), needed.get(run.pk, ""))
        for run in project.runs.filter(state=Run.State.FINISHED).order_by("-number")
    ]


def delete_run(run: Run, user: User) -> None:
    """Remove a run's pairs and tables. Its row stays, so that its number is never used again."""
    with transaction.atomic():
        project = run.project.lock()
        if not project.runs.filter(pk=run.pk, state=Run.State.FINISHED).exists():
            return
        if reason := _needed(project).get(run.pk):
            raise InputError(f"{run} cannot be deleted. {reason}.")
        # A step goes on for a moment after its job is cancelled, and may be storing pairs.
        storing = jobs.steps_in_hand().filter(job__in=stored_pairs.jobs_of(run))
        if project.jobs.filter(state__in=Job.ACTIVE).exists() or storing.exists():
            raise InputError("Work that is under way may be reading it. Try again when that ends.")
        project.runs.filter(pk=run.pk).update(state=Run.State.DELETED, storing_pairs=False)
        run.cutoff_changes.all().delete()
        activity.record(project, user, "run_deleted", run=run.number)
    cache.forget(run.folder)
    tables.delete_folder(run.folder)
    stored_pairs.delete(run)


def _pairs(run: Run) -> int:
    return len(results.run_table(run, "pairs"))


def _needed(project: Project) -> dict[int, str]:
    """Why runs must stay, by their ids. A row of any model that refers to a run keeps it."""
    reasons = {}
    ids = list(project.runs.values_list("pk", flat=True))
    for relation in Run._meta.get_fields(include_hidden=True):
        model = relation.related_model
        if not isinstance(relation, ForeignObjectRel) or model in GO_WITH_THE_RUN:
            continue
        name = relation.field.name
        rows = relation.field.model._base_manager.filter(**{f"{name}__in": ids})
        what = "decision" if model is DecisionEvent else relation.field.model._meta.verbose_name
        for run_id in rows.values_list(name, flat=True).distinct():
            reasons[run_id] = f"At least one {what} rests on it"
    if project.adopted_run_id:
        reasons[project.adopted_run_id] = "It is the adopted run"
    return reasons
