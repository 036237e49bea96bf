"""Searching either file: on a page of its own, or from a case for someone to link."""

from typing import Any

import numpy as np
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from linkage.core.arrays import Ints
from linkage.core.sides import SIDES, Side
from review.models import Project, Run
from review.screens import household_rows
from review.screens.highlight import cells
from review.screens.tags import Facts
from review.services.decisions import status
from review.services.decisions.status import Standing
from review.services.runs import people, search
from review.services.runs.index import Graph
from review.views.access import Request, member_required
from review.views.accuracy.linked import needs_run
from review.views.cases.cases import desk_at
from review.views.cases.screens import fragment, nodes_in, numbers, refusing


def _listed(
    graph: Graph, nodes: Ints, standing: Standing | None, beside: int | None = None
) -> dict[str, Any]:
    """Results, marked where they differ from the person `beside`."""
    everyone = [*nodes.tolist(), *([] if beside is None else [beside])]
    facts = standing and Facts(standing, everyone)
    found = facts.people if facts else people.load(graph, everyone)
    facets, anchor = people.facets_of(graph), None if beside is None else found[beside]
    columns = [
        *household_rows.columns(graph),
        *(facets[k] for k in ("address", "cluster") if k in facets),
    ]
    return {
        "columns": columns,
        "anchor": anchor and household_rows.Seat(anchor, cells(columns, anchor)),
        "results": [
            household_rows.Seat(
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
    standing, side = status.standing_for(request.member), _side(request)
    query = request.GET.get("q", "").strip()
    context = {"query": query, "side": side, "sides": SIDES}
    if query:
        context |= _listed(standing.graph, search.search(standing.graph, side, query), standing)
    if request.headers.get("HX-Target") == "found":
        return fragment(request, "search_results", context)
    return render(request, "cases/search.html", context)


def candidates(request: Request, graph: Graph, standing: Standing | None) -> HttpResponse:
    """With nothing typed: the unmatched people `near`, on the screen, then the most alike."""
    person = next(iter(nodes_in(graph, request.GET.get("for", ""))), None)
    if person is None:
        raise Http404
    side, query = _side(request), request.GET.get("q", "").strip()
    if query:
        nodes = search.search(graph, side, query)
    else:
        near = graph.nodes(numbers(request.GET.get("near", "")))
        near = near[(near >= graph.span(side).start) & (near < graph.span(side).stop)]
        alike = search.similar(graph, side, person)
        nodes = np.concatenate([near, alike[~np.isin(alike, near)]])
    context = _listed(graph, nodes[nodes != person], standing, person)
    return fragment(request, "candidates", context | {"query": query, "side": side})


@require_GET
@member_required
@refusing
def in_case(request: Request, project: Project, household: str) -> HttpResponse:
    desk = desk_at(request, household)
    return candidates(request, desk.graph, desk.standing)
