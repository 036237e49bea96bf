"""Error rates by the model, an audit and a truth file, side by side."""

from django.http import HttpResponse
from django.shortcuts import render

from review.models import Project, Run
from review.services.exports.snapshots import snapshot
from review.views.access import Request, manager_required, needs_run


@manager_required
@needs_run("Accuracy")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    context = {
        "summary": snapshot(project).summary,
        "audit": project.audits.order_by("number").last(),
    }
    return render(request, "accuracy/accuracy.html", context)
