"""Likely duplicates within one file, judged by the model that links the two."""

import numpy as np

from linkage.arrays import Ints
from linkage.blocking import block, candidates
from linkage.cutoffs import probability_of
from linkage.pairs import Pairs, merge
from linkage.records import Records
from linkage.search import Scale
from linkage.spec import SIDES, Role, Side, Spec
from linkage.threads import in_threads

PERSONAL = {Role.FIRST_NAME, Role.BIRTH_DATE, Role.IDENTIFIER}
PASSES = 2
LEAST_RATE = 0.003
"""Duplicates per record. Real censuses have more, and a flag costs one look."""
STRONG = 3.0
FAMILY = 4


def find_duplicates(
    records: Records, scale: Scale, spec: Spec, pairs: Pairs, prior: float = 0.0
) -> tuple[Ints, Ints]:
    """For each record of each file, its likeliest duplicate or -1.

    `prior` is the part of the scale's weights that is not evidence about the pair.
    """
    census, survey = in_threads(
        lambda side: _in_one(records, scale, spec, pairs, prior, side), SIDES
    )
    return census, survey


def _in_one(
    records: Records, scale: Scale, spec: Spec, pairs: Pairs, prior: float, side: Side
) -> Ints:
    itself = records.against_itself(side)
    size = len(itself.census)
    everyone = np.arange(size, dtype=np.int32)
    personal = [
        each.keys for each in spec.passes if not each.leftover and _personal(records, each.keys)
    ]
    found = [scale.weigh(itself, _sharing_a_candidate(pairs, side))]
    passes = [block(itself, keys) for keys in personal[:PASSES]]
    for chunk in candidates(passes, everyone, size):
        weighed = scale.weigh(itself, chunk.take(chunk.census < chunk.survey))
        found.append(weighed.take(weighed.weight > 0))
    twice = merge(found)

    rate, evidence = 0.05, twice.weight.astype(float) - prior
    # In a dormitory, sharing a home singles nobody out.
    household, sizes = itself.census.household, np.diff(itself.census.starts)
    housemates = sizes[household[twice.census]] * (
        household[twice.census] == household[twice.survey]
    )
    evidence -= np.log(np.maximum(1, housemates / FAMILY))
    for _ in range(10):
        probability = probability_of(evidence + np.log(2 * rate / size))
        rate = max(LEAST_RATE, probability.sum() / size)
    order = np.argsort(probability, kind="stable")
    likely = twice.take(order[probability[order] > 0.5])
    duplicate = np.full(size, -1, np.int32)
    both_ways = np.column_stack([likely.census, likely.survey])
    duplicate[both_ways.ravel()] = both_ways[:, ::-1].ravel()
    return duplicate


def _personal(records: Records, keys: tuple[str, ...]) -> bool:
    """Whether a pass sets relatives apart, which keeps its pairs within one file few."""
    columns = (records.columns.get(key.partition(":")[0]) for key in keys)
    return any(column is None or column.role in PERSONAL for column in columns)


def _sharing_a_candidate(pairs: Pairs, side: Side) -> Pairs:
    """Records that are both strong candidates for one record of the other file."""
    strong = pairs.facts["own_weight"] > STRONG
    own, other = (pairs.census, pairs.survey) if side == "census" else (pairs.survey, pairs.census)
    own, other = own[strong], other[strong]
    shared = np.bincount(other)[other] > 1
    order = np.lexsort((own[shared], other[shared]))
    own, other = own[shared][order], other[shared][order]
    same = other[1:] == other[:-1]
    return Pairs.of(own[:-1][same], own[1:][same])
