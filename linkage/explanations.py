"""The stage that explains each weight term by term, for a link and for a search for duplicates."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from linkage.core.arrays import Floats, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.core.stage import Stage
from linkage.core.store import Store
from linkage.core.threads import share_of

EXPLAINED_AT_ONCE = 200_000

Explain = Callable[[Records, Pairs], tuple[Ints, Floats]]
"""Gives the (pairs, terms) levels and parts of some resolved pairs."""


@dataclass(frozen=True)
class Explanations:
    """How a store says whether they are wanted, which pairs were kept, and what explains them."""

    wanted: Callable[[Store], bool]
    pairs: Callable[[Store], Pairs]
    model: Callable[[Store], tuple[Records, Explain]]

    def stage(self) -> Stage:
        return Stage("explain", "Explaining the weights", self._explain, self._parts)

    def added_to(self, table: pa.Table, store: Store) -> pa.Table:
        """The table of the resolved pairs, with `levels`, `parts` and `further` if wanted."""
        if parts := [store.load(f"explained-{part}") for part in range(self._parts(store))]:
            explained = pa.concat_tables(parts)
            for name in explained.column_names:
                table = table.append_column(name, explained[name])
        return table

    def _parts(self, store: Store) -> int:
        return len(self.pairs(store)) // EXPLAINED_AT_ONCE + 1 if self.wanted(store) else 0

    def _explain(self, store: Store, part: int) -> None:
        pairs, (records, explain) = self.pairs(store), self.model(store)
        pairs = pairs.take(share_of(len(pairs), part, self._parts(store)))
        levels, parts = explain(records, pairs)
        further = np.zeros(levels.shape, bool)
        if any(column.others for column in records.columns.values()):
            own = {name: replace(column, others=()) for name, column in records.columns.items()}
            further = levels != explain(replace(records, columns=own), pairs)[0]
        columns = {
            "levels": _as_lists(levels, np.int16),
            "parts": _as_lists(parts, np.float32),
            "further": _as_lists(further, bool),
        }
        store.save(f"explained-{part}", pa.table(columns))


def _as_lists(matrix: np.ndarray, kind: type) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(np.asarray(matrix, kind).ravel(), matrix.shape[1])
