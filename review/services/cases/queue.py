"""Which households are cases, why, and in what order. All of it follows from the statuses."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from django.utils.functional import cached_property

from linkage.accuracy.truth import pair_keys
from linkage.core.arrays import MISSING, Flags, Floats, Ints
from review.models.decisions import Kind, Label
from review.services.decisions.movers import unsought
from review.services.decisions.status import Purpose, Statuses
from review.services.runs import cache
from review.services.runs.index import RunIndex
from review.services.storage.numbering import Nodes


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


@dataclass(frozen=True)
class Cases:
    """Households in rank order, each with the nodes of its leading question.

    `other` is MISSING where the question is about one record, and `weight` NaN if it has none.
    """

    home: Ints
    reason: Ints
    record: Nodes
    other: Nodes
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
        self.needs_match = statuses.needs_match(Purpose.REVIEW) & ~unsought(statuses)
        self.set_aside = unsought(statuses).copy()
        self.set_aside[statuses.with_outcome(*Purpose.REVIEW.value)] = True
        # Nobody is asked to find a match for a record that could be anyone.
        self.seen = self.index.too_little.copy()
        seen = self.index.nodes(statuses.in_force.of_kind(Kind.SEEN)["record"])
        self.seen[seen[seen != MISSING]] = True

    def cases(self, reason: Reason, record: Nodes, other: Nodes, home: Ints | None = None) -> Cases:
        """Questions about these nodes, each in the case of its record unless `home` says."""
        index = self.index
        weight = np.full(len(record), np.nan)
        paired = other != MISSING
        weight[paired] = index.weights_between(record[paired], other[paired])
        home = index.home[record] if home is None else home
        return Cases(home, np.broadcast_to(reason, len(record)), record, other, weight)

    @cached_property
    def open(self) -> Cases:
        """The clerks' work: possible links, then unmatched members, then duplicates."""
        return self._questions(self._carried_over(Queue._residual)).ranked()

    def reason(self, home: int) -> Reason | None:
        """Why one household is a case, if it is. This does not work out the whole queue."""
        members = self.index.members([home])
        residual = self._residual(members[members >= self.index.census_size])
        cases = Cases.join(self._questions(residual), self.unsure)
        return min(map(Reason, cases.reason[cases.home == home]), default=None)

    def _questions(self, residual: Cases) -> Cases:
        return Cases.join(self._possible(), self._reopened(), residual, self._duplicates())

    @cached_property
    def unsure(self) -> Cases:
        pairs = self.statuses.possible
        chosen = (pairs.label == Label.UNSURE) & self.asked
        return self.cases(Reason.UNSURE, pairs.survey[chosen], pairs.census[chosen]).ranked()

    @cached_property
    def wider(self) -> Cases:
        """Each household's likeliest pair of two unmatched people that nobody has answered."""
        return self._carried_over(Queue._wider).ranked()

    def _carried_over(self, find: "Callable[[Queue, Nodes], Cases]") -> Cases:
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

    def _affected(self, earlier: "Queue") -> Nodes:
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

    def _wider(self, members: Nodes) -> Cases:
        members = members[:0] if self.index.one_file else members
        people = members[self.needs_match[members] & ~self._in_question[members]]
        return self._candidates(Reason.WIDER, people)

    def _candidates(self, reason: Reason, people: Nodes) -> Cases:
        """These survey records' pairs with unmatched census records, less those with a label."""
        index = self.index
        pairs = index.pairs_of(people)
        pairs = pairs[self.needs_match[index.census[pairs]] & ~self.statuses.pairs_decided[pairs]]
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
        records = self.statuses.with_outcome(Label.REOPENED)
        return self.cases(Reason.REOPENED, records, np.full(len(records), MISSING))

    def _residual(self, members: Nodes) -> Cases:
        """Linked households that both have unmatched members, by their best pair of those."""
        index, partner = self.index, self.statuses.partner
        members = members[:0] if index.one_file else members
        people = members[
            self.needs_match[members] & ~(self.seen[members] | self._in_question[members])
        ]
        linked = members[
            (partner[members] != MISSING) & index.homes_of(people)[index.home[members]]
        ]
        theirs = index.home[partner[linked]]
        relatives = index.members(np.unique(theirs))
        linked = linked[index.homes_of(relatives[self.needs_match[relatives]])[theirs]]
        people = people[index.homes_of(linked)[index.home[people]]]
        alone = self.cases(Reason.HOUSEHOLD, people, np.full(len(people), MISSING))
        return Cases.join(self._candidates(Reason.HOUSEHOLD, people), alone)

    def unseen_members(self, members: Nodes) -> Nodes:
        """Those of one household's members that make it a case of unmatched members."""
        index, partners = self.index, self.statuses.partner[members]
        linked = index.members(np.unique(index.home[partners[partners != MISSING]]))
        if not self.needs_match[linked[linked < index.census_size]].any():
            return members[:0]
        return members[self.needs_match[members] & ~self.seen[members]]

    @cached_property
    def told_apart(self) -> Flags:
        """Whether a clerk has seen each flagged record beside the one that it seems to repeat.

        Where each of two is flagged as a copy of the other, one answer does for both.
        """
        flagged, original = self.index.duplicates
        seen = self.seen[flagged]
        return seen | np.isin(pair_keys(original, flagged), pair_keys(flagged, original)[seen])

    def open_duplicates(self) -> tuple[Nodes, Nodes, Ints]:
        """Flagged records still to be looked at, those they repeat, and the case of each.

        Two records that are both linked are two people. A census duplicate belongs to the
        survey household that either copy is linked to, or else is a case of its own.
        """
        index, partner = self.index, self.statuses.partner
        flagged, original = index.duplicates
        unanswered = ~(self.told_apart | self.set_aside[flagged] | self.set_aside[original])
        unanswered &= (partner[flagged] == MISSING) | (partner[original] == MISSING)
        flagged, original = flagged[unanswered], original[unanswered]
        linked = np.maximum(partner[flagged], partner[original])
        owner = np.where((flagged < index.census_size) & (linked != MISSING), linked, flagged)
        return flagged, original, index.home[owner]

    def _duplicates(self) -> Cases:
        flagged, original, home = self.open_duplicates()
        return self.cases(Reason.DUPLICATE, flagged, original, home)


@cache.keep()
def _last_found(index: RunIndex) -> dict[Callable, tuple[Queue, Cases]]:
    return {}


@cache.keep(4)
def queue_of(statuses: Statuses) -> Queue:
    return Queue(statuses)


def workload(statuses: Statuses) -> Workload:
    cases = queue_of(statuses).open
    reopened, possible, household, duplicate = np.bincount(cases.reason, minlength=4).tolist()
    return Workload(reopened, possible, household, duplicate, len(cases))
