"""Creating and deleting projects, and changing who is in them."""

from django.contrib.auth.models import User
from django.db import transaction

from linkage.errors import InputError
from review.models import Member, Project
from review.services import history, storage


def may_create(user: User) -> bool:
    """The first account and managers start projects; clerks only join them."""
    return user.is_superuser or user.memberships.filter(role=Member.Role.MANAGER).exists()


@transaction.atomic
def create(name: str, user: User) -> Project:
    project = Project.objects.create(name=name)
    project.members.create(user=user, role=Member.Role.MANAGER)
    history.record(project, user, "project_created", name=name)
    return project


@transaction.atomic
def delete(project: Project, user: User) -> None:
    folder = project.folder
    history.record(None, user, "project_deleted", name=project.name)
    project.delete()
    transaction.on_commit(lambda: storage.delete_folder(folder))


@transaction.atomic
def set_role(member: Member, role: str | None, by: User) -> None:
    """Change a member's role, or with None remove them. Their decisions stay."""
    project = Project.objects.select_for_update().get(pk=member.project_id)
    other_managers = project.members.filter(role=Member.Role.MANAGER).exclude(pk=member.pk)
    if role != Member.Role.MANAGER and not other_managers.exists():
        raise InputError("A project needs a manager. Make someone else one first.")
    if role is None:
        history.record(project, by, "member_removed", account=member.user.username)
        member.delete()
    elif role != member.role:
        history.record(project, by, "role_changed", account=member.user.username, role=role)
        member.role = role
        member.save()
