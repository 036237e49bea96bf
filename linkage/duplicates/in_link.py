"""Duplicates within each file of a link, whatever its method.

Each file is grouped first. A sure copy is set aside, so that its person is linked once, through
the record that stands. Doubtful copies all take part, and are flagged for clerks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from linkage.blocking.blocks import block
from linkage.blocking.keys import key_values
from linkage.checks.set_aside import AsideRows
from linkage.core.arrays import MISSING, Flags, Ints, Positions
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide, Side, opposite
from linkage.duplicates import reporting
from linkage.duplicates.groups import connected, first_of_each
from linkage.duplicates.standing import standing_records
from linkage.duplicates.starting import plain_copies
from linkage.duplicates.weigher import SAME_HOUSEHOLD
from linkage.prepare import Prepared
from linkage.results import SetAside
from linkage.spec import Pass, Role

SMALL_BLOCK = 3  # A survey record's block of so few census records holds real candidates.
WHOLE_CENSUS = 1.5  # A census up to this many times the survey's size is searched whole.
FILLS_BLOCKS = 0.5  # With more copies for each record, one person's rows outgrow a small block.
LIKELY = 0.5  # A less probable copy is not worth a clerk's look.
TOLD_APART = 0.999
MOSTLY_COPIES = 0.25  # From this share, the model has learned enough to overrule the names.
MANY_COPIES = 0.05  # With this share of copies, a file has several rows a person by design.
PERSONAL = (Role.BIRTH_DATE, Role.AGE, Role.IDENTIFIER, Role.TEXT)


@dataclass(frozen=True)
class Copies:
    """By position: the record that stands for each, and a label that likely copies share."""

    standing: Positions
    likely: Ints

    @property
    def stands(self) -> Flags:
        return self.standing == np.arange(len(self.standing), dtype=np.int32)


def find_copies(prepared: Prepared, passes: Sequence[Pass], side: Side, pairs: Pairs) -> Copies:
    """Group one file by its merged pairs. `passes` are ordinary ones that link it to the other."""
    records, spec, size = prepared.records, prepared.spec, len(prepared.records[side])
    pairs = pairs.take(pairs.facts["assigned"])
    if len(pairs) < MOSTLY_COPIES * size:
        pairs = pairs.take(~_named_apart(records.against_itself(side), pairs))
    # Housemates may be twins, whom the other file can still tell apart. So where copies are few,
    # each such merge must meet the error target by itself, and not only on average.
    twins = pairs.facts["support"] == SAME_HOUSEHOLD
    twins &= pairs.facts["probability"] < 1 - spec.false_link_rate
    twins &= len(pairs) < MANY_COPIES * size
    doubtful = twins | _could_be_others(records, len(pairs) / size)
    group = reporting.sure_groups(size, pairs.take(~doubtful), reporting.cutoffs(pairs, spec))
    likely = pairs.take(pairs.facts["probability"] > LIKELY)
    return Copies(
        standing_records(prepared, passes, side, group),
        connected(size, likely.census, likely.survey),
    )


def _could_be_others(records: Records, share: float) -> bool:
    """Whether the fields are too few to tell this share of copies from relatives and namesakes.

    Names and homes alone will do only where copies are many, and never without first names.
    """
    own = (c.role in PERSONAL for name, c in records.columns.items() if name != "second_surname")
    return not any(own) and (share < MANY_COPIES or "first_name" not in records.columns)


def _named_apart(itself: Records, pairs: Pairs) -> Flags:
    """Pairs of two named records with no name that sounds alike, and no identifier in common.

    In a small file, a shared birth can outweigh the names. A link does not stake a match on that.
    """
    keys = [key for key in ("first_name:soundex", "last_name:soundex") if key in itself.key_codes]
    if len(keys) < 2:
        return np.zeros(len(pairs), bool)
    ends = [key_values(itself, key, pairs.census, pairs.survey) for key in keys]
    ours, theirs = np.array(ends).swapaxes(0, 1)
    alike = ((ours[:, None] == theirs) & (theirs >= 0)).any(axis=(0, 1))
    for column in itself.columns.values():
        if column.role == Role.IDENTIFIER:
            codes = column.census[pairs.census]
            alike |= (codes == column.survey[pairs.survey]) & (codes >= 0)
    return ~alike & (ours >= 0).any(axis=0) & (theirs >= 0).any(axis=0)


def sought(records: Records, passes: Sequence[Pass], side: Side) -> Flags:
    """The records whose copies matter: the survey's, and those of its clusters and candidates."""
    if side == "survey" or len(records.census) <= WHOLE_CENSUS * len(records.survey):
        return np.ones(len(records[side]), bool)
    if plain_copies(records.against_itself(side)) > FILLS_BLOCKS:
        return np.ones(len(records.census), bool)
    wanted = np.zeros(len(records.census), bool)
    if cluster := records.columns.get("cluster"):
        wanted |= np.append(cluster.counts("survey") > 0, False)[cluster.census]
    for each in passes:
        blocks = block(records, each.keys)
        for place in range(SMALL_BLOCK):
            small = (place < blocks.size) & (blocks.size <= SMALL_BLOCK)
            wanted[blocks.census[blocks.start[small] + place]] = True
    return wanted


def without_copies(records: Records, copies: BySide[Copies]) -> Records:
    """The files with one record for each person."""
    for side in SIDES:
        if not (stands := copies[side].stands).all():
            records = records.only(side, np.flatnonzero(stands))
    return records


def with_copies_aside(prepared: Prepared, copies: BySide[Copies]) -> Prepared:
    """The files with their sure copies among the rows set aside, and notes. The records stay."""
    aside, notes = [], []
    for side, before in zip(SIDES, prepared.aside, strict=True):
        rows, repeats = prepared.records[side].rows, np.flatnonzero(~copies[side].stands)
        stands = np.append(np.arange(len(prepared.listed[side]), dtype=np.int32), np.int32(MISSING))
        new = rows[repeats]
        stands[new] = rows[copies[side].standing[repeats]]
        reason = np.append(before.reason, np.full(len(new), SetAside.COPY, np.int8))
        copy_of = stands[np.append(before.copy_of, new)]
        aside.append(AsideRows(np.append(before.rows, new), reason, copy_of))
        notes += _notes(side, copy_of[reason == SetAside.COPY], len(rows)) if len(new) else []
    return replace(prepared, aside=(aside[0], aside[1]), notes=(*prepared.notes, *notes))


def of_people(labels: Pairs, copies: BySide[Copies]) -> Pairs:
    """Labels of records, moved to the records that stand. A match outranks a non-match."""
    if not len(labels):
        return labels
    labels = labels.take(np.argsort(~labels.facts["match"], kind="stable"))
    ends = (np.cumsum(copies[s].stands)[copies[s].standing[labels[s]]] - 1 for s in SIDES)
    return merge([Pairs.of(*ends).having(**labels.facts)])


def _notes(side: Side, originals: Ints, size: int) -> list[str]:
    people, copies = len(np.unique(originals)), len(originals)
    note = (
        f"The {side} repeats {people:,} {'person' if people == 1 else 'people'}, in {copies:,} "
        f"further record{'s' * (copies > 1)}. Each person is linked once."
    )
    advice = " To give every row its person's partner, ask for all rows (--all-rows)."
    return [note + advice * (copies > MANY_COPIES * size)]


def doubtful_copies(likely: BySide[Ints], pairs: Pairs) -> BySide[Positions]:
    """For each record, the one that it may repeat or -1. That one is the likeliest to be linked.

    Two records that surely link to two different people are not copies.
    """

    def of(side: Side) -> Positions:
        label, repeated = likely[side], np.full(len(likely[side]), MISSING, np.int32)
        grouped = np.bincount(label).take(label) > 1
        members, own = np.flatnonzero(grouped), pairs.take(grouped.take(pairs[side]))
        if len(members):
            member, probability = np.searchsorted(members, own[side]), own.facts["probability"]
            chance = np.bincount(member, probability * own.facts["assigned"], len(members))
            primary = first_of_each(label[members], -chance)
            sure, partner = probability > TOLD_APART, np.full(len(members), MISSING)
            partner[member[sure]] = likely[opposite(side)][own[opposite(side)][sure]]
            apart = (np.minimum(partner, partner[primary]) >= 0) & (partner != partner[primary])
            copies = ~apart & (primary != np.arange(len(members)))
            repeated[members[copies]] = members[primary[copies]]
        return repeated

    return BySide.of(of)


def with_copies_counted(table: pa.Table, side: Side, prepared: Prepared, pairs: Pairs) -> pa.Table:
    """One of a result's record tables with the columns `copies` and `ruled_apart`."""
    copies = np.flatnonzero(table["set_aside"].to_numpy() == SetAside.COPY.value)
    standing = table["duplicate_of"].to_numpy()[copies]
    counts = np.bincount(standing, minlength=len(table)).astype(np.int32)
    counts[copies] = counts[standing]
    apart, other = np.zeros(len(table), bool), opposite(side)
    if barring := [each for each in prepared.conditions if each.rule.then != "link"]:
        rows = BySide.of(lambda s: prepared.records[s].rows[pairs[s][pairs.facts["assigned"]]])
        partner = np.full(len(table), MISSING)
        partner[rows[side]] = rows[other]
        linked = partner[standing] >= 0
        ends = {side: copies[linked], other: partner[standing[linked]]}
        for each in barring:
            apart[copies[linked]] |= each.holds(ends["census"], ends["survey"])
    return table.append_column("copies", [counts]).append_column("ruled_apart", [apart])


def either_way(copy_of: Positions) -> Positions:
    """`copy_of`, with each record that is repeated naming one of its copies."""
    both, copies = copy_of.copy(), np.flatnonzero(copy_of >= 0)
    both[copy_of[copies]] = copies
    return both
