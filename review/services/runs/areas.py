"""The areas of a run. An area is a cluster, or an outer part of a cluster's key.

Where clusters go by province, district and block, 3 and 3-12 are areas that hold cluster 3-12-7.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Flags, Ints
from linkage.core.records import PART_MARK
from linkage.standardise.numbers import clean_code
from review.services.runs import cache
from review.services.runs.index import RunIndex


class Areas:
    """`clusters` has the standard codes, and `of_node` each node's place among them, or MISSING."""

    def __init__(self, index: RunIndex) -> None:
        self.index = index
        columns = [table["cluster"].cast("string") for table in index.numbered]
        codes = pa.chunked_array([part for each in columns for part in each.chunks], pa.string())
        self.clusters: pa.StringArray = pc.unique(codes).drop_null()
        self.of_node: Ints = pc.index_in(codes, self.clusters).fill_null(MISSING).to_numpy()
        marks = pc.max(pc.count_substring(self.clusters, PART_MARK)).as_py()
        self.depth: int = 0 if marks is None else marks + 1

    @cached_property
    def of_home(self) -> Ints:
        """Each household's cluster: that of its first member who has one."""
        nodes = np.flatnonzero(self.of_node != MISSING)[::-1]
        clusters = np.full(len(self.index.keys), MISSING, np.int32)
        clusters[self.index.home[nodes]] = self.of_node[nodes]
        return clusters

    def standard(self, typed: str) -> str:
        """The code of an area that someone typed, leading zeros or not."""
        return self._standard([typed])[0]

    def _standard(self, typed: list[str]) -> list[str]:
        # In a key of one column a hyphen is mere punctuation. In one of several it parts them.
        codes = pa.array(typed, pa.string())
        if self.depth <= 1:
            return list(clean_code(codes).to_pylist())
        parts = pc.split_pattern(codes, PART_MARK)
        cleaned = pa.ListArray.from_arrays(parts.offsets, clean_code(parts.values))
        return list(pc.binary_join(cleaned, PART_MARK).to_pylist())

    def at_level(self, level: int) -> pa.StringArray:
        """The area that each cluster lies in, by the first `level` parts of its key."""
        parts = pc.split_pattern(self.clusters, PART_MARK)
        return pc.binary_join(pc.list_slice(parts, 0, level), PART_MARK)

    def inside(self, typed: Iterable[str]) -> Flags:
        """Whether each cluster is in one of these areas. A last False serves for MISSING."""
        codes = self._standard(list(typed))
        flags = np.zeros(len(self.clusters) + 1, bool)
        for level in {level_of(code) for code in codes if code}:
            found = pc.is_in(self.at_level(level), pa.array(codes))
            flags[:-1] |= found.to_numpy(zero_copy_only=False)
        return flags

    def unknown(self, typed: Iterable[str]) -> list[str]:
        """Those of the typed areas that have no record."""
        return [area for area in typed if self.standard(area) not in self._known]

    @cached_property
    def _known(self) -> set[str]:
        levels = range(1, self.depth + 1)
        return {code for level in levels for code in pc.unique(self.at_level(level)).to_pylist()}


@cache.keep()
def areas_of(index: RunIndex) -> Areas:
    return Areas(index)


def level_of(code: str) -> int:
    """How many parts an area's standard code has."""
    return code.count(PART_MARK) + 1 if code else 0


def listed(text: str) -> tuple[str, ...]:
    """The areas in a list that someone typed, with commas between them."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
