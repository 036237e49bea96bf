"""Deduplication as stages that hand their work on through a store, as a link's do.

The search itself is in steps.py. Its merged pairs then get cutoffs and explanations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from linkage import result_tables
from linkage.core.arrays import Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.core.stage import Stage
from linkage.core.store import Store, fetch, keep
from linkage.duplicates import reporting, steps
from linkage.duplicates.files import Stacked, stack
from linkage.duplicates.people import Deduplication
from linkage.duplicates.steps import People, Search, Step
from linkage.explanations import Explain, Explanations
from linkage.methods.household import explaining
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


def _explaining(store: Store) -> tuple[Records, Explain]:
    work = _search(store)
    return work.itself, partial(explaining.explain, work.learnt.weigher.household)


_EXPLANATIONS = Explanations(
    wanted=lambda store: _request(store).details,
    pairs=lambda store: fetch(store, "resolved", Pairs),
    model=_explaining,
)
STAGES = (
    *map(_as_stage, steps.STEPS),
    Stage("resolve", "Making the other merges", _resolve),
    Stage("report", "Proposing the cutoffs", _report),
    _EXPLANATIONS.stage(),
)


def result(store: Store) -> Deduplication:
    """The result, once every stage has run."""
    request, pairs = _request(store), fetch(store, "resolved", Pairs)
    table = result_tables.pair_table(request.stacked.prepared.records, pairs)
    report = fetch(store, "report", Report)
    return Deduplication(
        report,
        reporting.pair_table(_EXPLANATIONS.added_to(table, store), pairs),
        reporting.record_table(request.stacked, pairs, report.cutoffs, request.details),
        request.stacked.names,
    )
