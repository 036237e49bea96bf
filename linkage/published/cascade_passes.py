"""The cascade's passes, from exact keys to loose ones, and taking their pairs in that order."""

import numpy as np

from linkage.arrays import Flags, Ints
from linkage.assign import best_first
from linkage.pairs import Pairs
from linkage.planning import choose_passes
from linkage.published.passes import areas
from linkage.records import Records
from linkage.spec import Pass, Role


def identifiers(records: Records) -> list[str]:
    return sorted(n for n, column in records.columns.items() if column.role == Role.IDENTIFIER)


def propose_passes(records: Records) -> tuple[Pass, ...]:
    """Names, birth date and an identifier's last four digits; then Soundex; then one key fewer.

    Files without those keys use the age for the birth date and the home for the identifier.
    """

    def first_of(*keys: str) -> list[str]:
        return [key for key in keys if key in records.columns][:1]

    names = first_of("last_name") + first_of("first_name")
    sounds = [f"{name}:soundex" for name in names]
    numbers = [f"{name}:last4" for name in identifiers(records)[:1]]
    born = first_of("birth_date", "age")
    area = [] if numbers or born == ["birth_date"] else areas(records)[:1]
    numbers = numbers or first_of("house_number", "phone", *(set(areas(records)[:1]) - set(area)))
    both = [*born, *numbers]
    passes = [names + both, sounds + both]
    if len(names) == 2 and len(area + both) > 1:
        passes += [[sound, *both] for sound in sounds]
    if len(area + both) > 1:
        passes += [sounds + [key for key in both if key != dropped] for dropped in both[::-1]]
    if area and len(names) == 2:
        passes.append(sounds)
    if not names or len(area + passes[0]) < 2:
        return choose_passes(records)
    return tuple(Pass(keys) for keys in dict.fromkeys(tuple(area + keys) for keys in passes))


def take_in_turn(pairs: Pairs, plausible: Flags, sure: Flags) -> tuple[Flags, Flags]:
    """Which pairs are assigned, and which are in conflict.

    Each pass takes its sure pairs among the records that are still free, with any plausible
    rivals that it found. The doubtful pairs come last, so none shuts out a better one.
    """
    sides = pairs.census, pairs.survey
    taken, conflict = np.zeros(len(pairs), bool), np.zeros(len(pairs), bool)

    def sharing(chosen: Flags) -> Ints:
        """How many chosen pairs the busier of each pair's records is in."""
        return np.maximum(*(np.bincount(side, chosen)[side] for side in sides))

    free = plausible
    for number in [*np.unique(pairs.found_by), None]:
        turn = free
        if number is not None:
            turn = free & (pairs.found_by == number)
            turn &= sharing(turn & sure) > 0
        conflict |= turn & (sharing(turn) > 1)
        taken |= turn
        free = free & (sharing(turn) == 0)
    assigned = taken.copy()
    assigned[conflict] = best_first(pairs.take(conflict))
    return assigned, conflict
