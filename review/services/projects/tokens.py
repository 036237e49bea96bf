"""Tokens, with which a script uses the HTTP API as an account."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from linkage.errors import InputError
from review.models import Token
from review.services.projects.invitations import digest_of

PREFIX = "hl_"
"""Lets a scanner of secrets know a token that was committed by mistake."""
LONGEST_DAYS = 365
USE_NOTED_EVERY = timedelta(minutes=1)


def live(user: User) -> QuerySet[Token]:
    """The account's tokens that still work. A new password ends all those made before it."""
    return Token.objects.filter(
        user=user, expires__gt=timezone.now(), password=digest_of(user.password)
    )


@transaction.atomic
def issue(user: User, name: str, days: int) -> str:
    """The secret of a new token. It is not kept, so it cannot be shown again."""
    Token.objects.filter(user=user).exclude(pk__in=live(user)).delete()
    secret = PREFIX + secrets.token_urlsafe(32)
    facts = {
        "digest": digest_of(secret),
        "password": digest_of(user.password),
        "expires": timezone.now() + timedelta(days=days),
    }
    if not Token.objects.get_or_create(user=user, name=name, defaults=facts)[1]:
        raise InputError(
            gettext("You already have a token called “%(name)s”. Revoke it, or use another name.")
            % {"name": name}
        )
    return secret


def revoke(user: User, token_id: int) -> None:
    Token.objects.filter(user=user, pk=token_id).delete()


def account_of(secret: str) -> User | None:
    token = Token.objects.select_related("user").filter(digest=digest_of(secret)).first()
    if not (token and token.user.is_active and live(token.user).filter(pk=token.pk).exists()):
        return None
    if not token.used or token.used < timezone.now() - USE_NOTED_EVERY:
        Token.objects.filter(pk=token.pk).update(used=timezone.now())
    return token.user
