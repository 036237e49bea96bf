"""Leases, which keep two clerks from being handed the same household."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from review.models import Lease, Member, Project

TERM = timedelta(minutes=10)


def active(project: Project) -> QuerySet[Lease]:
    return Lease.objects.filter(project=project, expires__gt=timezone.now())


def held_by_others(member: Member) -> list[int]:
    others = active(member.project).exclude(holder=member.user_id)
    return list(others.values_list("household", flat=True))


def holder(member: Member, household: int) -> str | None:
    """Who else is working on this case."""
    others = active(member.project).filter(household=household).exclude(holder=member.user_id)
    return others.values_list("holder__username", flat=True).first()


def take(member: Member, household: int, keep: Iterable[int] = ()) -> bool:
    """Take or renew a lease, unless someone else has it, and give up all others but `keep`."""
    now = timezone.now()
    leases = Lease.objects.filter(project=member.project)
    with transaction.atomic():
        mine = Q(holder=member.user_id) & ~Q(household__in=[household, *keep])
        leases.filter(mine | Q(household=household, expires__lte=now)).delete()
        lease = Lease(
            project=member.project, household=household, holder_id=member.user_id, expires=now
        )
        Lease.objects.bulk_create([lease], ignore_conflicts=True)
        return renew(member, household)


def release_ahead(member: Member) -> bool:
    """Free a case that someone else has only fetched ahead, which is the later of their two."""
    others = active(member.project).exclude(holder=member.user_id).values("holder")
    ahead = others.annotate(held=Count("id"), last=Max("id")).filter(held__gt=1)
    latest = ahead.order_by("last").values_list("last", flat=True).first()
    return latest is not None and bool(Lease.objects.filter(pk=latest).delete()[0])


def renew(member: Member, household: int) -> bool:
    mine = Lease.objects.filter(project=member.project, holder=member.user_id, household=household)
    return bool(mine.update(expires=timezone.now() + TERM))


def release(member: Member, household: int) -> None:
    Lease.objects.filter(
        project=member.project, holder=member.user_id, household=household
    ).delete()
