"""One file's columns: their profile, roles, missing-value codes and date order."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect

from linkage.core.sides import Side
from linkage.profile import ColumnProfile
from linkage.spec import Role, Source
from linkage.standardise.checks import REPEATABLE_ROLES
from review.models import Project
from review.services.workflow import setup
from review.services.workflow.roles import Assignment, Choice
from review.views.access import Request, manager_required
from review.views.setup.frame import ROLE_LABELS, checked, field_label, show
from review.views.setup.pairing import pairable

COLUMNS_A_PAGE = 60
DATE_ORDERS = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
_GROUPS = {
    "Name": "full_name first_name middle_name last_name second_surname particle suffix",
    "Other names: the best agreement counts": "birth_name other_last_name other_first_name "
    "other_full_name",
    "Person": "sex age birth_date birth_year birth_month birth_day relationship marital_status",
    "Home": "household address house_number street unit postcode phone cluster",
    "Other homes: the best agreement counts": "other_address other_postcode other_phone",
    "Survey design: never compared": "weight mover_status",
    "Anything else": "area identifier category text",
}
ROLE_CHOICES = [
    ("", "Not compared"),
    *(
        (group, [(role, ROLE_LABELS[Role(role)]) for role in roles.split()])
        for group, roles in _GROUPS.items()
    ),
]


class ColumnsForm(forms.Form):
    """Four inputs for each column on a page, named by its place: a header can be any text."""

    def __init__(self, data: Any, check: setup.Check, side: Side, page: str | None) -> None:
        super().__init__(data)
        self.side: Side = side
        self.other: Side = "survey" if side == "census" else "census"
        self.check = check
        self.held = {s.column: f for f in check.spec.fields if (s := f[side])}
        held_as_id = (name for name, field in self.held.items() if field.role == Role.ID)
        self.id_column = next(held_as_id, None)
        self.columns: tuple[ColumnProfile, ...] = check.profile[side]
        self.page = Paginator(list(enumerate(self.columns)), COLUMNS_A_PAGE).get_page(page)
        self.others = [column.name for column in check.profile[self.other]]
        for place, column in self.page:
            if column.name != self.id_column:
                self._add_inputs(place, column.name)

    def _add_inputs(self, place: int, name: str) -> None:
        field = self.held.get(name)
        source = (field and field[self.side]) or Source(name)
        partner = field and field[self.other]
        partner_name = partner.column if partner else name
        inputs: dict[str, forms.Field] = {
            "role": forms.ChoiceField(
                label=f"Role of {name}", choices=ROLE_CHOICES, initial=field and field.role.value
            ),
            "partner": forms.ChoiceField(
                label=f"{self.other.capitalize()} column to compare {name} with",
                choices=[("", "Choose a column"), *enumerate(self.others)],
                initial=self.others.index(partner_name) if partner_name in self.others else "",
            ),
            "order": forms.ChoiceField(
                label=f"Date order of {name}",
                choices=[("", "Order from the values"), *DATE_ORDERS.items()],
                initial=source.date_order,
            ),
            "missing": forms.CharField(
                label=f"Missing-value codes of {name}",
                initial=", ".join(source.missing),
                max_length=2000,
            ),
        }
        for kind, entry in inputs.items():
            entry.required = False
            entry.widget.attrs["aria-label"] = entry.label
            self.fields[f"{kind}-{place}"] = entry

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for place, column in self.page:
            row: dict[str, Any] = {"column": column}
            if column.name != self.id_column:
                row |= {k: self[f"{k}-{place}"] for k in ("role", "partner", "order", "missing")}
                field = self.held.get(column.name)
                source = field[self.side] if field else None
                declared = source.missing if source else ()
                row["suggested"] = [c for c in column.suggested_missing if c not in declared]
                row["pairable"] = (
                    field
                    and len(self.check.sides) > 1
                    and pairable(field, self.check)
                    and field.name
                )
            rows.append(row)
        return rows

    def clean(self) -> None:
        if self.errors:
            return
        choices = {column.name: self._choice(place) for place, column in self.page}
        assignment = Assignment(self.check, self.side, choices)
        self.chosen = tuple(assignment.fields)
        for place, column in self.page:
            if (choice := choices[column.name]) is None or column.name not in assignment.refused:
                continue
            if (holder := assignment.refused[column.name]) is None:
                self.add_error(f"partner-{place}", "Choose the column that holds the same thing.")
            elif choice.role in REPEATABLE_ROLES:
                message = f"“{choice.partner}” is in use as {field_label(holder).lower()}."
                self.add_error(f"partner-{place}", message)
            elif taken := holder[self.side]:
                self.add_error(f"role-{place}", f"“{taken.column}” has that role too. Choose one.")

    def _choice(self, place: int) -> Choice | None:
        if not (role := self.cleaned_data.get(f"role-{place}")):
            return None
        codes = (code.strip() for code in self.cleaned_data[f"missing-{place}"].split(","))
        partner = self.cleaned_data[f"partner-{place}"]
        return Choice(
            Role(role),
            missing=tuple(dict.fromkeys(filter(None, codes))),
            date_order=self.cleaned_data[f"order-{place}"] or None,
            partner=self.others[int(partner)] if partner else None,
        )


@manager_required
@checked
def columns(request: Request, project: Project, check: setup.Check, side: Side) -> HttpResponse:
    form = ColumnsForm(request.POST or None, check, side, request.GET.get("page"))
    if form.is_valid():
        if set(form.chosen) != set(check.spec.fields):
            setup.save_fields(project, request.user, form.chosen, f"the {side}'s columns")
            messages.success(request, f"The {side}'s columns are saved.")
        return redirect("setup", project.pk)
    return show(request, "columns", form=form, side=side, check=check)
