"""Which of a person's records stands for the others in a link."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linkage.blocking.blocks import block, candidates
from linkage.core.arrays import MISSING, Floats, Ints, Positions
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.core.sides import Side, opposite
from linkage.duplicates.groups import first_of_each
from linkage.prepare import Prepared
from linkage.rules.conditions import fired, found_by_rules
from linkage.spec import Pass

MOST_LOOKED_AT = 50  # In a larger block, a record's partner is not looked for.


def standing_records(
    prepared: Prepared, passes: Sequence[Pass], side: Side, group: Ints
) -> Positions:
    """Each person's record that a rule finds, or else that is most like one of the other file.

    Households are kept whole. Records that the rules treat differently stand for themselves.
    """
    records, members = prepared.records, np.flatnonzero(np.bincount(group)[group] > 1)
    if not len(members):
        return group.astype(np.int32)
    likeness, likest = _likest(records, passes, side, members)
    found, ruled = found_by_rules(prepared.conditions, records), np.full(len(group), MISSING)
    np.maximum.at(ruled, found[side], found[opposite(side)])
    if prepared.conditions:
        partner = likest[first_of_each(group, -likeness)]
        group = _parted_by_rules(prepared, side, group, ruled, partner)
    household = records[side].household
    totals, counts = (
        np.bincount(household[members], w, len(group)) for w in (likeness[members], None)
    )
    at_home = (totals / np.maximum(counts, 1))[household]
    filled = np.zeros(len(group), np.int32)
    for column in records.columns.values():
        filled[members] += column[side][members] >= 0
    return first_of_each(group, ruled < 0, -at_home, -likeness, -filled)


def _parted_by_rules(
    prepared: Prepared, side: Side, group: Ints, ruled: Ints, partner: Ints
) -> Ints:
    """The groups, parted where rules give their records different partners, or bar only some.

    `ruled` has the partner that a rule finds for each record, and `partner` its person's likeliest.
    """
    ruled = np.where(ruled >= 0, ruled, ruled[first_of_each(group, -ruled)])
    partner = np.where(ruled >= 0, ruled, partner)
    paired, bits = np.flatnonzero(partner >= 0), np.zeros(len(group), np.int32)
    ends = {side: paired, opposite(side): partner[paired]}
    barring = [each for each in prepared.conditions if each.rule.then != "link"]
    bits[paired] = fired(barring, prepared.records, Pairs.of(ends["census"], ends["survey"]))
    for codes in (partner, bits):
        group = np.unique(group.astype(np.int64) << 32 | codes + 1, return_inverse=True)[1]
    return group


def _likest(
    records: Records, passes: Sequence[Pass], side: Side, members: Positions
) -> tuple[Floats, Ints]:
    """For a file's `members`, the most fields shared with a record of the other, and that one."""
    chosen = (members, None) if side == "census" else (None, members)
    blocks = [block(records, each.keys, *chosen) for each in passes]
    blocks = [replace(each, size=each.size * (each.size <= MOST_LOOKED_AT)) for each in blocks]
    survey = members if side == "survey" else np.arange(len(records.survey))
    best = np.zeros(len(records[side]), np.int64)
    for pairs in candidates(blocks, survey, len(records.census)):
        shared = np.zeros(len(pairs), np.int64)
        for column in records.columns.values():
            codes = column.census[pairs.census]
            shared += (codes == column.survey[pairs.survey]) & (codes >= 0)
        np.maximum.at(best, pairs[side], shared << 32 | pairs[opposite(side)] + 1)
    likeness, place = np.divmod(best, 1 << 32)
    return likeness.astype(float), place - 1
