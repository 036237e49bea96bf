"""One-time links: for the first account, for joining a project and for a new password."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from linkage.errors import InputError
from review.models import Invitation, Member, Project
from review.services import projects
from review.services.storage import activity

Purpose = Invitation.Purpose
LIFE = {
    Purpose.FIRST_ACCOUNT: timedelta(days=1),
    Purpose.JOIN: timedelta(days=7),
    Purpose.RESET: timedelta(days=1),
}


def first_account_secret() -> str | None:
    """The secret of a link that creates the first account, if there is none yet."""
    return None if User.objects.exists() else _issue(Purpose.FIRST_ACCOUNT)


@transaction.atomic
def join_secret(manager: Member, role: str, label: str = "") -> str:
    named = {"for": label} if label else {}
    activity.record(manager.project, manager.user, "invitation_made", role=role, **named)
    return _issue(Purpose.JOIN, issuer=manager, role=role, label=label)


@transaction.atomic
def reset_secret(manager: Member, account: User) -> str:
    if refusal := reset_refusal(manager, account):
        raise InputError(refusal)
    Invitation.objects.filter(account=account).delete()
    activity.record(manager.project, manager.user, "password_link_made", account=account.username)
    return _issue(Purpose.RESET, issuer=manager, account=account, label=account.username[:100])


@transaction.atomic
def operator_reset_secret(account: User) -> str:
    """A reset link from whoever runs the server, who may reset any account."""
    Invitation.objects.filter(account=account).delete()
    return _issue(Purpose.RESET, account=account)


class EndResetLinks:
    """Ends an account's reset links when its password changes, by whatever page or command.

    It is listed among the password validators, as those are whom Django tells of a change.
    """

    def validate(self, password: str, user: User | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return ""

    def password_changed(self, password: str, user: User | None = None) -> None:
        if user is not None:
            Invitation.objects.filter(account=user).delete()


def reset_refusal(manager: Member, account: User) -> str | None:
    """Why a manager may not reset this password, if it would gain them any access."""
    managed = manager.user.memberships.filter(role=Member.Role.MANAGER).values("project")
    if not account.memberships.filter(project=manager.project).exists():
        return f"{account.username} is not in this project."
    if account.is_superuser or account.memberships.exclude(project__in=managed).exists():
        return (
            f"{account.username} has access beyond the projects that you manage. Whoever runs "
            "the server can make the link with “hearthlink resetlink”."
        )
    return None


def unused(project: Project) -> QuerySet[Invitation]:
    return Invitation.objects.filter(issuer__project=project, expires__gt=timezone.now())


def find(secret: str) -> Invitation | None:
    return find_by_digest(digest_of(secret))


def find_by_digest(digest: str) -> Invitation | None:
    """The invitation, if it still holds: its issuer's right to make it is checked again."""
    live = Invitation.objects.filter(digest=digest, expires__gt=timezone.now())
    invitation = live.select_related("issuer__project", "account").first()
    if invitation is None:
        return None
    if invitation.issuer is None:
        return invitation if invitation.account or not User.objects.exists() else None
    if not invitation.issuer.is_manager:
        return None
    if invitation.account and reset_refusal(invitation.issuer, invitation.account):
        return None
    return invitation


@transaction.atomic
def redeem(invitation: Invitation, account: User) -> None:
    """Use the link up, saving `account`: a new one, or one with its new password set."""
    used, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not used:
        raise InputError("This link has just been used.")
    account.is_superuser |= invitation.purpose == Purpose.FIRST_ACCOUNT
    account.save()
    if invitation.purpose == Purpose.RESET:
        # A reset takes an account back, so it leaves no other way in.
        account.identities.all().delete()
    if invitation.issuer is None:
        return
    project = invitation.issuer.project
    if invitation.purpose == Purpose.RESET:
        activity.record(project, account, "password_reset")
        return
    member, _ = project.members.get_or_create(user=account, defaults={"role": invitation.role})
    if invitation.role == Member.Role.MANAGER and not member.is_manager:
        projects.set_role(member, invitation.role, invitation.issuer.user)
    activity.record(project, account, "member_joined", role=member.role)
    # A reset link that was fair when made must not open the project just joined.
    Invitation.objects.filter(account=account).delete()


def _issue(purpose: Purpose, **fields: Any) -> str:
    secret = secrets.token_urlsafe(24)
    expires = timezone.now() + LIFE[purpose]
    Invitation.objects.create(digest=digest_of(secret), purpose=purpose, expires=expires, **fields)
    return secret


def digest_of(secret: str) -> str:
    """What is stored in place of a secret."""
    return hashlib.sha256(secret.encode()).hexdigest()
