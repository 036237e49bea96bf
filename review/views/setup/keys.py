"""The columns that make each file's ids, households and clusters."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from msgspec.structs import replace

from linkage.core.role import KEY_ROLES
from linkage.core.sides import Side
from linkage.roles.choices import with_role
from linkage.spec import Field, Role, Spec
from review.models import Project
from review.services.workflow import ids, setup
from review.services.workflow.keys import GROUPING_ROLES, with_key
from review.views.access import Request, manager_required
from review.views.setup.frame import ROLE_LABELS, checked, show

WITHOUT = {
    Role.ID: "Row numbers",
    Role.HOUSEHOLD: "None: group by address",
    Role.CLUSTER: "None",
}


@dataclass(frozen=True)
class KeyCell:
    """One key of one file. `count` is how many records, households or clusters it makes."""

    side: Side
    columns: tuple[str, ...]
    count: int | None
    proposed: tuple[str, ...]


@dataclass(frozen=True)
class KeyRow:
    label: str
    role: Role
    unit: str
    without: str
    cells: list[KeyCell]


def key_rows(check: setup.Check) -> list[KeyRow]:
    proposed, rows = Spec(fields=check.proposed_keys), []
    for role in KEY_ROLES:
        cells = [
            KeyCell(
                side,
                check.spec.key(role, side),
                _count(check, role, side),
                proposed.key(role, side),
            )
            for side in check.sides
        ]
        unit = "record" if role == Role.ID else role.value
        label = ROLE_LABELS[role] if role == Role.ID else role.value.capitalize()
        rows.append(KeyRow(label, role, unit, WITHOUT[role], cells))
    return rows


def _count(check: setup.Check, role: Role, side: Side) -> int | None:
    if role == Role.ID:
        return check.profile[side][0].rows
    counts = check.profile.households if role == Role.HOUSEHOLD else check.profile.clusters
    return counts.get(side)


class KeysForm(forms.Form):
    """For each key, its own column and those around it, by their places: a header is any text."""

    def __init__(self, data: Any, check: setup.Check) -> None:
        super().__init__(data)
        self.check = check
        self.headers = {
            side: [column.name for column in check.profile[side]] for side in check.sides
        }
        for side, headers in self.headers.items():
            for role in KEY_ROLES:
                *outer, own = [*check.spec.key(role, side)] or [""]
                self.fields[f"{role}-{side}"] = forms.TypedChoiceField(
                    choices=[("", WITHOUT[role]), *enumerate(headers)],
                    coerce=int,
                    empty_value=None,
                    initial=headers.index(own) if own in headers else "",
                    required=False,
                    widget=forms.Select({"aria-label": f"{side.capitalize()} {role} column"}),
                )
                self.fields[f"{role}-{side}-within"] = forms.TypedMultipleChoiceField(
                    choices=list(enumerate(headers)),
                    coerce=int,
                    initial=[headers.index(name) for name in outer if name in headers],
                    required=False,
                    widget=forms.CheckboxSelectMultiple,
                )

    def rows(self) -> list[tuple[KeyRow, list[tuple[KeyCell, Any, Any]]]]:
        def inputs(name: str) -> tuple[Any, Any]:
            return self[name], self[f"{name}-within"]

        return [
            (row, [(cell, *inputs(f"{row.role}-{cell.side}")) for cell in row.cells])
            for row in key_rows(self.check)
        ]

    def key(self, role: Role, side: Side) -> tuple[str, ...]:
        """The chosen columns, outermost first. An unchanged key keeps its order."""
        own, headers = self.cleaned_data[f"{role}-{side}"], self.headers[side]
        if own is None:
            return ()
        outer = sorted(set(self.cleaned_data[f"{role}-{side}-within"]) - {own})
        chosen, was = [headers[place] for place in (*outer, own)], self.check.spec.key(role, side)
        return was if set(chosen) == set(was) and chosen[-1] == was[-1] else tuple(chosen)

    def clean(self) -> None:
        if self.errors:
            return
        for side in self.check.sides:
            serial, household, cluster = (self.key(role, side) for role in KEY_ROLES)
            if household and household[-1:] == cluster[-1:]:
                self.add_error(f"cluster-{side}", "The household has this column too. Choose one.")
            if len(serial) == 1 and serial in (household[-1:], cluster[-1:]):
                self.add_error(f"id-{side}", "This column groups people, so alone it is no id.")

    def chosen_fields(self) -> tuple[Field, ...]:
        """The spec's fields with the chosen households and clusters."""
        fields = self.check.spec.fields
        for side in self.check.sides:
            for role in GROUPING_ROLES:
                if (key := self.key(role, side)) != self.check.spec.key(role, side):
                    fields = with_role(fields, side, role, key)
                    if source := Spec(fields=fields).source(role, side):
                        fields = with_key(fields, side, role, replace(source, within=key[:-1]))
        return fields


@manager_required
@checked
def keys(request: Request, project: Project, check: setup.Check) -> HttpResponse:
    form = KeysForm(request.POST or None, check)
    datafiles = setup.current_files(project) or []
    if not form.is_valid():
        refusals = ids.refusals(project, datafiles)
        return show(request, "keys", form=form, check=check, refusals=refusals)
    with transaction.atomic():
        if (fields := form.chosen_fields()) != check.spec.fields:
            setup.save_fields(project, request.user, fields, "the households and clusters")
            messages.success(request, "The keys are saved. They apply from the next run.")
        for side, datafile in zip(check.sides, datafiles, strict=False):
            ids.change(datafile, request.user, form.key(Role.ID, side))
    return redirect("setup-keys", project.pk)
