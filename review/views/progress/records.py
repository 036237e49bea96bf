"""One record: its values, where it stands, and everything that was decided about it."""

from typing import Any

import numpy as np
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from linkage.core.arrays import MISSING
from linkage.names.codes import CODES
from review.models import DecisionEvent, Member, Project, Record
from review.models.decisions import Kind
from review.screens.stored_words import translated
from review.services.decisions import history, visibility
from review.services.decisions.rule import POSSIBLE
from review.services.files.records import values_of
from review.services.runs import people
from review.views.access import Request, member_required


@member_required
def page(request: Request, project: Project, record_id: int) -> HttpResponse:
    record = get_object_or_404(project.records.select_related("file"), pk=record_id)
    events = history.events_about(record, request.member)
    visibility.pass_over_auditor(request.member, [record.pk])
    context = {
        "record": record,
        "values": values_of(record).items(),
        "events": [
            (event, event.other if event.record == record else event.record, _meaning(event))
            for event in events
        ],
        "proposals": history.proposals(record),
        "Kind": {kind.name: kind for kind in Kind},
    }
    if project.adopted_run:
        context |= _now(request.member, record)
    return render(request, "progress/record.html", context)


def _meaning(event: DecisionEvent) -> str:
    """What a name code stands for. Any other decision speaks for itself."""
    codes = {Kind.FIRST_NAME_CODE: CODES["first"], Kind.LAST_NAME_CODE: CODES["last"]}
    if event.kind not in codes or not event.text:
        return ""
    return translated(codes[Kind(event.kind)].get(int(event.text), ""))


def _now(member: Member, record: Record) -> dict[str, Any]:
    statuses = visibility.statuses_to_show(member)
    index = statuses.index
    node = index.node(record.pk)
    if node == MISSING:
        return {}
    partner, pairs = int(statuses.of_node.partner[node]), statuses.pairs_of(np.array([node]))
    possible = pairs.only(pairs.status == POSSIBLE)
    candidates = [
        *possible.census[possible.survey == node].tolist(),
        *possible.survey[possible.census == node].tolist(),
    ]
    persons = people.load(index, {node, partner, *candidates} - {MISSING})
    return {
        "person": persons[node],
        "partner": persons.get(partner),
        "by_clerk": statuses.of_node.settled[node],
        "candidates": [persons[candidate] for candidate in candidates],
        "in_force": set(statuses.in_force.about([record.pk])["id"].tolist()),
    }
