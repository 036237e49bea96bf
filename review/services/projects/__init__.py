"""Creating and deleting projects, and changing who is in them."""

from django.contrib.auth.models import Permission, User
from django.db import connection, transaction

from linkage.errors import InputError
from review.models import AuditItem, Invitation, Job, Member, Project
from review.services import jobs
from review.services.runs import cache
from review.services.storage import activity, tables

RIGHT_TO_CREATE = {"content_type__app_label": "review", "codename": "add_project"}
"""The permission by which the managers of a deleted project can still start or restore one."""


def may_create(user: User) -> bool:
    """Whether the user may start projects, as the first account and managers may."""
    return (
        user.is_superuser
        or user.memberships.filter(role=Member.Role.MANAGER).exists()
        or user.user_permissions.filter(**RIGHT_TO_CREATE).exists()
    )


@transaction.atomic
def create(name: str, user: User, one_file: bool = False) -> Project:
    project = Project.objects.create(name=name, one_file=one_file)
    project.members.create(user=user, role=Member.Role.MANAGER)
    activity.record(project, user, "project_created", name=name)
    return project


@transaction.atomic
def configure(project: Project, user: User, **settings: object) -> None:
    if changed := {name: new for name, new in settings.items() if new != getattr(project, name)}:
        Project.objects.filter(pk=project.pk).update(**changed)
        activity.record(project, user, "settings_changed", **changed)


def delete(project: Project, user: User) -> None:
    """Remove a project's rows and files, once no worker could write them back."""
    for job in project.jobs.filter(state__in=Job.ACTIVE):
        jobs.cancel(job)
    folder = project.folder
    with transaction.atomic():
        # A job that ended just now may have begun another, as a run does to store its pairs.
        begun = project.lock().jobs.filter(state__in=Job.ACTIVE)
        if begun.exists() or jobs.steps_in_hand().filter(job__project=project).exists():
            raise InputError(
                "A worker is still busy with this project. It has been told to stop; try again in "
                "a moment."
            )
        activity.record(None, user, "project_deleted", name=project.name)
        for manager in project.members.filter(role=Member.Role.MANAGER):
            manager.user.user_permissions.add(Permission.objects.get(**RIGHT_TO_CREATE))
        project.delete()
    cache.forget(folder)
    tables.delete_folder(folder)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        # Until now the erased pages are only in the log, beside older copies of them.
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")


@transaction.atomic
def set_role(member: Member, role: str | None, by: User) -> None:
    """Change a member's role, or with None remove them. Their decisions stay; their leases end."""
    project = member.project.lock()
    other_managers = project.members.filter(role=Member.Role.MANAGER).exclude(pk=member.pk)
    if role != Member.Role.MANAGER and not other_managers.exists():
        raise InputError("A project needs a manager. Make someone else one first.")
    if role != member.role:
        _end_manager_s_rights(member)
    if role is None:
        activity.record(project, by, "member_removed", account=member.user.username)
        project.leases.filter(holder=member.user).delete()
        in_hand = AuditItem.objects.filter(audit__project=project, clerk=member.user, answered=None)
        in_hand.update(clerk=None, leased_until=None)
        member.delete()
    elif role != member.role:
        activity.record(project, by, "role_changed", account=member.user.username, role=role)
        member.role = role
        member.save()


def _end_manager_s_rights(member: Member) -> None:
    """Withdraw for good the links that rest on the role, so that a promotion revives none."""
    member.invitations.all().delete()
    if member.is_manager:
        reach = {"issuer__user": member.user, "account__memberships__project": member.project}
        Invitation.objects.filter(**reach).delete()
        member.user.user_permissions.remove(Permission.objects.get(**RIGHT_TO_CREATE))
