"""Deduplication as stages that hand their work on through a store, as a link's do.

1. Plan passes and fit the household method's model, for the file against itself.
2. Block and score the pairs of records, and make the sure merges.
3. Block and score again with wider passes, among the people so far, by their pooled values.
4. Make the remaining merges, surest first, and propose the cutoffs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from linkage.blocking.blocks import Blocks, block, refuse_if_too_many
from linkage.blocking.weighing import Found, SurveyBlocks
from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.stage import EXPLAINED_AT_ONCE, Stage, shard_count
from linkage.core.store import Store, fetch, keep
from linkage.core.threads import in_threads
from linkage.deciding.cutoffs import probability_of
from linkage.duplicates import reporting
from linkage.duplicates.files import Stacked, stack
from linkage.duplicates.fitting import Learnt, fit
from linkage.duplicates.merging import ALL_BARS, SURE_BARS, Merger
from linkage.duplicates.people import Deduplication
from linkage.duplicates.rulings import ruled
from linkage.duplicates.search import propose_passes, search
from linkage.duplicates.weigher import copies_elsewhere, in_order, with_households
from linkage.reading import SourceTable
from linkage.results import WEIGHT_DECIMALS, Report
from linkage.rules.conditions import found_by_rules
from linkage.spec import Pass, Spec

CHEAP_PASS, LEAST_YIELD = 20_000, 0.0005
"""A thrifty search takes a pass with more pairs than this only if this share are new matches."""
WIDE_PER_RECORD, WIDE_ALWAYS = 12, 3_000_000
"""The budget of the wider search, counting each pair in both orders."""
MANY_MERGED = 0.05  # With this share merged, pooled values are worth the ordinary passes again.
THRIFTY_SHARD = 8  # A thrifty search has few pairs a record, so its shards are this much larger.


@dataclass(frozen=True)
class Request:
    """`sought` marks the records whose copies are wanted. A link's search is `thrifty`."""

    stacked: Stacked
    sought: Flags
    details: bool
    thrifty: bool = False


@dataclass(frozen=True)
class People:
    """The people after the sure merges, each held by one record, and their blocks."""

    pooled: Records
    sought: Flags
    blocked: SurveyBlocks
    notes: tuple[str, ...]


def begin(store: Store, tables: Sequence[SourceTable], spec: Spec, details: bool = True) -> None:
    """Standardise the files."""
    stacked = stack(tables, spec)
    everyone = np.ones(len(stacked.prepared.records.census), bool)
    keep(store, "request", Request(stacked, everyone, details))


def _request(store: Store) -> Request:
    return fetch(store, "request", Request)


def _records(store: Store) -> Records:
    return _request(store).stacked.prepared.records


def _passes(store: Store) -> tuple[Pass, ...]:
    return fetch(store, "spec", Spec).passes


def _learnt(store: Store) -> Learnt:
    return fetch(store, "model", Learnt)


def _fit(store: Store, _: int) -> None:
    request = _request(store)
    itself, spec = request.stacked.prepared.records, request.stacked.prepared.spec
    passes = tuple(sorted(spec.passes or propose_passes(itself), key=lambda each: each.leftover))
    passes = (Pass(passes[0].keys), *passes[1:])
    learnt = fit(itself, request.stacked.files_by_position, passes, request.thrifty)
    if request.thrifty:
        pays = learnt.matches > LEAST_YIELD * learnt.pairs
        pays |= learnt.pairs * request.sought.sum() < CHEAP_PASS
        passes = (
            passes[0],
            *(each for each, kept in zip(passes[1:], pays[1:], strict=True) if kept),
        )
    keep(store, "model", learnt)
    keep(store, "spec", msgspec.structs.replace(spec, passes=passes))


def _ordinary_passes(store: Store) -> int:
    return sum(not each.leftover for each in _passes(store))


def _block(store: Store, number: int) -> None:
    itself, each = _records(store), _passes(store)[number]
    blocks = block(itself, each.keys, survey=np.flatnonzero(_request(store).sought))
    refuse_if_too_many(itself, each, blocks)
    keep(store, f"blocks-{number}", blocks)


def _shards(store: Store) -> int:
    request = _request(store)
    sought = int(request.sought.sum())
    return shard_count(max(1, sought // THRIFTY_SHARD if request.thrifty else sought))


def _score(store: Store, shard: int) -> None:
    sought = _request(store).sought
    passes = [fetch(store, f"blocks-{number}", Blocks) for number in range(_ordinary_passes(store))]
    blocked = SurveyBlocks(np.flatnonzero(sought), passes).part(shard, _shards(store))
    keep(store, f"scored-{shard}", search(_records(store), _learnt(store).weigher, sought, blocked))


def _found(store: Store, name: str) -> list[Found]:
    return [fetch(store, f"{name}-{shard}", Found) for shard in range(_shards(store))]


def _merge_sure(store: Store, _: int) -> None:
    request, weigher = _request(store), _learnt(store).weigher
    itself, conditions = request.stacked.prepared.records, request.stacked.prepared.conditions
    by_rules = weigher.weigh(itself, in_order(found_by_rules(conditions, itself)))
    pairs = merge([*(found.pairs for found in _found(store, "scored")), by_rules])
    pairs = ruled(conditions, itself, with_households(itself, weigher, pairs, by_rules))
    merger = Merger(itself, weigher, pairs)
    keep(store, "sure", merge([merger.merge(SURE_BARS)]))
    keep(store, "people", _people(merger, request.sought, _passes(store)))


def _people(merger: Merger, sought: Flags, passes: Sequence[Pass]) -> People:
    """The wider passes among people, as far as the budget goes."""
    pooled, group = merger.pools.records, merger.group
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


def _score_people(store: Store, shard: int) -> None:
    people, weigher = fetch(store, "people", People), _learnt(store).weigher
    blocked = people.blocked.part(shard, _shards(store))
    keep(store, f"widened-{shard}", search(people.pooled, weigher, people.sought, blocked))


def _merge_rest(store: Store, _: int) -> None:
    prepared, weigher = _request(store).stacked.prepared, _learnt(store).weigher
    itself, sure = prepared.records, fetch(store, "sure", Pairs)
    new = merge([found.pairs for found in _found(store, "widened")])
    new = weigher.weigh(itself, new.take(sure.locate(new) < 0))
    linked = copies_elsewhere(itself, sure.take(sure.facts["assigned"]))
    new = ruled(prepared.conditions, itself, weigher.supported(itself, linked, new))
    pairs = Merger(itself, weigher, merge([sure, new])).merge(ALL_BARS)
    pairs = pairs.take((pairs.weight > weigher.floor) | (pairs.facts["ruling"] > 0))
    # A pair that a rule sends to clerks was kept from merging, but has its own weight to show.
    reviewed = pairs.facts["needs_review"]
    pairs = pairs.having(weight=np.where(reviewed, pairs.facts["own_weight"], pairs.weight))
    rounded = {
        name: pairs.facts[name].astype(np.float64).round(WEIGHT_DECIMALS) + 0.0
        for name in ("weight", "own_weight")
    }
    keep(store, "resolved", pairs.having(probability=probability_of(rounded["weight"]), **rounded))


def _report(store: Store, _: int) -> None:
    prepared = _request(store).stacked.prepared
    notes = prepared.notes + fetch(store, "people", People).notes
    prepared = replace(prepared, spec=fetch(store, "spec", Spec), notes=notes)
    compared = np.zeros(len(prepared.spec.passes), np.int64)
    for found in _found(store, "scored") + _found(store, "widened"):
        compared[: len(found.compared)] += found.compared
    pairs = fetch(store, "resolved", Pairs)
    keep(store, "report", reporting.report(prepared, _learnt(store), pairs, compared))


def _explained_parts(store: Store) -> int:
    pairs = len(fetch(store, "resolved", Pairs))
    return pairs // EXPLAINED_AT_ONCE + 1 if _request(store).details else 0


def _explain(store: Store, part: int) -> None:
    chosen = slice(part * EXPLAINED_AT_ONCE, (part + 1) * EXPLAINED_AT_ONCE)
    pairs = fetch(store, "resolved", Pairs).take(chosen)
    keep(store, f"explained-{part}", reporting.explain(_records(store), _learnt(store), pairs))


SEARCH = (
    Stage("fit", "Choosing passes and estimating the model", _fit),
    Stage("block", "Blocking", _block, _ordinary_passes),
    Stage("score", "Scoring pairs", _score, _shards),
    Stage("merge", "Making the sure merges", _merge_sure),
    Stage("widen", "Searching wider among people", _score_people, _shards),
    Stage("resolve", "Making the other merges", _merge_rest),
)
"""The stages that leave the merged pairs under "resolved". A link runs these on each file."""
STAGES = (
    *SEARCH,
    Stage("report", "Proposing the cutoffs", _report),
    Stage("explain", "Explaining the weights", _explain, _explained_parts),
)


def result(store: Store) -> Deduplication:
    """The result, once every stage has run."""
    request, pairs = _request(store), fetch(store, "resolved", Pairs)
    explained = [
        fetch(store, f"explained-{part}", tuple[Ints, Floats])
        for part in range(_explained_parts(store))
    ]
    report = fetch(store, "report", Report)
    return Deduplication(
        report,
        reporting.pair_table(_records(store), pairs, explained),
        reporting.record_table(request.stacked, pairs, report.cutoffs, request.details),
        request.stacked.names,
    )
