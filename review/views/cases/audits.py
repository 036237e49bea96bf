"""Audit cases, in the case screen. They show values only: no weight, link or decision."""

import msgspec
import numpy as np
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_POST

from review.models import AuditItem, Project, Run
from review.screens import household_rows
from review.screens.household_rows import CaseRow, State
from review.screens.pair_detail import PairDetail
from review.services.accuracy import audits
from review.services.runs import people
from review.services.runs.index import RunIndex, index_of
from review.views.access import Request, member_required, needs_run
from review.views.cases import finding
from review.views.cases.saving import Id, read
from review.views.cases.screens import nodes_in, pair_detail, refusing, screen


class Verdict(msgspec.Struct):
    verdict: str
    census: Id | None = None


def _item(request: Request, item_id: int) -> AuditItem:
    items = AuditItem.objects.select_related("audit__run__census_file")
    return get_object_or_404(
        items, pk=item_id, audit__project=request.member.project, clerk=request.user
    )


def _index(request: Request, item_id: int) -> RunIndex:
    return index_of(_item(request, item_id).audit.run)


@require_GET
@member_required
@refusing
@needs_run("Audit")
def case(request: Request, project: Project, run: Run, item_id: int | None = None) -> HttpResponse:
    item = audits.next_item(project, request.user) if item_id is None else _item(request, item_id)
    context: dict[str, object] = {"audit": True, "left": audits.waiting(project)}
    if item is None:
        return screen(request, "audit_finished", context)
    index = index_of(item.audit.run)
    person = index.node(item.survey_id)
    found = nodes_in(index, request.GET.get("show", ""))
    found = [n for n in found if n != person and (index.one_file or index.side(n) == "census")]
    answered = [] if item.found_id is None else [index.node(item.found_id)]
    candidates = dict.fromkeys([*found, *answered, *index.nodes(audits.candidates(item)).tolist()])
    rows = [
        CaseRow(
            person, node, State.MATCH if node in answered else State.CANDIDATE, in_question=True
        )
        for node in candidates
    ]
    members = index.members([index.home[person]])
    sections = household_rows.arrange(index, members, rows, lambda nodes: nodes, first=person)
    everyone = [row for section in sections for row in section.rows]
    in_rows = people.load(index, np.unique([node for row in everyone for node in row.nodes]))
    household_rows.fill_in(index, sections, in_rows)
    focus = next(row for row in (rows if found or answered else everyone) if row.left == person)
    context |= {
        "item": item,
        "person": in_rows[person],
        "sections": sections,
        "columns": household_rows.sized_columns(index, in_rows.values()),
        "detail": PairDetail(index, focus.nodes, None),
    }
    return screen(request, "audit", context)


@require_GET
@member_required
@refusing
def detail(request: Request, project: Project, item_id: int) -> HttpResponse:
    return pair_detail(request, _index(request, item_id), None)


@require_GET
@member_required
@refusing
def find(request: Request, project: Project, item_id: int) -> HttpResponse:
    return finding.candidates(request, _index(request, item_id), None)


@require_POST
@member_required
@refusing
def save(request: Request, project: Project, item_id: int) -> HttpResponse:
    sent = read(request, Verdict)
    item = get_object_or_404(AuditItem, pk=item_id, audit__project=project)
    census = project.records.filter(pk=sent.census or 0).first()
    audits.answer(item, request.user, sent.verdict, census)
    return HttpResponse(status=204)
