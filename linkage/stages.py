"""A run as stages that hand their work on through a store.

The parts of a stage are independent and repeatable, so any number of threads or workers can
share them. How work is cut into parts depends on the files alone.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from linkage import prepare, reporting, result_tables
from linkage.blocking.blocks import Blocks, bounded_block
from linkage.blocking.weighing import Found, SurveyBlocks, left_over, weigh_candidates
from linkage.checks import probe
from linkage.core.arrays import Ints, Positions
from linkage.core.pairs import Pairs, join, merge
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide
from linkage.core.stage import Stage, shard_count
from linkage.core.store import Store, fetch, keep
from linkage.core.threads import in_threads, share_of
from linkage.duplicates import in_link, link_stages
from linkage.explanations import Explanations
from linkage.methods.labels import labelled_pairs
from linkage.methods.model import Model, model_class
from linkage.prepare import Prepared
from linkage.reading import SourceTable
from linkage.results import TABLES, Report, Result, TableName
from linkage.rules.rulings import Rulebook
from linkage.spec import Pass, Spec


@dataclass(frozen=True)
class RunOptions:
    """Whether details are wanted, and the known answers by input row."""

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
    """Hand the files to STAGES. `labels` has the columns census_row, survey_row and match."""
    known = labelled_pairs(labels, BySide(len(census.data), len(survey.data)))
    prepare.begin(store, census, survey, spec)
    keep(store, "request", RunOptions(known, details))


def _labels(store: Store, records: Records) -> Pairs:
    """The known answers by position, but for those about rows that are set aside."""
    by_row = fetch(store, "request", RunOptions).labels
    if not len(by_row):
        return by_row
    known = Pairs.of(*(records[side].positions()[by_row[side]] for side in SIDES))
    known = known.having(match=by_row.facts["match"])
    return known.take((known.census >= 0) & (known.survey >= 0))


def _records(store: Store) -> Records:
    """The files with one record for each person. `prepare.prepared` still has their copies."""
    return fetch(store, "records", Records)


def _prepared(store: Store) -> Prepared:
    return replace(fetch(store, "prepared", Prepared), records=_records(store))


def _spec(store: Store) -> Spec:
    return fetch(store, "spec", Spec)


def _model(store: Store) -> Model:
    return fetch(store, "model", model_class(_spec(store).method))


def _plan(store: Store, _: int) -> None:
    prepared = prepare.prepared(store)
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
    prepared=prepare.prepared,
    passes=lambda store: [each for each in _planned(store)[1] if not each.leftover],
)


def _set_copies_aside(store: Store, part: int) -> None:
    """One part keeps the records that are linked, and the other all else about the files."""
    copies, with_copies = link_stages.copies(store), prepare.prepared(store)
    if part:
        prepared = in_link.with_copies_aside(with_copies, copies)
        # `listed` holds the place of the records, and its arrays are kept only once.
        keep(store, "prepared", replace(prepared, records=prepared.listed))
        keep(store, "likely", tuple(copies[s].likely[copies[s].stands] for s in SIDES))
        keep(store, "labels", in_link.of_people(_labels(store, with_copies.records), copies))
    else:
        keep(store, "records", in_link.without_copies(with_copies.records, copies))


def _ordinary_passes(store: Store) -> int:
    return sum(not blocking_pass.leftover for blocking_pass in _planned(store)[0].passes)


def _block(store: Store, number: int) -> None:
    records, passes = _records(store), _planned(store)[0].passes
    if not passes[number].leftover:
        keep(store, f"blocks-{number}", bounded_block(records, passes[number]))


def _fit(store: Store, _: int) -> None:
    records, labels = _records(store), fetch(store, "labels", Pairs)
    spec, model, probed = probe.fit_and_probe(records, *_planned(store), labels)
    for name, value in (("spec", spec), ("model", model), ("probe", probed)):
        keep(store, name, value)


def _shard_count(store: Store) -> int:
    return shard_count(len(_records(store).survey))


def _weigh_shard(store: Store, blocked: SurveyBlocks, shard: int) -> Found:
    records = _records(store)
    part = blocked.within(share_of(len(records.survey), shard, _shard_count(store)))
    return weigh_candidates(records, _model(store), part)


def _score(store: Store, shard: int) -> None:
    passes = [fetch(store, f"blocks-{number}", Blocks) for number in range(_ordinary_passes(store))]
    everyone = np.arange(len(_records(store).survey), dtype=np.int32)
    found = _weigh_shard(store, SurveyBlocks(everyone, passes), shard)
    keep(store, f"scored-{shard}", replace(found, pairs=merge([found.pairs])))


def _shards(store: Store, name: str) -> list[Found]:
    """Each shard's pairs. Joined, they are in the order of `merge`."""
    return [fetch(store, f"{name}-{shard}", Found) for shard in range(_shard_count(store))]


def _find_leftovers(store: Store, _: int) -> None:
    pairs = join([found.pairs for found in _shards(store, "scored")])
    settled = replace(pairs, facts={}).take(_model(store).settled(pairs))
    left = left_over(_records(store), settled)
    keep(store, "leftovers", (left.census, left.survey))


def _leftovers(store: Store) -> BySide[Positions]:
    return BySide(*fetch(store, "leftovers", tuple[Positions, Positions]))


def _all_passes(store: Store) -> int:
    return len(_spec(store).passes)


def _block_leftovers(store: Store, number: int) -> None:
    records, left = _records(store), _leftovers(store)
    blocks = bounded_block(records, _spec(store).passes[number], left.census, left.survey)
    keep(store, f"leftovers-{number}", blocks)


def _score_leftovers(store: Store, shard: int) -> None:
    passes = [fetch(store, f"leftovers-{number}", Blocks) for number in range(_all_passes(store))]
    wider = _weigh_shard(store, SurveyBlocks(_leftovers(store).survey, passes, True), shard)
    scored = fetch(store, f"scored-{shard}", Found)
    compared = np.append(scored.compared, wider.compared[len(scored.compared) :])
    keep(store, f"found-{shard}", Found(merge([scored.pairs, wider.pairs]), compared))


def _resolve(store: Store, _: int) -> None:
    prepared, spec, model = _prepared(store), _spec(store), _model(store)
    records, shards = prepared.records, _shards(store, "found")
    rules = Rulebook(prepared.conditions, records)
    pairs = model.resolve(records, rules.with_found(model, join([s.pairs for s in shards])), rules)
    duplicates = in_link.doubtful_copies(BySide(*fetch(store, "likely", tuple[Ints, Ints])), pairs)
    involved = BySide.of(lambda side: in_link.either_way(duplicates[side]))
    pairs = rules.overrule(reporting.finalise(pairs, involved, rules))
    compared = np.sum([shard.compared for shard in shards], axis=0).tolist()
    prepared = replace(prepared, spec=spec, notes=prepared.notes + rules.notes(pairs))
    report = reporting.report(prepared, model, pairs, compared, fetch(store, "probe", probe.Probe))
    keep(store, "resolved", Resolved(pairs, (duplicates.census, duplicates.survey), report))


def _resolved(store: Store) -> Resolved:
    return fetch(store, "resolved", Resolved)


def _details(store: Store) -> bool:
    return fetch(store, "request", RunOptions).details


_EXPLANATIONS = Explanations(
    wanted=_details,
    pairs=lambda store: _resolved(store).pairs,
    model=lambda store: (_records(store), _model(store).explain),
)
STAGES = (
    *prepare.STAGES,
    Stage("plan", "Choosing blocking passes", _plan),
    *_GROUPING.stages(),
    Stage(
        "settle",
        "Setting the sure copies aside",
        _set_copies_aside,
        lambda store: 2,
        spends=(*prepare.OUTCOME, f"{link_stages.PREFIX}*"),
    ),
    Stage("block", "Blocking", _block, lambda store: max(1, _ordinary_passes(store))),
    Stage("fit", "Estimating the model", _fit),
    Stage("score", "Scoring pairs", _score, _shard_count, ("blocks-*",)),
    Stage("sift", "Finding the leftover records", _find_leftovers),
    Stage("reblock", "Blocking the leftovers", _block_leftovers, _all_passes),
    Stage(
        "widen",
        "Searching wider for the leftovers",
        _score_leftovers,
        _shard_count,
        ("leftovers*", "scored-*"),
    ),
    Stage("resolve", "Weighing rivals and households", _resolve, spends=("found-*", "likely")),
    _EXPLANATIONS.stage(),
)


def report(store: Store) -> Report:
    return _resolved(store).report


def table(store: Store, name: TableName) -> pa.Table:
    """One table of the result, once every stage has run."""
    prepared, resolved = _prepared(store), _resolved(store)
    if name == "pairs":
        pairs = result_tables.pair_table(prepared.records, resolved.pairs)
        return _EXPLANATIONS.added_to(pairs, store)
    repeated = BySide(*resolved.duplicates)[name]
    records = result_tables.record_table(prepared, name, repeated, _details(store))
    return in_link.with_copies_counted(records, name, prepared, resolved.pairs)


def result(store: Store) -> Result:
    return Result(report(store), *in_threads(partial(table, store), TABLES))
