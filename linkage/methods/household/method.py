"""The household method, as the stages see it."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from linkage.blocking.planning import choose_passes
from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.gathering import size_for, taken
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide
from linkage.core.threads import in_threads
from linkage.deciding.assign import best_first
from linkage.deciding.cutoffs import cutoffs_for_targets, shortfall
from linkage.methods.household.explaining import describe, explain
from linkage.methods.household.fitting import Fitted, fit
from linkage.methods.household.support import PERHAPS, fellow_members
from linkage.methods.household.weigher import HouseholdWeigher, given, rivalry
from linkage.methods.model import Known
from linkage.results import Cutoffs, Fit
from linkage.spec import Pass, Spec

NEAR_TIE = 0.3  # A candidate with this share of the best one's probability is close to it.
CONTESTED = 0.65  # Close candidates go to a clerk if together they are this probable.
LEAST_TIED = 0.001  # It would take hundreds of less probable candidates to add up to that.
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
            # SciPy takes a tenth of a second to load, and most runs have no labels.
            from linkage.methods.household.correction import corrections

            unruled = pairs.having(weight=rivals.odds)
            gain = corrections(records, weigher.comparisons, unruled, self.labels)
            own = own + gain
            pairs = pairs.having(own_weight=own, correction=gain)
            rivals = rivalry(records, pairs, given(answers, own))
        pairs = pairs.having(weight=rivals.odds, probability=rivals.probability)
        assigned, tied = in_threads(lambda judge: judge(pairs), (best_first, _near_ties))
        return pairs.having(
            weight=np.where(answers == 0, rivals.odds, own) if answers.any() else rivals.odds,
            assigned=assigned & (answers >= 0),
            needs_review=tied,
        )

    def cutoffs(self, pairs: Pairs, spec: Spec) -> tuple[Cutoffs, tuple[str, ...]]:
        cutoffs = cutoffs_for_targets(pairs, spec)
        return cutoffs, shortfall(pairs, spec, cutoffs)

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        return explain(self.fitted.weigher, records, pairs)

    def describe(self) -> Fit:
        return describe(self.fitted, len(self.labels))


def _near_ties(pairs: Pairs) -> Flags:
    """Pairs of a record that probably has a match, but whose best two candidates are close."""
    notable = np.flatnonzero(pairs.facts["probability"] > LEAST_TIED)
    probability, tied = pairs.facts["probability"][notable], np.zeros(len(pairs), bool)
    for side in SIDES:
        tied[notable[_close_rivals(taken(pairs[side], notable), probability)]] = True
    return tied


@njit(cache=True, nogil=True)
def _close_rivals(positions: Positions, probability: Floats) -> Flags:
    size = size_for(positions)
    best, together = np.zeros(size), np.zeros(size)
    for pair, record in enumerate(positions):
        best[record] = max(best[record], probability[pair])
    close = np.empty(len(positions), np.bool_)
    for pair, record in enumerate(positions):
        close[pair] = probability[pair] > NEAR_TIE * best[record]
        together[record] += probability[pair] * close[pair]
    for pair, record in enumerate(positions):
        close[pair] &= together[record] > max(CONTESTED, best[record])
    return close
