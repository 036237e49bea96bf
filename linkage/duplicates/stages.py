"""Deduplication as stages that hand their work on through a store, as a link's do.

The search itself is in steps.py. Its merged pairs then get cutoffs and explanations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from linkage.core.arrays import Floats, Ints
from linkage.core.pairs import Pairs
from linkage.core.stage import EXPLAINED_AT_ONCE, Stage
from linkage.core.store import Store, fetch, keep
from linkage.duplicates import reporting, steps
from linkage.duplicates.files import Stacked, stack
from linkage.duplicates.people import Deduplication
from linkage.duplicates.steps import People, Search, Step
from linkage.reading import SourceTable
from linkage.results import Report
from linkage.spec import Spec


@dataclass(frozen=True)
class Request:
    """`files` has each record's file."""

    stacked: Stacked
    files: Ints
    details: bool


def begin(store: Store, tables: Sequence[SourceTable], spec: Spec, details: bool = True) -> None:
    """Standardise the files."""
    stacked = stack(tables, spec)
    keep(store, "request", Request(stacked, stacked.files_by_position, details))


def _request(store: Store) -> Request:
    return fetch(store, "request", Request)


def _search(store: Store) -> Search:
    request = _request(store)
    prepared, everyone = request.stacked.prepared, np.ones(len(request.files), bool)
    return Search(
        store, prepared.records, request.files, everyone, prepared.spec.passes, prepared.conditions
    )


def _as_stage(step: Step) -> Stage:
    return Stage(
        step.name,
        step.label,
        run=lambda store, part: step.run(_search(store), part),
        parts=lambda store: step.parts(_search(store)),
    )


def _resolve(store: Store, _: int) -> None:
    keep(store, "resolved", steps.resolved(_search(store)))


def _report(store: Store, _: int) -> None:
    prepared, work = _request(store).stacked.prepared, _search(store)
    spec = msgspec.structs.replace(prepared.spec, passes=work.plan.passes)
    prepared = replace(
        prepared, spec=spec, notes=prepared.notes + work.fetch("people", People).notes
    )
    compared = np.zeros(len(spec.passes), np.int64)
    for found in work.found("scored") + work.found("widened"):
        compared[: len(found.compared)] += found.compared
    pairs = fetch(store, "resolved", Pairs)
    keep(store, "report", reporting.report(prepared, work.learnt, pairs, compared))


def _explained_parts(store: Store) -> int:
    pairs = len(fetch(store, "resolved", Pairs))
    return pairs // EXPLAINED_AT_ONCE + 1 if _request(store).details else 0


def _explain(store: Store, part: int) -> None:
    chosen = slice(part * EXPLAINED_AT_ONCE, (part + 1) * EXPLAINED_AT_ONCE)
    pairs, work = fetch(store, "resolved", Pairs).take(chosen), _search(store)
    keep(store, f"explained-{part}", reporting.explain(work.itself, work.learnt, pairs))


STAGES = (
    *map(_as_stage, steps.STEPS),
    Stage("resolve", "Making the other merges", _resolve),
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
        reporting.pair_table(request.stacked.prepared.records, pairs, explained),
        reporting.record_table(request.stacked, pairs, report.cutoffs, request.details),
        request.stacked.names,
    )
