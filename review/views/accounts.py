"""Signing in and out, passwords, and the pages behind one-time links."""

from typing import Any

from axes.utils import reset as lift_lockout
from django.contrib import messages
from django.contrib.auth import forms, login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy

from linkage.errors import InputError
from review.models import Invitation
from review.services.projects import invitations

PASSWORD_HINT = "At least 10 characters. A few unrelated words make a good one."


class PlainPasswordHints:
    fields: dict[str, Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.help_text = PASSWORD_HINT if name.endswith("password1") else ""
            if name.endswith("password2"):
                field.label = "The same password again"


class NewAccountForm(PlainPasswordHints, forms.UserCreationForm):
    pass


class NewPasswordForm(PlainPasswordHints, forms.SetPasswordForm):
    pass


class ChangePasswordForm(PlainPasswordHints, forms.PasswordChangeForm):
    pass


class SignIn(views.LoginView):
    template_name = "accounts/sign_in.html"
    extra_context = {"has_accounts": lambda: User.objects.exists()}


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "accounts/password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("projects")
    success_message = "Your password is changed."


@login_not_required
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    if invitation is None:
        return render(request, "accounts/expired.html", status=404)
    posted = request.POST if request.method == "POST" else None
    form: Any = None
    if invitation.account:
        form = NewPasswordForm(invitation.account, posted)
    elif not request.user.is_authenticated:
        form = NewAccountForm(posted)
    if posted is not None and (form is None or form.is_valid()):
        account: Any = form.save(commit=False) if form else request.user
        return _redeem(request, invitation, account)
    return render(request, "accounts/invitation.html", {"invitation": invitation, "form": form})


def _redeem(request: HttpRequest, invitation: Invitation, account: User) -> HttpResponse:
    try:
        invitations.redeem(invitation, account)
    except InputError:
        return render(request, "accounts/expired.html", status=404)
    lift_lockout(username=account.username)
    login(request, account, backend="django.contrib.auth.backends.ModelBackend")
    if invitation.account:
        messages.success(request, "Your password is changed.")
    return redirect(invitation.issuer.project if invitation.issuer else "projects")


urlpatterns = [
    path("sign-in/", SignIn.as_view(), name="sign-in"),
    path("sign-out/", login_not_required(views.LogoutView.as_view()), name="sign-out"),
    path("password/", ChangePassword.as_view(), name="password"),
    path("welcome/<str:secret>/", accept, name="invitation"),
]
