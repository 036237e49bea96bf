"""Searching either file: on a page of its own, or from a case for someone to link."""

from typing import Any

import numpy as np
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from linkage.core.sides import SIDES, Side
from review.models import Member, Project, Run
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

FEW, MANY = 25, 500
"""How many results are listed at first, and on request."""


def _listed(
    member: Member,
    index: RunIndex,
    nodes: Nodes,
    statuses: Statuses | None,
    beside: int | None = None,
    limit: int = FEW,
) -> dict[str, Any]:
    """The first results, marked where they differ from the person `beside`."""
    nodes, cut = nodes[:limit], len(nodes) > limit
    everyone = [*nodes.tolist(), *([] if beside is None else [beside])]
    facts = statuses and Facts(statuses, everyone)
    found = facts.people if facts else people.load(index, everyone)
    if facts:
        visibility.pass_over_auditor(member, (person.pk for person in found.values()))
    facets, anchor = people.facets_of(index), None if beside is None else found[beside]
    columns = [
        *household_rows.columns(index),
        *(facets[k] for k in ("address", "cluster") if k in facets),
    ]
    return {
        "columns": columns,
        "cut": cut,
        "anchor": anchor and household_rows.Listing(anchor, cells(columns, anchor)),
        "results": [
            household_rows.Listing(
                found[node], cells(columns, found[node], anchor), facts.tags(node) if facts else []
            )
            for node in nodes.tolist()
        ],
    }


def _side(request: Request) -> Side:
    one_file = request.member.project.one_file
    return "survey" if request.GET.get("side") == "survey" and not one_file else "census"


def _named(request: Request, side: Side) -> dict[str, Any]:
    """The side searched, and the sides to choose from."""
    return {"side": side, "sides": () if request.member.project.one_file else SIDES}


@require_GET
@member_required
@needs_run("Search")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    statuses, side = visibility.statuses_to_show(request.member), _side(request)
    query = request.GET.get("q", "").strip()
    limit = MANY if "more" in request.GET else FEW
    context = {"query": query, "can_show_more": limit < MANY} | _named(request, side)
    if query:
        nodes = search.search(statuses.index, side, query, limit + 1)
        context |= _listed(request.member, statuses.index, nodes, statuses, limit=limit)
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
        nodes = search.search(
            index, side, query, FEW + 2
        )  # One may be the person, one says "more".
    else:
        near = index.nodes(numbers(request.GET.get("near", "")))
        near = near[(near >= index.span(side).start) & (near < index.span(side).stop)]
        alike = search.similar(index, side, person)
        nodes = np.concatenate([near, alike[~np.isin(alike, near)]])
    context = _listed(request.member, index, nodes[nodes != person], statuses, person)
    return fragment(request, "candidates", context | {"query": query} | _named(request, side))


@require_GET
@member_required
@refusing
def in_case(request: Request, project: Project, household: str) -> HttpResponse:
    case = case_at(request, household)
    return candidates(request, case.index, case.statuses)
