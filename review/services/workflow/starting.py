"""Starting a run. `run_job` does the work."""

import msgspec
import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction

from linkage.core.sides import SIDES
from linkage.errors import InputError
from linkage.spec import Spec
from review.models import Job, Project, Run
from review.models.keys import next_number
from review.services import jobs
from review.services.files import versions
from review.services.runs.results import spec_of
from review.services.storage import activity, tables
from review.services.workflow import run_job, setup


@transaction.atomic
def start_run(
    project: Project, user: User | None, spec: Spec | None = None, labels: pa.Table | None = None
) -> Run:
    """Link the current files. `labels` has census_row, survey_row and match, in those files."""
    project.lock()
    if running := active_run(project):
        raise InputError(f"{running} is still going. Wait for it to finish, or cancel it.")
    census, survey = (versions.current_file(project, side) for side in SIDES)
    if census is None or survey is None:
        raise InputError(setup.no_files(project))
    run = Run.objects.create(
        project=project,
        number=next_number(project.runs),
        user=user,
        census_file=census,
        survey_file=survey,
        spec=msgspec.to_builtins(spec or setup.spec_for_run(project)),
        labels_used=0 if labels is None else len(labels),
    )
    if labels is not None and len(labels):
        tables.save_table(f"{run.folder}/labels.arrow", labels)
    kind = run_job.ONE_FILE_KIND if project.one_file else run_job.KIND
    run.job = jobs.submit(project, user, kind, run=run.pk)
    run.save(update_fields=["job"])
    activity.record(project, user, "run_started", run=run.number, method=spec_of(run).method)
    return run


def active_run(project: Project) -> Run | None:
    return project.runs.filter(state=Run.State.PENDING, job__state__in=Job.ACTIVE).first()
