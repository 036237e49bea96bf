"""The wider search's questions, which reach every survey record that has no link.

The pairs that the run kept come first, likeliest first. After them, people whom it left with
too few candidates are set beside the unmatched census records most like them, wherever those are.
"""

from functools import lru_cache

import numpy as np

from linkage.core.arrays import MISSING
from review.services.cases.queue import Cases, Reason, queue_of
from review.services.decisions.status import Standing
from review.services.runs import search

FEW = 3


@lru_cache(maxsize=2)
def questions(standing: Standing) -> Cases:
    """Where `other` is MISSING, `candidate` finds it when the case is opened."""
    graph, queue = standing.graph, queue_of(standing)
    asking = (standing.partner == MISSING) & ~queue.set_aside
    if not asking[: graph.census_size].any():
        return queue.wider
    answered, times = np.unique(standing.labels.record, return_counts=True)
    asking[answered[times >= FEW]] = asking[standing.possible.survey] = False
    people = np.flatnonzero(asking[graph.census_size :]) + graph.census_size
    first = np.full(len(graph.keys), MISSING)
    first[graph.home[people[::-1]]] = people[::-1]
    first[queue.wider.home] = MISSING
    people = first[first != MISSING]
    return Cases.join(queue.wider, queue.cases(Reason.WIDER, people, np.full(len(people), MISSING)))


def candidate(standing: Standing, node: int) -> int | None:
    """The unmatched census record most like a survey record, of those not yet asked about."""
    graph, labels = standing.graph, standing.labels
    free = queue_of(standing).unmatched(np.arange(graph.census_size))
    free[labels.other[labels.record == node]] = False
    return search.most_similar(graph, node, np.flatnonzero(free)) if free.any() else None
