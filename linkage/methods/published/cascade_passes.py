"""The cascade's passes, from exact keys to loose ones, and taking their pairs in that order."""

from itertools import combinations

import numpy as np

from linkage.blocking.planning import choose_passes
from linkage.core.arrays import Flags
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.deciding.assign import best_first
from linkage.methods.published.passes import affordable, areas
from linkage.spec import Pass, Role

SELECTIVE = 3
"""Pairs for each record, beyond which a pass finds more namesakes than clerks could sort out."""


def identifiers(records: Records) -> list[str]:
    return sorted(n for n, column in records.columns.items() if column.role == Role.IDENTIFIER)


def propose_passes(records: Records) -> tuple[Pass, ...]:
    """Names, birth date and an identifier's last four digits; then Soundex; then fewer keys.

    Files without those keys use the age for the birth date and the home for the identifier.
    """

    def first_of(*keys: str) -> list[str]:
        return [key for key in keys if key in records.columns][:1]

    names = first_of("last_name") + first_of("first_name")
    numbers = [f"{name}:last4" for name in identifiers(records)[:1]]
    born, finest = first_of("birth_date", "age"), areas(records)[:1]
    area = [] if numbers or born == ["birth_date"] else finest
    others = born + (numbers or first_of("house_number", "phone", *(set(finest) - set(area))))
    if not names or len(area + names + others) < 2:
        return choose_passes(records)
    sounds = [f"{name}:soundex" for name in names]

    def looser(dropped: int, within: list[str]) -> list[tuple[str, ...]]:
        """The keys with `dropped` left out in every way, names first, as in the report."""
        subsets = combinations(sounds + others, max(1, len(sounds + others) - dropped))
        named = [keys for keys in subsets if keys[0] in sounds]
        named.sort(key=lambda keys: sum(key in sounds for key in keys))
        return [keys for each in named if len(keys := tuple(dict.fromkeys([*within, *each]))) > 1]

    strict = [(*area, *names, *others), (*area, *sounds, *others)]
    passes = [Pass(keys) for keys in strict]
    loose = [Pass(keys) for keys in looser(1, area)]
    if finest:
        loose += [Pass(keys, leftover=True) for keys in looser(2, finest)]
    passes += [each for each in loose if affordable(records, each.keys, SELECTIVE)]
    return _once(passes)


def _once(passes: list[Pass]) -> tuple[Pass, ...]:
    first: dict[frozenset[str], Pass] = {}
    for each in passes:
        first.setdefault(frozenset(each.keys), each)
    return tuple(first.values())


def take_in_turn(pairs: Pairs, plausible: Flags, sure: Flags) -> tuple[Flags, Flags]:
    """Which pairs are assigned, and which are in conflict.

    Each pass takes its sure pairs among the records that are still free, with any plausible
    rivals that it found. The doubtful pairs come last, so none shuts out a better one.
    """
    taken, conflict = np.zeros(len(pairs), bool), np.zeros(len(pairs), bool)

    free = plausible
    for number in [*np.unique(pairs.found_by), None]:
        turn = free
        if number is not None:
            turn = free & (pairs.found_by == number)
            turn &= pairs.busiest(turn & sure) > 0
        conflict |= turn & (pairs.busiest(turn) > 1)
        taken |= turn
        free = free & (pairs.busiest(turn) == 0)
    assigned = taken.copy()
    assigned[conflict] = best_first(pairs.take(conflict))
    return assigned, conflict
