"""Winkler and Thibaudeau's six strategies, as the stages see them."""

from typing import Self

import msgspec
import numpy as np

from linkage.blocking.weighing import weigh_candidates
from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.deciding.assign import best_assignment
from linkage.methods.model import Known
from linkage.methods.published import passes
from linkage.methods.published.calibration import held, match_probability
from linkage.methods.published.cutoff_rules import propose_cutoffs
from linkage.methods.published.weigher import StrategyWeigher
from linkage.methods.published.weighting import fit_weigher
from linkage.results import Cutoffs, Fit
from linkage.spec import Pass, Spec

SETTLED_ODDS = 100
TIE = 0.01
LIKELY = 0.5


class StrategyModel(msgspec.Struct, frozen=True):
    """A fitted strategy. `chance_pairs` counts the pairs among which u was measured."""

    weigher: StrategyWeigher = msgspec.field(name="scale")
    summary: Fit
    labels: Pairs
    neighbours: Ints
    chance_pairs: int
    settled_above: float

    @property
    def floor(self) -> float:
        return self.weigher.floor

    @classmethod
    def propose_passes(cls, records: Records, spec: Spec) -> tuple[Pass, ...]:
        return passes.propose_passes(records, spec.published)

    @classmethod
    def fit(cls, records: Records, spec: Spec, labels: Pairs) -> Self:
        neighbours = passes.neighbour_table(records, spec.published)
        weigher, summary = fit_weigher(records, spec, labels)
        chance_pairs = passes.chance_blocks(records).pairs
        prior = min(len(records.census), len(records.survey)) / chance_pairs
        settled_above = float(np.log(SETTLED_ODDS / prior))
        return cls(weigher, summary, labels, neighbours, chance_pairs, settled_above)

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        return self.weigher.weigh(records, pairs)

    def settled(self, pairs: Pairs) -> Flags:
        return pairs.weight > self.settled_above

    def resolve(self, records: Records, pairs: Pairs, known: Known) -> Pairs:
        if len(self.neighbours):
            settled = pairs.take(self.settled(pairs))
            nearby = passes.neighbour_blocks(records, self.neighbours, settled)
            found = merge([weigh_candidates(records, self, blocked).pairs for blocked in nearby])
            pairs = merge([pairs, Pairs.of(found.census, found.survey).having(**found.facts)])
        answers = known.answers(pairs)
        gain = np.where(answers > 0, 1, pairs.weight - self.floor) * (answers >= 0)
        assigned = best_assignment(pairs, gain)
        evidence = self.weigher.evidence(records, pairs.take(assigned))
        alone = match_probability(records, pairs, assigned, evidence)
        holding = [held(side, assigned, pairs.weight) for side in (pairs.census, pairs.survey)]
        tied = _ties(pairs, assigned, holding, answers == 0) & (alone > LIKELY)

        # Most pairs are relatives who each have a partner of their own, and no clerk needs them.
        outdone = (np.minimum(*holding) > 0) & (pairs.weight < 0) & ~known.wanted(pairs)
        return pairs.having(
            own_weight=pairs.weight,
            probability=np.where(tied, alone / pairs.busiest(tied).clip(min=1), alone * assigned),
            assigned=assigned,
            needs_review=tied,
        ).take(~outdone)

    def cutoffs(self, pairs: Pairs, spec: Spec) -> tuple[Cutoffs, tuple[str, ...]]:
        return propose_cutoffs(pairs, spec, self.weigher, self.labels, self.chance_pairs)

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        return self.weigher.explain(records, pairs)

    def describe(self) -> Fit:
        return self.summary


def _ties(pairs: Pairs, assigned: Flags, holding: list[Floats], open_: Flags) -> Flags:
    """Unassigned pairs as good as the best that their records hold, and the pairs they equal."""
    weight, sides = pairs.weight, (pairs.census, pairs.survey)
    rival = open_ & ~assigned & (np.abs(np.maximum(*holding) - weight) < TIE)
    tied = rival.copy()
    for side, best in zip(sides, holding, strict=True):
        tied |= assigned & np.isin(side, side[rival & (best - weight < TIE)])
    return tied
