"""The part of a run on which a change of decisions or cutoffs can bear.

A status depends only on the records that are tied to its own: by a decision that names both, a
flag as a duplicate, or a pair that is or could become a possible link. A part is closed under
those ties, so the status rule gives the same on it alone as on the whole run.
"""

import numpy as np

from linkage.core.arrays import MISSING, Ints
from linkage.results import Cutoffs
from review.services.decisions.in_force import Entries, InForce
from review.services.runs.index import RunIndex
from review.services.runs.lookup import Numbers, among, distinct, is_many
from review.services.storage.numbering import Nodes

LARGEST_SHARE, ALWAYS_SMALL = 0.05, 2_000
"""Beyond this share of a run's records, finding a part costs more than taking the whole run,
unless it has no more than this many."""


class Part:
    """Some `nodes` and the stored `pairs` among them, both ascending; or else the `whole` run.

    A part numbers its records and pairs from 0, as `census` and `survey` do. `entries` are the
    decisions about its records, and `flagged` its rows of the index's flagged records.
    """

    def __init__(self, index: RunIndex, in_force: InForce, nodes: Nodes | None = None) -> None:
        self.index, self.whole = index, nodes is None
        self.nodes: Nodes
        self.pairs: Ints | slice
        self.flagged: Ints
        if nodes is None:
            self.nodes, self.pairs = np.arange(index.size, dtype=np.int32), slice(None)
            self.entries, self.flagged = in_force.entries, np.arange(len(index.flagged.node))
        else:
            pairs = distinct(index.pairs_of(nodes))
            inside = among(index.census[pairs], nodes) & among(index.survey[pairs], nodes)
            self.nodes, self.pairs = nodes, pairs[inside]
            self.entries = in_force.about(index.records[nodes])
            self.flagged = index.flagged.naming[nodes]
        self.size = len(self.nodes)
        self.census, self.survey = (self.own(self.column(end)) for end in ("census", "survey"))

    def column(self, name: str) -> np.ndarray:
        """One of the index's columns, for the part's pairs."""
        return getattr(self.index, name)[self.pairs]

    def own(self, nodes: Nodes) -> Nodes:
        """The part's own numbers for some of its nodes. MISSING stays MISSING."""
        return nodes if self.whole else _places(nodes, self.nodes)

    def own_pairs(self, pairs: Ints) -> Ints:
        return pairs if isinstance(self.pairs, slice) else _places(pairs, self.pairs)

    def in_run(self, own: Nodes) -> Nodes:
        """The nodes that have these numbers in the part."""
        return own if self.whole else np.where(own == MISSING, MISSING, self.nodes[own])


def tied_to(
    index: RunIndex, in_force: InForce, cutoffs: Cutoffs, nodes: Nodes, closed: Nodes
) -> Nodes | None:
    """These nodes and all that are tied to them, ascending. None if that is much of the run.

    They are added to some that are known to be `closed` under ties, which saves following those.
    """
    new = distinct(nodes[~among(nodes, closed)].astype(np.int32))
    found = distinct(closed, new)
    while len(new):
        if len(found) > max(ALWAYS_SMALL, LARGEST_SHARE * index.size):
            return None
        pairs, flags = index.pairs_of(new), index.flagged.naming[new]
        pairs = pairs[index.reach[pairs] >= cutoffs.lower]
        reached = distinct(
            index.census[pairs],
            index.survey[pairs],
            index.flagged.node[flags],
            index.flagged.original[flags],
            named_in(index, in_force.about(index.records[new])),
        )
        new = reached[~among(reached, found)]
        found = distinct(found, new)
    return found


def named_in(index: RunIndex, entries: Entries) -> Nodes:
    """The nodes that some decisions name."""
    nodes = index.nodes(np.append(entries["record"], entries["other"]))
    return nodes[nodes != MISSING]


def crossed(index: RunIndex, before: Cutoffs, after: Cutoffs, freed: Nodes) -> Nodes:
    """The ends of the pairs that a move of the cutoffs passes.

    A pair that the run did not put forward counts only as a candidate of a `freed` record.
    """
    uppers, lowers = sorted([before.upper, after.upper]), sorted([before.lower, after.lower])
    candidates = index.pairs_of(freed)
    own = index.own_weight[candidates]
    passed = [index.ranked.between(*uppers), index.ranked.between(*lowers)]
    pairs = np.concatenate([*passed, candidates[(own >= lowers[0]) & (own <= lowers[1])]])
    return np.append(index.census[pairs], index.survey[pairs])


def _places(numbers: Ints, ascending: Ints) -> Numbers:
    if is_many(len(numbers), size := int(ascending.max(initial=0)) + 2):
        places = np.empty(size, np.int32)
        places[ascending], places[MISSING] = np.arange(len(ascending)), MISSING
        return places[numbers]
    return np.where(numbers == MISSING, MISSING, ascending.searchsorted(numbers)).astype(np.int32)
