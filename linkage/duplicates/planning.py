"""Choosing the passes on which a file is blocked against itself, along with its fit."""

from dataclasses import dataclass

from linkage.blocking.planning import choose_passes
from linkage.core.arrays import Flags, Ints
from linkage.core.records import Records
from linkage.duplicates.fitting import Learnt, fit
from linkage.duplicates.starting import COUNTED, halves, plain_copies
from linkage.spec import Pass

FEWEST_PLANNED = 300  # Fewer records show too little to choose passes by, and have few pairs.
CHEAP_PASS, LEAST_YIELD = 20_000, 0.0005
"""A thrifty search takes a pass with more pairs than this only if this share are new matches."""


@dataclass(frozen=True)
class Plan:
    """The passes, the leftover ones last, and whether there is a wider search among people."""

    passes: tuple[Pass, ...]
    widens: bool = True


def plan_and_fit(
    itself: Records, files: Ints, sought: Flags, given: tuple[Pass, ...], thrifty: bool
) -> tuple[Plan, Learnt]:
    passes = tuple(sorted(given or propose_passes(itself), key=lambda each: each.leftover))
    passes = (Pass(passes[0].keys), *passes[1:])
    learnt = fit(itself, files, passes, thrifty)
    if thrifty:
        pays = learnt.matches > LEAST_YIELD * learnt.pairs
        pays |= learnt.pairs * sought.sum() < CHEAP_PASS
        pays[0] = True
        passes = tuple(each for each, kept in zip(passes, pays, strict=True) if kept)
    return Plan(passes), learnt


def propose_passes(itself: Records) -> tuple[Pass, ...]:
    """The passes that would link one half of the households to the other.

    Where people have many rows, the halves are thinned, or their true pairs alone would use up
    a link's budget.
    """
    size = len(itself.census)
    if size < FEWEST_PLANNED:
        return _every_column(itself)
    parts = halves(itself, max(1 / max(1, plain_copies(itself)), min(1, COUNTED / size)))
    filled = min(len(parts.census), len(parts.survey)) > FEWEST_PLANNED / 4
    return choose_passes(itself.among(parts) if filled else itself)


def _every_column(itself: Records) -> tuple[Pass, ...]:
    """In a small file, any pair that agrees on anything is worth comparing."""
    return tuple(Pass((name,)) for name in [*itself.key_codes, *itself.columns][:30])
