"""The one place where final status is derived.

A person's decision stands if there is one; otherwise the cutoffs decide, so moving a cutoff
rewrites nothing. Beyond that:

- A clerk's link, or an outcome that closes a record, suppresses that record's other pairs.
- A record is freed when a link or possible link of its own is rejected or suppressed. Its best
  remaining candidate that is unlinked, and reaches LOWER on its own weight, becomes a possible
  link, never a link.
- A pair labelled unsure, or reopened, is a possible link whatever the cutoffs.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.utils.functional import cached_property

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from linkage.core.sides import Sided
from linkage.deciding.rule import DECISIVE, Status, decide
from linkage.errors import InputError
from linkage.results import Cutoffs
from review.models import Member, Project, Run, SecondReview
from review.models.decisions import CLOSING_OUTCOMES, Kind, Label
from review.services.decisions.in_force import NONE, Entries, Ledger, ledger_of, without
from review.services.runs.index import Graph, graph_of

NONLINK, POSSIBLE, LINK = map(np.int8, Status)
"""As NumPy numbers: compared with an enum, millions of int8 would first be widened to int64."""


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
    record: Ints
    other: Ints
    label: Ints

    @classmethod
    def within(cls, graph: Graph, entries: Entries) -> "Decided":
        record, other = graph.nodes(entries["record"]), graph.nodes(entries["other"])
        known = (record != MISSING) & ((other != MISSING) | (entries["kind"] != Kind.PAIR))
        return cls(entries.compress(known), record[known], other[known], entries["label"][known])


class Standing:
    """Every status for one run, one pair of cutoffs and one ledger.

    `pair_statuses`, `computer` and `pairs_decided` have a value for each stored pair, `partner`
    and `settled` for each node, and `stored` and `label_statuses` for each of `labels`: clerks
    can label pairs that the run never stored.
    """

    def __init__(self, graph: Graph, ledger: Ledger, cutoffs: Cutoffs) -> None:
        self.graph, self.ledger, self.cutoffs, self.place = graph, ledger, cutoffs, ledger.place
        self.computer, self.computer_partner = _computer(graph, cutoffs)
        self.labels = labels = Decided.within(graph, ledger.of_kind(Kind.PAIR))
        self.outcomes = Decided.within(graph, ledger.of_kind(Kind.OUTCOME))
        self.stored = graph.pairs_between(labels.record, labels.other)

        matched = labels.label == Label.MATCH
        closed = self.outcomes.record[np.isin(self.outcomes.label, CLOSING_OUTCOMES)]
        # A link holds even if this run, being older than the files, has only one end of it.
        links = ledger.of_kind(Kind.PAIR, [Label.MATCH])
        settled = np.concatenate([graph.nodes([links["record"], links["other"]]).ravel(), closed])
        settled = settled[settled != MISSING]
        self.settled = np.zeros(graph.size, bool)
        self.settled[settled] = True
        suppressed = self.settled[labels.record] | self.settled[labels.other]
        rejected = suppressed | (labels.label == Label.NONMATCH)
        self.label_statuses = np.select([matched, rejected], [LINK, NONLINK], POSSIBLE)

        known = self.stored != MISSING
        touched = np.concatenate([graph.pairs_of(settled), self.stored[known]])
        self.pair_statuses = self.computer.copy()
        self.pair_statuses[touched] = NONLINK
        self.pair_statuses[self.stored[known]] = self.label_statuses[known]

        self.pairs_decided = np.zeros(len(self.computer), bool)
        self.pairs_decided[self.stored[known]] = True

        self.partner = self.computer_partner.copy()
        overruled = touched[self.computer[touched] == LINK]
        self.partner[graph.census[overruled]] = self.partner[graph.survey[overruled]] = MISSING
        self.partner[labels.record[matched]] = labels.other[matched]
        self.partner[labels.other[matched]] = labels.record[matched]

        lost = (self.computer[touched] != NONLINK) & (self.pair_statuses[touched] == NONLINK)
        self.pair_statuses[self._next_candidates(touched[lost])] = POSSIBLE

    def unlinked(self, nodes: Ints) -> Flags:
        """Whether each record could still be given a link."""
        return (self.partner[nodes] == MISSING) & ~self.settled[nodes]

    def _next_candidates(self, lost: Ints) -> Ints:
        graph, best = self.graph, []
        for end in (graph.census, graph.survey):
            pairs = graph.pairs_of(end[lost][self.unlinked(end[lost])])
            pairs = pairs[graph.own_weight[pairs] >= self.cutoffs.lower]
            pairs = pairs[self.unlinked(graph.census[pairs]) & self.unlinked(graph.survey[pairs])]
            pairs = pairs[~self.pairs_decided[pairs] | (self.pair_statuses[pairs] != NONLINK)]
            pairs = pairs[np.argsort(-graph.own_weight[pairs], kind="stable")]
            best.append(pairs[np.unique(end[pairs], return_index=True)[1]])
        return np.concatenate(best)

    @cached_property
    def counts(self) -> Counts:
        graph = self.graph
        links = int(np.count_nonzero(self.partner[graph.span("survey")] != MISSING))
        unstored = self.label_statuses[self.stored == MISSING]
        possible = np.count_nonzero(self.pair_statuses == POSSIBLE) + np.sum(unstored == POSSIBLE)
        unsure = (self.labels.label == Label.UNSURE) & (self.label_statuses == POSSIBLE)
        return Counts(
            links=links,
            possible=int(possible),
            nonlinks=len(self.computer) - int(np.count_nonzero(self.pair_statuses)),
            clerk_links=int(np.sum(self.labels.label == Label.MATCH)),
            unsure=int(unsure.sum()),
            census_unlinked=graph.census_size - links,
            survey_unlinked=graph.size - graph.census_size - links,
        )

    def pairs(self, stored: Ints, labelled: Flags) -> "Pairs":
        """These stored pairs, less any with a label, followed by these labelled ones."""
        graph, labels = self.graph, self.labels
        stored = stored[~self.pairs_decided[stored]]
        blank = np.full(len(stored), NONE)
        return Pairs(
            survey=np.concatenate([graph.survey[stored], labels.record[labelled]]),
            census=np.concatenate([graph.census[stored], labels.other[labelled]]),
            stored=np.concatenate([stored, self.stored[labelled]]),
            status=np.concatenate([self.pair_statuses[stored], self.label_statuses[labelled]]),
            label=np.concatenate([np.zeros_like(blank), labels.label[labelled]]),
            clerk=np.concatenate([blank, labels.entries["clerk"][labelled]]),
        )

    @cached_property
    def possible(self) -> "Pairs":
        stored = np.flatnonzero(self.pair_statuses == POSSIBLE)
        return self.pairs(stored, self.label_statuses == POSSIBLE)


@dataclass(frozen=True)
class Pairs(Sided[Ints]):
    """Pairs of nodes. `stored` is MISSING for one never scored, `label` 0 for one undecided."""

    survey: Ints
    census: Ints
    stored: Ints
    status: Ints
    label: Ints
    clerk: Ints

    def scores(self, values: Floats) -> Floats:
        """One of the graph's columns for these pairs, NaN where the run stored none."""
        scores = np.full(len(self.stored), np.nan)
        scores[self.stored != MISSING] = values[self.stored[self.stored != MISSING]]
        return scores


@lru_cache(maxsize=4)
def _computer(graph: Graph, cutoffs: Cutoffs) -> tuple[Ints, Ints]:
    """Each stored pair's status and each node's partner, before any person's decision."""
    statuses = decide({name: getattr(graph, name) for name in DECISIVE}, cutoffs)
    partner = graph.assigned_partner.copy()
    short = np.flatnonzero(graph.assigned & (statuses != LINK))
    partner[graph.census[short]] = partner[graph.survey[short]] = MISSING
    return statuses, partner


derive = lru_cache(maxsize=4)(Standing)


def standing(
    project: Project,
    *,
    run: Run | None = None,
    cutoffs: Cutoffs | None = None,
    place: int | None = None,
) -> Standing:
    """By default the adopted run, at its own cutoffs, now."""
    run = run or adopted_run(project)
    return derive(graph_of(run), ledger_of(project, place), cutoffs or run.cutoffs)


def standing_for(member: Member, cutoffs: Cutoffs | None = None) -> Standing:
    """What a member may see: for a clerk, none of the answers that await a second review."""
    run = adopted_run(member.project)
    # The ledger is read first: a seal made in between then hides too much, not too little.
    ledger = ledger_of(member.project)
    if not member.is_manager:
        ledger = without(ledger, seals(member))
    return derive(graph_of(run), ledger, cutoffs or run.cutoffs)


def seals(member: Member) -> tuple[tuple[int, int], ...]:
    """The cases that this member could still be asked to review blind."""
    waiting = SecondReview.objects.filter(project=member.project, state=SecondReview.State.WAITING)
    rows = list(waiting.order_by("id").values_list("household", "first_action", "seen_by"))
    seen = {household for household, _, user in rows if user == member.user_id}
    return tuple(
        {household: first for household, first, _ in rows if household not in seen}.items()
    )


def adopted_run(project: Project) -> Run:
    if project.adopted_run is None:
        raise InputError("There is nothing to review yet. Link the files first.")
    return project.adopted_run


def place(project: Project) -> int:
    """How far the history has come. Writers take turns, so no earlier event can still appear."""
    return ledger_of(project).place
