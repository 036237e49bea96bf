"""A project's members, and the links that let people in."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.models import Member, Project
from review.screens.links import invitation_path
from review.services import projects
from review.services.projects import invitations
from review.views.access import Request, manager_required
from review.views.stale import unless_stale

NEW_LINK, NEW_LINK_SECONDS = "hearthlink-link", 60
MOST_LINKS, LONGEST_LABEL = 60, 100
"""A batch's secrets travel in one cookie, which must fit a proxy's buffer for headers."""


class InvitationForm(forms.Form):
    label = forms.CharField(
        label="Who is it for?",
        help_text="Optional. For several people, put one name on each line: each gets a link.",
        widget=forms.Textarea(attrs={"rows": 3}),
        required=False,
    )
    role = forms.ChoiceField(choices=Member.Role.choices, widget=forms.RadioSelect, initial="clerk")

    def clean_label(self) -> list[str]:
        """The name for each link. No name at all asks for one link."""
        names = [" ".join(line.split()) for line in self.cleaned_data["label"].splitlines()]
        names = list(filter(None, names))
        if len(names) > MOST_LINKS or any(len(name) > LONGEST_LABEL for name in names):
            raise forms.ValidationError(
                f"Give at most {MOST_LINKS} names, each of at most {LONGEST_LABEL} characters."
            )
        return names or [""]


@manager_required
def team(request: Request, project: Project) -> HttpResponse:
    form = InvitationForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _page(request, project, form)
    role, names = form.cleaned_data["role"], form.cleaned_data["label"]
    with transaction.atomic():
        secrets = [invitations.join_secret(request.member, role, name) for name in names]
    return _show_links(request, *secrets)


def _role(project: Project, member_id: int) -> str | None:
    return project.members.filter(pk=member_id).values_list("role", flat=True).first()


@manager_required
@require_POST
@unless_stale(_role, "team")
def change_member(request: Request, project: Project, member_id: int) -> HttpResponse:
    member = get_object_or_404(project.members.select_related("user"), pk=member_id)
    action = request.POST.get("action")
    try:
        if action == "reset":
            return _show_links(request, invitations.reset_secret(request.member, member.user))
        if action == "remove":
            projects.set_role(member, None, request.user)
            messages.success(request, f"{member.user} is removed. Their decisions stay.")
        elif action in Member.Role.values:
            projects.set_role(member, action, request.user)
            messages.success(request, f"{member.user} is now a {action}.")
        if member.user == request.user:
            return redirect("projects")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("team", project.pk)


@manager_required
@require_POST
def withdraw(request: Request, project: Project, invitation_id: int) -> HttpResponse:
    invitations.unused(project).filter(pk=invitation_id).delete()
    messages.success(request, "That link no longer works.")
    return redirect("team", project.pk)


def _show_links(request: Request, *secrets: str) -> HttpResponse:
    """Redirect, so that reloading makes no new link.

    The secrets go to the next page in a cookie, as the session would put them in the database.
    """
    response = redirect("team", request.member.project_id)
    response.set_cookie(
        NEW_LINK,
        ".".join(secrets),
        max_age=NEW_LINK_SECONDS,
        path=response["Location"],
        secure=request.is_secure(),
        httponly=True,
        samesite="Strict",
    )
    return response


def _page(request: Request, project: Project, form: InvitationForm) -> HttpResponse:
    secrets = request.COOKIES.get(NEW_LINK, "")
    links = [
        (made, request.build_absolute_uri(settings.PUBLIC_URL + invitation_path(secret)))
        for secret in filter(None, secrets.split(".")[:MOST_LINKS])
        if (made := invitations.find(secret)) and made.issuer == request.member
    ]
    made, link = links[0] if links else (None, "")
    context = {
        "form": form,
        "link": link,
        "batch": links if len(links) > 1 else [],
        "public": bool(settings.PUBLIC_URL),
        "resets": made and made.account,
        "managers": project.members.filter(role=Member.Role.MANAGER).count(),
        "members": project.members.select_related("user").order_by("-role", "user__username"),
        "invitations": invitations.unused(project).select_related("issuer__user").order_by("-pk"),
    }
    response = render(request, "projects/team.html", context)
    if secrets:
        response.delete_cookie(NEW_LINK, path=request.path, samesite="Strict")
    return response


urlpatterns = [
    path("team/", team, name="team"),
    path("team/members/<int:member_id>/", change_member, name="change-member"),
    path("team/links/<int:invitation_id>/withdraw/", withdraw, name="withdraw-invitation"),
]
