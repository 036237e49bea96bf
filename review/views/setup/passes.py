"""Editing the blocking passes."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from msgspec.structs import replace

from linkage.blocking.keys import label
from linkage.errors import InputError
from linkage.spec import Pass
from review.models import Project
from review.services.workflow import setup
from review.views.access import Request, manager_required
from review.views.setup.frame import checked, show

MOST_PASSES = 30
"""As many as a spec may hold."""


class PassesForm(forms.Form):
    """A row for each pass and a blank one to add another. A row with no keys is no pass."""

    def __init__(self, data: Any, check: setup.Check) -> None:
        super().__init__(data)
        self.passes: list[Pass | None] = [*check.spec.passes, None][:MOST_PASSES]
        self.counts = check.counts
        self.width = max([4, *(len(one.keys) for one in check.spec.passes)])
        offered = sorted(check.keys.items(), key=lambda entry: entry[1])
        for row, one in enumerate(self.passes):
            keys = one.keys if one else ()
            lost = [(key, f"{label(key)} (not usable)") for key in keys if key not in check.keys]
            for place in range(self.width):
                self.fields[f"key-{row}-{place}"] = forms.ChoiceField(
                    label=f"Pass {row + 1}, key {place + 1}",
                    choices=[("", ""), *lost, *offered],
                    initial=keys[place] if place < len(keys) else "",
                )
            self.fields[f"leftover-{row}"] = forms.BooleanField(
                label=f"Pass {row + 1} takes leftover records only", initial=one and one.leftover
            )
        for entry in self.fields.values():
            entry.required = False
            entry.widget.attrs["aria-label"] = entry.label

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "selects": [self[f"key-{row}-{place}"] for place in range(self.width)],
                "leftover": self[f"leftover-{row}"],
                "count": self.counts[row] if row < len(self.counts) else None,
                "new": one is None,
            }
            for row, one in enumerate(self.passes)
        ]

    def clean(self) -> None:
        chosen = []
        for row in range(len(self.passes)):
            picked = (self.cleaned_data.get(f"key-{row}-{place}") for place in range(self.width))
            keys = tuple(dict.fromkeys(filter(None, picked)))
            if keys and self.data.get("remove") != str(row):
                chosen.append(Pass(keys, self.cleaned_data[f"leftover-{row}"]))
        try:
            self.chosen = setup.valid_passes(chosen)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@manager_required
@checked
def passes(request: Request, project: Project, check: setup.Check) -> HttpResponse:
    spec, form = setup.chosen_spec(project), PassesForm(request.POST or None, check)
    proposing = "propose" in request.POST
    if proposing or form.is_valid():
        chosen = () if proposing else form.chosen
        if chosen != check.spec.passes:
            setup.save_spec(project, request.user, replace(spec, passes=chosen), "blocking passes")
        return redirect("setup-blocking", project.pk)
    return show(request, "passes", form=form, check=check, edited=bool(spec.passes))
