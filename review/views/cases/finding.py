"""Searching either file: on a page of its own, or from a case for someone to link."""

from typing import Any

import numpy as np
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from linkage.core.sides import SIDES, Side
from review.models import Project, Run
from review.screens import household_rows
from review.screens.highlight import cells
from review.screens.tags import Facts
from review.services.decisions import visibility
from review.services.decisions.status import Statuses
from review.services.runs import people, search
from review.services.runs.index import RunIndex
from review.services.storage.numbering import Nodes
from review.views.access import Request, member_required, needs_run
from review.views.cases.cases import case_at
from review.views.cases.screens import fragment, nodes_in, numbers, refusing


def _listed(
    index: RunIndex, nodes: Nodes, statuses: Statuses | None, beside: int | None = None
) -> dict[str, Any]:
    """Results, marked where they differ from the person `beside`."""
    everyone = [*nodes.tolist(), *([] if beside is None else [beside])]
    facts = statuses and Facts(statuses, everyone)
    found = facts.people if facts else people.load(index, everyone)
    facets, anchor = people.facets_of(index), None if beside is None else found[beside]
    columns = [
        *household_rows.columns(index),
        *(facets[k] for k in ("address", "cluster") if k in facets),
    ]
    return {
        "columns": columns,
        "anchor": anchor and household_rows.Listing(anchor, cells(columns, anchor)),
        "results": [
            household_rows.Listing(
                found[node], cells(columns, found[node], anchor), facts.tags(node) if facts else []
            )
            for node in nodes.tolist()
        ],
    }


def _side(request: Request) -> Side:
    return "survey" if request.GET.get("side") == "survey" else "census"


@require_GET
@member_required
@needs_run("Search")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    statuses, side = visibility.statuses_for(request.member), _side(request)
    query = request.GET.get("q", "").strip()
    context = {"query": query, "side": side, "sides": SIDES}
    if query:
        context |= _listed(statuses.index, search.search(statuses.index, side, query), statuses)
    if request.headers.get("HX-Target") == "found":
        return fragment(request, "search_results", context)
    return render(request, "cases/search.html", context)


def candidates(request: Request, index: RunIndex, statuses: Statuses | None) -> HttpResponse:
    """With nothing typed: the unmatched people `near`, on the screen, then the most alike."""
    person = next(iter(nodes_in(index, request.GET.get("for", ""))), None)
    if person is None:
        raise Http404
    side, query = _side(request), request.GET.get("q", "").strip()
    if query:
        nodes = search.search(index, side, query)
    else:
        near = index.nodes(numbers(request.GET.get("near", "")))
        near = near[(near >= index.span(side).start) & (near < index.span(side).stop)]
        alike = search.similar(index, side, person)
        nodes = np.concatenate([near, alike[~np.isin(alike, near)]])
    context = _listed(index, nodes[nodes != person], statuses, person)
    return fragment(request, "candidates", context | {"query": query, "side": side})


@require_GET
@member_required
@refusing
def in_case(request: Request, project: Project, household: str) -> HttpResponse:
    case = case_at(request, household)
    return candidates(request, case.index, case.statuses)
