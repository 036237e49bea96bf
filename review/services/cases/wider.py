"""The wider search's questions, which reach every survey record that has no link.

The pairs that the run kept come first, likeliest first. After them, people whom it left with
too few candidates are set beside the unmatched census records most like them, wherever those are.
"""

import numpy as np

from linkage.core.arrays import MISSING
from review.services.cases.queue import Cases, Queue, Reason, queue_of
from review.services.decisions.rule import Decided, labels_in
from review.services.decisions.status import Statuses
from review.services.runs import cache, search
from review.services.runs.lookup import among
from review.services.storage.numbering import Nodes

FEW = 3
BLOCK = 10_000
"""How many census records are tried at a time for one that is unmatched."""


@cache.keep(2)
def questions(statuses: Statuses) -> Cases:
    """One question for each household. `candidate` finds a MISSING `other` when it is opened."""
    queue = queue_of(statuses)
    if _first_free(queue) is None:
        return queue.wider
    return Cases.join(queue.wider, queue.carried_over(_without_candidates))


def question(statuses: Statuses, home: int) -> Cases:
    """One household's question, if it has one."""
    queue, members = queue_of(statuses), statuses.index.members([home])
    found = queue.wider_pairs(members).ranked()
    if len(found) or _first_free(queue) is None:
        return found
    return _without_candidates(queue, members).ranked()


def _without_candidates(queue: Queue, members: Nodes) -> Cases:
    """The people still to be asked about, in households that have no stored pair left."""
    index, people = queue.index, queue.without_question(members)
    people = people[~np.isin(index.home[people], queue.wider_pairs(people).home)]
    answered, times = np.unique(_labels(queue.statuses, people).record, return_counts=True)
    people = people[~among(people, answered[times >= FEW])]
    return queue.cases(Reason.WIDER, people, np.full(len(people), MISSING))


def _labels(statuses: Statuses, people: Nodes) -> Decided:
    return labels_in(statuses.index, statuses.in_force.about(statuses.index.records[people]))[0]


def _first_free(queue: Queue, but: Nodes | None = None) -> int | None:
    """The first census record that needs a match, other than some."""
    size = queue.index.census_size
    for start in range(0, size, BLOCK):
        free = queue.unmatched(np.arange(start, min(start + BLOCK, size)))
        if len(free := free if but is None else free[~np.isin(free, but)]):
            return int(free[0])
    return None


def candidate(statuses: Statuses, node: int) -> int | None:
    """The unmatched census record most like a survey record, of those not yet asked about."""
    queue, labels = queue_of(statuses), _labels(statuses, np.array([node]))
    asked = labels.other[labels.record == node]
    found = search.most_similar(
        statuses.index, node, lambda nodes: queue.needs_match(nodes) & ~np.isin(nodes, asked)
    )
    return _first_free(queue, asked) if found is None else found
