"""Which account a person has, once an OpenID provider has said who they are.

An identity is its issuer and subject. It joins an account only through a one-time link or by
the wish of that account's owner, never because a name or an e-mail address is the same.
"""

import re
from dataclasses import dataclass
from itertools import count

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext

from linkage.deciding.rule import COMPUTER, RULE
from linkage.errors import InputError
from review.models import Identity, Invitation
from review.services.projects import invitations

LONGEST_NAME = 60


@dataclass(frozen=True)
class Visitor:
    """Someone for whom the provider vouches. `name` only suggests a new account's name."""

    issuer: str
    subject: str
    name: str


def account_of(visitor: Visitor) -> User | None:
    known = Identity.objects.filter(issuer=visitor.issuer, subject=visitor.subject).first()
    if known and not known.user.is_active:
        raise InputError(gettext("Your account here has been switched off."))
    return known.user if known else None


@transaction.atomic
def connect(account: User, visitor: Visitor) -> None:
    """Make the visitor the account's one identity."""
    if account_of(visitor) not in (None, account):
        raise InputError(gettext("You already sign in to another account here that way."))
    account.identities.all().delete()
    account.identities.create(issuer=visitor.issuer, subject=visitor.subject)
    Invitation.objects.filter(account=account).delete()


@transaction.atomic
def redeem(invitation: Invitation, visitor: Visitor) -> User:
    """Use a link up for the account that it resets, else the visitor's own, else a new one."""
    account = invitation.account or account_of(visitor)
    if account is None or invitation.account:
        account = account or User(username=_free_name(visitor.name))
        account.set_unusable_password()
    invitations.redeem(invitation, account)
    connect(account, visitor)
    return account


def _free_name(suggested: str) -> str:
    plain = re.sub(r"[^\w.+-]+", ".", User.normalize_username(suggested).partition("@")[0])
    stem = plain.strip(".")[:LONGEST_NAME] or "account"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if is_free(name))


def is_free(name: str) -> bool:
    """Whether a new account may have a name. Exports say `computer` or `rule` for no person."""
    taken = User.objects.filter(username__iexact=name).exists()
    return not taken and name.casefold() not in (COMPUTER, RULE)
