"""Which areas each member works. They steer the queue, and are no bar to opening any case."""

from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction

from review.models import Assignment, Project
from review.services.storage import activity


def by_member(project: Project) -> dict[int, tuple[str, ...]]:
    """The areas of each member who has any, by the account's id."""
    current = project.assignments.filter(user__memberships__project=project).order_by("user")
    return {user: tuple(areas) for user, areas in current.values_list("user", "areas")}


@transaction.atomic
def assign(project: Project, manager: User, areas: Mapping[User, tuple[str, ...]]) -> None:
    """Give each of these members their areas, in place of those that they had."""
    project.lock()
    before = by_member(project)
    for user, theirs in areas.items():
        if theirs == before.get(user.pk, ()):
            continue
        project.assignments.filter(user=user).delete()
        if theirs:
            Assignment.objects.create(project=project, user=user, areas=list(theirs))
        named = ", ".join(theirs) or "none"
        activity.record(project, manager, "areas_assigned", account=user.username, areas=named)
