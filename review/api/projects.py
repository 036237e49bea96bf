"""Projects and their jobs."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from review.api.access import ANY_ACCOUNT, MANAGERS, MEMBERS, require
from review.api.errors import answers
from review.api.schemas import CountsOut, Given, JobOut, Name
from review.models import Job, Member
from review.services import jobs, projects
from review.services.decisions import visibility
from review.services.projects.archive import restoring
from review.views.access import Request

router = Router(auth=MANAGERS, tags=["Projects"])


class NewProject(Given):
    name: Name
    one_file: bool = Field(
        False, description="Find the duplicates in one file, sent as the census."
    )


class ProjectOut(Schema):
    """A project, and the account's role in it."""

    id: int = Field(validation_alias="project.pk")
    name: str = Field(validation_alias="project.name")
    one_file: bool = Field(validation_alias="project.one_file")
    created: datetime = Field(validation_alias="project.created")
    adopted_run: int | None = Field(None, validation_alias="project.adopted_run.number")
    role: Member.Role


class ProjectDetail(ProjectOut):
    """A clerk's `counts` leave out the answers that await a blind second review."""

    counts: CountsOut | None

    @staticmethod
    def resolve_counts(member: Member) -> Any:
        return member.project.adopted_run and visibility.statuses_for(member).counts


@router.get("/projects", auth=ANY_ACCOUNT, response=answers(list[ProjectOut]))
def list_projects(request: Request) -> QuerySet[Member]:
    memberships = request.user.memberships.exclude(project__in=restoring.failures())
    return memberships.select_related("project__adopted_run").order_by("project")


@router.post("/projects", auth=ANY_ACCOUNT, response=answers(ProjectOut, 201))
def create_project(request: Request, body: NewProject) -> Status:
    require(projects.may_create(request.user))
    return Status(201, projects.create(body.name, request.user, body.one_file).members.get())


@router.get("/projects/{int:project_id}", auth=MEMBERS, response=answers(ProjectDetail))
def read_project(request: Request, project_id: int) -> Member:
    return request.member


@router.delete("/projects/{int:project_id}", response=answers(None, 204))
def delete_project(request: Request, project_id: int) -> Status:
    """Delete the project with all its files and decisions. This cannot be undone."""
    projects.delete(request.member.project, request.user)
    return Status(204, None)


@router.get("/projects/{int:project_id}/jobs/{int:job_id}", response=answers(JobOut))
def read_job(request: Request, project_id: int, job_id: int) -> Job:
    return get_object_or_404(request.member.project.jobs, pk=job_id)


@router.post("/projects/{int:project_id}/jobs/{int:job_id}/cancel", response=answers(JobOut))
def cancel_job(request: Request, project_id: int, job_id: int) -> Job:
    jobs.cancel(read_job(request, project_id, job_id))
    return read_job(request, project_id, job_id)
