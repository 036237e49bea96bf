"""Which households are cases, why, and in what order. All of it follows from a standing."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np

from linkage.arrays import MISSING, Flags, Floats, Ints
from review.models.decisions import Kind, Label
from review.services.status import Standing


class Reason(IntEnum):
    """Why a household is a case, in the order in which cases are handed out."""

    REOPENED = 0
    POSSIBLE = 1
    HOUSEHOLD = 2
    DUPLICATE = 3
    WIDER = 4
    UNSURE = 5
    DISPUTED = 6
    SECOND = 7
    DECIDED = 8

    @property
    def label(self) -> str:
        return _REASONS[self]


_REASONS = {
    Reason.REOPENED: "Reopened",
    Reason.POSSIBLE: "Possible link",
    Reason.HOUSEHOLD: "Unmatched members",
    Reason.DUPLICATE: "Likely duplicate",
    Reason.WIDER: "Wider search",
    Reason.UNSURE: "Unsure",
    Reason.DISPUTED: "Clerks disagree",
    Reason.SECOND: "Second review",
    Reason.DECIDED: "Decided",
}


@dataclass(frozen=True)
class Cases:
    """Households in rank order, each with the nodes of its leading question.

    `other` is MISSING where the question is about one record, and `weight` NaN if it has none.
    """

    home: Ints
    reason: Ints
    record: Ints
    other: Ints
    weight: Floats

    def __len__(self) -> int:
        return len(self.home)

    def __getitem__(self, chosen: Ints | Flags | slice) -> "Cases":
        return Cases(*(column[chosen] for column in vars(self).values()))

    @classmethod
    def join(cls, *parts: "Cases") -> "Cases":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def ranked(self) -> "Cases":
        """Each household once, by its first reason and then its highest weight."""
        cases = self[np.lexsort((-self.weight, self.reason))]
        return cases[np.sort(np.unique(cases.home, return_index=True)[1])]


@dataclass(frozen=True)
class Workload:
    """Open cases. Wider-search questions are not among them: the team stops those at will."""

    reopened: int
    possible: int
    household: int
    duplicate: int
    total: int


class Queue:
    def __init__(self, standing: Standing) -> None:
        self.standing, self.graph = standing, standing.graph
        outcomes = standing.outcomes
        self.set_aside = np.zeros(self.graph.size, bool)
        self.set_aside[outcomes.record[outcomes.label != Label.REOPENED]] = True
        self.seen = np.zeros(self.graph.size, bool)
        seen = self.graph.nodes(standing.ledger.of_kind(Kind.SEEN)["record"])
        self.seen[seen[seen != MISSING]] = True

    def cases(
        self, reason: Reason | Ints, record: Ints, other: Ints, home: Ints | None = None
    ) -> Cases:
        """Questions about these nodes, each in the case of its record unless `home` says."""
        graph = self.graph
        weight = np.full(len(record), np.nan)
        paired = np.flatnonzero(other != MISSING)
        stored = graph.pairs_between(record[paired], other[paired])
        weight[paired[stored != MISSING]] = graph.weight[stored[stored != MISSING]]
        home = graph.home[record] if home is None else home
        return Cases(home, np.broadcast_to(reason, len(record)), record, other, weight)

    def unmatched(self, nodes: Ints) -> Flags:
        """Whether each record has neither a link nor an outcome."""
        return (self.standing.partner[nodes] == MISSING) & ~self.set_aside[nodes]

    @cached_property
    def open(self) -> Cases:
        """The clerks' work: possible links, then unmatched members, then duplicates."""
        parts = self._possible(), self._reopened(), self._residual(), self._duplicates()
        return Cases.join(*parts).ranked()

    @cached_property
    def unsure(self) -> Cases:
        pairs = self.standing.possible
        chosen = (pairs.label == Label.UNSURE) & self._asked
        return self.cases(Reason.UNSURE, pairs.survey[chosen], pairs.census[chosen]).ranked()

    @cached_property
    def wider(self) -> Cases:
        """Each household's likeliest pair of two unmatched people that nobody has answered."""
        graph, standing = self.graph, self.standing
        asking = self._unmatched.copy()
        asking[standing.possible.survey] = False
        pairs = graph.pairs_of(np.flatnonzero(asking[graph.census_size :]) + graph.census_size)
        pairs = pairs[self._unmatched[graph.census[pairs]] & ~standing.pairs_decided[pairs]]
        pairs = graph.best_in_household(pairs)
        return self.cases(Reason.WIDER, graph.survey[pairs], graph.census[pairs]).ranked()

    @cached_property
    def _unmatched(self) -> Flags:
        return (self.standing.partner == MISSING) & ~self.set_aside

    @cached_property
    def _asked(self) -> Flags:
        """The possible links that wait for an answer and not, say, for field follow-up."""
        pairs = self.standing.possible
        return ~self.set_aside[pairs.survey] & ~self.set_aside[pairs.census]

    def _possible(self) -> Cases:
        pairs = self.standing.possible
        chosen = (pairs.label != Label.UNSURE) & self._asked
        reason = np.where(pairs.label[chosen] == Label.REOPENED, Reason.REOPENED, Reason.POSSIBLE)
        return self.cases(reason, pairs.survey[chosen], pairs.census[chosen])

    def _reopened(self) -> Cases:
        outcomes = self.standing.outcomes
        records = outcomes.record[outcomes.label == Label.REOPENED]
        return self.cases(Reason.REOPENED, records, np.full(len(records), MISSING))

    def _residual(self) -> Cases:
        """Linked households that both have unmatched members, by their best pair of those."""
        graph, partner, middle = self.graph, self.standing.partner, self.graph.census_size
        waiting = self._unmatched & ~self.seen
        waiting[self.standing.possible.survey] = False
        people = np.flatnonzero(waiting[middle:]) + middle
        has_unmatched = np.zeros(len(graph.keys), bool)
        has_unmatched[graph.home[np.flatnonzero(self._unmatched[:middle])]] = True
        has_unmatched[graph.home[people]] = True

        linked = np.flatnonzero(has_unmatched[graph.home[middle:]] & (partner[middle:] >= 0))
        linked += middle
        linked = linked[has_unmatched[graph.home[partner[linked]]]]
        is_case = np.zeros(len(graph.keys), bool)
        is_case[graph.home[linked]] = True
        people = people[is_case[graph.home[people]]]
        pairs = graph.pairs_of(people)
        pairs = pairs[self._unmatched[graph.census[pairs]] & ~self.standing.pairs_decided[pairs]]
        record = np.concatenate([graph.survey[pairs], people])
        other = np.concatenate([graph.census[pairs], np.full(len(people), MISSING)])
        return self.cases(Reason.HOUSEHOLD, record, other)

    def unseen_members(self, members: Ints) -> Ints:
        """Those of one household's members that make it a case of unmatched members."""
        graph, partners = self.graph, self.standing.partner[members]
        linked = graph.members(np.unique(graph.home[partners[partners != MISSING]]))
        if not self.unmatched(linked[linked < graph.census_size]).any():
            return members[:0]
        return members[self.unmatched(members) & ~self.seen[members]]

    def open_duplicates(self) -> tuple[Ints, Ints, Ints]:
        """Flagged records still to be looked at, those they repeat, and the case of each.

        Two records that are both linked are two people. A census duplicate belongs to the
        survey household that either copy is linked to, or else is a case of its own.
        """
        graph, partner = self.graph, self.standing.partner
        flagged, original = graph.duplicates
        unanswered = ~(self.seen[flagged] | self.set_aside[flagged] | self.set_aside[original])
        unanswered &= (partner[flagged] == MISSING) | (partner[original] == MISSING)
        flagged, original = flagged[unanswered], original[unanswered]
        linked = np.maximum(partner[flagged], partner[original])
        owner = np.where((flagged < graph.census_size) & (linked != MISSING), linked, flagged)
        return flagged, original, graph.home[owner]

    def _duplicates(self) -> Cases:
        flagged, original, home = self.open_duplicates()
        return self.cases(Reason.DUPLICATE, flagged, original, home)


queue_of = lru_cache(maxsize=4)(Queue)


def workload(standing: Standing) -> Workload:
    cases = queue_of(standing).open
    reopened, possible, household, duplicate = np.bincount(cases.reason, minlength=4).tolist()
    return Workload(reopened, possible, household, duplicate, len(cases))
