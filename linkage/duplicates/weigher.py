"""The household method's weights, for two records of one file.

The evidence is the same as in a link. The prior differs: a record may have any number of copies,
but a household seldom lists a person twice, and one file may repeat people less than two files do.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.gathering import taken
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide
from linkage.deciding.cutoffs import probability_of, weight_at
from linkage.duplicates.groups import heaviest
from linkage.methods.household.support import (
    CROWD,
    PERHAPS,
    SURE,
    Partners,
    Support,
    fellow_members,
    support,
)
from linkage.methods.household.weigher import HouseholdWeigher, sums_of
from linkage.methods.household.weights import HOME, log_odds, setting

SAME_HOUSEHOLD = Support.CROWD
"""The setting of two housemates. Crowds need none of their own: the prior allows for size."""
LISTED_TWICE = 0.01
"""Before fitting, the share of people whom their own household lists twice."""
MOSTLY_COPIED = 0.4  # From this share of records with a copy, look-alikes are too few to sway EM.
ENOUGH_COPIED = 200  # Fewer records with a copy say little about how copies differ.


@dataclass(frozen=True)
class CopyWeigher:
    """`files` has each record's file, and `same_file` what sharing one adds to the log odds.

    `copied` is the share of the `size` records that the fit found to have a copy. A file that
    is `in_link` is one of the two that a link is given.
    """

    household: HouseholdWeigher
    files: Ints
    size: int
    same_file: float = 0.0
    copied: float = 0.0
    in_link: bool = False

    floor: ClassVar[float] = HouseholdWeigher.floor

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        """The pairs with their evidence, and a `weight` that leaves their households out."""
        return self.with_file(self.household.weigh(records, pairs))

    def with_file(self, pairs: Pairs) -> Pairs:
        if not self.same_file:
            return pairs
        return pairs.having(weight=pairs.weight + np.float32(self.same_file) * self.one_file(pairs))

    def one_file(self, pairs: Pairs) -> Flags:
        return self.files.take(pairs.census) == self.files.take(pairs.survey)

    def unproven(self, one_file: Flags) -> Flags:
        """For which pairs the fit has seen too few copies to overrule a conflict."""
        few = self.copied * self.size < ENOUGH_COPIED
        return one_file & (self.copied < MOSTLY_COPIED) | few

    def supported(self, records: Records, linked: Partners, pairs: Pairs) -> Pairs:
        """The pairs with the facts `support` and `own_weight`, as in a link."""
        level = support(records, BySide(linked, linked), pairs)
        level[level == Support.CROWD] = Support.ONE
        level[housemates(records, pairs)] = SAME_HOUSEHOLD
        own_weight = self.odds(records, pairs, level, self.one_file(pairs))
        return pairs.having(support=level, own_weight=own_weight)

    def odds(self, records: Records, pairs: Pairs, level: Ints, one_file: Flags) -> Floats:
        """The log odds of weighed pairs, were they in these settings."""
        parameters, sums = self.household.parameters, sums_of(pairs)
        odds = log_odds(parameters, sums, setting(parameters, sums[HOME], level))[0]
        return odds + self.offset(records, pairs, level, one_file)

    def offset(self, records: Records, pairs: Pairs, level: Ints, one_file: Flags) -> Floats:
        """What the prior of one file adds to that of a link."""
        offset = np.float32(self.same_file) * one_file
        offset[level == SAME_HOUSEHOLD] = np.log(LISTED_TWICE)
        near = np.flatnonzero(level >= Support.PERHAPS)
        members = np.maximum(*(household_size(records, pairs[side][near]) for side in SIDES))
        offset[near] -= np.log(members)
        return offset


def household_size(records: Records, chosen: Ints) -> Ints:
    household, starts = taken(records.census.household, chosen), records.census.starts
    return taken(starts[1:], household) - taken(starts, household)


def housemates(records: Records, pairs: Pairs) -> Flags:
    household = records.census.household
    return taken(household, pairs.census) == taken(household, pairs.survey)


def in_order(pairs: Pairs) -> Pairs:
    """Each pair of two records once, the lower first, in the order of `merge`."""
    ends = np.minimum(pairs.census, pairs.survey), np.maximum(pairs.census, pairs.survey)
    return merge([Pairs(*ends, pairs.found_by, pairs.facts).take(ends[0] != ends[1])])


def best_copies(size: int, pairs: Pairs, weight: Floats, least: float) -> tuple[Positions, Floats]:
    """Each record's other end in its heaviest pair above `least`, or MISSING, and that weight."""
    best = heaviest(size, pairs.census, pairs.survey, weight, least)
    copied, weights = np.flatnonzero(best >= 0), np.zeros(size, np.float32)
    pair = best[copied]
    best[copied] = pairs.census[pair] - copied + pairs.survey[pair]
    weights[copied] = weight[pair]
    return best.astype(np.int32, copy=False), weights


def copies_elsewhere(records: Records, pairs: Pairs) -> Partners:
    """Each record's likeliest copy in another household, from which households get support."""
    weight = np.where(housemates(records, pairs), -np.inf, pairs.weight)
    best, chance = best_copies(len(records.census), pairs, weight, weight_at(PERHAPS))
    copied = np.flatnonzero(best >= 0)
    chance[copied] = probability_of(chance[copied].astype(float))
    return Partners(best, chance)


def other_members(records: Records, links: Pairs, is_open: Flags) -> Pairs:
    """The pairs of open members of two households that share a link, leaving out crowds."""
    small = np.maximum(*(household_size(records, links[side]) for side in SIDES)) <= CROWD
    pairs = fellow_members(records, links.take(small), BySide(is_open, is_open))
    return pairs.take(pairs.census != pairs.survey)


def with_households(records: Records, weigher: CopyWeigher, pairs: Pairs, wanted: Pairs) -> Pairs:
    """Weighed pairs and their households' other members, with support: the hopeful and `wanted`."""
    linked = copies_elsewhere(records, pairs)
    copied = np.flatnonzero(linked.position >= 0)
    links = Pairs.of(linked.position[copied], copied)
    fellows = in_order(other_members(records, links, linked.probability < SURE))
    fellows = weigher.weigh(records, fellows.take(pairs.locate(fellows) < 0))
    pairs = weigher.supported(records, linked, merge([pairs, fellows]))
    hopeful = np.maximum(pairs.weight, pairs.facts["own_weight"]) > weigher.floor
    return pairs.take(hopeful | (wanted.locate(pairs) >= 0))
