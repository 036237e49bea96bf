"""An account's tokens for the HTTP API."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy, gettext_noop
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.services.projects import tokens
from review.views.access import Request


class TokenForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=100,
        help_text=gettext_lazy("Such as “R on my laptop”."),
    )
    days = forms.IntegerField(
        label=gettext_lazy("Days until it expires"),
        min_value=1,
        max_value=tokens.LONGEST_DAYS,
        initial=30,
    )


def page(request: Request) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        try:
            secret = tokens.issue(request.user, **form.cleaned_data)
            form = TokenForm()
        except InputError as error:
            form.add_error("name", str(error))
    listed = tokens.live(request.user).order_by("-pk")
    return render(
        request, "accounts/tokens.html", {"form": form, "secret": secret, "tokens": listed}
    )


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    tokens.revoke(request.user, token_id)
    messages.success(request, gettext_noop("The token no longer works."))
    return redirect("tokens")


urlpatterns = [
    path("tokens/", page, name="tokens"),
    path("tokens/<int:token_id>/revoke/", revoke, name="revoke-token"),
]
