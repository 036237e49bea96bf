"""Each file's records without a link, to read down on screen or on paper."""

from typing import Any

import numpy as np
from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext

from linkage.core.sides import SIDES
from review.models import DecisionEvent, Project, Run
from review.services.cases import leftovers
from review.services.decisions import visibility
from review.services.runs import people
from review.services.storage import activity
from review.templatetags.languages import decision_words
from review.views.access import Request, member_required, needs_run

ON_SCREEN, ON_PAPER = 100, 2_000
FACETS = ("age", "born", "sex", "relationship", "address", "cluster")


class ListForm(forms.Form):
    side = forms.ChoiceField(choices=[(side, side) for side in SIDES])
    order = forms.ChoiceField(choices=[(order, order) for order in ("surname", "address")])
    cluster = forms.CharField(max_length=100)
    start = forms.CharField(max_length=100)
    paper = forms.BooleanField()


@member_required
@needs_run("Leftover lists")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    form = ListForm(request.GET)
    form.is_valid()
    asked: dict[str, Any] = {
        "side": "survey",
        "order": "surname",
        "cluster": "",
    } | form.cleaned_data
    statuses, side = visibility.statuses_to_show(request.member), asked["side"]
    index, outcomes = statuses.index, statuses.outcomes
    nodes = leftovers.leftovers(statuses, side, asked["order"], asked["cluster"])

    pages = Paginator(range(len(nodes)), ON_PAPER if "paper" in asked else ON_SCREEN)
    number, first = request.GET.get("page"), None
    if "start" in asked and asked["order"] == "surname" and len(nodes) and not number:
        place = min(leftovers.place_of(index, side, nodes, asked["start"]), len(nodes) - 1)
        number, first = str(place // pages.per_page + 1), nodes[place]
    shown = pages.get_page(number)
    nodes = nodes[np.array(shown.object_list, int)]
    if "paper" in asked:
        activity.record(project, request.user, "leftovers_printed", side=side, records=len(shown))

    visibility.pass_over_auditor(request.member, index.records[nodes].tolist())
    known = people.facets_of(index)
    facets = [known[key] for key in FACETS if key in known and known[key].sources[side]]
    here = np.isin(outcomes.record, nodes)
    events = DecisionEvent.objects.in_bulk(outcomes.entries["id"][here].tolist())
    words = {event.record_id: decision_words(event) for event in events.values()}
    possible = set(statuses.possible[side].tolist())
    rows = [
        {
            "person": person,
            "names": [person.texts[part] for part in ("last", "first") if person.texts.get(part)],
            "cells": [person.texts[facet.key] for facet in facets],
            "status": words.get(person.pk, gettext("possible link") if node in possible else ""),
            "first": node == first,
        }
        for node, person in people.load(index, nodes).items()
    ]
    context: dict[str, Any] = {"asked": asked, "page": shown, "facets": facets, "rows": rows}
    context |= {"has_clusters": "cluster" in known, "now": timezone.now()}
    return render(request, "progress/leftovers.html", context)
