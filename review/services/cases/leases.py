"""Leases, which keep two clerks from being handed the same household."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from review.models import Lease, Member, Project

TERM = timedelta(minutes=10)


def active(project: Project) -> QuerySet[Lease]:
    return Lease.objects.filter(project=project, expires__gt=timezone.now())


def holders(project: Project) -> dict[int, int]:
    """Who has each leased case."""
    return dict(active(project).values_list("household", "holder"))


def holder(member: Member, household: int) -> str | None:
    """Who else is working on this case."""
    others = active(member.project).filter(household=household).exclude(holder=member.user_id)
    return others.values_list("holder__username", flat=True).first()


def take(member: Member, household: int, ahead: bool = False) -> bool:
    """Lease a case, unless someone else has it. A member has one on screen and one `ahead`."""
    now = timezone.now()
    leases = Lease.objects.filter(project=member.project)
    with transaction.atomic():
        earlier = Q(holder=member.user_id, ahead=ahead) & ~Q(household=household)
        leases.filter(earlier | Q(household=household, expires__lte=now)).delete()
        lease = Lease(
            project=member.project, household=household, holder_id=member.user_id, expires=now
        )
        Lease.objects.bulk_create([lease], ignore_conflicts=True)
        return renew(member, household, ahead)


def keep_only(member: Member, household: int | None) -> None:
    """Note which case is on the member's screen, if any, and free their others."""
    mine = Lease.objects.filter(project=member.project, holder=member.user_id)
    if household is not None:
        renew(member, household)
        mine = mine.exclude(household=household)
    mine.delete()


def release_ahead(member: Member, households: Collection[int]) -> bool:
    """Free one of these cases that someone else has only fetched ahead."""
    ahead = active(member.project).filter(ahead=True).exclude(holder=member.user_id)
    wanted = [key for key in ahead.values_list("household", flat=True) if key in households]
    return bool(wanted and ahead.filter(household=wanted[0]).delete()[0])


def renew(member: Member, household: int, ahead: bool = False) -> bool:
    mine = Lease.objects.filter(project=member.project, holder=member.user_id, household=household)
    return bool(mine.update(expires=timezone.now() + TERM, ahead=ahead))


def release(member: Member, household: int) -> None:
    Lease.objects.filter(
        project=member.project, holder=member.user_id, household=household
    ).delete()
