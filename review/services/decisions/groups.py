"""Who is one person in a project of one file: the run's merges, under the clerks' answers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from linkage.core.arrays import MISSING, Ints, Rows
from linkage.deciding.rule import DECISIVE
from linkage.duplicates.groups import connected
from linkage.duplicates.people import ENDS, Deduplication, People, people
from linkage.results import Cutoffs
from review.models.decisions import Kind, Label
from review.services.decisions.in_force import Entries, InForce, of_kind
from review.services.decisions.part import Part
from review.services.runs.index import RunIndex
from review.services.runs.lookup import distinct

FIRM = (Label.MATCH, Label.NONMATCH)


def deduplication(index: RunIndex) -> Deduplication:
    """A run of one file, as the engine returned it."""
    pairs = index.pairs.rename_columns(dict(zip(("census_row", "survey_row"), ENDS, strict=True)))
    return Deduplication(index.report, pairs, index.tables["census"], (index.files.census.name,))


def deduplication_of(part: Part) -> Deduplication:
    """As much of it as people follow from, for one part and in the part's own numbers."""
    index, flagged = part.index, part.index.flagged
    if part.whole:
        return deduplication(index)
    pairs = dict(zip(ENDS, (part.census, part.survey), strict=True))
    pairs |= {name: part.column(name) for name in DECISIVE}
    original = np.full(part.size, MISSING, np.int32)
    original[part.own(flagged.node[part.flagged])] = part.own(flagged.original[part.flagged])
    records = index.tables["census"].select(["set_aside", "rank"]).take(part.nodes)
    records = records.append_column("duplicate_of", pa.array(original))
    return Deduplication(index.report, pa.table(pairs), records, (index.files.census.name,))


def people_under(
    run: Deduplication, cutoffs: Cutoffs, ends: tuple[Ints, Ints], labels: Ints, chosen: Rows
) -> People:
    """The people, given clerks' `labels` of pairs and the records `chosen` to stand, oldest first.

    An unsure or reopened pair stays apart, unless clerks' other answers unite its records.
    """
    same = labels == Label.MATCH
    united = connected(len(run.records), ends[0][same], ends[1][same])
    kept = same | (labels == Label.NONMATCH) | (united[ends[0]] != united[ends[1]])
    answers = pa.table(dict(zip((*ENDS, "same"), (*ends, same), strict=True)))
    return people(run, cutoffs, answers.filter(kept), chosen)


def rings(person: Ints) -> Ints:
    """For each record, the next that has the same `person`. The last leads back to the first."""
    order = np.argsort(person, kind="stable")
    firsts = np.flatnonzero(np.diff(person[order], prepend=MISSING))
    following = np.empty_like(order)
    following[order] = np.roll(order, -1)
    following[order[np.roll(firsts, -1) - 1]] = order[firsts]
    return following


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


def answers_around(in_force: InForce, records: ArrayLike, less: Sequence[int] = ()) -> Entries:
    """The firm answers that name these Record ids, or any that answers of "same" join to them.

    Those whose ids are in `less` are passed over.
    """
    records = distinct(np.asarray(records, np.int64))
    while True:
        near = of_kind(in_force.about(records), Kind.PAIR, FIRM)
        near = near.compress(~np.isin(near["id"], less))
        same = near.compress(near["label"] == Label.MATCH)
        wider = distinct(records, same["record"], same["other"])
        if len(wider) == len(records):
            return near
        records = wider
