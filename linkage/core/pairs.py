"""Candidate pairs, as they pass from stage to stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.sides import SIDES, Sided
from linkage.core.threads import in_threads

CHUNK = 100_000
"""Pairs are compared about this many at a time, however large a block is."""

NO_PASS = -1
"""Found by something other than a blocking pass."""


@dataclass(frozen=True)
class Pairs(Sided[Positions]):
    """(pairs,) arrays: int32 positions in `Records`, and the first pass that found each.

    `facts` holds what a method has worked out so far; `weight` is always among them once the
    pairs are weighed.
    """

    census: Positions
    survey: Positions
    found_by: Ints
    facts: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, census: Ints, survey: Ints) -> "Pairs":
        found_by = np.full(len(census), NO_PASS, np.int8)
        return cls(census.astype(np.int32), survey.astype(np.int32), found_by)

    def __len__(self) -> int:
        return len(self.census)

    @property
    def weight(self) -> Floats:
        return self.facts["weight"]

    @property
    def ids(self) -> Ints:
        """One int64 for each pair, ordered by survey record and then by census record."""
        return self.survey.astype(np.int64) << 32 | self.census

    def take(self, chosen: Ints | Flags | slice) -> "Pairs":
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool:
            chosen = np.flatnonzero(chosen)
        facts = {name: values[chosen] for name, values in self.facts.items()}
        return Pairs(self.census[chosen], self.survey[chosen], self.found_by[chosen], facts)

    def having(self, **facts: np.ndarray) -> "Pairs":
        return replace(self, facts=self.facts | facts)

    def busiest(self, amounts: Floats | Flags) -> Floats:
        """For each pair, the larger of its two records' totals of `amounts`."""
        return np.maximum(*(np.bincount(self[side], amounts)[self[side]] for side in SIDES))

    def locate(self, others: "Pairs") -> Ints:
        """The index of each of `others` among these pairs, or -1. These must come from `merge`."""
        ids, wanted = np.append(self.ids, np.iinfo(np.int64).max), others.ids
        places = np.searchsorted(ids, wanted)
        return np.where(ids[places] == wanted, places, -1)


def join(parts: Sequence[Pairs]) -> Pairs:
    """The pairs of all parts, one part after another."""
    return Pairs(
        np.concatenate([part.census for part in parts]),
        np.concatenate([part.survey for part in parts]),
        np.concatenate([part.found_by for part in parts]),
        {name: np.concatenate([part.facts[name] for part in parts]) for name in parts[0].facts},
    )


def in_chunks(work: Callable[[Pairs], Pairs], pairs: Pairs) -> Pairs:
    """`work`, which must treat each pair by itself, applied to chunks of pairs in threads."""
    if len(pairs) <= CHUNK:
        return work(pairs)
    chunks = [pairs.take(slice(low, low + CHUNK)) for low in range(0, len(pairs), CHUNK)]
    return join(in_threads(work, chunks))


def merge(parts: Sequence[Pairs]) -> Pairs:
    """Each pair once, as its first part has it, in the order of `Pairs.ids`."""
    pairs = join(parts)
    ids = pairs.ids
    order = np.argsort(ids, kind="stable")
    return pairs.take(order[np.diff(ids[order], prepend=-1) != 0])
