"""Winkler and Thibaudeau's six strategies, as the stages see them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkage.blocking.weighing import weigh_candidates
from linkage.core.arrays import MISSING, Flags, Floats, Ints
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.deciding.assign import best_assignment
from linkage.methods.published import passes
from linkage.methods.published.calibration import held, match_probability
from linkage.methods.published.cutoff_rules import propose_cutoffs
from linkage.methods.published.scale import Scale
from linkage.methods.published.weighting import fit_scale
from linkage.results import Cutoffs, Fit
from linkage.spec import Pass, Spec

SETTLED_ODDS = 100
TIE = 0.01
LIKELY = 0.5


@dataclass(frozen=True)
class StrategyModel:
    """`chance_pairs` counts the pairs among which u was measured."""

    scale: Scale
    summary: Fit
    labels: Pairs
    neighbours: Ints
    chance_pairs: int
    settled_above: float

    @property
    def floor(self) -> float:
        return self.scale.floor

    @classmethod
    def propose_passes(cls, records: Records, spec: Spec) -> tuple[Pass, ...]:
        return passes.propose_passes(records, spec.published)

    @classmethod
    def fit(cls, records: Records, spec: Spec, labels: Pairs) -> Self:
        neighbours = passes.neighbour_table(records, spec.published)
        scale, summary = fit_scale(records, spec, labels)
        chance_pairs = passes.chance_blocks(records).pairs
        prior = min(len(records.census), len(records.survey)) / chance_pairs
        settled_above = float(np.log(SETTLED_ODDS / prior))
        return cls(scale, summary, labels, neighbours, chance_pairs, settled_above)

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        return self.scale.weigh(records, pairs)

    def settled(self, pairs: Pairs) -> Flags:
        return pairs.weight > self.settled_above

    def resolve(self, records: Records, pairs: Pairs) -> Pairs:
        if len(self.neighbours):
            settled = pairs.take(self.settled(pairs))
            searches = passes.neighbour_searches(records, self.neighbours, settled)
            found = merge([weigh_candidates(records, self, search).pairs for search in searches])
            pairs = merge([pairs, Pairs.of(found.census, found.survey).having(**found.facts)])
        assigned = best_assignment(pairs, pairs.weight - self.floor)
        evidence = self.scale.evidence(records, pairs.take(assigned))
        alone = match_probability(records, pairs, assigned, evidence)
        holding = [held(side, assigned, pairs.weight) for side in (pairs.census, pairs.survey)]
        tied = _ties(pairs, assigned, holding) & (alone > LIKELY)
        sharing = np.maximum(
            *(np.bincount(side, tied)[side] for side in (pairs.census, pairs.survey))
        )
        # Most pairs are relatives who each have a partner of their own, and no clerk needs them.
        outdone = (np.minimum(*holding) > 0) & (pairs.weight < 0)
        return pairs.having(
            own_weight=pairs.weight,
            probability=np.where(tied, alone / sharing.clip(min=1), alone * assigned),
            assigned=assigned,
            needs_review=tied,
        ).take(~outdone)

    def duplicates(self, records: Records, spec: Spec, pairs: Pairs) -> tuple[Ints, Ints]:
        """The published methods look for none; exact copies show as ties."""
        return np.full(len(records.census), MISSING), np.full(len(records.survey), MISSING)

    def cutoffs(self, pairs: Pairs, spec: Spec) -> tuple[Cutoffs, tuple[str, ...]]:
        return propose_cutoffs(pairs, spec, self.scale, self.labels, self.chance_pairs)

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        return self.scale.explain(records, pairs)

    def describe(self) -> Fit:
        return self.summary


def _ties(pairs: Pairs, assigned: Flags, holding: list[Floats]) -> Flags:
    """Unassigned pairs as good as the best that their records hold, and the pairs they equal."""
    weight, sides = pairs.weight, (pairs.census, pairs.survey)
    rival = ~assigned & (np.abs(np.maximum(*holding) - weight) < TIE)
    tied = rival.copy()
    for side, best in zip(sides, holding, strict=True):
        tied |= assigned & np.isin(side, side[rival & (best - weight < TIE)])
    return tied
