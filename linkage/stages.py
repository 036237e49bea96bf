"""A run as stages that hand their work on through a store.

The parts of a stage are independent and repeatable, so any number of threads or workers can
share them. How work is cut into parts depends on the files alone.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from linkage import reporting
from linkage.blocking.blocks import Blocks, block, refuse_if_too_many
from linkage.blocking.weighing import Found, SurveyBlocks, leftover_blocks, weigh_candidates
from linkage.checks import probe
from linkage.core.arrays import Floats, Ints, Positions
from linkage.core.pairs import Pairs, merge
from linkage.core.sides import SIDES, BySide
from linkage.core.stage import EXPLAINED_AT_ONCE, Stage, shard_count
from linkage.core.store import Store, fetch, keep
from linkage.duplicates import in_link, link_stages
from linkage.methods.model import Model, model_class
from linkage.prepare import Prepared, prepare
from linkage.reading import SourceTable
from linkage.results import Report, Result
from linkage.rules.rulings import Rulebook
from linkage.spec import Pass, Spec


@dataclass(frozen=True)
class RunOptions:
    labels: Pairs
    details: bool


@dataclass(frozen=True)
class Resolved:
    pairs: Pairs
    duplicates: tuple[Positions, Positions]
    report: Report


@cache
def engine_version() -> str:
    """A digest of the engine's source. Only the version that filled a store can go on from it."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def begin(
    store: Store,
    census: SourceTable,
    survey: SourceTable,
    spec: Spec,
    labels: pa.Table | None = None,
    details: bool = True,
) -> None:
    """Standardise the files. `labels` has the columns census_row, survey_row and match."""
    keep(store, "read", prepare(census, survey, spec))
    known = Pairs.of(np.empty(0, int), np.empty(0, int)).having(match=np.empty(0, bool))
    if labels is not None and len(labels):
        records = fetch(store, "read", Prepared).records
        rows = (records[side].positions()[labels[f"{side}_row"].to_numpy()] for side in SIDES)
        known = Pairs.of(*rows).having(match=labels["match"].to_numpy())
        known = known.take((known.census >= 0) & (known.survey >= 0))
    keep(store, "request", RunOptions(known, details))


def _prepared(store: Store) -> Prepared:
    """The files with one record for each person. Under "read", they still have their copies."""
    return fetch(store, "prepared", Prepared)


def _spec(store: Store) -> Spec:
    return fetch(store, "spec", Spec)


def _model(store: Store) -> Model:
    return fetch(store, "model", model_class(_spec(store).method))


def _plan(store: Store, _: int) -> None:
    prepared = fetch(store, "read", Prepared)
    spec = with_passes(prepared)
    by_default = spec.method == probe.REFEREE and not prepared.spec.passes
    referee = model_class(probe.REFEREE)
    proposed = spec.passes if by_default else referee.propose_passes(prepared.records, spec)
    keep(store, "plan", (spec, proposed))


def _planned(store: Store) -> tuple[Spec, tuple[Pass, ...]]:
    """The spec before its passes are mended, and the passes proposed for the probe's referee."""
    return fetch(store, "plan", tuple[Spec, tuple[Pass, ...]])


def with_passes(prepared: Prepared) -> Spec:
    """The spec with its own passes or proposed ones, the leftover passes last."""
    spec = prepared.spec
    passes = spec.passes or model_class(spec.method).propose_passes(prepared.records, spec)
    return msgspec.structs.replace(spec, passes=tuple(sorted(passes, key=lambda p: p.leftover)))


_GROUPING = link_stages.Grouping(
    prepared=lambda store: fetch(store, "read", Prepared),
    passes=lambda store: [each for each in _planned(store)[1] if not each.leftover],
)


def _set_copies_aside(store: Store, _: int) -> None:
    copies = link_stages.copies(store)
    prepared, likely = in_link.with_copies_aside(fetch(store, "read", Prepared), copies)
    keep(store, "prepared", prepared)
    keep(store, "likely", (likely.census, likely.survey))
    keep(store, "labels", in_link.of_people(fetch(store, "request", RunOptions).labels, copies))


def _ordinary_passes(store: Store) -> int:
    return sum(not blocking_pass.leftover for blocking_pass in _planned(store)[0].passes)


def _block(store: Store, number: int) -> None:
    records, passes = _prepared(store).records, _planned(store)[0].passes
    if not passes[number].leftover:
        blocks = block(records, passes[number].keys)
        refuse_if_too_many(records, passes[number], blocks)
        keep(store, f"blocks-{number}", blocks)


def _fit(store: Store, _: int) -> None:
    records, labels = _prepared(store).records, fetch(store, "labels", Pairs)
    spec, model, probed = probe.fit_and_probe(records, *_planned(store), labels)
    for name, value in (("spec", spec), ("model", model), ("probe", probed)):
        keep(store, name, value)


def _shard_count(store: Store) -> int:
    return shard_count(len(_prepared(store).records.survey))


def _weigh_shard(store: Store, blocked: SurveyBlocks, shard: int) -> Found:
    part = blocked.part(shard, _shard_count(store))
    return weigh_candidates(_prepared(store).records, _model(store), part)


def _score(store: Store, shard: int) -> None:
    passes = [fetch(store, f"blocks-{number}", Blocks) for number in range(_ordinary_passes(store))]
    everyone = np.arange(len(_prepared(store).records.survey), dtype=np.int32)
    keep(store, f"scored-{shard}", _weigh_shard(store, SurveyBlocks(everyone, passes), shard))


def _found(store: Store, name: str) -> list[Found]:
    return [fetch(store, f"{name}-{shard}", Found) for shard in range(_shard_count(store))]


def _block_leftovers(store: Store, _: int) -> None:
    pairs = merge([found.pairs for found in _found(store, "scored")])
    settled = pairs.take(_model(store).settled(pairs))
    blocked = leftover_blocks(_prepared(store).records, _spec(store).passes, settled)
    keep(store, "leftovers", blocked)


def _score_leftovers(store: Store, shard: int) -> None:
    keep(
        store,
        f"widened-{shard}",
        _weigh_shard(store, fetch(store, "leftovers", SurveyBlocks), shard),
    )


def _resolve(store: Store, _: int) -> None:
    prepared, spec, model = _prepared(store), _spec(store), _model(store)
    records, scored, widened = prepared.records, _found(store, "scored"), _found(store, "widened")
    rules = Rulebook(prepared.conditions, records)
    pairs = rules.with_found(model, merge([found.pairs for found in scored + widened]))
    pairs = model.resolve(records, pairs, rules)
    duplicates = in_link.doubtful_copies(BySide(*fetch(store, "likely", tuple[Ints, Ints])), pairs)
    involved = BySide.of(lambda side: in_link.either_way(duplicates[side]))
    pairs = rules.overrule(reporting.finalise(pairs, involved, rules))
    compared = [
        sum(int(found.compared[number]) for found in (widened if each.leftover else scored))
        for number, each in enumerate(spec.passes)
    ]
    prepared = replace(prepared, spec=spec, notes=prepared.notes + rules.notes(pairs))
    report = reporting.report(prepared, model, pairs, compared, fetch(store, "probe", probe.Probe))
    keep(store, "resolved", Resolved(pairs, (duplicates.census, duplicates.survey), report))


def _explained_parts(store: Store) -> int:
    if not fetch(store, "request", RunOptions).details:
        return 0
    return len(fetch(store, "resolved", Resolved).pairs) // EXPLAINED_AT_ONCE + 1


def _explain(store: Store, part: int) -> None:
    chosen = slice(part * EXPLAINED_AT_ONCE, (part + 1) * EXPLAINED_AT_ONCE)
    pairs = fetch(store, "resolved", Resolved).pairs.take(chosen)
    records, model = _prepared(store).records, _model(store)
    levels, parts = model.explain(records, pairs)
    keep(store, f"explained-{part}", (levels, parts))
    further = np.zeros(levels.shape, bool)
    if any(column.others for column in records.columns.values()):
        own = {name: replace(column, others=()) for name, column in records.columns.items()}
        further = levels != model.explain(replace(records, columns=own), pairs)[0]
    keep(store, f"further-{part}", further)


STAGES = (
    Stage("plan", "Choosing blocking passes", _plan),
    *_GROUPING.stages(),
    Stage(
        "settle", "Setting the sure copies aside", _set_copies_aside, spends=("read", "copies-*")
    ),
    Stage("block", "Blocking", _block, lambda store: max(1, _ordinary_passes(store))),
    Stage("fit", "Estimating the model", _fit),
    Stage("score", "Scoring pairs", _score, _shard_count),
    Stage("sift", "Finding the leftover records", _block_leftovers),
    Stage("widen", "Searching wider for the leftovers", _score_leftovers, _shard_count),
    Stage("resolve", "Weighing rivals and households", _resolve),
    Stage("explain", "Explaining the weights", _explain, _explained_parts),
)


def result(store: Store) -> Result:
    """The result, once every stage has run."""
    prepared, resolved = _prepared(store), fetch(store, "resolved", Resolved)
    explained = [
        fetch(store, f"explained-{part}", tuple[Ints, Floats])
        for part in range(_explained_parts(store))
    ]
    tables = reporting.record_tables(prepared, BySide(*resolved.duplicates), bool(explained))
    pairs = reporting.pair_table(prepared.records, resolved.pairs, explained)
    if explained:
        further = [fetch(store, f"further-{part}", np.ndarray) for part in range(len(explained))]
        pairs = pairs.append_column("further", reporting.as_lists(further, bool))
    files = in_link.with_copies_counted(BySide(*tables), pairs, prepared.conditions)
    return Result(resolved.report, pairs, files.census, files.survey)
