"""Which households are cases, why, and in what order. All of it follows from a standing."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np
from django.utils.functional import cached_property

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from review.models.decisions import Kind, Label
from review.services.decisions.status import Standing
from review.services.runs.index import Graph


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
        order = np.lexsort((-self.weight, self.reason))
        homes, first = self.home[order], np.empty(self.home.max(initial=0) + 1, np.int32)
        # Of several stores to one place the last stands, and this needs no second sort.
        first[homes[::-1]] = order[::-1]
        return self[order[first[homes] == order]]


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

    def cases(self, reason: Reason, record: Ints, other: Ints, home: Ints | None = None) -> Cases:
        """Questions about these nodes, each in the case of its record unless `home` says."""
        graph = self.graph
        weight = np.full(len(record), np.nan)
        paired = other != MISSING
        weight[paired] = graph.weights_between(record[paired], other[paired])
        home = graph.home[record] if home is None else home
        return Cases(home, np.broadcast_to(reason, len(record)), record, other, weight)

    def unmatched(self, nodes: Ints) -> Flags:
        """Whether each record has neither a link nor an outcome."""
        return (self.standing.partner[nodes] == MISSING) & ~self.set_aside[nodes]

    @cached_property
    def open(self) -> Cases:
        """The clerks' work: possible links, then unmatched members, then duplicates."""
        residual = self._carried_over(Queue._residual)
        return Cases.join(self._possible(), self._reopened(), residual, self._duplicates()).ranked()

    @cached_property
    def unsure(self) -> Cases:
        pairs = self.standing.possible
        chosen = (pairs.label == Label.UNSURE) & self.asked
        return self.cases(Reason.UNSURE, pairs.survey[chosen], pairs.census[chosen]).ranked()

    @cached_property
    def wider(self) -> Cases:
        """Each household's likeliest pair of two unmatched people that nobody has answered."""
        return self._carried_over(Queue._wider).ranked()

    def _carried_over(self, find: "Callable[[Queue, Ints], Cases]") -> Cases:
        """What `find` gives for all survey households, asked only about those that have changed.

        The comparison is with the last queue that this process worked out for the run, whatever
        its decisions and cutoffs were, so the answer is exact and a save costs little.
        """
        graph, known = self.graph, _last_found(self.graph)
        if find in known:
            earlier, cases = known[find]
            changed = graph.homes_of(self._affected(earlier))
            found = find(self, graph.members(np.flatnonzero(changed))).ranked()
            cases = Cases.join(cases[~changed[cases.home]], found)
        else:
            cases = find(self, np.arange(graph.census_size, graph.size)).ranked()
        cases = cases[np.argsort(cases.home, kind="stable")]
        known[find] = self, cases
        return cases

    def _affected(self, earlier: "Queue") -> Ints:
        """Survey nodes whose household may have other questions than it had in that queue."""
        graph, now, then = self.graph, self.standing, earlier.standing
        differs = now.partner != then.partner
        for flags in ("set_aside", "seen", "_in_question"):
            differs |= getattr(self, flags) != getattr(earlier, flags)
        nodes = np.flatnonzero(differs)
        census = nodes[nodes < graph.census_size]
        pairs = [graph.pairs_of(census), np.flatnonzero(now.pairs_decided != then.pairs_decided)]
        linked = now.partner[graph.members(np.unique(graph.home[census]))]
        nodes = np.concatenate([nodes, linked, graph.survey[np.concatenate(pairs)]])
        return nodes[nodes >= graph.census_size]

    def _wider(self, members: Ints) -> Cases:
        people = members[self.unmatched(members) & ~self._in_question[members]]
        return self._candidates(Reason.WIDER, people)

    def _candidates(self, reason: Reason, people: Ints) -> Cases:
        """These survey records' pairs with unmatched census records, less those with a label."""
        graph = self.graph
        pairs = graph.pairs_of(people)
        pairs = pairs[self.unmatched(graph.census[pairs]) & ~self.standing.pairs_decided[pairs]]
        survey, reasons = graph.survey[pairs], np.full(len(pairs), reason)
        return Cases(graph.home[survey], reasons, survey, graph.census[pairs], graph.weight[pairs])

    @cached_property
    def _in_question(self) -> Flags:
        """Whether each node is a survey record with a possible link."""
        flags = np.zeros(self.graph.size, bool)
        flags[self.standing.possible.survey] = True
        return flags

    @cached_property
    def asked(self) -> Flags:
        """The possible links that wait for an answer and not, say, for field follow-up."""
        pairs = self.standing.possible
        return ~self.set_aside[pairs.survey] & ~self.set_aside[pairs.census]

    def _possible(self) -> Cases:
        pairs = self.standing.possible
        chosen = (pairs.label != Label.UNSURE) & self.asked
        reason = np.where(pairs.label[chosen] == Label.REOPENED, Reason.REOPENED, Reason.POSSIBLE)
        survey, weight = pairs.survey[chosen], pairs.scores(self.graph.weight)[chosen]
        return Cases(self.graph.home[survey], reason, survey, pairs.census[chosen], weight)

    def _reopened(self) -> Cases:
        outcomes = self.standing.outcomes
        records = outcomes.record[outcomes.label == Label.REOPENED]
        return self.cases(Reason.REOPENED, records, np.full(len(records), MISSING))

    def _residual(self, members: Ints) -> Cases:
        """Linked households that both have unmatched members, by their best pair of those."""
        graph, partner = self.graph, self.standing.partner
        people = members[
            self.unmatched(members) & ~(self.seen[members] | self._in_question[members])
        ]
        linked = members[
            (partner[members] != MISSING) & graph.homes_of(people)[graph.home[members]]
        ]
        theirs = graph.home[partner[linked]]
        relatives = graph.members(np.unique(theirs))
        linked = linked[graph.homes_of(relatives[self.unmatched(relatives)])[theirs]]
        people = people[graph.homes_of(linked)[graph.home[people]]]
        alone = self.cases(Reason.HOUSEHOLD, people, np.full(len(people), MISSING))
        return Cases.join(self._candidates(Reason.HOUSEHOLD, people), alone)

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


@lru_cache(maxsize=3)
def _last_found(graph: Graph) -> dict[Callable, tuple[Queue, Cases]]:
    return {}


queue_of = lru_cache(maxsize=4)(Queue)


def workload(standing: Standing) -> Workload:
    cases = queue_of(standing).open
    reopened, possible, household, duplicate = np.bincount(cases.reason, minlength=4).tolist()
    return Workload(reopened, possible, household, duplicate, len(cases))
