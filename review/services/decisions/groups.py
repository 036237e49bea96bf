"""Who is one person in a project of one file: the run's merges, under the clerks' answers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkage.core.arrays import Flags, Ints
from linkage.duplicates.groups import connected
from linkage.duplicates.people import ENDS, Deduplication, People, people
from linkage.results import Cutoffs
from review.models.decisions import Label
from review.services.decisions.in_force import Entries
from review.services.runs.index import RunIndex
from review.services.storage.numbering import Nodes

FIRM = (Label.MATCH, Label.NONMATCH)


def deduplication(index: RunIndex) -> Deduplication:
    """A run of one file, as the engine returned it."""
    pairs = index.pairs.rename_columns(dict(zip(("census_row", "survey_row"), ENDS, strict=True)))
    return Deduplication(index.report, pairs, index.tables["census"], (index.files.census.name,))


def people_under(
    index: RunIndex, cutoffs: Cutoffs, ends: tuple[Nodes, Nodes], labels: Ints, chosen: Nodes
) -> People:
    """The people, given clerks' `labels` of pairs and the records `chosen` to stand, oldest first.

    An unsure or reopened pair stays apart, unless clerks' other answers unite its records.
    """
    same = labels == Label.MATCH
    united = connected(index.size, ends[0][same], ends[1][same])
    kept = same | (labels == Label.NONMATCH) | (united[ends[0]] != united[ends[1]])
    answers = pa.table(dict(zip((*ENDS, "same"), (*ends, same), strict=True)))
    return people(deduplication(index), cutoffs, answers.filter(kept), index.rows(chosen))


@dataclass(frozen=True)
class Answer:
    """That two Record ids are the `same` person, or two people."""

    record: int
    other: int
    same: bool


def answers_in(entries: Entries) -> list[Answer]:
    """These matches and non-matches, in the same order."""
    rows = entries[["record", "other", "label"]].tolist()
    return [Answer(record, other, label == Label.MATCH) for record, other, label in rows]


def contradicted(answers: Iterable[Answer]) -> list[Answer]:
    """The answers that cannot hold together with those before them."""
    members: dict[int, set[int]] = {}
    apart: dict[int, set[int]] = {}
    refused = []
    for answer in answers:
        ours, theirs = (members.setdefault(pk, {pk}) for pk in (answer.record, answer.other))
        if ours is theirs:
            refused += [answer] * (not answer.same)
        elif not answer.same:
            apart.setdefault(answer.record, set()).add(answer.other)
            apart.setdefault(answer.other, set()).add(answer.record)
        elif all(theirs.isdisjoint(apart.get(pk, ())) for pk in ours):
            ours |= theirs
            members |= dict.fromkeys(theirs, ours)
        else:
            refused.append(answer)
    return refused


def left_open(answers: Sequence[Answer], gone: Collection[int]) -> list[tuple[int, int]]:
    """Pairs of records that only answers about the `gone` records joined, or kept apart."""
    kept = [each for each in answers if each.record not in gone and each.other not in gone]
    records = np.unique([pk for each in answers for pk in (each.record, each.other)])

    def persons(among: Sequence[Answer]) -> dict[int, int]:
        same = np.array([(each.record, each.other) for each in among if each.same]).reshape(-1, 2)
        group = connected(len(records), *np.searchsorted(records, same.T))
        return dict(zip(records.tolist(), records[group].tolist(), strict=True))

    if len(kept) == len(answers):
        return []
    before, after = persons(answers), persons(kept)
    parts = sorted({part for pk, part in after.items() if pk not in gone})
    first = {before[part]: part for part in reversed(parts)}

    def apart(among: Sequence[Answer]) -> set[frozenset[int]]:
        return {frozenset((before[a.record], before[a.other])) for a in among if not a.same}

    untold = [two for two in apart(answers) - apart(kept) if len(two & first.keys()) == 2]
    pairs = [(first[one], first[other]) for one, other in untold]
    pairs += [(first[before[part]], part) for part in parts if first[before[part]] != part]
    return sorted(pairs)


def reachable(records: Ints, others: Ints, same: Flags, start: Ints) -> Flags:
    """Which answers name a record that answers of "same" join to one of the `start` records."""
    while True:
        touching = np.isin(records, start) | np.isin(others, start)
        wider = np.union1d(start, [records[touching & same], others[touching & same]])
        if len(wider) == len(np.unique(start)):
            return touching
        start = wider
