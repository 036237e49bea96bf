"""Adopting a finished run, or declining to."""

from django.contrib.auth.models import User
from django.db import transaction

from linkage.errors import InputError
from review.models import Project, Run
from review.services.accuracy import cutoffs
from review.services.storage import activity
from review.services.workflow.reopening import end_stranded_reviews, reopen_for_late_members


@transaction.atomic
def adopt(run: Run, user: User | None, keep_cutoffs: bool = False) -> None:
    """Make a run the one that clerks work on. Their decisions are the project's, and stay.

    It comes with its own cutoffs, unless it is to keep those in use.
    """
    run.project.lock()
    run.refresh_from_db(fields=["state"])  # It may have just been deleted.
    if not run.finished:
        raise InputError(f"{run} has no results, so it cannot be adopted.")
    previous = Project.objects.get(pk=run.project_id).adopted_run
    if Project.objects.filter(pk=run.project_id).exclude(adopted_run=run).update(adopted_run=run):
        activity.record(run.project, user, "run_adopted", run=run.number)
    if keep_cutoffs and previous and user:
        cutoffs.set_cutoffs(run, user, previous.cutoffs)
    run.project.adopted_run = run
    end_stranded_reviews(run.project, user)
    if previous:
        reopen_for_late_members(run.project, previous, user)


def decline(run: Run, user: User) -> None:
    """Note that a manager has looked at a run and kept the adopted one."""
    activity.record(run.project, user, "run_declined", run=run.number)
