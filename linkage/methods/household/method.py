"""The household method, as the stages see it."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from linkage.blocking.planning import choose_passes
from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.deciding.assign import best_first
from linkage.deciding.cutoffs import cutoffs_for_targets, shortfall
from linkage.methods.household.duplicates import find_duplicates
from linkage.methods.household.explaining import describe, explain
from linkage.methods.household.fitting import Fitted, fit
from linkage.methods.household.scale import HouseholdScale, rivalry
from linkage.methods.household.support import PERHAPS, fellow_members
from linkage.results import Cutoffs, Fit
from linkage.spec import Pass, Spec

NEAR_TIE, CONTESTED = 0.3, 0.65


@dataclass(frozen=True)
class HouseholdModel:
    fitted: Fitted

    floor: ClassVar[float] = HouseholdScale.floor

    @classmethod
    def propose_passes(cls, records: Records, spec: Spec) -> tuple[Pass, ...]:
        return choose_passes(records)

    @classmethod
    def fit(cls, records: Records, spec: Spec, labels: Pairs) -> Self:
        return cls(fit(records, spec, labels))

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        return self.fitted.scale.weigh(records, pairs)

    def settled(self, pairs: Pairs) -> Flags:
        return self.fitted.scale.settled(pairs)

    def resolve(self, records: Records, pairs: Pairs) -> Pairs:
        scale = self.fitted.scale
        linked = scale.first_links(records, pairs)
        # Households that share a link have all their remaining members compared.
        survey = np.flatnonzero(linked[1].probability > PERHAPS)
        links = Pairs.of(linked[1].record[survey], survey)
        fellows = fellow_members(records, links, *(side.probability < 0.9999 for side in linked))
        fellows = scale.weigh(records, fellows.take(pairs.locate(fellows) < 0))
        pairs = scale.supported(records, linked, join([pairs, fellows]))
        rivals = rivalry(records, pairs, pairs.facts["own_weight"])
        pairs = pairs.having(weight=rivals.odds, probability=rivals.probability)
        return pairs.having(assigned=best_first(pairs), needs_review=_near_ties(pairs))

    def duplicates(self, records: Records, spec: Spec, pairs: Pairs) -> tuple[Ints, Ints]:
        return find_duplicates(records, self.fitted.scale, spec, pairs)

    def cutoffs(self, pairs: Pairs, spec: Spec) -> tuple[Cutoffs, tuple[str, ...]]:
        cutoffs = cutoffs_for_targets(pairs, spec)
        return cutoffs, shortfall(pairs, spec, cutoffs)

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        return explain(records, self.fitted.scale, pairs)

    def describe(self) -> Fit:
        return describe(self.fitted)


def _near_ties(pairs: Pairs) -> Flags:
    """Pairs of a record that probably has a match, but whose best two candidates are close."""
    probability = pairs.facts["probability"]
    tied = np.zeros(len(pairs), bool)
    for records in (pairs.census, pairs.survey):
        best = np.zeros(records.max(initial=0) + 1)
        np.maximum.at(best, records, probability)
        close = probability > NEAR_TIE * best[records]
        rivals = np.bincount(records, close) > 1
        tied |= close & (rivals & (np.bincount(records, probability * close) > CONTESTED))[records]
    return tied
