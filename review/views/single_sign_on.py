"""Going to the OpenID provider and coming back: to sign in, use a link or connect an account."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext, gettext_noop
from django.views.decorators.http import require_GET, require_POST

from linkage.errors import InputError
from review.server import openid
from review.services.projects import identities, invitations
from review.views.access import Request
from review.views.entering import enter, link_is_spent

ERRAND = "single sign-on"
"""The session's note of why the browser was sent to the provider."""


@login_not_required
@require_POST
def leave(request: Request) -> HttpResponse:
    if not settings.OIDC:
        return redirect("sign-in")
    errand: dict[str, Any] = {"next": request.POST.get("next", "")}
    if "secret" in request.POST:
        if (invitation := invitations.find(request.POST["secret"])) is None:
            return link_is_spent(request)
        errand["invitation"] = invitation.digest
    elif "connect" in request.POST and request.user.is_authenticated:
        if not _is_owner(request):
            messages.error(
                request, gettext_noop("That is not your password, so nothing was connected.")
            )
            return redirect("password")
        errand["connect"] = request.user.pk
    # On a shared computer, whoever the provider remembers must not be bound to an account.
    binds = "invitation" in errand or "connect" in errand
    way_back = request.build_absolute_uri(settings.PUBLIC_URL + reverse("sso-return"))
    try:
        url, state = openid.departure(request, way_back, **({"prompt": "login"} if binds else {}))
    except InputError as error:
        return _failed(request, error)
    request.session[ERRAND] = errand | {"state": state}
    # Browsers hold a form's redirects to the policy's form-action, and a provider may redirect
    # anywhere. A page that moves on by itself lets that rule stay at 'self'.
    response = render(request, "accounts/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@login_not_required
@require_GET
def come_back(request: Request) -> HttpResponse:
    errand = request.session.get(ERRAND)
    if not settings.OIDC or errand is None:
        return redirect("projects" if request.user.is_authenticated else "sign-in")
    try:
        # A refusal signs nobody in, and some providers send it without the state.
        if "error" not in request.GET and request.GET.get("state") != errand["state"]:
            raise InputError(
                gettext("That sign-in was begun in another tab, or too long ago. Try again.")
            )
        del request.session[ERRAND]
        claims = openid.claims(request)
        name = claims.get("preferred_username") or claims.get("email") or claims.get("name") or ""
        return _finish(request, errand, identities.Visitor(claims["iss"], claims["sub"], str(name)))
    except InputError as error:
        return _failed(request, error)


def _finish(request: Request, errand: dict[str, Any], visitor: identities.Visitor) -> HttpResponse:
    if "invitation" in errand:
        if (invitation := invitations.find_by_digest(errand["invitation"])) is None:
            return link_is_spent(request)
        enter(request, identities.redeem(invitation, visitor))
        return redirect(invitation.issuer.project if invitation.issuer else "projects")
    if "connect" in errand and errand["connect"] == request.user.pk:
        identities.connect(request.user, visitor)
        messages.success(request, gettext_noop("Your account is connected."))
        return redirect("password")
    if (account := identities.account_of(visitor)) is None:
        raise InputError(
            gettext(
                "No account here is yours yet. Open the link that a manager gave you, or "
                "ask for one."
            )
        )
    enter(request, account)
    onward = errand["next"]
    safe = onward.startswith("/") and url_has_allowed_host_and_scheme(onward, None)
    return redirect(onward if safe else "projects")


def _is_owner(request: Request) -> bool:
    """Whether the password was given, so that a session left open cannot add a way in."""
    password = request.POST.get("password", "")
    return authenticate(request, username=request.user.username, password=password) is not None


def _failed(request: Request, error: InputError) -> HttpResponse:
    return render(request, "accounts/not_signed_in.html", {"reason": error}, status=400)
