"""Which households are cases, why, and in what order. All of it follows from the statuses."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from django.utils.functional import cached_property

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from review.models.decisions import Kind, Label
from review.services.decisions.movers import in_movers_sought, unsought
from review.services.decisions.part import named_in
from review.services.decisions.rule import POSSIBLE
from review.services.decisions.status import Purpose, Statuses
from review.services.runs import cache
from review.services.runs.lookup import among, distinct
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


_BEYOND = 1e6
"""More than any weight."""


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
        order = np.lexsort((self.other, self.record, -self.weight, self.reason))
        return self[order[np.sort(np.unique(self.home[order], return_index=True)[1])]]

    def merged(self, others: "Cases") -> "Cases":
        """These ranked cases with those of other households, in rank order."""
        cases = Cases.join(self, others)
        # Complex numbers sort by both parts, and a stable sort merges two ordered runs in one pass.
        weight = np.nan_to_num(cases.weight, nan=-_BEYOND).clip(-_BEYOND, _BEYOND)
        rank = 4 * _BEYOND * cases.reason - weight + 1j * cases.record
        return cases[np.argsort(rank, kind="stable")]


@dataclass(frozen=True)
class Workload:
    """Open cases. Wider-search questions are not among them: the team stops those at will."""

    reopened: int
    possible: int
    household: int
    duplicate: int
    total: int


class Queue:
    """The methods that take nodes or a household cost the same however large the run is."""

    def __init__(self, statuses: Statuses) -> None:
        self.statuses, self.index = statuses, statuses.index
        self._partner, self._in_question = statuses.of_node.partner, statuses.of_node.in_question

    def set_aside(self, nodes: Nodes) -> Flags:
        """Whether each record has an outcome, or a mover status that needs no match."""
        statuses = self.statuses
        return statuses.have_outcome(nodes, *Purpose.REVIEW.value) | unsought(statuses, nodes)

    def needs_match(self, nodes: Nodes) -> Flags:
        return (self._partner[nodes] == MISSING) & ~self.set_aside(nodes)

    def unmatched(self, nodes: Nodes) -> Nodes:
        """Those of some records that need a match."""
        nodes = nodes[self._partner[nodes] == MISSING]
        return nodes[~self.set_aside(nodes)]

    def _seen(self, nodes: Nodes) -> Flags:
        # Nobody is asked to find a match for a record that could be anyone.
        return self.statuses.of_node.seen[nodes] | self.index.too_little[nodes]

    def cases(self, reason: Reason, record: Nodes, other: Nodes, home: Ints | None = None) -> Cases:
        """Questions about these nodes, each in the case of its record unless `home` says."""
        index = self.index
        weight = np.full(len(record), np.nan)
        paired = other != MISSING
        weight[paired] = index.weights_between(record[paired], other[paired])
        home = index.home[record] if home is None else home
        return Cases(home, np.full(len(record), reason.value), record, other, weight)

    @cached_property
    def open(self) -> Cases:
        """The clerks' work: possible links, then unmatched members, then duplicates."""
        return self.carried_over(Queue.questions)

    @cached_property
    def unsure(self) -> Cases:
        unsure = self.statuses.in_force.of_kind(Kind.PAIR, [Label.UNSURE])
        cases = self._possible(distinct(named_in(self.index, unsure)))
        return cases[cases.reason == Reason.UNSURE.value].ranked()

    @cached_property
    def wider(self) -> Cases:
        """Each household's likeliest pair of two unmatched people that nobody has answered."""
        return self.carried_over(Queue.wider_pairs)

    @cached_property
    def asked(self) -> Flags:
        """The possible links that wait for an answer and not, say, for field follow-up."""
        pairs = self.statuses.possible
        return ~self.set_aside(pairs.survey) & ~self.set_aside(pairs.census)

    def reason(self, home: int) -> Reason | None:
        """Why one household is a case, if it is."""
        reasons = self._all_questions(self.index.members([home])).reason
        return Reason(reasons.min()) if len(reasons) else None

    def carried_over(self, find: "Callable[[Queue, Nodes], Cases]") -> Cases:
        """What `find` gives for the members of all households, ranked.

        It is asked only about those that may have changed since this process last asked it,
        whatever the decisions and cutoffs were then, so the answer is exact and costs little.
        """
        index, statuses = self.index, self.statuses

        def renewed(earlier: tuple[Statuses, Cases] | None) -> tuple[Statuses, Cases]:
            if earlier is None or (homes := self._affected(earlier[0])) is None:
                return statuses, find(self, np.arange(index.size, dtype=np.int32)).ranked()
            if not len(homes):
                return statuses, earlier[1]
            kept = earlier[1][~among(earlier[1].home, homes)]
            return statuses, kept.merged(find(self, index.members(homes)).ranked())

        cutoffs = statuses.cutoffs.upper, statuses.cutoffs.lower
        return cache.latest(index, find).renew(cutoffs, renewed)[1]

    def _affected(self, earlier: Statuses) -> Ints | None:
        """The households that may have other questions than under those statuses, unless all."""
        index, nodes = self.index, self.statuses.changed_since(earlier)
        if nodes is None or in_movers_sought(self.statuses) != in_movers_sought(earlier):
            return None
        census = nodes[nodes < index.census_size]
        linked = self._partners(index.members(distinct(index.home[census])))
        candidates = index.survey[index.pairs_of(census)]
        return distinct(index.home[nodes], index.home[linked], index.home[candidates])

    def _partners(self, nodes: Nodes) -> Nodes:
        partners = self._partner[nodes]
        return partners[partners != MISSING]

    def questions(self, members: Nodes) -> Cases:
        """The open questions of some households, given all their members."""
        cases = self._all_questions(members)
        return cases[cases.reason != Reason.UNSURE.value]

    def _all_questions(self, members: Nodes) -> Cases:
        reopened = members[self.statuses.have_outcome(members, Label.REOPENED)]
        return Cases.join(
            self._possible(members),
            self.cases(Reason.REOPENED, reopened, np.full(len(reopened), MISSING)),
            self._residual(members),
            self.cases(Reason.DUPLICATE, *self.open_duplicates(members)),
        )

    def _possible(self, members: Nodes) -> Cases:
        people = members[self._in_question[members]]
        pairs = self.statuses.survey_pairs(people[~self.set_aside(people)])
        pairs = pairs.only((pairs.status == POSSIBLE) & ~self.set_aside(pairs.census))
        reason = np.full(len(pairs.label), Reason.POSSIBLE.value)
        reason[pairs.label == Label.REOPENED.value] = Reason.REOPENED
        reason[pairs.label == Label.UNSURE.value] = Reason.UNSURE
        home, weight = self.index.home[pairs.survey], pairs.scores(self.index.weight)
        return Cases(home, reason, pairs.survey, pairs.census, weight)

    def without_question(self, members: Nodes) -> Nodes:
        """The survey records among these that need a match, and have no possible link."""
        people = self._unmatched_in_survey(members)
        return people[~self._in_question[people]]

    def _unmatched_in_survey(self, members: Nodes) -> Nodes:
        index = self.index
        return (
            members[:0] if index.one_file else self.unmatched(members[members >= index.census_size])
        )

    def wider_pairs(self, members: Nodes) -> Cases:
        return self._candidates(Reason.WIDER, self.without_question(members))

    def _candidates(self, reason: Reason, people: Nodes) -> Cases:
        """These survey records' pairs with unmatched census records, less those with a label."""
        index = self.index
        pairs = index.pairs_of(people)
        pairs = pairs[self.needs_match(index.census[pairs]) & ~self.statuses.of_pair.decided[pairs]]
        survey, reasons = index.survey[pairs], np.full(len(pairs), reason.value)
        return Cases(index.home[survey], reasons, survey, index.census[pairs], index.weight[pairs])

    def _residual(self, members: Nodes) -> Cases:
        """Linked households that both have unmatched members, by their best pair of those."""
        people = self.unseen_members(members)
        people = people[~self._in_question[people]]
        alone = self.cases(Reason.HOUSEHOLD, people, np.full(len(people), MISSING))
        return Cases.join(self._candidates(Reason.HOUSEHOLD, people), alone)

    def unseen_members(self, members: Nodes) -> Nodes:
        """Those of some households' members that make theirs a case of unmatched members."""
        people = self._unmatched_in_survey(members)
        people = people[~self._seen(people)]
        if not len(people):
            return people
        index, home = self.index, self.index.home
        housemates = index.members(distinct(home[people]))
        partners = self._partner[housemates]
        linked, theirs = housemates[partners != MISSING], home[partners[partners != MISSING]]
        wanting = home[self.unmatched(index.members(distinct(theirs)))]
        return people[np.isin(home[people], home[linked[np.isin(theirs, wanting)]])]

    def flags_naming(self, nodes: Nodes | None = None) -> Ints:
        """The rows of the index's `duplicates` that name any of these nodes, or else all."""
        if nodes is None or self.index.one_file:
            return np.arange(len(self.index.duplicates[0]))
        return self.index.flagged.naming[nodes]

    def told_apart(self, rows: Ints) -> Flags:
        """Whether a clerk has seen each flagged record beside the one that it seems to repeat.

        Where each of two is flagged as a copy of the other, one answer does for both.
        """
        flags = self.index.flagged
        return self._seen(flags.node[rows]) | flags.mutual[rows] & self._seen(flags.original[rows])

    def looked_at(self, rows: Ints) -> Flags:
        """Whether each flagged record has been told apart, or it or its original set aside."""
        flagged, original = self.index.flagged.node[rows], self.index.flagged.original[rows]
        return self.told_apart(rows) | self.set_aside(flagged) | self.set_aside(original)

    def open_duplicates(self, members: Nodes | None = None) -> tuple[Nodes, Nodes, Ints]:
        """Flagged records still to be looked at, those they repeat, and the case of each.

        Two records that are both linked are two people. A census duplicate belongs to the
        survey household that either copy is linked to, or else is a case of its own. Given the
        `members` of some households, this keeps to their cases.
        """
        index, partner = self.index, self._partner
        if members is None or len(members) == index.size:
            rows, homes = self.flags_naming(), None
        else:
            rows = self.flags_naming(np.append(members, self._partners(members)))
            homes = index.home[members]
        if not len(rows):
            return index.census[:0], index.census[:0], rows
        flagged, original = (column[rows] for column in index.duplicates)
        linked = np.maximum(partner[flagged], partner[original])
        owner = np.where((flagged < index.census_size) & (linked != MISSING), linked, flagged)
        wanted = ~self.looked_at(rows) & (
            np.minimum(partner[flagged], partner[original]) == MISSING
        )
        if homes is not None:
            wanted &= among(index.home[owner], distinct(homes))
        return flagged[wanted], original[wanted], index.home[owner[wanted]]


@cache.keep(8)
def queue_of(statuses: Statuses) -> Queue:
    return Queue(statuses)


def workload(statuses: Statuses) -> Workload:
    cases = queue_of(statuses).open
    reopened, possible, household, duplicate = np.bincount(cases.reason, minlength=4).tolist()
    return Workload(reopened, possible, household, duplicate, len(cases))
