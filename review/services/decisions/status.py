"""The one place where final status is derived.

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
"""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from django.utils.functional import cached_property
from django.utils.translation import gettext

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from linkage.core.sides import SIDES, Sided
from linkage.deciding.rule import DECISIVE, Ruling, Status, decide, decided_by_rule
from linkage.duplicates.people import People
from linkage.errors import InputError
from linkage.results import Cutoffs, SetAside
from review.models import Project, Run
from review.models.decisions import CLOSING_OUTCOMES, NOT_PEOPLE, OUTCOMES, Kind, Label
from review.services.decisions import groups, primaries
from review.services.decisions.in_force import NONE, Entries, InForce, decisions_in_force
from review.services.runs import cache
from review.services.runs.index import RunIndex, index_of
from review.services.storage.numbering import Nodes

NONLINK, POSSIBLE, LINK = map(np.int8, Status)
"""As NumPy numbers: compared with an enum, millions of int8 would first be widened to int64."""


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
        known = (record != MISSING) & ((other != MISSING) | (entries["kind"] != Kind.PAIR))
        return cls(entries.compress(known), record[known], other[known], entries["label"][known])

    def without_circles(self) -> "Decided":
        """These outcomes, less each duplicate that would leave its person no record to stand."""
        duplicates = np.flatnonzero(self.label == Label.DUPLICATE)
        holds, _ = primaries.follow(self.record[duplicates], self.other[duplicates])
        if holds.all():
            return self
        return Decided(*(np.delete(column, duplicates[~holds]) for column in vars(self).values()))


class Statuses:
    """Every status for one run, one pair of cutoffs and one set of decisions in force.

    `pair_statuses`, `computer` and `pairs_decided` have a value for each stored pair, `partner`
    and `settled` for each node, and `stored` and `label_statuses` for each of `labels`: clerks
    can label pairs that the run never stored.
    """

    seeks_in_movers = False

    def __init__(
        self, index: RunIndex, in_force: InForce, cutoffs: Cutoffs, seeks_in_movers: bool = False
    ) -> None:
        self.seeks_in_movers = seeks_in_movers
        self.index, self.in_force, self.cutoffs, self.place = (
            index,
            in_force,
            cutoffs,
            in_force.place,
        )
        self.folder, self.created = index.folder, index.created  # Its owner, for the cache.
        self.computer, self.computer_partner = _computer(index, cutoffs)
        self.labels = labels = Decided.within(index, in_force.of_kind(Kind.PAIR))
        self.outcomes = Decided.within(index, in_force.of_kind(Kind.OUTCOME)).without_circles()
        self.stored = index.pairs_between(labels.record, labels.other)
        self.pairs_decided = np.zeros(len(self.computer), bool)
        self.pairs_decided[self.stored[self.stored != MISSING]] = True
        self._apply_decisions()

    def _apply_decisions(self) -> None:
        index, in_force, labels = self.index, self.in_force, self.labels
        matched = labels.label == Label.MATCH
        closed = self.outcomes.record[np.isin(self.outcomes.label, Purpose.LINK.value)]
        # A link holds even if this run, being older than the files, has only one end of it.
        links = in_force.of_kind(Kind.PAIR, [Label.MATCH])
        settled = np.concatenate([index.nodes([links["record"], links["other"]]).ravel(), closed])
        settled = settled[settled != MISSING]
        self.settled = np.zeros(index.size, bool)
        self.settled[settled] = True
        suppressed = self.settled[labels.record] | self.settled[labels.other]
        rejected = suppressed | (labels.label == Label.NONMATCH)
        self.label_statuses = np.select([matched, rejected], [LINK, NONLINK], POSSIBLE)

        known = self.stored != MISSING
        touched = np.concatenate([index.pairs_of(settled), self.stored[known]])
        self.pair_statuses = self.computer.copy()
        self.pair_statuses[touched] = NONLINK
        self.pair_statuses[self.stored[known]] = self.label_statuses[known]

        self.partner = self.computer_partner.copy()
        overruled = touched[self.computer[touched] == LINK]
        self.partner[index.census[overruled]] = self.partner[index.survey[overruled]] = MISSING
        self.partner[labels.record[matched]] = labels.other[matched]
        self.partner[labels.other[matched]] = labels.record[matched]

        lost = (self.computer[touched] != NONLINK) & (self.pair_statuses[touched] == NONLINK)
        self.pair_statuses[self._next_candidates(touched[lost])] = POSSIBLE

    def with_outcome(self, *labels: Label) -> Nodes:
        """The nodes with one of these outcomes. The computer's sure copies are duplicates too."""
        nodes = self.outcomes.record[np.isin(self.outcomes.label, labels)]
        return np.append(nodes, self.copies[0]) if Label.DUPLICATE in labels else nodes

    @cached_property
    def duplicates(self) -> tuple[Nodes, Nodes]:
        """Every duplicate, the clerks' first, and the record that stands for each."""
        ruled = self.outcomes.label == Label.DUPLICATE
        copies, named = self.outcomes.record[ruled], self.outcomes.other[ruled]
        sure, stood = self._settled_copies(named)
        copies, named = np.append(copies, sure), np.append(named, stood)
        holds, standing = primaries.follow(copies, named)
        return copies[holds], standing

    def _settled_copies(self, named: Nodes) -> tuple[Nodes, Nodes]:
        """The run's sure copies and what they repeat, as clerks' decisions have left them."""
        index, (copy, stood) = self.index, _sure_copies(self.index)
        if not len(copy):
            return copy, stood
        denied = index.nodes(self.in_force.of_kind(Kind.SEEN, [Label.DISTINCT])["record"])
        kept = ~np.isin(copy, denied)
        copy, stood, linked = copy[kept], stood[kept], self.partner != MISSING
        free = ~linked & ~primaries.named(np.append(self.outcomes.record, denied), index.size)
        chosen = linked | primaries.named(named, index.size)
        instead = np.flatnonzero(chosen[copy] & ~chosen[stood] & free[stood])
        instead = instead[np.argsort(~linked[copy[instead]], kind="stable")]
        instead = instead[np.unique(stood[instead], return_index=True)[1]]
        copy[instead], stood[instead] = stood[instead], copy[instead]
        return copy[free[copy]], stood[free[copy]]

    @cached_property
    def copies(self) -> tuple[Nodes, Nodes]:
        """Those of the `duplicates` that the computer has settled."""
        copies, standing = self.duplicates
        settled = ~np.isin(copies, self.outcomes.record)
        return copies[settled], standing[settled]

    def standing_for(self, node: int) -> int:
        """The record that stands for a record's person, which may be the record itself."""
        copies, standing = self.duplicates
        return int(next(iter(standing[copies == node]), node))

    def needs_match(self, purpose: Purpose) -> Flags:
        """Whether each node has neither a link nor an outcome that excuses it from one."""
        needs = self.partner == MISSING
        needs[self.with_outcome(*purpose.value)] = False
        return needs

    def unlinked(self, nodes: Nodes) -> Flags:
        """Whether each record could still be given a link."""
        return (self.partner[nodes] == MISSING) & ~self.settled[nodes]

    def _next_candidates(self, lost: Ints) -> Ints:
        index, best = self.index, []
        for end in (index.census, index.survey):
            pairs = index.pairs_of(end[lost][self.unlinked(end[lost])])
            pairs = pairs[index.own_weight[pairs] >= self.cutoffs.lower]
            pairs = pairs[index.ruling[pairs] != Ruling.NEVER]
            pairs = pairs[self.unlinked(index.census[pairs]) & self.unlinked(index.survey[pairs])]
            pairs = pairs[~self.pairs_decided[pairs] | (self.pair_statuses[pairs] != NONLINK)]
            pairs = pairs[np.argsort(-index.own_weight[pairs], kind="stable")]
            best.append(pairs[np.unique(end[pairs], return_index=True)[1]])
        return np.concatenate(best)

    @cached_property
    def by_rule(self) -> Flags:
        """Whether each stored pair has the status that a rule gave it."""
        ruled = decided_by_rule(self.index.pairs, self.computer, self.cutoffs)
        return ruled & ~self.pairs_decided & (self.pair_statuses == self.computer)

    @cached_property
    def counts(self) -> Counts:
        return self._counts()

    def _counts(self) -> Counts:
        index = self.index
        links = int(np.count_nonzero(self.partner[index.span("survey")] != MISSING))
        unstored = self.label_statuses[self.stored == MISSING]
        possible = np.count_nonzero(self.pair_statuses == POSSIBLE) + np.sum(unstored == POSSIBLE)
        unsure = (self.labels.label == Label.UNSURE) & (self.label_statuses == POSSIBLE)
        return Counts(
            links=links,
            possible=int(possible),
            nonlinks=len(self.computer) - int(np.count_nonzero(self.pair_statuses)),
            clerk_links=int(np.sum(self.labels.label == Label.MATCH)),
            unsure=int(unsure.sum()),
            census_unlinked=index.census_size - links,
            survey_unlinked=index.size - index.census_size - links,
        )

    def pairs(self, stored: Ints, labelled: Flags) -> "PairStatuses":
        """These stored pairs, less any with a label, followed by these labelled ones."""
        index, labels = self.index, self.labels
        stored = stored[~self.pairs_decided[stored]]
        blank = np.full(len(stored), NONE)
        return PairStatuses(
            survey=np.concatenate([index.survey[stored], labels.record[labelled]]),
            census=np.concatenate([index.census[stored], labels.other[labelled]]),
            stored=np.concatenate([stored, self.stored[labelled]]),
            status=np.concatenate([self.pair_statuses[stored], self.label_statuses[labelled]]),
            label=np.concatenate([np.zeros_like(blank), labels.label[labelled]]),
            clerk=np.concatenate([blank, labels.entries["clerk"][labelled]]),
        )

    @cached_property
    def possible(self) -> "PairStatuses":
        stored = np.flatnonzero(self.pair_statuses == POSSIBLE)
        return self.pairs(stored, self.label_statuses == POSSIBLE)


class GroupStatuses(Statuses):
    """The statuses of a run of one file. A record's `partner` is its person's likeliest other."""

    people: People

    def _apply_decisions(self) -> None:
        index, labels, stored = self.index, self.labels, self.stored
        known = stored != MISSING
        # A stored pair keeps its order, so that it stays in the case of the same household.
        record, other = labels.record.copy(), labels.other.copy()
        record[known], other[known] = index.survey[stored[known]], index.census[stored[known]]
        self.labels = replace(labels, record=record, other=other)
        chosen = Decided.within(index, self.in_force.of_kind(Kind.STANDING)).record
        self.people = groups.people_under(
            index, self.cutoffs, (record, other), labels.label, chosen
        )
        standing = self.people.standing

        united, rejected = standing[record] == standing[other], labels.label == Label.NONMATCH
        self.label_statuses = np.select([united, rejected], [LINK, NONLINK], POSSIBLE)
        joined = (self.computer != NONLINK) & (standing[index.census] == standing[index.survey])
        self.pair_statuses = np.where(joined, LINK, NONLINK)
        self.pair_statuses[self.people.doubtful] = POSSIBLE
        self.pair_statuses[stored[known]] = self.label_statuses[known]
        self.settled = np.zeros(index.size, bool)

        # Of several stores to one place the last stands, and pairs come by falling weight.
        copies = np.flatnonzero(standing != np.arange(index.size))
        links = np.flatnonzero(self.pair_statuses == LINK)[::-1]
        self.partner = np.full(index.size, MISSING, np.int32)
        for ends in ((copies, standing[copies]), (index.census[links], index.survey[links])):
            self.partner[np.column_stack(ends).ravel()] = np.column_stack(ends[::-1]).ravel()

    def standing_for(self, node: int) -> int:
        return int(self.people.standing[node])

    def records_of(self, node: int) -> Nodes:
        """All the records of a record's person."""
        if self.partner[node] == MISSING:
            return np.array([node])
        return np.flatnonzero(self.people.standing == self.people.standing[node])

    @cached_property
    def counts(self) -> Counts:
        """`links` counts the records beyond each person's first, and the unlinked those alone."""
        surplus = int(np.count_nonzero(self.people.standing != np.arange(self.index.size)))
        alone = int(np.count_nonzero(self.partner == MISSING))
        return replace(self._counts(), links=surplus, census_unlinked=alone, survey_unlinked=alone)


@dataclass(frozen=True)
class PairStatuses(Sided[Nodes]):
    """Pairs of nodes. `stored` is MISSING for one never scored, `label` 0 for one undecided."""

    survey: Nodes
    census: Nodes
    stored: Ints
    status: Ints
    label: Ints
    clerk: Ints

    def scores(self, values: Floats) -> Floats:
        """One of the index's columns for these pairs, NaN where the run stored none."""
        scores = np.full(len(self.stored), np.nan)
        scores[self.stored != MISSING] = values[self.stored[self.stored != MISSING]]
        return scores


@cache.keep()
def _sure_copies(index: RunIndex) -> tuple[Nodes, Nodes]:
    """The copies that took no part in the run, and the node that stood for each."""
    flagged, original = index.duplicates
    reasons = np.concatenate([index.tables[side]["set_aside"] for side in SIDES])
    sure = reasons[flagged] == SetAside.COPY.value
    return flagged[sure], original[sure]


@cache.keep(4)
def _computer(index: RunIndex, cutoffs: Cutoffs) -> tuple[Ints, Nodes]:
    """Each stored pair's status and each node's partner, before any person's decision."""
    codes = decide({name: getattr(index, name) for name in DECISIVE}, cutoffs)
    partner = index.assigned_partner.copy()
    short = np.flatnonzero(index.assigned & (codes != LINK))
    partner[index.census[short]] = partner[index.survey[short]] = MISSING
    return codes, partner


@cache.keep(4)
def derive(
    index: RunIndex, in_force: InForce, cutoffs: Cutoffs, seeks_in_movers: bool = False
) -> Statuses:
    if index.one_file:
        return GroupStatuses(index, in_force, cutoffs)
    return Statuses(index, in_force, cutoffs, seeks_in_movers)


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
