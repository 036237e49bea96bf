"""What signing in by a password's link and by single sign-on have in common."""

from axes.utils import reset as lift_lockout
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def enter(request: HttpRequest, account: User) -> None:
    """Sign in someone who has shown, otherwise than by its password, that the account is theirs."""
    lift_lockout(username=account.username)
    login(request, account, backend="django.contrib.auth.backends.ModelBackend")


def link_is_spent(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/expired.html", status=404)
