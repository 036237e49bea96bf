"""What the case screen's views share. The page loads once, and then asks for bare screens."""

from functools import wraps
from typing import Any

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext

from linkage.core.arrays import MISSING
from linkage.errors import InputError
from linkage.names.codes import CODES
from linkage.names.grades import Grade
from review.models import Project
from review.screens.pair_detail import PairDetail, grade_tone
from review.screens.stored_words import translated
from review.services.decisions.status import Statuses
from review.services.runs.index import RunIndex
from review.views.access import Request, View
from review.views.cases.filters import FilterForm


def from_script(request: Request) -> bool:
    return "X-Screen" in request.headers


def refusing(view: View) -> View:
    """Say in words why a request made no sense: to the page's script, or as a page."""

    @wraps(view)
    def guarded(request: Request, project: Project, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, project, **kwargs)
        except InputError as error:
            if from_script(request):
                return HttpResponse(str(error), status=422, content_type="text/plain")
            return render(request, "cases/refused.html", {"reason": error}, status=422)

    return guarded


def fragment(
    request: Request, template: str, context: dict[str, Any], **kwargs: Any
) -> HttpResponse:
    """Part of a page, without the cost of the header's links."""
    shared = {"member": request.member, "project": request.member.project}
    return HttpResponse(render_to_string(f"cases/{template}.html", shared | context), **kwargs)


def screen(request: Request, template: str, context: dict[str, Any]) -> HttpResponse:
    if from_script(request):
        return fragment(request, template, context)
    grades = [(grade, grade_tone(grade), translated(grade.help("first"))) for grade in Grade]
    around = {
        "screen": f"cases/{template}.html",
        "filters": FilterForm(request.member, request.GET).query,
        "codes": CODES,
        "grades": grades[Grade.PROBABLE_MATCH :],
    }
    return render(request, "cases/page.html", around | context)


def numbers(text: str) -> list[int]:
    """The whole numbers of a query's comma-separated value."""
    try:
        values = [int(part) for part in text.split(",") if part]
    except ValueError:
        raise Http404 from None
    if any(value.bit_length() > 63 for value in values):
        raise Http404
    return values


def nodes_in(index: RunIndex, text: str) -> list[int]:
    """The nodes of the one or two Record ids in a query's value."""
    nodes = index.nodes(numbers(text)[:2]).tolist()
    if MISSING in nodes:
        raise InputError(
            gettext("That record is not in the adopted run. It may have come in a later file.")
        )
    return nodes


def record_ids(index: RunIndex, nodes: list[int]) -> str:
    """The query's value that `nodes_in` reads."""
    return ",".join(map(str, index.records[nodes]))


def pair_detail(request: Request, index: RunIndex, statuses: Statuses | None) -> HttpResponse:
    """The detail of the row that the query names. An audit gives no statuses."""
    if not (nodes := nodes_in(index, request.GET.get("of", ""))):
        raise Http404
    context = {"detail": PairDetail(index, nodes, statuses), "audit": statuses is None}
    return fragment(request, "pair_detail", context)
