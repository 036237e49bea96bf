"""The method and its error targets, and the spec as a file."""

from decimal import Decimal

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from linkage.methods.published.catalogue import DESCRIPTIONS
from linkage.spec import Spec
from review.models import Project
from review.services.workflow import setup
from review.views.access import Request, manager_required
from review.views.setup.frame import show
from review.views.stale import unless_stale

LARGEST_SPEC = 2_000_000
"""Ten times a spec with every value paired, and small enough to read while a request waits."""
_RATES = ("false_link_rate", "missed_match_rate")


def _percentage(label: str, help_text: str) -> forms.DecimalField:
    return forms.DecimalField(
        label=label, help_text=help_text, min_value=Decimal("0.0001"), max_value=50
    )


class MethodForm(forms.Form):
    method = forms.ChoiceField(choices=list(DESCRIPTIONS.items()))
    false_link_rate = _percentage(
        "False links, %", "The share of the computer's links that may be wrong. Sets UPPER."
    )
    missed_match_rate = _percentage(
        "Missed matches, %", "The share of true matches that may never reach a clerk. Sets LOWER."
    )


@manager_required
@unless_stale(setup.state)
def method(request: Request, project: Project) -> HttpResponse:
    spec = setup.chosen_spec(project)
    initial = {name: f"{getattr(spec, name) * 100:.10g}" for name in _RATES}
    form = MethodForm(request.POST or None, initial=initial | {"method": spec.method})
    if form.is_valid():
        rates = {rate: float(form.cleaned_data[rate] / 100) for rate in _RATES}
        setup.choose_method(project, request.user, form.cleaned_data["method"], **rates)
        return redirect("setup", project.pk)
    default = Spec().method
    return show(
        request,
        "method",
        form=form,
        default=[(default, DESCRIPTIONS[default])],
        others=[
            entry for entry in DESCRIPTIONS.items() if entry[0] != default and not project.one_file
        ],
        changed=spec != Spec(),
    )


@manager_required
def download_spec(request: Request, project: Project) -> HttpResponse:
    spec = (
        setup.spec_for_run(project) if setup.current_files(project) else setup.chosen_spec(project)
    )
    disposition = {"Content-Disposition": 'attachment; filename="spec.json"'}
    return HttpResponse(spec.to_json(), content_type="application/json", headers=disposition)


@manager_required
@require_POST
@unless_stale(setup.state, "setup-method")
def load_spec(request: Request, project: Project) -> HttpResponse:
    upload = request.FILES.get("spec")
    try:
        if upload is None or (upload.size or 0) > LARGEST_SPEC:
            raise InputError(f"Choose a spec file of at most {LARGEST_SPEC / 1e6:g} MB.")
        setup.load_spec(project, request.user, Spec.from_json(upload.read()))
    except InputError as error:
        messages.error(request, f"{error} Nothing was changed.")
        return redirect("setup-method", project.pk)
    messages.success(request, "The spec is loaded.")
    return redirect("setup", project.pk)


@manager_required
@require_POST
@unless_stale(setup.state, "setup")
def reset(request: Request, project: Project) -> HttpResponse:
    setup.save_spec(project, request.user, Spec(), "everything proposed again")
    return redirect("setup", project.pk)
