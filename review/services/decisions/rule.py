"""The one statement of how final status follows from a run, cutoffs and the decisions in force.

A person's decision stands if there is one; otherwise the spec's rules and then the cutoffs decide,
so moving a cutoff rewrites nothing. Beyond that:

- A clerk's link, or an outcome that closes a record, suppresses that record's other pairs.
- A record is freed when a link or possible link of its own is rejected or suppressed. Its best
  remaining candidate that is unlinked, and reaches LOWER on its own weight, becomes a possible
  link, never a link, unless a rule bars it.
- A sure copy is a duplicate until a clerk gives it a link or an outcome, or says that it is none.
  One that is linked or made a primary stands for its person, unless the record that stood is too.
- A duplicate of a duplicate belongs to the record that stands for both.
- A pair labelled unsure, or reopened, is a possible link whatever the cutoffs.

In a project of one file a link is a pair within one person, who may have any number of records.

The rule is applied to a `Part` of a run, which may be all of it. Whatever makes one record's
status depend on another's must therefore also be a tie in `part.py`.
"""

from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from linkage.core.arrays import MISSING, Flags, Ints
from linkage.deciding.rule import DECISIVE, Ruling, Status, decide
from linkage.results import Cutoffs
from review.models.decisions import CLOSING_OUTCOMES, Kind, Label
from review.services.decisions import groups, primaries
from review.services.decisions.in_force import Entries, of_kind, one_of
from review.services.decisions.part import Part, named_in
from review.services.runs.index import RunIndex
from review.services.runs.movers import movers_in_file
from review.services.storage.numbering import Nodes

NONLINK, POSSIBLE, LINK = map(np.int8, Status)
"""As NumPy numbers: compared with an enum, millions of int8 would first be widened to int64."""
Column = TypeVar("Column")


class OfNodes(NamedTuple, Generic[Column]):
    """What the rule finds for each record."""

    partner: Column
    """The node that it is linked to, or MISSING. In one file, its person's likeliest other."""
    standing: Column
    """The node that stands for its person. MISSING if the run lacks the primary of a duplicate."""
    next_record: Column
    """In one file, its person's next node. The last leads back to the first."""
    settled: Column
    """Whether a clerk has linked it or given it a closing outcome."""
    freed: Column
    in_question: Column
    """Whether it is the survey record of a possible link."""
    outcome: Column
    """The `Label` of its outcome, or 0. The computer's sure copies are duplicates too."""
    seen: Column
    """Whether a clerk has seen it with its household, or told it from its original."""
    mover: Column
    """Its `Mover`, as the file gives it or a person corrected it, or else MISSING."""


class OfPairs(NamedTuple, Generic[Column]):
    """What the rule finds for each stored pair."""

    status: Column
    decided: Column
    """Whether it has a label."""
    doubtful: Column
    """In one file, whether it is the open question about two people who may be one."""


@dataclass(frozen=True)
class Decided:
    """Decisions of one kind about a run's records, with `record` and `other` as nodes."""

    entries: Entries
    record: Nodes
    other: Nodes
    label: Ints

    @classmethod
    def within(cls, index: RunIndex, entries: Entries) -> "Decided":
        record, other = index.nodes(entries["record"]), index.nodes(entries["other"])
        known = (record != MISSING) & ((other != MISSING) | (entries["kind"] != Kind.PAIR.value))
        return cls(entries.compress(known), record[known], other[known], entries["label"][known])

    def without_circles(self) -> "Decided":
        """These outcomes, less each duplicate that would leave its person no record to stand."""
        duplicates = np.flatnonzero(self.label == Label.DUPLICATE.value)
        holds, _ = primaries.follow(self.record[duplicates], self.other[duplicates])
        if holds.all():
            return self
        return Decided(*(np.delete(column, duplicates[~holds]) for column in vars(self).values()))

    def in_part(self, part: Part) -> "Decided":
        return Decided(self.entries, part.own(self.record), part.own(self.other), self.label)


def labels_in(index: RunIndex, entries: Entries) -> tuple[Decided, Ints]:
    """The labels among some decisions, and the stored pair of each, or MISSING."""
    labels = Decided.within(index, of_kind(entries, Kind.PAIR))
    stored = index.pairs_between(labels.record, labels.other)
    if index.one_file:
        # A stored pair keeps its order, so that it stays in the case of the same household.
        known, record, other = stored != MISSING, labels.record.copy(), labels.other.copy()
        record[known], other[known] = index.survey[stored[known]], index.census[stored[known]]
        labels = replace(labels, record=record, other=other)
    return labels, stored


def label_statuses(index: RunIndex, labels: Decided, nodes: OfNodes[Any]) -> Ints:
    """The status of labelled pairs, whether the run stored them or not."""
    rejected = labels.label == Label.NONMATCH.value
    if index.one_file:
        linked = nodes.standing[labels.record] == nodes.standing[labels.other]
    else:
        linked = labels.label == Label.MATCH.value
        rejected |= nodes.settled[labels.record] | nodes.settled[labels.other]
    return np.where(linked, LINK, np.where(rejected, NONLINK, POSSIBLE))


def computer_links(part: Part, cutoffs: Cutoffs) -> tuple[Ints, Nodes]:
    """Each pair's status and each record's partner, before any person's decision."""
    columns = {name: part.column(name) for name in DECISIVE}
    statuses, partner = decide(columns, cutoffs), np.full(part.size, MISSING, np.int32)
    links = np.flatnonzero(columns["assigned"] & (statuses == LINK))
    census, survey = part.census[links], part.survey[links]
    partner[census], partner[survey] = survey, census
    return statuses, partner


def findings(part: Part, cutoffs: Cutoffs) -> tuple[OfNodes[np.ndarray], OfPairs[np.ndarray]]:
    """The findings for a part's records and pairs, in its order. They name records as nodes."""
    rule = _Rule(part, cutoffs)
    if part.index.one_file:
        rule.group_people()
    else:
        rule.link_files()
        rule.follow_duplicates()
    rule.note_the_rest()
    named = {name: getattr(rule.nodes, name) for name in ("partner", "standing", "next_record")}
    return rule.nodes._replace(
        **{name: part.in_run(own) for name, own in named.items()}
    ), rule.pairs


class _Rule:
    """Fills in `nodes` and `pairs`, with records and pairs numbered as in the part."""

    def __init__(self, part: Part, cutoffs: Cutoffs) -> None:
        self.part, self.index, self.cutoffs = part, part.index, cutoffs
        self.computer, partner = computer_links(part, cutoffs)
        labels, stored = labels_in(self.index, part.entries)
        self.labels, self.is_stored = labels.in_part(part), stored != MISSING
        self.stored = part.own_pairs(stored[self.is_stored])
        self.nodes = OfNodes[np.ndarray](
            partner=partner,
            standing=np.arange(part.size, dtype=np.int32),
            next_record=np.arange(part.size, dtype=np.int32),
            settled=np.zeros(part.size, bool),
            freed=np.zeros(part.size, bool),
            in_question=np.zeros(part.size, bool),
            outcome=np.zeros(part.size, np.int8),
            seen=np.zeros(part.size, bool),
            mover=movers_in_file(self.index)[part.nodes],
        )
        count = len(self.computer)
        self.pairs = OfPairs(self.computer.copy(), np.zeros(count, bool), np.zeros(count, bool))
        self.pairs.decided[self.stored] = True
        self.outcomes = self._decided(Kind.OUTCOME).without_circles()
        self.nodes.outcome[self.outcomes.record] = self.outcomes.label

    def _decided(self, kind: Kind, *labels: Label) -> Decided:
        entries = of_kind(self.part.entries, kind, labels or None)
        return Decided.within(self.index, entries).in_part(self.part)

    def link_files(self) -> None:
        part, labels, computer = self.part, self.labels, self.computer
        partner, settled, status = self.nodes.partner, self.nodes.settled, self.pairs.status
        # A link holds even if this run, being older than the files, has only one end of it.
        links = of_kind(part.entries, Kind.PAIR, [Label.MATCH])
        settled[part.own(named_in(self.index, links))] = True
        settled[self.outcomes.record[one_of(self.outcomes.label, CLOSING_OUTCOMES)]] = True

        touched = np.flatnonzero(settled[part.census] | settled[part.survey] | self.pairs.decided)
        status[touched] = NONLINK
        self._apply_labels()

        overruled, matched = touched[computer[touched] == LINK], labels.label == Label.MATCH.value
        partner[part.census[overruled]] = partner[part.survey[overruled]] = MISSING
        partner[labels.record[matched]] = labels.other[matched]
        partner[labels.other[matched]] = labels.record[matched]

        lost = touched[(computer[touched] != NONLINK) & (status[touched] == NONLINK)]
        unlinked = (partner == MISSING) & ~settled
        for end in (part.census, part.survey):
            self.nodes.freed[end[lost]] = unlinked[end[lost]]
            status[self._next_candidates(end, unlinked)] = POSSIBLE

    def _apply_labels(self) -> None:
        self.label_statuses = label_statuses(self.index, self.labels, self.nodes)
        self.pairs.status[self.stored] = self.label_statuses[self.is_stored]

    def _next_candidates(self, end: Ints, unlinked: Flags) -> Ints:
        """The best remaining pair of each freed record at one end of the pairs."""
        part, own_weight = self.part, self.part.column("own_weight")
        pairs = np.flatnonzero(self.nodes.freed[end])
        pairs = pairs[own_weight[pairs] >= self.cutoffs.lower]
        pairs = pairs[part.column("ruling")[pairs] != Ruling.NEVER.value]
        pairs = pairs[unlinked[part.census[pairs]] & unlinked[part.survey[pairs]]]
        pairs = pairs[~self.pairs.decided[pairs] | (self.pairs.status[pairs] != NONLINK)]
        pairs = pairs[np.argsort(-own_weight[pairs], kind="stable")]
        return pairs[np.unique(end[pairs], return_index=True)[1]]

    def follow_duplicates(self) -> None:
        ruled = self.outcomes.label == Label.DUPLICATE.value
        copies, named = self.outcomes.record[ruled], self.outcomes.other[ruled]
        sure, stood = self._settled_copies(named)
        copies, named = np.append(copies, sure), np.append(named, stood)
        holds, standing = primaries.follow(copies, named)
        self.nodes.standing[copies[holds]] = standing
        self.nodes.outcome[copies[holds]] = Label.DUPLICATE

    def _sure_copies(self) -> tuple[Nodes, Nodes]:
        """The copies that took no part in the run, and the record that stood for each."""
        part, flagged = self.part, self.index.flagged
        sure = part.flagged[flagged.sure[part.flagged]]
        return part.own(flagged.node[sure]), part.own(flagged.original[sure])

    def _settled_copies(self, named: Nodes) -> tuple[Nodes, Nodes]:
        """The run's sure copies and what they repeat, as clerks' decisions have left them."""
        size, (copy, stood) = self.part.size, self._sure_copies()
        if not len(copy):
            return copy, stood
        denied = self._decided(Kind.SEEN, Label.DISTINCT).record
        kept = ~np.isin(copy, denied)
        copy, stood, linked = copy[kept], stood[kept], self.nodes.partner != MISSING
        free = ~linked & ~primaries.named(np.append(self.outcomes.record, denied), size)
        chosen = linked | primaries.named(named, size)
        instead = np.flatnonzero(chosen[copy] & ~chosen[stood] & free[stood])
        instead = instead[np.argsort(~linked[copy[instead]], kind="stable")]
        instead = instead[np.unique(stood[instead], return_index=True)[1]]
        copy[instead], stood[instead] = stood[instead], copy[instead]
        return copy[free[copy]], stood[free[copy]]

    def group_people(self) -> None:
        part, labels, status = self.part, self.labels, self.pairs.status
        people = groups.people_under(
            groups.deduplication_of(part),
            self.cutoffs,
            (labels.record, labels.other),
            labels.label,
            chosen=self.index.rows(self._decided(Kind.STANDING).record),
        )
        standing, partner = self.nodes.standing, self.nodes.partner
        standing[:] = people.standing
        joined = (self.computer != NONLINK) & (standing[part.census] == standing[part.survey])
        status[:] = np.where(joined, LINK, NONLINK)
        status[people.doubtful], self.pairs.doubtful[people.doubtful] = POSSIBLE, True
        self._apply_labels()

        # Of several stores to one place the last stands, and pairs come by falling weight.
        copies = np.flatnonzero(standing != np.arange(part.size))
        links = np.flatnonzero(status == LINK)[::-1]
        partner[:] = MISSING
        for ends in ((copies, standing[copies]), (part.census[links], part.survey[links])):
            partner[np.column_stack(ends).ravel()] = np.column_stack(ends[::-1]).ravel()
        self.nodes.next_record[:] = groups.rings(standing)

    def note_the_rest(self) -> None:
        unlabelled = np.flatnonzero((self.pairs.status == POSSIBLE) & ~self.pairs.decided)
        self.nodes.in_question[self.part.survey[unlabelled]] = True
        self.nodes.in_question[self.labels.record[self.label_statuses == POSSIBLE]] = True
        self.nodes.seen[self._decided(Kind.SEEN).record] = True
        corrected = self._decided(Kind.MOVER_STATUS, Label.TEXT)
        self.nodes.mover[corrected.record] = corrected.entries["mover"]
