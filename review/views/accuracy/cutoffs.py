"""The cutoffs page: try UPPER and LOWER, see what follows, then save them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy, gettext_noop

from linkage.errors import InputError
from linkage.results import Cutoffs
from review.models import Member, Project, Run
from review.screens import charts
from review.services.accuracy import audit_results, cutoffs
from review.services.decisions import visibility
from review.services.decisions.status import Statuses
from review.services.runs import results
from review.views.access import Request, member_required, needs_run
from review.views.accuracy.pair_lists import listed
from review.views.stale import unless_stale

LISTED = 8
FURTHEST = 10_000


def _weight(label: Any = "", required: bool = False) -> forms.FloatField:
    return forms.FloatField(label=label, required=required, min_value=-FURTHEST, max_value=FURTHEST)


class SaveForm(forms.Form):
    upper = _weight(gettext_lazy("UPPER"), required=True)
    lower = _weight(gettext_lazy("LOWER"), required=True)


class TrialForm(forms.Form):
    """Cutoffs to try, or a target percentage for one of them, and where the list of pairs is."""

    upper = _weight()
    lower = _weight()
    false_links = forms.FloatField(required=False, min_value=0, max_value=100)
    missed = forms.FloatField(required=False, min_value=0, max_value=100)
    at = forms.ChoiceField(required=False, choices=[("upper", ""), ("lower", "")])
    start = forms.IntegerField(required=False, min_value=0)


@member_required
@unless_stale(cutoffs.in_use)
@needs_run("Cutoffs")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    _permit(request)
    form = SaveForm(request.POST or None)
    if form.is_valid():
        try:
            cutoffs.set_cutoffs(run, request.user, Cutoffs(**form.cleaned_data))
        except InputError as error:
            form.add_error(None, str(error))
        else:
            saved = gettext_noop("The cutoffs are saved, and the review queue follows them.")
            messages.success(request, saved)
            return redirect("cutoffs", project.pk)

    trial = TrialForm(request.POST or request.GET)
    trial.is_valid()
    context = _trial(request, run, trial.cleaned_data)
    findings = audit_results.latest(project) if request.member.is_manager else None
    context |= {
        "form": form,
        "chart": charts.histogram(context["statuses"].index),
        "report": results.report_of(run),
        "findings": findings if findings and findings.run == run else None,
        "changes": run.cutoff_changes.select_related("user").order_by("-pk")[:50],
    }
    return render(request, "accuracy/cutoffs.html", context)


@member_required
@needs_run("Cutoffs")
def preview(request: Request, project: Project, run: Run) -> HttpResponse:
    _permit(request)
    form = TrialForm(request.GET)
    if not form.is_valid():
        return HttpResponseBadRequest()
    return render(request, "accuracy/cutoffs_preview.html", _trial(request, run, form.cleaned_data))


def _permit(request: Request) -> None:
    if not request.member.sets_cutoffs:
        raise PermissionDenied


def _trial(request: Request, run: Run, data: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in data.items() if value not in (None, "")}
    upper, lower = given.get("upper", run.upper), given.get("lower", run.lower)
    at, unreachable = given.get("at", "upper"), False
    statuses = _statuses(request, upper, lower)
    risks = cutoffs.risks(statuses)
    if "false_links" in given:
        statuses = _statuses(request, risks.upper_for(given["false_links"] / 100), lower)
    elif "missed" in given:
        lower, at = risks.lower_for(given["missed"] / 100), "lower"
        statuses = _statuses(request, max(upper, lower), lower)
        unreachable = risks.beyond > given["missed"] / 100 * risks.matches
    return {
        "run": run,
        "statuses": statuses,
        "tried": statuses.cutoffs,
        "outlook": cutoffs.outlook(request.member.project, statuses),
        "aimed": "false_links" in given or "missed" in given,
        "unreachable": unreachable,
        **_ranked(request.member, statuses, at, given.get("start")),
    }


def _statuses(request: Request, upper: float, lower: float) -> Statuses:
    return visibility.statuses_for(request.member, cutoffs.rounded(upper, min(lower, upper)))


def _ranked(member: Member, statuses: Statuses, at: str, start: int | None) -> dict[str, Any]:
    """A stretch of the pairs by descending weight: from `start`, or else around one line."""
    index, ranking = statuses.index, cutoffs.ranking(statuses.index)
    total = len(ranking.pairs)
    lines = dict(zip(("upper", "lower"), ranking.above(statuses.cutoffs), strict=True))
    first = max(0, min(lines[at] - LISTED // 2 if start is None else start, total - LISTED))
    pairs = ranking.pairs[first : first + LISTED]
    rows: list[Any] = listed(member, statuses, index.census[pairs], index.survey[pairs])
    for name in ("lower", "upper"):
        if 0 <= lines[name] - first <= len(pairs):
            rows.insert(lines[name] - first, {"line": name, "at": getattr(statuses.cutoffs, name)})
    return {
        "rows": rows,
        "at": at if start is None else "",
        "first": first,
        "last": first + len(pairs),
        "total": total,
        "higher": max(0, first - LISTED),
    }
