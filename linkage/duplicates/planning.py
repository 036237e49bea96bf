"""Choosing the passes on which a file is blocked against itself, along with its fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from linkage.blocking.planning import Budget, choose_passes, usual_passes
from linkage.core.arrays import Flags, Ints
from linkage.core.records import Records
from linkage.core.sides import BySide
from linkage.duplicates.fitting import FULL, THRIFTY, Learnt, fit
from linkage.duplicates.starting import COUNTED, FEW_COPIES, halves, plain_copies
from linkage.spec import Pass

FEWEST_PLANNED = 300  # Fewer records show too little to choose passes by, and have few pairs.
CHEAP_PASS, LEAST_YIELD = 20_000, 0.0005
"""A thrifty search takes a pass with more pairs than this only if this share are new matches."""
NARROW, WIDE = Budget(0.7, 30_000, 3, 0.004), Budget(4, 60_000, 4, 0.004)
"""The passes for a link's file with few copies, counting each pair in both orders."""
WORTH_WIDE = 0.004  # With a copy for fewer of the records, those found are mostly look-alikes.
COSTED, MOST_COSTED = 12, 8_000
"""Passes are priced on this many random pairs for each record, from at most so many records."""


@dataclass(frozen=True)
class Plan:
    """The passes, the leftover ones last, and whether there is a wider search among people."""

    passes: tuple[Pass, ...]
    widens: bool = True


def plan_and_fit(
    itself: Records, files: Ints, sought: Flags, given: tuple[Pass, ...], thrifty: bool
) -> tuple[Plan, Learnt]:
    """`files` has each record's file. With no `given` passes, they are proposed."""
    copies = plain_copies(itself)
    few = thrifty and copies < FEW_COPIES
    if few and len(files) >= FEWEST_PLANNED:
        usual = _for_few_copies(itself, int(np.count_nonzero(sought)))
        if narrow := next(usual):
            learnt = fit(itself, files, narrow, copies, THRIFTY, in_link=True)
            wide = next(usual) if learnt.weigher.copied > WORTH_WIDE else ()
            return Plan(narrow + wide, widens=False), learnt
    passes = tuple(sorted(given or propose_passes(itself, copies), key=lambda each: each.leftover))
    passes = (Pass(passes[0].keys), *passes[1:])
    learnt = fit(itself, files, passes, copies, THRIFTY if few else FULL, in_link=thrifty)
    if thrifty:
        pays = learnt.matches > LEAST_YIELD * learnt.pairs
        pays |= learnt.pairs * sought.sum() < CHEAP_PASS
        pays[0] = True
        passes = tuple(each for each, kept in zip(passes, pays, strict=True) if kept)
    return Plan(passes), learnt


def _for_few_copies(itself: Records, sought: int) -> Iterator[tuple[Pass, ...]]:
    """Narrow passes and then wider ones, for copies that agree as matches usually do.

    A trial would find too few copies to choose by, and would take look-alikes for them.
    """
    size = len(itself.census)
    count = min(size // 2, int(np.sqrt(COSTED * size)), MOST_COSTED)
    drawn = np.random.default_rng(0).choice(size, (2, count), replace=False)
    budgets = [
        each._replace(pairs_always_allowed=each.pairs_always_allowed * size // max(1, sought))
        for each in (NARROW, WIDE)
    ]
    found = usual_passes(itself.among(BySide(*np.sort(drawn))), size, budgets)
    return (tuple(map(Pass, each)) for each in found)


def propose_passes(itself: Records, copies: float | None = None) -> tuple[Pass, ...]:
    """The passes that would link one half of the households to the other.

    Where people have many rows, the halves are thinned, or their true pairs alone would use up
    a link's budget.
    """
    size = len(itself.census)
    if size < FEWEST_PLANNED:
        return _every_column(itself)
    copies = plain_copies(itself) if copies is None else copies
    parts = halves(itself, max(1 / max(1, copies), min(1, COUNTED / size)))
    filled = min(len(parts.census), len(parts.survey)) > FEWEST_PLANNED / 4
    return choose_passes(itself.among(parts) if filled else itself)


def _every_column(itself: Records) -> tuple[Pass, ...]:
    """In a small file, any pair that agrees on anything is worth comparing."""
    return tuple(Pass((name,)) for name in [*itself.key_codes, *itself.columns][:30])
