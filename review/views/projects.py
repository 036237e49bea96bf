"""A project's overview."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from review.models import Project
from review.views.access import Request, member_required


@member_required
def overview(request: Request, project: Project) -> HttpResponse:
    return render(request, "base.html")


urlpatterns = [path("", overview, name="overview")]
