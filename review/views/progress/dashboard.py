"""Work left, pace and agreement, and voiding one clerk's work."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from review.models import Project, Run
from review.screens import charts
from review.services.cases import follow_up, pace, queue, second_review
from review.services.cases.area_progress import by_area
from review.services.cases.worklists import List, Worklists
from review.services.decisions.contradictions import contradicted
from review.services.workflow import reopening
from review.views.access import Request, manager_required, needs_run


@manager_required
@needs_run("Progress")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    lists, seconds = Worklists(request.member), pace.seconds_per_case(project)
    workload, pairs = queue.workload(lists.statuses), pace.agreement_by_pair(project)
    second = second_review.waiting(project).count()
    context = {
        "workload": workload,
        "Reason": {reason.name: reason.value for reason in queue.Reason},
        "progress": lists.progress(),
        "second": second,
        "without_reviewer": second_review.without_reviewer(project).count(),
        "last_review": second_review.waiting(project).aggregate(last=Max("id"))["last"],
        "adjudication": len(lists.whole(List.ADJUDICATION)),
        "wider": len(lists.whole(List.WIDER)),
        "follow_up": len(follow_up.awaiting(lists.statuses)),
        "contradictions": len(contradicted(lists.statuses)),
        "by_area": by_area(lists),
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


class DropForm(forms.Form):
    """`last` is the newest review that the page counted, so that none drawn since is dropped."""

    last = forms.IntegerField(min_value=0, max_value=2**62)
    every = forms.BooleanField(required=False)


@manager_required
@require_POST
def drop_reviews(request: Request, project: Project) -> HttpResponse:
    form = DropForm(request.POST)
    if form.is_valid():
        among = (
            second_review.waiting if form.cleaned_data["every"] else second_review.without_reviewer
        )
        reviews = among(project).filter(pk__lte=form.cleaned_data["last"])
        count = second_review.drop(project, request.user, reviews)
        messages.success(
            request, f"{count:,} second review{pluralize(count)} dropped. The first answers stand."
        )
    return redirect("dashboard", project.pk)
