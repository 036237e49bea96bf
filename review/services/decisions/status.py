"""Every pair's and record's final status, by the rule in `rule.py`.

Statuses never change, so threads share them freely. New ones are made from any earlier ones of
the run, by applying the rule again to the part on which their differences bear.
"""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from django.utils.functional import cached_property
from django.utils.translation import gettext

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from linkage.core.sides import Sided
from linkage.deciding.rule import decided_by_rule
from linkage.duplicates.people import People
from linkage.errors import InputError
from linkage.results import Cutoffs
from linkage.standardise.movers import Mover
from review.models import Project, Run
from review.models.decisions import CLOSING_OUTCOMES, NOT_PEOPLE, OUTCOMES, Kind, Label
from review.services.decisions import rule
from review.services.decisions.in_force import EMPTY, NONE, InForce, decisions_in_force, one_of
from review.services.decisions.part import Part, crossed, named_in, tied_to
from review.services.decisions.rule import LINK, NONLINK, POSSIBLE, Decided, OfNodes, OfPairs
from review.services.runs import cache
from review.services.runs.index import RunIndex, index_of
from review.services.runs.lookup import among, distinct
from review.services.runs.patched import Patched, patch
from review.services.storage.numbering import Nodes


class Purpose(Enum):
    """Why a match is wanted, with the outcomes that excuse a record from needing one."""

    COUNT = NOT_PEOPLE
    """Audits and leftover lists check clerks' searches, so "no match" is no excuse."""
    LINK = CLOSING_OUTCOMES
    FIELD = (*NOT_PEOPLE, Label.CONFIRMED, Label.FOLLOW_UP, Label.TEXT)
    """Field staff may find whom clerks could not, unless the record is with them already."""
    REVIEW = (*OUTCOMES, Label.TEXT)
    """Any outcome answers a clerk's question."""


@dataclass(frozen=True)
class Counts:
    links: int
    possible: int
    nonlinks: int
    clerk_links: int
    unsure: int
    census_unlinked: int
    survey_unlinked: int


class Tally(NamedTuple):
    """Counts of records and stored pairs, which add up over the parts of a run."""

    linked_survey_records: int
    duplicates: int
    out_movers: int
    possible_pairs: int
    linked_pairs: int

    @classmethod
    def of(cls, part: Part, nodes: OfNodes[Any], status: Ints, at: Any = slice(None)) -> "Tally":
        """The tally of a part, whose records are `at` these places of `nodes`."""
        counted = (
            (nodes.partner[at] != MISSING) & (part.nodes >= part.index.census_size),
            nodes.standing[at] != part.nodes,
            nodes.mover[at] == Mover.OUT_MOVER.value,
            status == POSSIBLE,
            status == LINK,
        )
        return cls(*(int(np.count_nonzero(flags)) for flags in counted))


class Statuses:
    """Every status for one run, one pair of cutoffs and one set of decisions in force.

    `of_node` and `of_pair` answer about a few records or stored pairs at a small cost, and so do
    the methods that take nodes. The properties cover the whole run, and cost accordingly. Clerks
    can label pairs that the run never stored: `stored` and `label_statuses` go with `labels`.
    """

    of_node: OfNodes[Patched]
    of_pair: OfPairs[Patched]
    tally: Tally

    def __init__(
        self,
        index: RunIndex,
        in_force: InForce,
        cutoffs: Cutoffs,
        seeks_in_movers: bool = False,
        earlier: "Statuses | None" = None,
    ) -> None:
        self.index, self.in_force, self.cutoffs = index, in_force, cutoffs
        self.place, self.seeks_in_movers = in_force.place, seeks_in_movers
        self.folder, self.created = index.folder, index.created  # Its owner, for the cache.
        self._derived: Nodes = np.empty(0, np.int32)
        changed = self.changed_since(earlier) if earlier else None
        if earlier and changed is not None and not len(changed):
            self.of_node, self.of_pair, self.tally = earlier.of_node, earlier.of_pair, earlier.tally
            return
        part = Part(index, in_force, changed)
        nodes, pairs = rule.findings(part, cutoffs)
        self.tally = Tally.of(part, nodes, pairs.status)
        if earlier is None or isinstance(part.pairs, slice):
            self.of_node = OfNodes[Patched](*map(Patched, nodes))
            self.of_pair = OfPairs[Patched](*map(Patched, pairs))
        else:
            self._derived = part.nodes
            self.of_node = OfNodes(*patch(earlier.of_node, part.nodes, nodes))
            self.of_pair = OfPairs(*patch(earlier.of_pair, part.pairs, pairs))
            was = Tally.of(part, earlier.of_node, earlier.of_pair.status[part.pairs], part.nodes)
            self.tally = Tally(*(np.add(earlier.tally, self.tally) - was).tolist())

    def changed_since(self, earlier: "Statuses") -> Nodes | None:
        """The nodes of a part outside which nothing differs, or None if there is no small one."""
        index = self.index
        nodes = [named_in(index, each) for each in self.in_force.changes_since(earlier.in_force)]
        closed = self._derived[:0]
        if self.cutoffs != earlier.cutoffs:
            closed = self._derived  # If it came from those cutoffs too, most of the work is done.
            freed = earlier.of_node.freed.whole.nonzero()[0]
            nodes.append(crossed(index, earlier.cutoffs, self.cutoffs, freed))
        return tied_to(index, self.in_force, self.cutoffs, np.concatenate(nodes), closed)

    # A few records.

    def standing_for(self, node: int) -> int:
        """The record that stands for a record's person, which may be the record itself."""
        return int(self.of_node.standing[node])

    def unlinked(self, nodes: Nodes) -> Flags:
        """Whether each record could still be given a link."""
        return (self.of_node.partner[nodes] == MISSING) & ~self.of_node.settled[nodes]

    def have_outcome(self, nodes: Nodes, *labels: Label) -> Flags:
        """Whether each has one of these outcomes. The computer's sure copies are duplicates too."""
        return one_of(self.of_node.outcome[nodes], labels)

    def pairs_of(self, nodes: Nodes) -> "PairStatuses":
        """The links, possible links and labelled pairs that hold any of these records."""
        index, stored = self.index, distinct(self.index.pairs_of(nodes))
        labels, labelled = rule.labels_in(index, self.in_force.about(index.records[nodes]))
        statuses = rule.label_statuses(index, labels, self.of_node)
        stored = stored[self.of_pair.status[stored] != NONLINK]
        return self._listed(stored, labels, labelled, statuses)

    def survey_pairs(self, nodes: Nodes) -> "PairStatuses":
        """Those of `pairs_of` in which one of these is the survey record."""
        pairs = self.pairs_of(nodes)
        return pairs.only(among(pairs.survey, distinct(nodes)))

    def _listed(
        self, stored: Ints, labels: Decided, labelled: Ints, label_statuses: Ints
    ) -> "PairStatuses":
        index, stored = self.index, stored[~self.of_pair.decided[stored]]
        blank = np.full(len(stored), NONE)
        return PairStatuses(
            survey=np.concatenate([index.survey[stored], labels.record]),
            census=np.concatenate([index.census[stored], labels.other]),
            stored=np.concatenate([stored, labelled]),
            status=np.concatenate([self.of_pair.status[stored], label_statuses]),
            label=np.concatenate([np.zeros_like(blank), labels.label]),
            clerk=np.concatenate([blank, labels.entries["clerk"]]),
        )

    # The whole run.

    @property
    def partner(self) -> Nodes:
        return self.of_node.partner.whole

    @property
    def settled(self) -> Flags:
        return self.of_node.settled.whole

    @property
    def pair_statuses(self) -> Ints:
        return self.of_pair.status.whole

    @property
    def pairs_decided(self) -> Flags:
        return self.of_pair.decided.whole

    @property
    def computer(self) -> Ints:
        """Each stored pair's status before any person's decision."""
        return _computer(self.index, self.cutoffs)[0]

    @property
    def computer_partner(self) -> Nodes:
        return _computer(self.index, self.cutoffs)[1]

    @cached_property
    def _labels(self) -> tuple[Decided, Ints]:
        return rule.labels_in(self.index, self.in_force.of_kind(Kind.PAIR))

    @property
    def labels(self) -> Decided:
        return self._labels[0]

    @property
    def stored(self) -> Ints:
        return self._labels[1]

    @cached_property
    def label_statuses(self) -> Ints:
        return rule.label_statuses(self.index, self.labels, self.of_node)

    @cached_property
    def outcomes(self) -> Decided:
        return Decided.within(self.index, self.in_force.of_kind(Kind.OUTCOME)).without_circles()

    def with_outcome(self, *labels: Label) -> Nodes:
        """The nodes with one of these outcomes. The computer's sure copies are duplicates too."""
        nodes = self.outcomes.record[one_of(self.outcomes.label, labels)]
        return np.append(nodes, self.copies[0]) if Label.DUPLICATE in labels else nodes

    @cached_property
    def duplicates(self) -> tuple[Nodes, Nodes]:
        """Every duplicate, and the record that stands for each."""
        copies = np.flatnonzero(self.of_node.outcome.whole == Label.DUPLICATE.value)
        return copies, self.of_node.standing[copies]

    @cached_property
    def copies(self) -> tuple[Nodes, Nodes]:
        """Those of the `duplicates` that the computer has settled."""
        copies, standing = self.duplicates
        settled = ~np.isin(copies, self.outcomes.record)
        return copies[settled], standing[settled]

    def needs_match(self, purpose: Purpose) -> Flags:
        """Whether each node has neither a link nor an outcome that excuses it from one."""
        needs = self.partner == MISSING
        needs[self.with_outcome(*purpose.value)] = False
        return needs

    @cached_property
    def by_rule(self) -> Flags:
        """Whether each stored pair has the status that a rule gave it."""
        ruled = decided_by_rule(self.index.pairs, self.computer, self.cutoffs)
        return ruled & ~self.pairs_decided & (self.pair_statuses == self.computer)

    @cached_property
    def counts(self) -> Counts:
        return self._counts()

    def _counts(self) -> Counts:
        index, tally, possible = self.index, self.tally, self.label_statuses == POSSIBLE
        links = tally.linked_survey_records
        return Counts(
            links=links,
            possible=tally.possible_pairs + int(np.sum(possible & (self.stored == MISSING))),
            nonlinks=len(index.weight) - tally.possible_pairs - tally.linked_pairs,
            clerk_links=int(np.sum(self.labels.label == Label.MATCH)),
            unsure=int(np.sum(possible & (self.labels.label == Label.UNSURE))),
            census_unlinked=index.census_size - links,
            survey_unlinked=index.size - index.census_size - links,
        )

    def pairs(self, stored: Ints, labelled: Flags) -> "PairStatuses":
        """These stored pairs, less any with a label, followed by these labelled ones."""
        labels = Decided(*(column.compress(labelled) for column in vars(self.labels).values()))
        return self._listed(stored, labels, self.stored[labelled], self.label_statuses[labelled])

    @cached_property
    def possible(self) -> "PairStatuses":
        stored = np.flatnonzero(self.pair_statuses == POSSIBLE)
        return self.pairs(stored, self.label_statuses == POSSIBLE)


class GroupStatuses(Statuses):
    """The statuses of a run of one file. A record's `partner` is its person's likeliest other."""

    @cached_property
    def people(self) -> People:
        return People(self.of_node.standing.whole, np.flatnonzero(self.of_pair.doubtful.whole))

    def records_of(self, node: int) -> Nodes:
        """All the records of a record's person, ascending."""
        records = [node]
        while (following := int(self.of_node.next_record[records[-1]])) != node:
            records.append(following)
        return np.sort(records)

    @cached_property
    def counts(self) -> Counts:
        """`links` counts the records beyond each person's first, and the unlinked those alone."""
        counts = self._counts()
        return replace(counts, links=self.tally.duplicates, census_unlinked=counts.survey_unlinked)


@dataclass(frozen=True)
class PairStatuses(Sided[Nodes]):
    """Pairs of nodes. `stored` is MISSING for one never scored, `label` 0 for one undecided."""

    survey: Nodes
    census: Nodes
    stored: Ints
    status: Ints
    label: Ints
    clerk: Ints

    def only(self, chosen: Flags) -> "PairStatuses":
        return PairStatuses(**{name: column[chosen] for name, column in vars(self).items()})

    def scores(self, values: Floats) -> Floats:
        """One of the index's columns for these pairs, NaN where the run stored none."""
        scores = np.full(len(self.stored), np.nan)
        scores[self.stored != MISSING] = values[self.stored[self.stored != MISSING]]
        return scores


@cache.keep(2)
def _computer(index: RunIndex, cutoffs: Cutoffs) -> tuple[Ints, Nodes]:
    return rule.computer_links(Part(index, EMPTY), cutoffs)


@cache.keep(8)
def derive(
    index: RunIndex, in_force: InForce, cutoffs: Cutoffs, seeks_in_movers: bool = False
) -> Statuses:
    """Statuses, made from the nearest that this process has of the run."""
    kind = GroupStatuses if index.one_file else Statuses
    return cache.latest(index, Statuses).renew(
        (cutoffs.upper, cutoffs.lower),
        lambda earlier: kind(index, in_force, cutoffs, seeks_in_movers, earlier),
    )


def statuses_of(
    project: Project,
    *,
    run: Run | None = None,
    cutoffs: Cutoffs | None = None,
    place: int | None = None,
) -> Statuses:
    """A project's statuses: by default for the adopted run, at its own cutoffs, now."""
    run = run or adopted_run(project)
    in_force = decisions_in_force(project, place)
    return derive(index_of(run), in_force, cutoffs or run.cutoffs, project.seeks_in_movers)


def adopted_run(project: Project) -> Run:
    if project.adopted_run is None:
        raise InputError(gettext("There is nothing to review yet. Link the files first."))
    return project.adopted_run


def place(project: Project) -> int:
    """The id of the latest decision event. Writers take turns, so none can appear before it."""
    return decisions_in_force(project).place
