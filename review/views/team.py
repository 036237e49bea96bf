"""A project's members, and the links that let people in."""

from django import forms
from django.conf import settings
from django.contrib import messages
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


class InvitationForm(forms.Form):
    label = forms.CharField(
        label="Who is it for?",
        help_text="Optional. It helps you tell unused links apart.",
        max_length=100,
        required=False,
    )
    role = forms.ChoiceField(choices=Member.Role.choices, widget=forms.RadioSelect, initial="clerk")


@manager_required
def team(request: Request, project: Project) -> HttpResponse:
    form = InvitationForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _page(request, project, form)
    link = invitation_path(invitations.join_secret(request.member, **form.cleaned_data))
    return _page(request, project, InvitationForm(), link)


@manager_required
@require_POST
def change_member(request: Request, project: Project, member_id: int) -> HttpResponse:
    member = get_object_or_404(project.members.select_related("user"), pk=member_id)
    action = request.POST.get("action")
    try:
        if action == "reset":
            link = invitation_path(invitations.reset_secret(request.member, member.user))
            return _page(request, project, InvitationForm(), link, member.user.username)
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


def _page(
    request: Request, project: Project, form: InvitationForm, link: str = "", resets: str = ""
) -> HttpResponse:
    context = {
        "form": form,
        "link": link and request.build_absolute_uri(settings.PUBLIC_URL + link),
        "public": bool(settings.PUBLIC_URL),
        "resets": resets,
        "managers": project.members.filter(role=Member.Role.MANAGER).count(),
        "members": project.members.select_related("user").order_by("-role", "user__username"),
        "invitations": invitations.unused(project).select_related("issuer__user").order_by("-pk"),
    }
    return render(request, "projects/team.html", context)


urlpatterns = [
    path("team/", team, name="team"),
    path("team/members/<int:member_id>/", change_member, name="change-member"),
    path("team/links/<int:invitation_id>/withdraw/", withdraw, name="withdraw-invitation"),
]
