"""One file's columns: their profile, roles, missing-value codes and date order."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from msgspec.structs import replace

from linkage.core.sides import Side
from linkage.profile import ColumnProfile
from linkage.roles import field_name
from linkage.spec import Field, Role, Source
from linkage.standardise.checks import REPEATABLE_ROLES
from review.models import Project
from review.services.workflow import setup
from review.views.access import Request, manager_required
from review.views.setup.frame import ROLE_LABELS, checked, field_label, show
from review.views.setup.pairing import pairable

COLUMNS_A_PAGE = 60
DATE_ORDERS = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
_GROUPS = {
    "Name": "full_name first_name middle_name last_name suffix",
    "Person": "sex age birth_date birth_year birth_month birth_day relationship marital_status",
    "Home": "household address house_number street unit postcode phone cluster",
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
        self.check, self.before = check, check.spec.fields
        self.held = {s.column: f for f in self.before if (s := f[side])}
        self.id_column = check.spec.column(Role.ID, side)
        self.columns: tuple[ColumnProfile, ...] = check.profile[side]
        self.page = Paginator(list(enumerate(self.columns)), COLUMNS_A_PAGE).get_page(page)
        self.others = [column.name for column in getattr(check.profile, self.other)]
        for place, column in self.page:
            if column.name != self.id_column:
                self._add_inputs(place, column.name)

    def _add_inputs(self, place: int, name: str) -> None:
        field = self.held.get(name)
        source = getattr(field, self.side) if field else Source(name)
        partner = getattr(field, self.other, None)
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
                declared = getattr(field, self.side).missing if field else ()
                row["suggested"] = [c for c in column.suggested_missing if c not in declared]
                row["pairable"] = field and pairable(field, self.check) and field.name
            rows.append(row)
        return rows

    def clean(self) -> None:
        if self.errors:
            return
        # Columns on other pages stay as they are; those that the file has lost go.
        elsewhere = {c.name for c in self.columns} - {column.name for _, column in self.page}
        gone = [name for name in self.held if name != self.id_column and name not in elsewhere]
        fields = setup.without_columns(self.before, self.side, gone)
        fields = [f for f in fields if f.role not in REPEATABLE_ROLES or getattr(f, self.side)]
        for place, column in self.page:
            if role := self.cleaned_data.get(f"role-{place}"):
                self._place(fields, place, Role(role), self._source(place, column.name, Role(role)))
        self.chosen = tuple(sorted(fields, key=lambda field: list(Role).index(field.role)))

    def _source(self, place: int, name: str, role: Role) -> Source:
        field = self.held.get(name)
        codes = (code.strip() for code in self.cleaned_data[f"missing-{place}"].split(","))
        order = self.cleaned_data[f"order-{place}"] if role == Role.BIRTH_DATE else None
        recode = getattr(field, self.side).recode if field and field.role == role else ()
        return Source(name, tuple(dict.fromkeys(filter(None, codes))), recode, order or None)

    def _place(self, fields: list[Field], place: int, role: Role, source: Source) -> None:
        if role in REPEATABLE_ROLES:
            self._place_pair(fields, place, role, source)
            return
        field = next((field for field in fields if field.role == role), None)
        if field is None:
            fields.append(replace(Field(role.value, role), **{self.side: source}))
        elif taken := getattr(field, self.side):
            self.add_error(f"role-{place}", f"“{taken.column}” has that role too. Choose one.")
        else:
            fields[fields.index(field)] = replace(field, **{self.side: source})

    def _place_pair(self, fields: list[Field], place: int, role: Role, source: Source) -> None:
        choice = self.cleaned_data[f"partner-{place}"]
        if not choice:
            self.add_error(f"partner-{place}", "Choose the column that holds the same thing.")
            return
        partner = Source(self.others[int(choice)])
        for field in fields:
            if (taken := getattr(field, self.other)) and taken.column == partner.column:
                message = f"“{partner.column}” is in use as {field_label(field).lower()}."
                self.add_error(f"partner-{place}", message)
                return
        name = field_name(source.column, {field.name for field in (*fields, *self.before)})
        # A pair that stood before keeps its name, which blocking passes may use.
        for field in self.before:
            known = getattr(field, self.other)
            if known and known.column == partner.column and field.role in REPEATABLE_ROLES:
                name, partner = field.name, known
        fields.append(replace(Field(name, role), **{self.side: source, self.other: partner}))


@manager_required
@checked
def columns(request: Request, project: Project, check: setup.Check, side: Side) -> HttpResponse:
    form = ColumnsForm(request.POST or None, check, side, request.GET.get("page"))
    if form.is_valid():
        if set(form.chosen) != set(check.spec.fields):
            spec = replace(setup.chosen_spec(project), fields=form.chosen)
            setup.save_spec(project, request.user, spec, f"the {side}'s columns")
            messages.success(request, f"The {side}'s columns are saved.")
        return redirect("setup", project.pk)
    return show(request, "columns", form=form, side=side, check=check)
