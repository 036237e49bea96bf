"""The list of projects, and the health check."""

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from review.models import Event, Project
from review.services import projects
from review.services.projects.archive import restoring
from review.services.storage import tables
from review.views.access import Request


class NewProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name", "one_file"]
        labels = {
            "name": gettext_lazy("Project name"),
            "one_file": gettext_lazy("Find the duplicates in one file"),
        }
        help_texts = {
            "name": gettext_lazy("Such as “2030 post-enumeration survey”."),
            "one_file": gettext_lazy(
                "Otherwise it links a survey to a census. This cannot be changed later."
            ),
        }


def home(request: Request) -> HttpResponse:
    may_create = projects.may_create(request.user)
    form = NewProjectForm(request.POST if request.method == "POST" else None)
    if form.is_bound and not may_create:
        raise PermissionDenied
    if form.is_valid():
        return redirect(projects.create(user=request.user, **form.cleaned_data))
    deletions = Event.objects.filter(project=None).select_related("user").order_by("-pk")
    memberships = request.user.memberships.select_related("project__adopted_run").exclude(
        project__in=restoring.failures()
    )
    context = {
        "form": form,
        "may_create": may_create,
        "memberships": memberships.order_by("-project__created"),
        "undeleted": [name for name in tables.undeleted() if may_create and name.count("/") == 1],
        "deletions": deletions
        if request.user.is_superuser
        else deletions.filter(user=request.user),
    }
    return render(request, "projects/list.html", context)


@require_POST
def create_demo(request: Request) -> HttpResponse:
    from review.services.projects import demo

    if not projects.may_create(request.user):
        raise PermissionDenied
    return redirect(demo.create(request.user))


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    Project.objects.exists()
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [
    path("", home, name="projects"),
    path("demo/", create_demo, name="create-demo"),
    path("healthz", health, name="health"),
]
