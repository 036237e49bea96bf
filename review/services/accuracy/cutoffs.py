"""Setting a run's cutoffs, and what any cutoffs would lead to."""

from dataclasses import dataclass

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext

from linkage.accuracy.calibration import Calibration, calibrate_by_labels
from linkage.accuracy.risk import Expected, Risks
from linkage.core.arrays import MISSING, Floats, Ints
from linkage.deciding.cutoffs import probability_of
from linkage.deciding.rule import Ruling
from linkage.errors import InputError
from linkage.results import WEIGHT_DECIMALS, Cutoffs
from review.models import CutoffChange, Project, Run
from review.models.decisions import Kind, Label
from review.services.cases import pace, queue
from review.services.decisions.part import named_in
from review.services.decisions.status import Counts, Statuses
from review.services.runs import cache, lookup
from review.services.runs.index import RunIndex
from review.services.storage import activity

ASSUMED_SECONDS = 30.0
"""A clerk's time for one case, until the team's own pace has been measured."""
BAND = 0.005
"""Rivals this close in log odds are calibrated as one, which is right to a part in a million."""


@dataclass(frozen=True)
class Outlook:
    counts: Counts
    expected: Expected
    cases: int
    seconds_per_case: float
    pace_measured: bool

    @property
    def hours(self) -> float:
        return self.cases * self.seconds_per_case / 3600


@dataclass(frozen=True)
class Ranking:
    """The pairs that a run puts forward, assigned or tied, by descending weight.

    `rivals` has, for each survey row, the chance that a pair which lost its assignment is right.
    `rival_chances` has their mean in each narrow band, and `rival_counts` the rows in the band.
    `fixed` has the pairs that no cutoff moves: ties, and those that a rule links or reviews.
    `distinct` has each weight once, ascending; `counts` and `chances` total its other pairs.
    """

    pairs: Ints
    weight: Floats
    fixed: Ints
    rivals: Floats
    rival_chances: Floats
    rival_counts: Ints
    distinct: Floats
    counts: Ints
    chances: Floats

    def above(self, cutoffs: Cutoffs) -> tuple[int, int]:
        """How many pairs stand above the UPPER line, and above the LOWER line."""
        ascending = self.weight[::-1]
        return (
            len(ascending) - int(np.searchsorted(ascending, cutoffs.upper, side="right")),
            len(ascending) - int(np.searchsorted(ascending, cutoffs.lower)),
        )


@cache.keep()
def ranking(index: RunIndex) -> Ranking:
    forward = index.assigned | index.needs_review
    pairs = index.ranked.pairs[forward[index.ranked.pairs]]
    rows, size = index.survey - index.census_size, index.size - index.census_size
    taken, rivals = (np.bincount(rows, index.probability * on, size) for on in (forward, ~forward))
    if index.one_file:  # A pair that was no merge lies within a person, or between two.
        rivals[:] = 0
    distinct = np.unique(index.weight[pairs])
    fixed = index.needs_review | (index.ruling == Ruling.LINK.value)
    counts, chances = _totals(index, distinct, pairs[~fixed[pairs]])
    # The published methods weigh each pair alone, so a record's chances can exceed one.
    rivals = np.minimum(rivals, (1 - taken).clip(0))
    rival_chances, rival_counts = _in_bands(rivals[rivals > 0])
    return Ranking(
        pairs,
        weight=np.ascontiguousarray(index.weight[pairs][::-1])[::-1],
        fixed=np.flatnonzero(fixed),
        rivals=rivals,
        rival_chances=rival_chances,
        rival_counts=rival_counts,
        distinct=distinct,
        counts=counts,
        chances=chances,
    )


def _in_bands(chances: Floats) -> tuple[Floats, Ints]:
    bands = (Calibration().log_odds(chances) / BAND).round().astype(int)
    bands -= bands.min(initial=0)
    counts, sums = np.bincount(bands), np.bincount(bands, chances)
    return sums[counts > 0] / counts[counts > 0], counts[counts > 0]


def _totals(index: RunIndex, distinct: Floats, pairs: Ints) -> tuple[Ints, Floats]:
    place = np.searchsorted(distinct, index.weight[pairs])
    chances = np.bincount(place, index.probability[pairs], len(distinct))
    return np.bincount(place, minlength=len(distinct)), chances.astype(float)


@cache.keep(2)
def risks(statuses: Statuses) -> Risks:
    """The model's view of the pairs that no person has ruled on, corrected by their labels."""
    index, ranked = statuses.index, ranking(statuses.index)
    links = statuses.in_force.of_kind(Kind.PAIR, [Label.MATCH])
    settled = lookup.distinct(named_in(index, links), statuses.outcomes.record)
    settled = settled[statuses.of_node.settled[settled]]
    ruled = lookup.distinct(statuses.stored[statuses.stored != MISSING], index.pairs_of(settled))
    fixed = ranked.fixed[~lookup.among(ranked.fixed, ruled)]
    reviewed = index.probability[fixed[index.needs_review[fixed]]].sum()
    ruled = ruled[index.assigned[ruled] & ~lookup.among(ruled, ranked.fixed)]
    counts, chances = _totals(index, ranked.distinct, ruled)
    left = ranked.counts > counts

    matched = statuses.labels.label == Label.MATCH
    unforeseen = (index.report.lost_to_blocking or 0) + index.report.underrated
    lost = unforeseen - np.sum(statuses.stored[matched] == MISSING)
    counts, chances = (ranked.counts - counts)[left], (ranked.chances - chances)[left]
    over = ranked.rivals[index.rows(settled[settled >= index.census_size])]
    rival_chances, over = ranked.rival_chances, over[over > 0]
    if (line := _calibration(statuses)) != Calibration():
        chances = counts * probability_of(line.log_odds(chances / counts))
        rival_chances, over = (probability_of(line.log_odds(c)) for c in (rival_chances, over))
    rivals = np.sum(rival_chances * ranked.rival_counts) - over.sum()
    return Risks(
        ranked.distinct[left],
        counts,
        chances,
        clerk_links=int(matched.sum() + np.sum(~index.needs_review[fixed])),
        reviewed=float(reviewed),
        beyond=float(max(lost, 0) + max(rivals, 0)),
        measured=index.report.lost_to_blocking is not None,
    )


def _calibration(statuses: Statuses) -> Calibration:
    """How the run's probabilities stand to clerks' answers about the pairs that it put forward."""
    index, labels = statuses.index, statuses.labels
    answered = np.isin(labels.label, (Label.MATCH, Label.NONMATCH)) & (statuses.stored != MISSING)
    pairs, match = statuses.stored[answered], labels.label[answered] == Label.MATCH
    forward = index.assigned[pairs] | index.needs_review[pairs]
    return calibrate_by_labels(index.probability[pairs[forward]], match[forward])


def outlook(project: Project, statuses: Statuses) -> Outlook:
    seconds = pace.seconds_per_case(project)
    return Outlook(
        statuses.counts,
        risks(statuses).at(statuses.cutoffs),
        cases=queue.workload(statuses).total,
        seconds_per_case=seconds or ASSUMED_SECONDS,
        pace_measured=bool(seconds),
    )


def rounded(upper: float, lower: float) -> Cutoffs:
    return Cutoffs(round(upper, WEIGHT_DECIMALS) + 0.0, round(lower, WEIGHT_DECIMALS) + 0.0)


def in_use(project: Project, **page: object) -> object:
    """The adopted run and its cutoffs, as a form that would replace either must have seen them."""
    run = project.adopted_run
    return run and (run.number, run.upper, run.lower)


@transaction.atomic
def set_cutoffs(run: Run, user: User, cutoffs: Cutoffs) -> None:
    cutoffs = rounded(cutoffs.upper, cutoffs.lower)
    if not cutoffs.lower <= cutoffs.upper:
        raise InputError(gettext("LOWER cannot be above UPPER."))
    before = Run.objects.select_for_update(no_key=True).get(pk=run.pk).cutoffs
    if before != cutoffs:
        Run.objects.filter(pk=run.pk).update(upper=cutoffs.upper, lower=cutoffs.lower)
        CutoffChange.objects.create(run=run, user=user, upper=cutoffs.upper, lower=cutoffs.lower)
        activity.record(
            run.project,
            user,
            "cutoffs_set",
            run=run.number,
            upper=f"{before.upper:.2f} to {cutoffs.upper:.2f}",
            lower=f"{before.lower:.2f} to {cutoffs.lower:.2f}",
        )
    run.upper, run.lower = cutoffs.upper, cutoffs.lower
