"""The spec, runs and cutoffs."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Body, Field, Path, Router, Schema, Status

from linkage.errors import InputError
from linkage.results import Cutoffs
from linkage.spec import Spec
from review.api.access import MANAGERS, MEMBERS, locked, require
from review.api.errors import answers
from review.api.schemas import CountsOut, Given, JobOut
from review.models import Job, Run
from review.services.accuracy import cutoffs
from review.services.decisions import status, visibility
from review.services.projects import disk_use
from review.services.runs import results
from review.services.workflow import adopting, setup, starting
from review.views.access import Request
from review.views.accuracy.cutoffs import FURTHEST

router = Router(auth=MANAGERS, tags=["Runs"])
Json = dict[str, Any]
Weight = Annotated[float, Field(ge=-FURTHEST, le=FURTHEST)]


class CheckOut(Schema):
    """Once `job` is done, `spec` is complete, and `problem` says what would stop a run."""

    job: JobOut
    spec: Json | None = None
    problem: str | None = None
    notes: list[str] = []


class RunOut(Schema):
    number: int
    state: Run.State
    created: datetime
    job: JobOut | None
    adopted: bool
    storing_pairs: bool = Field(description="It is finished, but not yet in `candidate_pairs`.")

    @staticmethod
    def resolve_adopted(run: Run) -> bool:
        return run.pk == run.project.adopted_run_id


class RunDetail(RunOut):
    """Once it is finished, `report` has the complete spec, the fit, and warnings and notes."""

    report: Json | None

    @staticmethod
    def resolve_report(run: Run) -> Json | None:
        return msgspec.to_builtins(results.report_of(run)) if run.finished else None


class AdoptIn(Given):
    keep_cutoffs: bool = Field(False, description="Keep those in use, in place of the run's own.")


class CutoffsIn(Given):
    run: int = Field(description="The adopted run's number, as weights differ between runs.")
    upper: Weight
    lower: Weight


class CutoffsOut(Schema):
    run: int
    upper: float
    lower: float
    counts: CountsOut


@router.get("/spec", response=answers(Json))
def read_spec(request: Request, project_id: Path[int]) -> Json:
    """The choices that managers have made. What they leave open is proposed at each run."""
    return msgspec.to_builtins(setup.chosen_spec(request.member.project))


@router.put("/spec", response=answers(Json))
def set_spec(request: Request, project_id: Path[int], body: Body[Json]) -> Json:
    """The body is a spec file, as `hearthlink link --save-spec` writes it."""
    with locked(request) as project:
        setup.load_spec(project, request.user, Spec.from_json(request.body))
    return read_spec(request, project_id)


@router.post("/spec/check", response=answers(CheckOut))
def check_spec(request: Request, project_id: Path[int]) -> Json:
    """Complete the spec and check it against the files. Asking again gives the same job."""
    project = request.member.project
    datafiles = setup.current_files(project)
    if datafiles is None:
        raise InputError("Upload the project's files first.")
    job = setup.checking(project, request.user, datafiles, again=True)
    if job.state != Job.State.DONE:
        return {"job": job}
    check = setup.check_of(job)
    problem = check.profile.problem or check.blocking_problem or None
    spec = msgspec.to_builtins(check.spec)
    return {"job": job, "spec": spec, "problem": problem, "notes": check.notes}


@router.get("/runs", response=answers(list[RunOut]))
def list_runs(request: Request, project_id: Path[int]) -> QuerySet[Run]:
    return request.member.project.runs.select_related("job").order_by("number")


@router.post("/runs", response=answers(RunOut, 202))
def start_run(request: Request, project_id: Path[int]) -> Status:
    """Link the current files. A project's first run is adopted when it finishes."""
    return Status(202, starting.start_run(request.member.project, request.user))


@router.get("/runs/{int:number}", response=answers(RunDetail))
def read_run(request: Request, project_id: Path[int], number: int) -> Run:
    return get_object_or_404(request.member.project.runs, number=number)


@router.delete("/runs/{int:number}", response=answers(None, 204))
def delete_run(request: Request, project_id: Path[int], number: int) -> Status:
    """Delete the results of a run that is not adopted, and on which nothing rests."""
    run = read_run(request, project_id, number)
    if run.state == Run.State.PENDING:
        raise InputError(f"{run} has no results to delete. To stop it, cancel its job.")
    disk_use.delete_run(run, request.user)
    return Status(204, None)


@router.post("/runs/{int:number}/adopt", response=answers(RunOut))
def adopt_run(
    request: Request, project_id: Path[int], number: int, body: AdoptIn | None = None
) -> Run:
    """Make this the run that clerks work on. Their decisions stand."""
    run = read_run(request, project_id, number)
    adopting.adopt(run, request.user, bool(body and body.keep_cutoffs))
    return run


@router.get("/cutoffs", auth=MEMBERS, response=answers(CutoffsOut))
def read_cutoffs(request: Request, project_id: Path[int]) -> Json:
    require(request.member.sets_cutoffs)
    run = status.adopted_run(request.member.project)
    counts = visibility.statuses_for(request.member).counts
    return {"run": run.number, "upper": run.upper, "lower": run.lower, "counts": counts}


@router.put("/cutoffs", auth=MEMBERS, response=answers(CutoffsOut))
def set_cutoffs(request: Request, project_id: Path[int], body: CutoffsIn) -> Json:
    require(request.member.sets_cutoffs)
    with locked(request) as project:
        run = status.adopted_run(project)
        if body.run != run.number:
            raise InputError(f"{run} is the adopted run now. Nothing was saved.")
        cutoffs.set_cutoffs(run, request.user, Cutoffs(body.upper, body.lower))
    return read_cutoffs(request, project_id)
