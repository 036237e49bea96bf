"""Saying what each of the survey's codes for mover status means."""

from typing import Any

from django import forms

from linkage.profile import ColumnProfile
from linkage.spec import Source
from linkage.standardise.movers import UNREADABLE, Mover, mover_of

NOT_KNOWN = "not known"


def statuses(source: Source, column: ColumnProfile) -> list[int]:
    """What each of the column's listed values is read as."""
    paired = dict(source.recode) | dict.fromkeys(source.missing, "")
    return [mover_of(paired.get(value.typed, value.typed)) for value in column.values]


class MoverForm(forms.Form):
    def __init__(self, data: Any, source: Source, column: ColumnProfile) -> None:
        super().__init__(data)
        self.survey = column.values
        choices = [(each.code, each.label.capitalize()) for each in Mover]
        choices.append((NOT_KNOWN, "Not known: counts as a non-mover"))
        for place, status in enumerate(statuses(source, column)):
            self.fields[f"value-{place}"] = forms.ChoiceField(
                label=self.survey[place].typed,
                choices=[("", "Choose"), *choices],
                initial="" if status == UNREADABLE else choices[status][0],
            )

    def recode(self) -> tuple[tuple[str, str], ...]:
        chosen = (self.cleaned_data[name].replace(NOT_KNOWN, "") for name in self.fields)
        return tuple((value.typed, to) for value, to in zip(self.survey, chosen, strict=True))
