"""The decisions that a run goes against."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from review.models import DecisionEvent, Project, Run
from review.services.decisions import contradictions, status, visibility
from review.services.runs import people
from review.views.access import Request, manager_required, needs_run

PER_PAGE = 50


class RunForm(forms.Form):
    run = forms.IntegerField(required=False)


@manager_required
@needs_run("Progress")
def page(request: Request, project: Project, adopted: Run) -> HttpResponse:
    if request.method == "POST":
        events = [int(pk) for pk in request.POST.get("keep", "").split() if pk.isdecimal()]
        kept = contradictions.keep(project, request.user, events)
        messages.success(request, f"{kept:,} decision{pluralize(kept)} kept.")
        return redirect("contradictions", project.pk)
    form, runs = RunForm(request.GET), project.runs.filter(state=Run.State.FINISHED)
    if not form.is_valid():
        raise Http404
    run = get_object_or_404(runs, pk=form.cleaned_data["run"] or adopted.pk)
    statuses = status.statuses_of(project, run=run)
    shown = Paginator(contradictions.contradicted(statuses), PER_PAGE).get_page(
        request.GET.get("page")
    )
    decided = DecisionEvent.objects.select_related("clerk", "action")
    events_by_id = decided.in_bulk([found.event for found in shown])
    visibility.reveal(request.member, {e.household for e in events_by_id.values()})
    index, rows = statuses.index, []
    for found in shown:
        event = events_by_id[found.event]
        about = index.nodes([pk for pk in (event.record_id, event.other_id) if pk]).tolist()
        rows.append((found, event, [node for node in about if node >= 0]))
    persons = people.load(
        index, {node for found, _, about in rows for node in (found.survey, found.census, *about)}
    )
    context = {
        "run": run,
        "runs": runs.order_by("number"),
        "page": shown,
        "rows": [
            {
                "found": found,
                "event": event,
                "about": [persons[node] for node in about],
                "pair": [persons[found.survey], persons[found.census]],
            }
            for found, event, about in rows
        ],
    }
    return render(request, "progress/contradictions.html", context)
