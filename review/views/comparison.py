"""The comparison of methods, for managers."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from linkage.errors import InputError
from linkage.methods.published.catalogue import DESCRIPTIONS
from review.models import Job, Project
from review.services.workflow import compare_methods
from review.views.access import Request, manager_required


@manager_required
def page(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        try:
            compare_methods.start(project, request.user, request.POST.get("blocking") == "paper")
        except InputError as error:
            messages.error(request, str(error))
        return redirect("compare-methods", project.pk)

    done = compare_methods.latest(project, state=Job.State.DONE)
    context: dict[str, object] = {
        "basis": compare_methods.reference(project),
        "fewest_labels": compare_methods.FEWEST_LABELS,
        "job": compare_methods.latest(project),
        "done": done,
    }
    if done:
        table = compare_methods.comparison_of(done)
        most = max(row.true_links for row in table.rows)
        context["table"] = table
        context["some_link_none"] = not all(row.true_links for row in table.rows)
        context["rows"] = [
            {
                "row": row,
                "description": DESCRIPTIONS[row.method],
                "linked": 100 * row.linked,
                "load": 100 * row.load,
                "best": row.true_links == most > 0,
            }
            for row in table.rows
        ]
    return render(request, "comparison/page.html", context)


urlpatterns = [path("compare/", page, name="compare-methods")]
