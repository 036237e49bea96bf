"""Signing in and out, passwords, and the pages behind one-time links."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import forms, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy
from django.utils.translation import gettext, gettext_lazy, gettext_noop

from linkage.errors import InputError
from review.models import Identity, Invitation
from review.services.projects import identities, invitations
from review.views import languages, single_sign_on
from review.views.entering import enter, link_is_spent

PASSWORD_CHANGED = gettext_noop("Your password is changed.")
PASSWORD_HINT = gettext_lazy("At least 10 characters. A few unrelated words make a good one.")


class PlainPasswordHints:
    fields: dict[str, Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.help_text = PASSWORD_HINT if name.endswith("password1") else ""
            if name.endswith("password2"):
                field.label = gettext("The same password again")


class NewAccountForm(PlainPasswordHints, forms.UserCreationForm):
    def clean_username(self) -> str:
        name = super().clean_username()
        # Django has already refused a name that is taken, and gives None for it.
        if name and not identities.is_free(name):
            raise ValidationError(gettext("That name is kept for decisions that no person made."))
        return name


class NewPasswordForm(PlainPasswordHints, forms.SetPasswordForm):
    pass


class ChangePasswordForm(PlainPasswordHints, forms.PasswordChangeForm):
    pass


class NeedsPasswords:
    """A page whose form is refused where passwords are off."""

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not settings.PASSWORDS:
            return redirect(request.get_full_path())
        return super().post(request, *args, **kwargs)  # type: ignore[misc]


class SignIn(NeedsPasswords, views.LoginView):
    template_name = "accounts/sign_in.html"
    extra_context = {"has_accounts": lambda: User.objects.exists()}


class ChangePassword(NeedsPasswords, SuccessMessageMixin, views.PasswordChangeView):
    template_name = "accounts/password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("projects")
    success_message = PASSWORD_CHANGED

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        connected = Identity.objects.filter(user=self.request.user.pk).exists()
        return super().get_context_data(connected=connected, **kwargs)


@login_not_required
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    if invitation is None:
        return link_is_spent(request)
    posted = request.POST if request.method == "POST" else None
    form: Any = None
    joining = request.user.is_authenticated and not invitation.account
    if settings.PASSWORDS and invitation.account:
        form = NewPasswordForm(invitation.account, posted)
    elif settings.PASSWORDS and not joining:
        form = NewAccountForm(posted)
    if posted is not None and (joining or (form and form.is_valid())):
        account: Any = form.save(commit=False) if form else request.user
        return _redeem(request, invitation, account)
    context = {"invitation": invitation, "form": form, "joining": joining, "secret": secret}
    return render(request, "accounts/invitation.html", context)


def _redeem(request: HttpRequest, invitation: Invitation, account: User) -> HttpResponse:
    try:
        invitations.redeem(invitation, account)
    except InputError:
        return link_is_spent(request)
    enter(request, account)
    if invitation.account:
        messages.success(request, PASSWORD_CHANGED)
    return redirect(invitation.issuer.project if invitation.issuer else "projects")


urlpatterns = [
    path("sign-in/", SignIn.as_view(), name="sign-in"),
    path("sign-in/sso/", single_sign_on.leave, name="sso"),
    path("sign-in/sso/return/", single_sign_on.come_back, name="sso-return"),
    path("sign-out/", login_not_required(views.LogoutView.as_view()), name="sign-out"),
    path("password/", ChangePassword.as_view(), name="password"),
    path("welcome/<str:secret>/", accept, name="invitation"),
    *languages.urlpatterns,
]
