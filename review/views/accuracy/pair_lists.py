"""Pairs as rows of a list: who they are, their weight and their status."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.paginator import Paginator

from linkage.core.arrays import MISSING
from linkage.deciding.rule import Status
from review.models import Member
from review.services.accuracy.truth import RowPairs
from review.services.decisions import visibility
from review.services.decisions.status import Statuses
from review.services.runs import people
from review.services.runs.people import Person
from review.services.storage.numbering import Nodes
from review.views.access import Request

PER_PAGE = 15
ERRORS = {
    "false": ("False links", "Links between two different people."),
    "missed": ("Missed matches", "Matches that had no link at the draw."),
    "rejected": ("Missed", "True matches that the cutoffs, a rival pair or a clerk turned down."),
    "lost": ("Never paired", "True matches that blocking lost, or that scored too low to store."),
    "pending": ("Awaiting review", "True matches among the possible links."),
}


@dataclass(frozen=True)
class Listed:
    """One pair in a list. `weight` is None if the run did not score it."""

    survey: Person
    census: Person
    weight: float | None
    decision: str
    by_clerk: bool
    tied: bool


def listed(member: Member, statuses: Statuses, census: Nodes, survey: Nodes) -> list[Listed]:
    """The list's rows for these pairs of nodes."""
    index, pairs = statuses.index, statuses.pairs_of(survey)
    persons = people.load(index, np.concatenate([census, survey]))
    shown = [person.pk for person in persons.values()]
    visibility.pass_over_auditor(member, shown)
    if member.is_manager:
        visibility.reveal_about(member, shown)
    rows = []
    for one, other, pair in zip(survey, census, index.pairs_between(survey, census), strict=True):
        stored = pair != MISSING
        found = (pairs.survey == one) & (pairs.census == other)
        found |= (pairs.stored == pair) & stored  # One file's pairs may be listed either way round.
        rows.append(
            Listed(
                survey=persons[one],
                census=persons[other],
                weight=index.weight[pair] if stored else None,
                decision=Status(pairs.status[found].max(initial=0)).name.lower(),
                by_clerk=bool(pairs.label[found].any()),
                tied=stored and index.needs_review[pair],
            )
        )
    return rows


def error_lists(
    request: Request, statuses: Statuses, errors: dict[str, RowPairs]
) -> dict[str, Any]:
    """For `accuracy/errors.html`: a page of the list asked for, or else of the first with rows."""
    shown = request.GET.get("errors", "")
    if shown not in errors:
        shown = max(errors, key=lambda name: bool(errors[name]))
    index, census = statuses.index, errors[shown].census
    survey = errors[shown].survey + index.census_size
    heaviest_first = np.argsort(-index.weights_between(survey, census), kind="stable")
    page = Paginator(range(len(census)), PER_PAGE).get_page(request.GET.get("page"))
    chosen = heaviest_first[np.array(page.object_list, int)]
    return {
        "lists": [(name, ERRORS[name][0], len(rows)) for name, rows in errors.items()],
        "shown": shown,
        "meaning": ERRORS[shown][1],
        "page": page,
        "rows": listed(request.member, statuses, census[chosen], survey[chosen]),
    }
