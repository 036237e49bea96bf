"""The household method, as the stages see it."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from linkage.blocking.planning import choose_passes
from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.core.sides import BySide
from linkage.deciding.assign import best_first
from linkage.deciding.cutoffs import cutoffs_for_targets, shortfall
from linkage.methods.household.correction import corrections
from linkage.methods.household.explaining import describe, explain
from linkage.methods.household.fitting import Fitted, fit
from linkage.methods.household.support import PERHAPS, fellow_members
from linkage.methods.household.weigher import HouseholdWeigher, given, rivalry
from linkage.methods.model import Known
from linkage.results import Cutoffs, Fit
from linkage.spec import Pass, Spec

NEAR_TIE = 0.3  # A candidate with this share of the best one's probability is close to it.
CONTESTED = 0.65  # Close candidates go to a clerk if together they are this probable.
CERTAIN = 0.9999  # A record with so probable a partner needs no more candidates.


@dataclass(frozen=True)
class HouseholdModel:
    fitted: Fitted
    labels: Pairs

    floor: ClassVar[float] = HouseholdWeigher.floor

    @classmethod
    def propose_passes(cls, records: Records, spec: Spec) -> tuple[Pass, ...]:
        return choose_passes(records)

    @classmethod
    def fit(cls, records: Records, spec: Spec, labels: Pairs) -> Self:
        return cls(fit(records, spec, labels), labels)

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        return self.fitted.weigher.weigh(records, pairs)

    def settled(self, pairs: Pairs) -> Flags:
        return self.fitted.weigher.settled(pairs)

    def resolve(self, records: Records, pairs: Pairs, known: Known) -> Pairs:
        weigher = self.fitted.weigher
        linked = weigher.first_links(
            records, pairs.having(weight=given(known.answers(pairs), pairs.weight))
        )
        # Households that share a link have all their remaining members compared.
        survey = np.flatnonzero(linked.survey.probability > PERHAPS)
        links = Pairs.of(linked.survey.position[survey], survey)
        fellows = fellow_members(
            records, links, BySide.of(lambda s: linked[s].probability < CERTAIN)
        )
        fellows = weigher.weigh(records, fellows.take(pairs.locate(fellows) < 0))
        pairs = weigher.supported(records, linked, join([pairs, fellows]))
        answers, own = known.answers(pairs), pairs.facts["own_weight"]
        rivals = rivalry(records, pairs, given(answers, own))
        if len(self.labels):
            unruled = pairs.having(weight=rivals.odds)
            gain = corrections(records, weigher.comparisons, unruled, self.labels)
            own = own + gain
            pairs = pairs.having(own_weight=own, correction=gain)
            rivals = rivalry(records, pairs, given(answers, own))
        pairs = pairs.having(weight=rivals.odds, probability=rivals.probability)
        return pairs.having(
            weight=np.where(answers == 0, rivals.odds, own),
            assigned=best_first(pairs) & (answers >= 0),
            needs_review=_near_ties(pairs),
        )

    def cutoffs(self, pairs: Pairs, spec: Spec) -> tuple[Cutoffs, tuple[str, ...]]:
        cutoffs = cutoffs_for_targets(pairs, spec)
        return cutoffs, shortfall(pairs, spec, cutoffs)

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        return explain(records, self.fitted.weigher, pairs)

    def describe(self) -> Fit:
        return describe(self.fitted, len(self.labels))


def _near_ties(pairs: Pairs) -> Flags:
    """Pairs of a record that probably has a match, but whose best two candidates are close."""
    probability = pairs.facts["probability"]
    tied = np.zeros(len(pairs), bool)
    for positions in (pairs.census, pairs.survey):
        best = np.zeros(positions.max(initial=0) + 1)
        np.maximum.at(best, positions, probability)
        close = probability > NEAR_TIE * best[positions]
        rivals = np.bincount(positions, close) > 1
        tied |= (
            close & (rivals & (np.bincount(positions, probability * close) > CONTESTED))[positions]
        )
    return tied
