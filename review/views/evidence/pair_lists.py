"""Pairs as rows of a list: who they are, their weight and their status."""

from dataclasses import dataclass

import numpy as np
from django.core.paginator import Page, Paginator

from linkage.arrays import MISSING, Ints
from linkage.decide import Decision
from review.services import people
from review.services.people import Person
from review.services.status import Standing
from review.services.truth import Rows

PER_PAGE = 25


@dataclass(frozen=True)
class Listed:
    """`weight` is None if unscored."""

    survey: Person
    census: Person
    weight: float | None
    decision: str
    by_clerk: bool
    tied: bool


def listed(standing: Standing, census: Ints, survey: Ints) -> list[Listed]:
    """For pairs of nodes."""
    graph, labels = standing.graph, standing.labels
    persons = people.load(graph, np.concatenate([census, survey]))
    rows = []
    for one, other, pair in zip(survey, census, graph.pairs_between(survey, census), strict=True):
        stored = pair != MISSING
        label = standing.label_statuses[(labels.record == one) & (labels.other == other)]
        status = label[0] if len(label) else standing.pair_statuses[pair] if stored else 0
        rows.append(
            Listed(
                survey=persons[one],
                census=persons[other],
                weight=graph.weight[pair] if stored else None,
                decision=Decision(status).name.lower(),
                by_clerk=bool(len(label)),
                tied=stored and graph.needs_review[pair],
            )
        )
    return rows


def page_of(standing: Standing, pairs: Rows, number: str | None) -> tuple[Page, list[Listed]]:
    page = Paginator(range(len(pairs)), PER_PAGE).get_page(number)
    chosen = np.array(page.object_list, int)
    survey = pairs.survey[chosen] + standing.graph.census_size
    return page, listed(standing, pairs.census[chosen], survey)
