"""Following duplicates to the record that stands, so that "same person" is an equivalence."""

import numpy as np

from linkage.core.arrays import MISSING, Flags
from review.services.storage.numbering import Nodes


def follow(copies: Nodes, primaries: Nodes) -> tuple[Flags, Nodes]:
    """Which of these duplicates hold, and the record that stands for each that does.

    Each copy comes once. Of duplicates that form a circle the last does not hold, and so stands.
    A primary that is MISSING from the run stays so.
    """
    holds = np.ones(len(copies), bool)
    if not len(copies):
        return holds, primaries
    order = np.argsort(copies)
    found = order.take(np.searchsorted(copies, primaries, sorter=order), mode="clip")
    # For each duplicate, the one that its primary is in turn, or else itself.
    chained = copies[found] == primaries
    onward = np.where(chained, found, np.arange(len(copies)))
    while True:
        last = onward
        for _ in range(int(chained.sum()).bit_length()):
            last = last[last]
        circling = np.flatnonzero(chained[last])
        if not len(circling):
            return holds, np.where(holds[last], primaries[last], copies[last])[holds]
        # Whatever is reached after so many steps lies on a circle.
        circle = [int(last[circling[0]])]
        while onward[circle[-1]] != circle[0]:
            circle.append(int(onward[circle[-1]]))
        cut = max(circle)
        holds[cut], chained[cut], onward[cut] = False, False, cut


def named(primaries: Nodes, size: int) -> Flags:
    """Whether each of `size` nodes is one of these primaries."""
    return np.bincount(primaries[primaries != MISSING], minlength=size) > 0
