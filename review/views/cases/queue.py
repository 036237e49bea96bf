"""The queue page: each list of cases in rank order, with filters and progress."""

from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET

from linkage.core.arrays import MISSING
from linkage.names.grades import Grade
from review.models import Project, Run
from review.screens.case_table import REASONS
from review.screens.highlight import cells
from review.screens.pair_detail import grade_tone
from review.services.accuracy import audits
from review.services.cases import leases
from review.services.cases.queue import Cases, Reason
from review.services.cases.worklists import Filters, List, Worklists
from review.services.runs import people
from review.views.access import Request, member_required, needs_run
from review.views.cases.cases import case_url, question_of
from review.views.cases.filters import FilterForm

PAGE = 25
_TITLES = {
    List.OPEN: gettext_lazy("To review"),
    List.WIDER: gettext_lazy("Wider search"),
    List.SECOND: gettext_lazy("Second review"),
    List.ADJUDICATION: gettext_lazy("Adjudication"),
    List.DECIDED: gettext_lazy("Decided"),
}


@require_GET
@member_required
@needs_run("Review")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    form, lists = FilterForm(request.member, request.GET), Worklists(request.member)
    filters = form.filters
    cases = lists.cases(filters)
    listed = Paginator(range(len(cases)), PAGE).get_page(request.GET.get("page"))
    # The wider search and the decided cases are long to work out, and are nobody's backlog.
    counted = {filters.queue, List.OPEN, List.SECOND, List.ADJUDICATION}
    tabs = {name: Filters(name, everywhere=filters.everywhere) for name in List}
    counts = {name: len(lists.cases(tabs[name])) if name in counted else None for name in List}
    if not request.member.is_manager:
        del counts[List.ADJUDICATION]
    if not (project.second_review_share or counts[List.SECOND]):
        del counts[List.SECOND]
    if project.one_file:
        del counts[List.WIDER]
    context = {
        "form": form.with_clerks(),
        "list": filters.queue,
        "filtered": filters != tabs[filters.queue],
        "own_areas": lists.kept_to(Filters(filters.queue)),
        "kept_to": lists.kept_to(filters),
        "everywhere": filters.everywhere,
        "tabs": [(name, _TITLES[name], count) for name, count in counts.items()],
        "progress": lists.progress(),
        "audit_cases": audits.waiting(project),
        "facets": people.facets_of(lists.index),
        "page": listed,
        "lines": _lines(lists, cases[np.array(listed.object_list, int)], form.query),
    }
    return render(request, "cases/queue.html", context)


def _lines(lists: Worklists, cases: Cases, filters: str) -> list[dict[str, Any]]:
    index, project = lists.index, lists.member.project
    found = people.load(index, np.setdiff1d([cases.record, cases.other], [MISSING]))
    holders = dict(leases.active(project).values_list("household", "holder__username"))
    name = [facet for key, facet in people.facets_of(index).items() if key == "name"]
    grades, sizes, lines = lists.grades(cases).T.tolist(), index.household_sizes(cases.home), []
    for place, household in enumerate(index.keys[cases.home].tolist()):
        person, other = found[cases.record[place]], found.get(cases.other[place])
        named = [(person, other), *([(other, person)] if other else [])]
        graded = [Grade(grade) for grade in grades[place] if grade != MISSING]
        lines.append(
            {
                "url": case_url(project, household, question_of(index, cases, place), filters),
                "reason": Reason(cases.reason[place]),
                "reason_label": REASONS[Reason(cases.reason[place])],
                "person": person,
                "size": int(sizes[place]),
                "people": [(one, cells(name, one, two)) for one, two in named],
                "grades": [(grade, grade_tone(grade)) for grade in graded],
                "weight": cases.weight[place],
                "holder": holders.get(household),
            }
        )
    return lines
