"""Who may call what. A token has the roles that its account has at that moment."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest
from ninja.security import HttpBearer

from review.models import Member, Project
from review.services.projects import tokens
from review.views.access import Request, admit


class Token(HttpBearer):
    """Sets `request.user` and, where a role in the project is asked for, `request.member`."""

    def __init__(self, role: Member.Role | None = None) -> None:
        super().__init__()
        self.role = role

    def authenticate(self, request: HttpRequest, token: str) -> object:
        user = tokens.account_of(token)
        if user:
            request.user = user
            if self.role:
                assert request.resolver_match
                admit(request, request.resolver_match.kwargs["project_id"], self.role)
        return user


ANY_ACCOUNT, MEMBERS, MANAGERS = Token(), Token(Member.Role.CLERK), Token(Member.Role.MANAGER)


def require(allowed: bool) -> None:
    if not allowed:
        raise PermissionDenied


@contextmanager
def locked(request: Request) -> Iterator[Project]:
    """The project as it is now, which nobody else changes between a check and what rests on it."""
    with transaction.atomic():
        request.member.project = request.member.project.lock()
        yield request.member.project
