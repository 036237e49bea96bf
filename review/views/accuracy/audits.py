"""Planning and drawing an audit, and reading its results."""

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.models import Project, Run
from review.services.accuracy import audit_results, audits
from review.services.decisions import status, visibility
from review.services.exports.summary import unfinished_work
from review.views.access import Request, manager_required, needs_run
from review.views.accuracy.pair_lists import error_lists
from review.views.exports.sending import send_table

MARGINS = (1.0, 0.5, 0.25, 0.1)


class MarginForm(forms.Form):
    margin = forms.FloatField(min_value=0.01, max_value=20, initial=0.5)


class DrawForm(forms.Form):
    links = forms.IntegerField(label="Links to check", min_value=0, max_value=audits.LARGEST)
    unmatched = forms.IntegerField(
        label="Unmatched records to search for",
        help_text="Very small samples are raised to two records from each band of weight.",
        min_value=0,
        max_value=audits.LARGEST,
    )


@manager_required
@needs_run("Accuracy")
def plan(request: Request, project: Project, run: Run) -> HttpResponse:
    form = DrawForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect(audits.draw(project, request.user, **form.cleaned_data))
        except InputError as error:
            form.add_error(None, str(error))

    statuses = status.statuses_of(project)
    frame = audits.eligible_records(statuses).frame
    wanted = MarginForm(request.GET)
    margin = wanted.cleaned_data["margin"] if wanted.is_valid() else MARGINS[1]
    plans = audits.plans(project, frame, {*MARGINS, margin})
    for each in plans:
        if each.margin == margin:
            form.initial = {"links": each.links, "unmatched": each.unmatched}
    context = {
        "form": form,
        "margin": margin,
        "plans": plans,
        "links": frame.size(linked=True),
        "unmatched": frame.size(linked=False),
        "unfinished": unfinished_work(project, statuses),
        "open": audits.open_audit(project),
        "audits": [
            audit_results.Findings(audit)
            for audit in project.audits.select_related("run").order_by("-number")[:20]
        ],
    }
    return render(request, "accuracy/audits.html", context)


@manager_required
def results(request: Request, project: Project, number: int) -> HttpResponse:
    audit = get_object_or_404(project.audits, number=number)
    findings, now = audit_results.Findings(audit), status.statuses_of(project, run=audit.run)
    adopted = audit.run == project.adopted_run
    context = {
        "audit": audit,
        "findings": findings,
        "unsure": audits.unsure_items(audit).count(),
        "waiting": audit.items.filter(answered=None).count(),
        "current": adopted and findings.describes(now),
        "adopted": adopted,
        **error_lists(request, now, findings.errors()),
        "spec": findings.spec,
    }
    mixture = findings.mixture() if findings.proposal else None
    if mixture and mixture.rates.min() <= findings.spec.false_link_rate:
        upper = mixture.cutoff_for(findings.spec.false_link_rate)
        context["mixture"] = {"upper": upper, "rates": mixture.at(upper)}
    return render(request, "accuracy/audit.html", context)


@manager_required
@require_POST
def close(request: Request, project: Project, number: int) -> HttpResponse:
    audit = get_object_or_404(project.audits, number=number)
    audits.close(audit, request.user)
    messages.success(request, f"{audit} is closed. Its answers stand.")
    return redirect(audit)


@manager_required
@require_POST
def send_again(request: Request, project: Project, number: int) -> HttpResponse:
    audit = get_object_or_404(project.audits, number=number)
    try:
        count = audits.send_again(audit, request.user)
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"Unsure cases sent out again, to other clerks: {count:,}.")
    return redirect(audit)


@manager_required
@require_POST
def frame(request: Request, project: Project, number: int) -> FileResponse:
    audit = get_object_or_404(project.audits, number=number)
    visibility.reveal_all(request.member)
    return send_table(request, audit_results.frame_table(audit), f"{audit} frame and answers")
