"""The queue's filters, which travel in the address from the queue page to each next case."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.functional import lazy
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy

from linkage.names.grades import Grade
from review.models import Member
from review.screens.case_table import REASONS
from review.screens.stored_words import translated
from review.services.cases.queue import Reason
from review.services.cases.worklists import Filters, List

_OPEN_REASONS = (Reason.POSSIBLE, Reason.HOUSEHOLD, Reason.DUPLICATE, Reason.REOPENED)
_ANY = ("", gettext_lazy("Any"))


_grade_label = lazy(lambda grade: capfirst(translated(grade.label)), str)


class FilterForm(forms.Form):
    queue = forms.TypedChoiceField(
        choices=[(name, name) for name in List], coerce=List, widget=forms.HiddenInput
    )
    reason = forms.TypedChoiceField(
        label=gettext_lazy("Status"),
        choices=[_ANY, *((reason.value, REASONS[reason]) for reason in _OPEN_REASONS)],
        coerce=lambda value: Reason(int(value)),
    )
    cluster = forms.CharField(
        label=gettext_lazy("Areas"),
        max_length=1000,
        widget=forms.TextInput({"size": 12}),
    )
    everywhere = forms.BooleanField(widget=forms.HiddenInput)
    lowest = forms.FloatField(label=gettext_lazy("Weight from"))
    highest = forms.FloatField(label=gettext_lazy("Weight to"))
    grade = forms.TypedChoiceField(
        label=gettext_lazy("Name grade"),
        choices=[_ANY, *((grade.value, _grade_label(grade)) for grade in Grade)],
        coerce=lambda value: Grade(int(value)),
    )
    clerk = forms.IntegerField(label=gettext_lazy("Clerk"), widget=forms.Select)

    def __init__(self, member: Member, query: QueryDict) -> None:
        super().__init__(query, label_suffix="")
        for field in self.fields.values():
            field.required = False
        if not member.sees_weights:
            del self.fields["lowest"], self.fields["highest"]
        if query.get("queue", List.OPEN) not in (List.OPEN, ""):
            del self.fields["reason"]
        people = member.project.members.order_by("user__username")
        self._people = people.values_list("user_id", "user__username")

    def with_clerks(self) -> "FilterForm":
        """Ready to be shown. Only the queue page pays for the list of names."""
        self.fields["clerk"].widget.choices = [_ANY, *self._people]
        return self

    @property
    def filters(self) -> Filters:
        """A value that is not valid filters nothing; the queue page shows its error."""
        self.is_valid()
        chosen: dict[str, Any] = self.cleaned_data
        return Filters(**{name: value for name, value in chosen.items() if value not in ("", None)})

    @property
    def query(self) -> str:
        kept = QueryDict(mutable=True)
        kept.update({name: self.data[name] for name in self.fields if self.data.get(name)})
        return kept.urlencode()
