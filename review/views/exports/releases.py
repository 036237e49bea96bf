"""Signing off releases, and comparing two."""

from contextlib import suppress

import pyarrow as pa
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from linkage.errors import InputError
from review.models import Job, Project, Run
from review.services.decisions import visibility
from review.services.exports import differences, releases
from review.services.exports.snapshots import Frozen, Snapshot, snapshot
from review.views.access import Request, manager_required, needs_run
from review.views.exports import sources
from review.views.exports.differences import PER_PAGE, differences_context
from review.views.exports.sending import send_table


class ReleaseForm(forms.Form):
    name = forms.CharField(label="Name", max_length=100, help_text="Such as “First estimates”.")
    note = forms.CharField(
        label="Note (optional)", required=False, max_length=2000, widget=forms.Textarea({"rows": 2})
    )
    provisional = forms.BooleanField(
        label="Sign off as provisional",
        required=False,
        help_text="Its exports and its report will always say that review was unfinished.",
    )


@manager_required
@needs_run("Exports")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    source, form = snapshot(project), ReleaseForm(request.POST or None)
    if form.is_valid():
        try:
            if release := releases.request(source, request.user, **form.cleaned_data):
                messages.success(request, f"“{release}” is signed off.")
            return redirect("releases", project.pk)
        except InputError as error:
            form.add_error(None, str(error))
    job = project.jobs.filter(kind=releases.JOB).order_by("pk").last()
    signed = project.releases.select_related("run", "user").order_by("-number")
    context = {
        "source": source,
        "form": form,
        "job": job if job and job.state in (*Job.ACTIVE, Job.State.FAILED) else None,
        "signed": [Frozen(release) for release in signed],
    }
    return render(request, "exports/releases.html", context)


@manager_required
@needs_run("Exports")
def compare(request: Request, project: Project, run: Run) -> HttpResponseBase:
    before, after = sources.chosen(request, "before"), sources.chosen(request, "after")
    census = differences.census_outcomes(before, after)
    if request.method == "POST" or len(census):
        visibility.reveal_all(request.member)
    if request.method == "POST":
        changed = differences.compare(before, after).changed
        table = changed.select([name for name in changed.column_names if not name.endswith("_row")])
        table = pa.concat_tables([table, census], promote_options="default")
        return send_table(request, table, f"Changes from {before.title} to {after.title}")
    context = {
        "before": before,
        "after": after,
        "both": (before, after),
        "estimates": [_estimate(before), _estimate(after)],
        "census_count": len(census),
        "census_changed": census[:PER_PAGE].to_pylist(),
    }
    context |= sources.context(after, request) | differences_context(request, before, after)
    return render(request, "exports/compare.html", context)


def _estimate(source: Snapshot) -> dict:
    with suppress(InputError):
        return source.coverage().total
    return {}
