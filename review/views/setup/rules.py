"""Adding and removing rules."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from linkage.core.sides import SIDES
from linkage.errors import InputError
from linkage.spec import ACTIONS, TESTS, Rule
from review.models import Project
from review.services.workflow import rules as service
from review.services.workflow import setup
from review.views.access import Request, manager_required
from review.views.setup.columns import DATE_ORDERS
from review.views.setup.frame import checked, show


class RuleForm(forms.Form):
    then = forms.ChoiceField(label="What to do", choices=ACTIONS)
    census = forms.ChoiceField(label="When the census’s")  # noqa: RUF001
    test = forms.ChoiceField(label="Is", choices=TESTS)
    survey = forms.ChoiceField(label="The survey’s")  # noqa: RUF001
    date_order = forms.TypedChoiceField(
        label="Order of dates",
        choices={"": "As the dates show", **DATE_ORDERS},
        required=False,
        empty_value=None,
    )

    def __init__(self, data: Any, check: setup.Check) -> None:
        super().__init__(data)
        for side in SIDES:
            names = [(column.name, column.name) for column in check.profile[side]]
            self.fields[side].choices = [("", "Choose a column"), *names]  # type: ignore[attr-defined]


@manager_required
@checked
def rules(request: Request, project: Project, check: setup.Check) -> HttpResponse:
    if "remove" in request.POST:
        service.remove(project, request.user, request.POST["remove"])
        return redirect("setup-rules", project.pk)
    form = RuleForm(request.POST or None, check)
    if form.is_valid():
        try:
            service.add(project, request.user, Rule(**form.cleaned_data))
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("setup-rules", project.pk)
    return show(request, "rules", form=form, check=check, rules=service.listed(project, check))
