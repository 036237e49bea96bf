"""Weighing pairs with given parameters: singly, then among their households and rivals."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.gathering import read_only, size_for, taken
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs, in_chunks
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide
from linkage.deciding.cutoffs import probability_of, weight_at
from linkage.methods.household.comparisons import Compared, Comparisons, compare
from linkage.methods.household.overlap import pair_leaning
from linkage.methods.household.rivals import NEGLIGIBLE, Rivalry, live_odds, weigh_rivals
from linkage.methods.household.support import PERHAPS, Partners, Support, partners, support
from linkage.methods.household.weights import HOME, MATCH, Parameters, evidence, log_odds, setting

EVIDENCE = ("match", "shared", "home")
SETTLED = 7.0
KNOWN = 40.0
"""The log odds of a pair that is known to be a match."""


@dataclass(frozen=True)
class HouseholdWeigher:
    comparisons: Comparisons
    parameters: Parameters

    floor: ClassVar[float] = NEGLIGIBLE

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        def weigh_chunk(chunk: Pairs) -> Pairs:
            compared = compare(records, self.comparisons, chunk)
            return self.weighed(chunk, self.evidence(records, chunk, compared))

        return in_chunks(weigh_chunk, pairs)

    def evidence(self, records: Records, pairs: Pairs, compared: Compared) -> Floats:
        """The sums of `weights.evidence`, with the records' leanings."""
        sums = evidence(self.comparisons.each, self.parameters, compared)
        sums[MATCH] += pair_leaning(records, self.parameters.leanings, pairs)
        return sums

    def weighed(self, pairs: Pairs, sums: Floats) -> Pairs:
        where = setting(self.parameters, sums[HOME], Support.UNKNOWN)
        weight = log_odds(self.parameters, sums, where)[0]
        return pairs.having(weight=weight, **dict(zip(EVIDENCE, sums, strict=True)))

    def settled(self, pairs: Pairs) -> Flags:
        """Strong pairs that are the best of both their records."""
        weight = np.array(pairs.weight, np.float32)
        census, survey = (_best_of_record(read_only(pairs[side]), weight) for side in SIDES)
        return census & survey & (weight > SETTLED)

    def first_links(self, records: Records, pairs: Pairs) -> BySide[Partners]:
        """Each record's partner, judged without household support.

        Support comes from these alone, so two weak pairs cannot raise each other.
        """
        odds = live_odds(pairs, pairs.weight, len(records.census), len(records.survey))
        likely = np.flatnonzero(odds > weight_at(PERHAPS))
        ends = Pairs.of(taken(pairs.census, likely), taken(pairs.survey, likely))
        return partners(records, ends, probability_of(odds[likely]))

    def supported(self, records: Records, linked: BySide[Partners], pairs: Pairs) -> Pairs:
        """The pairs with the facts `support` and `own_weight`, the log odds before rivals count."""

        def support_chunk(chunk: Pairs) -> Pairs:
            level, sums = support(records, linked, chunk), sums_of(chunk)
            where = setting(self.parameters, sums[HOME], level)
            return chunk.having(support=level, own_weight=log_odds(self.parameters, sums, where)[0])

        return in_chunks(support_chunk, pairs)


@njit(cache=True, nogil=True)
def _best_of_record(positions: Positions, weight: Floats) -> Flags:
    best = np.full(size_for(positions), -np.inf, np.float32)
    for pair, record in enumerate(positions):
        best[record] = max(best[record], weight[pair])
    is_best = np.empty(len(positions), np.bool_)
    for pair, record in enumerate(positions):
        is_best[pair] = weight[pair] == best[record]
    return is_best


def given(answers: Ints, weight: Floats) -> Floats:
    """The weights, made certain where the answer is 1 (a match) or -1 (a non-match)."""
    return np.where(answers == 0, weight, np.float32(KNOWN) * answers) if answers.any() else weight


def sums_of(pairs: Pairs) -> Floats:
    return np.stack([pairs.facts[name] for name in EVIDENCE])


def rivalry(records: Records, pairs: Pairs, own_weight: Floats) -> Rivalry:
    return weigh_rivals(pairs, own_weight, len(records.census), len(records.survey))
