"""Likely duplicates within one file, judged by the model that links the two."""

from functools import partial

import numpy as np

from linkage.blocking.blocks import Blocks, block, candidates
from linkage.core.arrays import Floats, Positions
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide, Side, opposite
from linkage.core.threads import in_threads
from linkage.deciding.cutoffs import probability_of
from linkage.methods.household.fitting import FEW_MATCHES
from linkage.methods.household.support import Support
from linkage.methods.household.weigher import HouseholdWeigher
from linkage.methods.household.weights import setting
from linkage.spec import Role, Spec

PERSONAL = {Role.FIRST_NAME, Role.BIRTH_DATE, Role.IDENTIFIER}
PASSES = 2
PAIRS_PER_RECORD, ALWAYS_AFFORDABLE = 4, 2_000_000
LEAST_RATE = 0.003
"""Duplicates per record. Real censuses have more, and a flag costs one look."""
STRONG, DOUBT, TOLD_APART = 3.0, 5.0, 0.999


def find_duplicates(
    records: Records, weigher: HouseholdWeigher, spec: Spec, pairs: Pairs
) -> BySide[Positions]:
    """For each census record and each survey record, its likeliest duplicate or -1."""
    found = BySide(*in_threads(partial(_in_one, records, weigher, spec, pairs), SIDES))
    sure = pairs.take(pairs.facts["probability"] > TOLD_APART)
    return BySide.of(lambda side: _unless_told_apart(found, sure, side))


def _unless_told_apart(found: BySide[Positions], sure: Pairs, side: Side) -> Positions:
    """One file's duplicates, less those that link to two different people of the other."""
    duplicate, theirs = found[side], found[opposite(side)]
    partner = np.full(len(duplicate), -1, np.int32)
    partner[sure[side]] = sure[opposite(side)]
    flagged = np.flatnonzero(duplicate >= 0)
    first, second = partner[flagged], partner[duplicate[flagged]]
    kept = duplicate.copy()
    kept[flagged[(first >= 0) & (second >= 0) & (theirs[first] != second)]] = -1
    return kept


def _in_one(
    records: Records, weigher: HouseholdWeigher, spec: Spec, pairs: Pairs, side: Side
) -> Positions:
    itself = records.against_itself(side)
    size = len(itself.census)
    found = [weigher.weigh(itself, _sharing_a_candidate(pairs, side))]
    for chunk in candidates(_passes(itself, spec), np.arange(size, dtype=np.int32), size):
        weighed = weigher.weigh(itself, chunk.take(chunk.census < chunk.survey))
        found.append(weighed.take(weighed.weight > 0))
    twice = merge(found)

    rate, odds = 0.05, _log_odds_per_duplicate(itself, weigher, twice)
    # What housemates are like is learned from linked households, and there may be hardly any.
    odds -= DOUBT * FEW_MATCHES / (FEW_MATCHES + pairs.facts["probability"].sum())
    for _ in range(10):
        probability = probability_of(odds + np.log(rate))
        rate = max(LEAST_RATE, probability.sum() / size)
    order = np.argsort(probability, kind="stable")
    likely = twice.take(order[probability[order] > 0.5])
    duplicate = np.full(size, -1, np.int32)
    both_ways = np.column_stack([likely.census, likely.survey])
    duplicate[both_ways.ravel()] = both_ways[:, ::-1].ravel()
    return duplicate


def _log_odds_per_duplicate(itself: Records, weigher: HouseholdWeigher, pairs: Pairs) -> Floats:
    """The pairs' log odds if every record had one duplicate."""
    parameters, household = weigher.parameters, itself.census.household
    where = setting(parameters, pairs.facts["home"], Support.UNKNOWN)
    homes = where.base + parameters.shift.take(where.cell)
    # Sharing a home can do no more than narrow the search to a record's housemates.
    members = np.diff(itself.census.starts)[household[pairs.census]]
    housemates = np.where(household[pairs.census] == household[pairs.survey], members - 1, 1)
    by_home = homes - parameters.prior + np.log(2 / len(household))
    return pairs.weight - homes + np.minimum(by_home, -np.log(housemates))


def _passes(itself: Records, spec: Spec) -> list[Blocks]:
    """Passes on personal fields, with keys added until their pairs fit a budget linear in size."""
    size = len(itself.census)
    budget = size + max(ALWAYS_AFFORDABLE, PAIRS_PER_RECORD * size)
    ordinary = [each.keys for each in spec.passes if not each.leftover]
    passes = []
    for keys in [keys for keys in ordinary if _personal(itself, keys)][:PASSES]:
        blocks = block(itself, keys)
        for more in (key for other in ordinary for key in other):
            if blocks.pairs > budget and more not in keys:
                keys = (*keys, more)
                blocks = block(itself, keys)
        passes += [blocks] * (blocks.pairs <= budget)
    return passes


def _personal(records: Records, keys: tuple[str, ...]) -> bool:
    columns = (records.columns.get(key.partition(":")[0]) for key in keys)
    return any(column is None or column.role in PERSONAL for column in columns)


def _sharing_a_candidate(pairs: Pairs, side: Side) -> Pairs:
    """Records that are both strong candidates for one record of the other file."""
    strong = pairs.facts["own_weight"] > STRONG
    own, other = pairs[side][strong], pairs[opposite(side)][strong]
    shared = np.bincount(other)[other] > 1
    order = np.lexsort((own[shared], other[shared]))
    own, other = own[shared][order], other[shared][order]
    same = other[1:] == other[:-1]
    return Pairs.of(own[:-1][same], own[1:][same])
