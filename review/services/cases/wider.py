"""The wider search's questions, which reach every survey record that has no link.

The pairs that the run kept come first, likeliest first. After them, people whom it left with
too few candidates are set beside the unmatched census records most like them, wherever those are.
"""

import numpy as np

from linkage.core.arrays import MISSING
from review.services.cases.queue import Cases, Reason, queue_of
from review.services.decisions.status import Statuses
from review.services.runs import cache, search

FEW = 3


@cache.keep(2)
def questions(statuses: Statuses) -> Cases:
    """One question for each household. `candidate` finds a MISSING `other` when it is opened."""
    index, queue = statuses.index, queue_of(statuses)
    asking = queue.needs_match.copy()
    if not asking[: index.census_size].any():
        return queue.wider
    answered, times = np.unique(statuses.labels.record, return_counts=True)
    asking[answered[times >= FEW]] = asking[statuses.possible.survey] = False
    people = np.flatnonzero(asking[index.census_size :]) + index.census_size
    first = np.full(len(index.keys), MISSING)
    first[index.home[people[::-1]]] = people[::-1]
    first[queue.wider.home] = MISSING
    people = first[first != MISSING]
    return Cases.join(queue.wider, queue.cases(Reason.WIDER, people, np.full(len(people), MISSING)))


def candidate(statuses: Statuses, node: int) -> int | None:
    """The unmatched census record most like a survey record, of those not yet asked about."""
    index, labels = statuses.index, statuses.labels
    free = queue_of(statuses).needs_match[: index.census_size].copy()
    free[labels.other[labels.record == node]] = False
    return search.most_similar(index, node, np.flatnonzero(free)) if free.any() else None
