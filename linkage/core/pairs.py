"""Candidate pairs, as they pass from stage to stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.sides import SIDES, Sided
from linkage.core.threads import in_threads, share_of

CHUNK = 100_000
"""Pairs are compared about this many at a time, however large a block is."""

JOINED_IN_THREADS = 1_000_000
"""From so many pairs, copying them takes far longer than starting threads."""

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
        ids = np.left_shift(self.survey, 32, dtype=np.int64)
        ids |= self.census
        return ids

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
        if not len(self):
            return np.full(len(others), -1)
        ids, wanted = self.ids, others.ids
        places = np.searchsorted(ids, wanted)
        return np.where(ids.take(places, mode="clip") == wanted, places, -1)


def join(parts: Sequence[Pairs]) -> Pairs:
    """The pairs of all parts, one part after another."""
    names = list(parts[0].facts)
    arrays = [(p.census, p.survey, p.found_by, *(p.facts[name] for name in names)) for p in parts]
    many = sum(map(len, parts)) > JOINED_IN_THREADS
    census, survey, found_by, *facts = in_threads(np.concatenate, zip(*arrays, strict=True), many)
    return Pairs(census, survey, found_by, dict(zip(names, facts, strict=True)))


def in_chunks(work: Callable[[Pairs], Pairs], pairs: Pairs) -> Pairs:
    """`work`, which adds facts to each pair by itself, applied to chunks of pairs in threads."""
    if len(pairs) <= CHUNK:
        return work(pairs)
    parts = 2 * (len(pairs) // (2 * CHUNK) + 1)

    def added(part: int) -> dict[str, np.ndarray]:
        chunk = pairs.take(share_of(len(pairs), part, parts))
        facts = work(chunk).facts
        return {name: facts[name] for name in facts if facts[name] is not chunk.facts.get(name)}

    done = in_threads(added, range(parts))
    return pairs.having(**{name: np.concatenate([each[name] for each in done]) for name in done[0]})


def merge(parts: Sequence[Pairs]) -> Pairs:
    """Each pair once, as its first part has it, in the order of `Pairs.ids`."""
    pairs = join(parts)
    ids = pairs.ids
    order = np.argsort(ids, kind="stable")
    return pairs.take(order[np.diff(ids[order], prepend=-1) != 0])
