"""Pairing the survey's codes for a field with the census's."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from msgspec.structs import replace

from linkage.core.sides import SIDES
from linkage.profile import ColumnProfile
from linkage.spec import Field, Role
from linkage.standardise.codings import CODED_ROLES, MOST_PAIRED
from review.models import Project
from review.services.workflow import setup
from review.views.access import Request, manager_required
from review.views.setup.frame import checked, field_label, show
from review.views.setup.movers import MoverForm


class PairingForm(forms.Form):
    def __init__(self, data: Any, census: ColumnProfile, survey: ColumnProfile) -> None:
        super().__init__(data)
        self.census, self.survey = census.values, survey.values
        choices = [
            (place, f"{value.typed} ({value.count / census.filled:.0%})")
            for place, value in enumerate(self.census)
        ]
        standard = [value.standard for value in self.census]
        for place, value in enumerate(self.survey):
            paired = value.standard and value.standard in standard
            self.fields[f"value-{place}"] = forms.ChoiceField(
                label=value.typed,
                choices=[("", "No census value"), *choices],
                initial=standard.index(value.standard) if paired else "",
                required=False,
            )

    def recode(self) -> tuple[tuple[str, str], ...]:
        choices = (self.cleaned_data[name] for name in self.fields)
        pairs = zip(self.survey, choices, strict=True)
        return tuple((value.typed, self.census[int(to)].typed) for value, to in pairs if to)


def pairable(field: Field, check: setup.Check) -> list[ColumnProfile]:
    """The field's census and survey columns, if both hold a short list of codes.

    Mover statuses are paired with their meanings, and need only the survey's column.
    """
    sides = SIDES[1:] if field.role == Role.MOVER_STATUS else SIDES
    columns = [
        column
        for side in sides
        for column in check.profile[side]
        if (source := field[side]) and source.column == column.name
        if 0 < column.distinct <= MOST_PAIRED
    ]
    coded = field.role in (*CODED_ROLES, Role.MOVER_STATUS)
    return columns if coded and len(columns) == len(sides) else []


@manager_required
@checked
def pairing(request: Request, project: Project, check: setup.Check) -> HttpResponse:
    name = request.GET.get("field")
    field = next((field for field in check.spec.fields if field.name == name), None)
    columns = pairable(field, check) if field else []
    if not (field and field.survey and columns):
        return redirect("setup", project.pk)
    data, label = request.POST or None, field_label(field).lower()
    movers = field.role == Role.MOVER_STATUS
    form = MoverForm(data, field.survey, *columns) if movers else PairingForm(data, *columns)
    if form.is_valid():
        paired = replace(field, survey=replace(field.survey, recode=form.recode()))
        fields = tuple(paired if other is field else other for other in check.spec.fields)
        setup.save_fields(project, request.user, fields, f"the values of {label}")
        messages.success(request, f"The values of {label} are paired.")
        return redirect("setup", project.pk)
    rows = zip(form.survey, form, strict=True)
    return show(
        request, "pairing", form=form, rows=rows, label=label, survey=columns[-1], movers=movers
    )
