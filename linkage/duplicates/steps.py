"""The steps of a search for one file's copies, each in parts that any worker can take.

1. Plan passes and fit the household method's model, for the file against itself.
2. Block and score the pairs of records, and make the sure merges.
3. Block and score again with wider passes, among the people so far, by their pooled values.
4. Make the remaining merges, surest first.

A link's file with few copies has little to pool, so all its merges follow the first scoring.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from linkage.blocking.blocks import Blocks, block
from linkage.blocking.weighing import Found, SurveyBlocks
from linkage.core.arrays import Flags, Ints, Positions
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.stage import shard_count
from linkage.core.store import Kept, Store, fetch, keep
from linkage.core.threads import in_threads
from linkage.deciding.cutoffs import probability_of
from linkage.duplicates import reporting
from linkage.duplicates.fitting import Learnt
from linkage.duplicates.merging import ALL_BARS, SURE_BARS, Merger
from linkage.duplicates.planning import Plan, plan_and_fit
from linkage.duplicates.rulings import ruled
from linkage.duplicates.search import blocks_within, search
from linkage.duplicates.weigher import CopyWeigher, copies_elsewhere, in_order, with_households
from linkage.results import WEIGHT_DECIMALS
from linkage.rules.conditions import Condition, found_by_rules
from linkage.spec import Pass

WIDE_PER_RECORD, WIDE_ALWAYS = 12, 3_000_000
"""The budget of the wider search, counting each pair in both orders."""
MANY_MERGED = 0.05  # With this share merged, pooled values are worth the ordinary passes again.
THRIFTY_SHARD = 8  # A thrifty search has few pairs a record, so its shards are this much larger.


@dataclass(frozen=True)
class People:
    """The people after the sure merges, each held by one record, and their blocks."""

    pooled: Records
    sought: Flags
    blocked: SurveyBlocks
    notes: tuple[str, ...]


@dataclass
class Search:
    """A file against itself, and the store in which its steps keep their work, under `prefix`.

    `files` has each record's file, and `sought` marks the records whose copies are wanted. With
    no `given` passes, they are proposed. A link's search is `thrifty`.
    """

    store: Store
    itself: Records
    files: Ints
    sought: Flags
    given: tuple[Pass, ...] = ()
    conditions: tuple[Condition, ...] = ()
    thrifty: bool = False
    prefix: str = ""

    def keep(self, name: str, value: object) -> None:
        keep(self.store, self.prefix + name, value)

    def fetch(self, name: str, kind: type[Kept]) -> Kept:
        return fetch(self.store, self.prefix + name, kind)

    @cached_property
    def plan(self) -> Plan:
        return self.fetch("plan", Plan)

    @cached_property
    def learnt(self) -> Learnt:
        return self.fetch("model", Learnt)

    @property
    def weigher(self) -> CopyWeigher:
        return self.learnt.weigher

    @cached_property
    def seekers(self) -> Positions:
        return np.flatnonzero(self.sought).astype(np.int32)

    def ordinary_passes(self) -> int:
        return sum(not each.leftover for each in self.plan.passes)

    def shards(self) -> int:
        sought = int(np.count_nonzero(self.sought))
        return shard_count(max(1, sought // THRIFTY_SHARD if self.thrifty else sought))

    def found(self, name: str) -> list[Found]:
        return [self.fetch(f"{name}-{shard}", Found) for shard in range(self.shards())]


def _fit(work: Search, _: int) -> None:
    plan, learnt = plan_and_fit(work.itself, work.files, work.sought, work.given, work.thrifty)
    work.keep("plan", plan)
    work.keep("model", learnt)


def _block(work: Search, number: int) -> None:
    work.keep(f"blocks-{number}", blocks_within(work.itself, work.plan.passes[number], work.sought))


def _score(work: Search, shard: int) -> None:
    passes = [work.fetch(f"blocks-{number}", Blocks) for number in range(work.ordinary_passes())]
    blocked = SurveyBlocks(work.seekers, passes).part(shard, work.shards())
    work.keep(f"scored-{shard}", search(work.itself, work.weigher, work.sought, blocked))


def _scored(work: Search) -> Pairs:
    """The first scoring's pairs, with those of rules and linked households, ready to merge."""
    itself, weigher = work.itself, work.weigher
    by_rules = weigher.weigh(itself, in_order(found_by_rules(work.conditions, itself)))
    pairs = merge([*(found.pairs for found in work.found("scored")), by_rules])
    return ruled(work.conditions, itself, with_households(itself, weigher, pairs, by_rules))


def _merge_sure(work: Search, _: int) -> None:
    merger = Merger(work.itself, work.weigher, _scored(work))
    work.keep("sure", merge([merger.merge(SURE_BARS)]))
    work.keep("people", _people(*merger.people(), work.sought, work.plan.passes))


def _people(pooled: Records, group: Positions, sought: Flags, passes: Sequence[Pass]) -> People:
    """The wider passes among people, as far as the budget goes."""
    people = np.flatnonzero(group == np.arange(len(group)))
    sought = np.bincount(group, sought, len(group)) > 0
    seekers, again = np.flatnonzero(sought), len(people) < (1 - MANY_MERGED) * len(group)
    nobody = np.zeros(len(seekers), np.int32)

    def blocks_of(each: Pass) -> Blocks:
        if each.leftover or again:
            return block(pooled, each.keys, people, seekers)
        return Blocks(nobody[:0], nobody, nobody)

    blocks, notes = in_threads(blocks_of, passes), []
    budget = max(WIDE_ALWAYS, WIDE_PER_RECORD * len(seekers))
    for number, each in enumerate(blocks):
        if each.pairs > budget:
            # The smaller blocks are those of rarer values, where agreement says most.
            sizes = np.sort(each.size)
            too_large = sizes[np.searchsorted(np.cumsum(sizes), budget / 2, side="right")]
            each = blocks[number] = replace(each, size=each.size * (each.size < too_large))
            notes.append(reporting.cut_short(passes[number], int(too_large)))
        budget -= each.pairs
    return People(pooled, sought, SurveyBlocks(seekers, blocks), tuple(notes))


def _score_people(work: Search, shard: int) -> None:
    people = work.fetch("people", People)
    blocked = people.blocked.part(shard, work.shards())
    work.keep(f"widened-{shard}", search(people.pooled, work.weigher, people.sought, blocked))


def _widened(work: Search) -> Pairs:
    """The pairs after the sure merges, and those that the wider search adds."""
    itself, weigher, sure = work.itself, work.weigher, work.fetch("sure", Pairs)
    new = merge([found.pairs for found in work.found("widened")])
    new = weigher.weigh(itself, new.take(sure.locate(new) < 0))
    linked = copies_elsewhere(itself, sure.take(sure.facts["assigned"]))
    return merge([sure, ruled(work.conditions, itself, weigher.supported(itself, linked, new))])


def resolved(work: Search) -> Pairs:
    """The merged pairs, once every part of `STEPS` is done."""
    pairs = _widened(work) if work.plan.widens else _scored(work)
    pairs = Merger(work.itself, work.weigher, pairs).merge(ALL_BARS)
    pairs = pairs.take((pairs.weight > work.weigher.floor) | (pairs.facts["ruling"] > 0))
    # A pair that a rule sends to clerks was kept from merging, but has its own weight to show.
    reviewed = pairs.facts["needs_review"]
    pairs = pairs.having(weight=np.where(reviewed, pairs.facts["own_weight"], pairs.weight))
    rounded = {
        name: pairs.facts[name].astype(np.float64).round(WEIGHT_DECIMALS) + 0.0
        for name in ("weight", "own_weight")
    }
    return pairs.having(probability=probability_of(rounded["weight"]), **rounded)


class Step(NamedTuple):
    """As a `Stage`, for a search."""

    name: str
    label: str
    run: Callable[[Search, int], None]
    parts: Callable[[Search], int] = lambda work: 1

    def run_all(self, work: Search) -> None:
        in_threads(partial(self.run, work), range(self.parts(work)))


STEPS = (
    Step("fit", "Choosing passes and estimating the model", _fit),
    Step("block", "Blocking", _block, Search.ordinary_passes),
    Step("score", "Scoring pairs", _score, Search.shards),
    Step("merge", "Making the sure merges", _merge_sure, lambda work: int(work.plan.widens)),
    Step(
        "widen",
        "Searching wider among people",
        _score_people,
        lambda work: work.shards() * work.plan.widens,
    ),
)
