"""Dual-system estimates of the population and the census's net undercount."""

from django import forms
from django.http import QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.text import capfirst

from linkage.errors import InputError
from review.models import Project, Run
from review.services.exports import population, strata
from review.services.exports.snapshots import Snapshot
from review.views.access import Request, manager_required, needs_run
from review.views.exports import sources
from review.views.exports.sending import send_table


class PopulationForm(forms.Form):
    by = forms.MultipleChoiceField(
        label="Strata",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Groups that the census misses at different rates. Each gets its own estimate; "
        f"those with under {strata.FEWEST} survey records are pooled.",
    )
    weight = forms.ChoiceField(
        label="Survey weights",
        required=False,
        help_text="Design weights: one over each record's chance of being sampled, before any "
        "adjustment for non-response. Census records take their cluster's mean weight.",
    )
    removed = forms.MultipleChoiceField(
        label="Outcomes that take a record out of the count",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Duplicates and records out of scope always go. The others are unresolved.",
    )

    def __init__(self, data: QueryDict, source: Snapshot) -> None:
        super().__init__(data)
        self.strata = strata.choices(source.run)
        columns = source.run.survey_file.columns
        choices = {
            "by": [(name, capfirst(name.replace("_", " "))) for name in self.strata],
            "weight": [
                ("", "No weights"),
                *((name, name) for name in columns),
            ],
            "removed": [(code, code) for code in source.project.outcome_codes],
        }
        for name, options in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = options
            if not options:
                del self.fields[name]


@manager_required
@needs_run("Exports")
def page(request: Request, project: Project, run: Run) -> HttpResponseBase:
    source = sources.chosen(request)
    form, estimates = PopulationForm(request.GET, source), None
    if form.is_valid():
        data = form.cleaned_data
        by = [form.strata[name] for name in data.get("by", ())]
        try:
            estimates = population.estimate(source, by, data["weight"], data.get("removed", ()))
        except InputError as error:
            form.add_error(None, str(error))
    if estimates and request.method == "POST":
        state = ", provisional" if source.unfinished else ""
        return send_table(
            request, source.stamped(estimates.table()), f"Population, {source.title}{state}"
        )
    context = {"form": form, "estimates": estimates}
    return render(request, "exports/population.html", sources.context(source) | context)
