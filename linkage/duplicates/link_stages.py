"""The stages in which a link finds the copies within each of its files.

The first stage fits each file's model, and finishes a search that is short. The others spread
the steps of a long one over the workers, and have no parts otherwise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from linkage.core.arrays import Flags
from linkage.core.sides import SIDES, BySide, Side
from linkage.core.stage import Stage
from linkage.core.store import MemoryStore, Store, fetch, keep
from linkage.duplicates import in_link, steps
from linkage.duplicates.in_link import Copies
from linkage.duplicates.steps import Search, Step
from linkage.prepare import Prepared
from linkage.spec import Pass

PREFIX = "copies-"
"""Begins the name of all that these stages keep."""
SHORT, SHORT_IF_WIDENED = 500_000, 50_000
"""A search for so many records takes under a second, which further stages would hardly shorten."""
LABELS = {
    "block": "Blocking for duplicates",
    "score": "Scoring possible duplicates",
    "merge": "Merging the sure duplicates",
    "widen": "Searching wider for duplicates",
}


@dataclass(frozen=True)
class Grouping:
    """How to get from a link's store its two files, and ordinary passes that link them."""

    prepared: Callable[[Store], Prepared]
    passes: Callable[[Store], Sequence[Pass]]

    def stages(self) -> tuple[Stage, ...]:
        """The stages after which `copies` can be called."""
        return (
            Stage("group", "Finding each file's duplicates", self._begin, lambda _: len(SIDES)),
            *(
                Stage(
                    f"group-{step.name}",
                    LABELS[step.name],
                    partial(self._run_part, step),
                    partial(self._count_parts, step),
                )
                for step in steps.STEPS[1:]
            ),
            Stage("group-end", "Merging duplicates", self._end, lambda store: len(_long(store))),
        )

    def _begin(self, store: Store, number: int) -> None:
        side, prepared, scratch = SIDES[number], self.prepared(store), MemoryStore()
        sought = in_link.sought(prepared.records, self.passes(store), side)
        work = _search(scratch, prepared, side, sought)
        steps.STEPS[0].run_all(work)
        long = np.count_nonzero(sought) > (SHORT_IF_WIDENED if work.plan.widens else SHORT)
        if long:
            work.keep("sought", sought)
            for name, table in scratch.tables.items():
                store.save(name, table)
        else:
            for step in steps.STEPS[1:]:
                step.run_all(work)
            self._keep_copies(store, prepared, side, work)
        keep(store, f"{PREFIX}{side}-long", bool(long))

    def _parts(self, step: Step, store: Store) -> list[tuple[Search, int]]:
        if not (sides := _long(store)):
            return []
        prepared = self.prepared(store)
        searches = (_resumed(store, prepared, side) for side in sides)
        return [(work, part) for work in searches for part in range(step.parts(work))]

    def _count_parts(self, step: Step, store: Store) -> int:
        return len(self._parts(step, store))

    def _run_part(self, step: Step, store: Store, number: int) -> None:
        step.run(*self._parts(step, store)[number])

    def _end(self, store: Store, number: int) -> None:
        side, prepared = _long(store)[number], self.prepared(store)
        self._keep_copies(store, prepared, side, _resumed(store, prepared, side))

    def _keep_copies(self, store: Store, prepared: Prepared, side: Side, work: Search) -> None:
        found = in_link.find_copies(prepared, self.passes(store), side, steps.resolved(work))
        keep(store, PREFIX + side, found)


def copies(store: Store) -> BySide[Copies]:
    return BySide.of(lambda side: fetch(store, PREFIX + side, Copies))


def _long(store: Store) -> list[Side]:
    """The files whose search is spread over the later stages."""
    return [side for side in SIDES if fetch(store, f"{PREFIX}{side}-long", bool)]


def _resumed(store: Store, prepared: Prepared, side: Side) -> Search:
    return _search(store, prepared, side, fetch(store, f"{PREFIX}{side}-sought", Flags))


def _search(store: Store, prepared: Prepared, side: Side, sought: Flags) -> Search:
    # Rules speak of a census record and a survey record, and so do the spec's passes.
    itself, one_file = prepared.records.against_itself(side), np.zeros(len(sought), np.int8)
    return Search(store, itself, one_file, sought, thrifty=True, prefix=f"{PREFIX}{side}-")
