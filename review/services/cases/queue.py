"""Which households are cases, why, and in what order. All of it follows from a statuses."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np
from django.utils.functional import cached_property

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from review.models.decisions import Kind, Label
from review.services.decisions.status import Statuses
from review.services.runs.index import RunIndex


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
    def __init__(self, statuses: Statuses) -> None:
        self.statuses, self.index = statuses, statuses.index
        outcomes = statuses.outcomes
        self.set_aside = np.zeros(self.index.size, bool)
        self.set_aside[outcomes.record[outcomes.label != Label.REOPENED]] = True
        self.seen = np.zeros(self.index.size, bool)
        seen = self.index.nodes(statuses.in_force.of_kind(Kind.SEEN)["record"])
        self.seen[seen[seen != MISSING]] = True

    def cases(self, reason: Reason, record: Ints, other: Ints, home: Ints | None = None) -> Cases:
        """Questions about these nodes, each in the case of its record unless `home` says."""
        index = self.index
        weight = np.full(len(record), np.nan)
        paired = other != MISSING
        weight[paired] = index.weights_between(record[paired], other[paired])
        home = index.home[record] if home is None else home
        return Cases(home, np.broadcast_to(reason, len(record)), record, other, weight)

    def unmatched(self, nodes: Ints) -> Flags:
        """Whether each record has neither a link nor an outcome."""
        return (self.statuses.partner[nodes] == MISSING) & ~self.set_aside[nodes]

    @cached_property
    def open(self) -> Cases:
        """The clerks' work: possible links, then unmatched members, then duplicates."""
        residual = self._carried_over(Queue._residual)
        return Cases.join(self._possible(), self._reopened(), residual, self._duplicates()).ranked()

    @cached_property
    def unsure(self) -> Cases:
        pairs = self.statuses.possible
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
        index, known = self.index, _last_found(self.index)
        if find in known:
            earlier, cases = known[find]
            changed = index.homes_of(self._affected(earlier))
            found = find(self, index.members(np.flatnonzero(changed))).ranked()
            cases = Cases.join(cases[~changed[cases.home]], found)
        else:
            cases = find(self, np.arange(index.census_size, index.size)).ranked()
        cases = cases[np.argsort(cases.home, kind="stable")]
        known[find] = self, cases
        return cases

    def _affected(self, earlier: "Queue") -> Ints:
        """Survey nodes whose household may have other questions than it had in that queue."""
        index, now, then = self.index, self.statuses, earlier.statuses
        differs = now.partner != then.partner
        for flags in ("set_aside", "seen", "_in_question"):
            differs |= getattr(self, flags) != getattr(earlier, flags)
        nodes = np.flatnonzero(differs)
        census = nodes[nodes < index.census_size]
        pairs = [index.pairs_of(census), np.flatnonzero(now.pairs_decided != then.pairs_decided)]
        linked = now.partner[index.members(np.unique(index.home[census]))]
        nodes = np.concatenate([nodes, linked, index.survey[np.concatenate(pairs)]])
        return nodes[nodes >= index.census_size]

    def _wider(self, members: Ints) -> Cases:
        people = members[self.unmatched(members) & ~self._in_question[members]]
        return self._candidates(Reason.WIDER, people)

    def _candidates(self, reason: Reason, people: Ints) -> Cases:
        """These survey records' pairs with unmatched census records, less those with a label."""
        index = self.index
        pairs = index.pairs_of(people)
        pairs = pairs[self.unmatched(index.census[pairs]) & ~self.statuses.pairs_decided[pairs]]
        survey, reasons = index.survey[pairs], np.full(len(pairs), reason)
        return Cases(index.home[survey], reasons, survey, index.census[pairs], index.weight[pairs])

    @cached_property
    def _in_question(self) -> Flags:
        """Whether each node is a survey record with a possible link."""
        flags = np.zeros(self.index.size, bool)
        flags[self.statuses.possible.survey] = True
        return flags

    @cached_property
    def asked(self) -> Flags:
        """The possible links that wait for an answer and not, say, for field follow-up."""
        pairs = self.statuses.possible
        return ~self.set_aside[pairs.survey] & ~self.set_aside[pairs.census]

    def _possible(self) -> Cases:
        pairs = self.statuses.possible
        chosen = (pairs.label != Label.UNSURE) & self.asked
        reason = np.where(pairs.label[chosen] == Label.REOPENED, Reason.REOPENED, Reason.POSSIBLE)
        survey, weight = pairs.survey[chosen], pairs.scores(self.index.weight)[chosen]
        return Cases(self.index.home[survey], reason, survey, pairs.census[chosen], weight)

    def _reopened(self) -> Cases:
        outcomes = self.statuses.outcomes
        records = outcomes.record[outcomes.label == Label.REOPENED]
        return self.cases(Reason.REOPENED, records, np.full(len(records), MISSING))

    def _residual(self, members: Ints) -> Cases:
        """Linked households that both have unmatched members, by their best pair of those."""
        index, partner = self.index, self.statuses.partner
        people = members[
            self.unmatched(members) & ~(self.seen[members] | self._in_question[members])
        ]
        linked = members[
            (partner[members] != MISSING) & index.homes_of(people)[index.home[members]]
        ]
        theirs = index.home[partner[linked]]
        relatives = index.members(np.unique(theirs))
        linked = linked[index.homes_of(relatives[self.unmatched(relatives)])[theirs]]
        people = people[index.homes_of(linked)[index.home[people]]]
        alone = self.cases(Reason.HOUSEHOLD, people, np.full(len(people), MISSING))
        return Cases.join(self._candidates(Reason.HOUSEHOLD, people), alone)

    def unseen_members(self, members: Ints) -> Ints:
        """Those of one household's members that make it a case of unmatched members."""
        index, partners = self.index, self.statuses.partner[members]
        linked = index.members(np.unique(index.home[partners[partners != MISSING]]))
        if not self.unmatched(linked[linked < index.census_size]).any():
            return members[:0]
        return members[self.unmatched(members) & ~self.seen[members]]

    def open_duplicates(self) -> tuple[Ints, Ints, Ints]:
        """Flagged records still to be looked at, those they repeat, and the case of each.

        Two records that are both linked are two people. A census duplicate belongs to the
        survey household that either copy is linked to, or else is a case of its own.
        """
        index, partner = self.index, self.statuses.partner
        flagged, original = index.duplicates
        unanswered = ~(self.seen[flagged] | self.set_aside[flagged] | self.set_aside[original])
        unanswered &= (partner[flagged] == MISSING) | (partner[original] == MISSING)
        flagged, original = flagged[unanswered], original[unanswered]
        linked = np.maximum(partner[flagged], partner[original])
        owner = np.where((flagged < index.census_size) & (linked != MISSING), linked, flagged)
        return flagged, original, index.home[owner]

    def _duplicates(self) -> Cases:
        flagged, original, home = self.open_duplicates()
        return self.cases(Reason.DUPLICATE, flagged, original, home)


@lru_cache(maxsize=3)
def _last_found(index: RunIndex) -> dict[Callable, tuple[Queue, Cases]]:
    return {}


queue_of = lru_cache(maxsize=4)(Queue)


def workload(statuses: Statuses) -> Workload:
    cases = queue_of(statuses).open
    reopened, possible, household, duplicate = np.bincount(cases.reason, minlength=4).tolist()
    return Workload(reopened, possible, household, duplicate, len(cases))
