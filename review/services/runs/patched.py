"""Arrays that differ from a large shared one in a few places. None is ever changed in place."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.utils.functional import cached_property
from numpy.typing import ArrayLike, NDArray

from linkage.core.arrays import Ints
from review.services.runs.lookup import is_many

LONGEST_PATCH = 4_096
"""Patching copies the earlier patch. If that is longer than this, and much longer than the new
one, it copies the whole array instead, and so starts a new patch."""


class Patched:
    """A `base` with other `values` at some `places`, which are ascending."""

    def __init__(
        self, base: NDArray[Any], places: Ints | None = None, values: NDArray[Any] | None = None
    ) -> None:
        self.base = base
        self.places = np.empty(0, np.intp) if places is None else places
        self.values = base[:0] if values is None else values

    def __getitem__(self, places: ArrayLike) -> Any:
        places = np.asarray(places, np.intp)
        if not len(self.places) or is_many(places.size, len(self.base)):
            return self.whole[places]
        found = self.places.searchsorted(places)
        patched = self.places.take(found, mode="clip") == places
        return np.where(patched, self.values.take(found, mode="clip"), self.base[places])[()]

    @cached_property
    def whole(self) -> NDArray[Any]:
        if not len(self.places):
            return self.base
        whole = self.base.copy()
        whole[self.places] = self.values
        return whole


def patch(
    columns: Sequence[Patched], places: Ints, values: Sequence[NDArray[Any]]
) -> list[Patched]:
    """Columns that have always been patched together, each with new values at these places."""
    if len(columns[0].places) > max(LONGEST_PATCH, 4 * len(places)):
        columns = [Patched(column.whole) for column in columns]
    # Of equal places the first is kept, which is the new one.
    merged, first = np.unique(np.append(places, columns[0].places), return_index=True)
    return [
        Patched(column.base, merged, np.concatenate([new, column.values])[first])
        for column, new in zip(columns, values, strict=True)
    ]
