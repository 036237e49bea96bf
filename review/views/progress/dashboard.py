"""Work left, pace and agreement, and voiding one clerk's work."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from review.models import Project, Run, SecondReview
from review.screens import charts
from review.services.cases import follow_up, pace, queue
from review.services.cases.worklists import List, Worklists
from review.services.decisions.contradictions import contradicted
from review.services.workflow import reopening
from review.views.access import Request, manager_required, needs_run


@manager_required
@needs_run("Progress")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    lists, seconds = Worklists(request.member), pace.seconds_per_case(project)
    workload, pairs = queue.workload(lists.statuses), pace.agreement_by_pair(project)
    second = project.second_reviews.filter(state=SecondReview.State.WAITING).count()
    context = {
        "workload": workload,
        "Reason": {reason.name: reason.value for reason in queue.Reason},
        "progress": lists.progress(),
        "second": second,
        "adjudication": len(lists.whole(List.ADJUDICATION)),
        "wider": len(lists.whole(List.WIDER)),
        "follow_up": len(follow_up.awaiting(lists.statuses)),
        "contradictions": len(contradicted(lists.statuses)),
        "pace": seconds,
        "hours": seconds and seconds * (workload.total + second) / 3600,
        "agreement": sum(pairs.values(), pace.Agreement()),
        "pairs": sorted(pairs.items(), key=lambda item: item[1].rate or 0),
        "clerks": pace.clerks_work(project),
        "days": charts.day_bars(pace.cases_by_day(project)),
    }
    return render(request, "progress/dashboard.html", context)


@manager_required
@require_POST
def void(request: Request, project: Project, user_id: int) -> HttpResponse:
    """Someone who has left the team can still have their work voided."""
    clerk = get_object_or_404(User, pk=user_id, pk__in=project.actions.values("user"))
    count = reopening.void_clerk(project, clerk, request.user)
    messages.success(
        request,
        f"{clerk}'s work is voided: {count:,} decision{pluralize(count)} taken back and queued "
        "again. Each record's history still shows it.",
    )
    return redirect("dashboard", project.pk)
