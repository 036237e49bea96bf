"""The case screen: opening a household, and handing out the next one."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_GET

from linkage.core.arrays import MISSING
from review.models import Action, Project, Run
from review.screens import household_rows
from review.screens.case_table import CaseTable
from review.screens.group_table import GroupTable
from review.screens.pair_detail import PairDetail
from review.screens.undone import undone_by
from review.services.accuracy import audits
from review.services.cases import leases, wider
from review.services.cases.queue import Cases, Reason
from review.services.cases.saving import OpenedCase
from review.services.cases.worklists import Filters, List, Worklists
from review.services.decisions import visibility
from review.services.runs.index import RunIndex
from review.views.access import Request, member_required, needs_run
from review.views.cases.filters import FilterForm
from review.views.cases.screens import (
    from_script,
    nodes_in,
    numbers,
    pair_detail,
    record_ids,
    refusing,
    screen,
)

Query = QueryDict | dict[str, str]


def case_at(request: Request, household: str) -> OpenedCase:
    return OpenedCase(request.member, numbers(household)[0])


def case_url(project: Project, household: int, query: dict[str, str], filters: str = "") -> str:
    parts = "&".join(part for part in (urlencode(query, safe=","), filters) if part)
    return reverse("case", args=[project.pk, household]) + "?" * bool(parts) + parts


def question_of(index: RunIndex, cases: Cases, place: int) -> dict[str, str]:
    """What a case's address must name: a wider-search pair is not otherwise on its screen."""
    if cases.reason[place] != Reason.WIDER:
        return {}
    nodes = (cases.record[place], cases.other[place])
    return {"ask": record_ids(index, [node for node in nodes if node != MISSING])}


def table_of(case: OpenedCase, query: Query) -> CaseTable:
    """A case, with what the query adds: people to `ask` about, `show` or `keep`, and `everyone`."""
    asked, shown, kept = (
        nodes_in(case.index, str(query.get(name, ""))) for name in ("ask", "show", "keep")
    )
    if len(asked) == 1 and (other := wider.candidate(case.statuses, asked[0])) is not None:
        asked.append(other)
    table = GroupTable if case.index.one_file else CaseTable
    return table(case, asked, shown, bool(query.get("everyone")), next(iter(kept), MISSING))


def shown(case: OpenedCase, query: Query) -> dict[str, Any]:
    """What the case's template needs."""
    table = table_of(case, query)
    kept = {name: str(query[name]) for name in ("ask", "show", "everyone") if query.get(name)}
    if table.asked:
        kept["ask"] = record_ids(case.index, table.asked)
    visibility.pass_over_auditor(case.member, (each.pk for each in table.facts.people.values()))
    return {
        "table": table,
        "case": case,
        "facts": table.facts,
        "sections": table.sections,
        "columns": household_rows.sized_columns(case.index, table.facts.people.values()),
        "url": case_url(case.project, case.household, kept),
        "holder": leases.holder(case.member, case.household),
    }


def _opened(request: Request, case: OpenedCase, query: Query, **more: Any) -> HttpResponse:
    context = shown(case, query)
    detail = PairDetail(case.index, context["table"].focus.nodes, case.statuses)
    return screen(request, "case", context | {"detail": detail} | more)


@require_GET
@member_required
@refusing
@needs_run("Review")
def case(request: Request, project: Project, run: Run, household: str) -> HttpResponse:
    case = case_at(request, household)
    if case.may_decide:
        leases.take(request.member, case.household)
    return _opened(request, case, request.GET, **_undone(request, case))


def _undone(request: Request, case: OpenedCase) -> dict[str, Any]:
    """What the member's own undo took back, if the query names one."""
    pks = numbers(request.GET.get("undone", ""))[:1]
    undos = case.project.actions.filter(user=request.user, cause=Action.Cause.UNDO, pk__in=pks)
    if (action := undos.first()) is None:
        return {}
    undone = undone_by(action)
    return {"undone": undone, "undone_names": undone.names(case.index)}


@require_GET
@member_required
@needs_run("Review")
def next_case(request: Request, project: Project, run: Run) -> HttpResponse:
    """The page asks for this ahead of time, naming the case on screen and those passed over."""
    form, lists = FilterForm(request.member, request.GET), Worklists(request.member)
    current = next(iter(numbers(request.GET.get("current", ""))), None)
    skipped = numbers(request.GET.get("skipped", ""))
    found = lists.next_case(form.filters, current, skipped)
    if found is None:
        return screen(request, "finished", _finished(lists, form.filters) | {"again": form.query})
    household, question = int(lists.index.keys[found.home[0]]), question_of(lists.index, found, 0)
    if not from_script(request):
        return redirect(case_url(project, household, question, form.query))
    return _opened(
        request, OpenedCase(request.member, household), question, progress=lists.progress()
    )


def _finished(lists: Worklists, filters: Filters) -> dict[str, Any]:
    return {
        "progress": lists.progress(),
        "filtered": filters != Filters(),
        "elsewhere": len(lists.cases(filters)),
        "waiting": {
            name.value: len(lists.cases(Filters(name))) for name in List if Filters(name) != filters
        },
        "kept_to": lists.kept_to(filters),
        "audit_cases": audits.waiting(lists.member.project),
    }


@require_GET
@member_required
@refusing
@needs_run("Review")
def record_case(request: Request, project: Project, run: Run, record_id: int) -> HttpResponse:
    """The case that a record is in. A linked census record is in its partner's."""
    statuses = visibility.statuses_to_show(request.member)
    index, named = statuses.index, f"{record_id},{request.GET.get('with', '')}"
    nodes = sorted(nodes_in(index, named), reverse=True)
    owner = nodes[0]
    if index.side(owner) == "census" and (partner := statuses.of_node.partner[owner]) != MISSING:
        owner = partner
    query = {"show": record_ids(index, nodes)}
    finding = "#find" if "find" in request.GET else ""
    return redirect(case_url(project, int(index.keys[index.home[owner]]), query) + finding)


@require_GET
@member_required
@refusing
def detail(request: Request, project: Project, household: str) -> HttpResponse:
    case = case_at(request, household)
    return pair_detail(request, case.index, case.statuses)
