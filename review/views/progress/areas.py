"""Assigning areas to members, beside the progress in each."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import redirect, render

from review.models import Project, Run
from review.services.cases import assignments
from review.services.cases.area_progress import by_area
from review.services.cases.worklists import Worklists
from review.services.runs.areas import Areas, areas_of, listed
from review.services.runs.index import index_of
from review.views.access import Request, manager_required, needs_run
from review.views.stale import unless_stale

LONGEST_LIST = 5000
"""Room for some five hundred clusters for one clerk."""


class AreasForm(forms.Form):
    """A list of areas for each member."""

    def __init__(self, data: Any, project: Project, areas: Areas) -> None:
        super().__init__(data)
        members = project.members.select_related("user").order_by("role", "user__username")
        self.users = {f"areas-{member.user_id}": member.user for member in members}
        self.areas, self.before = areas, assignments.by_member(project)
        for name, user in self.users.items():
            self.fields[name] = forms.CharField(
                label=user.username,
                initial=", ".join(self.before.get(user.pk, ())),
                max_length=LONGEST_LIST,
                required=False,
            )

    def clean(self) -> None:
        self.chosen: dict[User, tuple[str, ...]] = {}
        for name, user in self.users.items():
            if name in self.data and name in self.cleaned_data:
                self.chosen[user] = listed(self.cleaned_data[name])
                if unknown := self.areas.unknown(self.chosen[user]):
                    self.add_error(name, f"No record is in {', '.join(unknown)}.")


@manager_required
@unless_stale(assignments.by_member)
@needs_run("Progress")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    form = AreasForm(request.POST or None, project, areas_of(index_of(run)))
    if form.is_valid():
        assignments.assign(project, request.user, form.chosen)
        messages.success(request, "The areas are saved. Next case keeps to them from now on.")
        return redirect(request.get_full_path())
    lists = Worklists(request.member)
    context = {
        "form": form,
        "by_area": by_area(lists, request.GET.get("within", "")),
        "unassigned": lists.assigned and int(lists.unassigned(lists.queue.open).sum()),
        "empty": form.areas.unknown(area for own in lists.assigned.values() for area in own),
    }
    return render(request, "progress/areas.html", context)
