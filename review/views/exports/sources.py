"""Which snapshot a page shows: the release named in the request, or the project as it stands."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404

from review.services.exports.snapshots import Snapshot, snapshot
from review.views.access import Request


def chosen(request: Request, parameter: str = "release") -> Snapshot:
    project = request.member.project
    number = request.POST.get(parameter, request.GET.get(parameter, ""))
    if not number:
        return snapshot(project)
    if not (number.isdecimal() and len(number) < 10):
        raise Http404
    return snapshot(project, get_object_or_404(project.releases, number=number))


def context(source: Snapshot, request: Request) -> dict[str, Any]:
    """`kept` has the page's other parameters, which stay when another snapshot is chosen."""
    kept = [(n, value) for n, values in request.GET.lists() if n != "release" for value in values]
    releases = source.project.releases.order_by("-number")
    return {"source": source, "releases": releases, "kept": kept}
