"""The M-step: parameters from pairs whose chances of being matches are taken as known."""

from typing import NamedTuple

import numpy as np

from linkage.core.arrays import Floats, Ints
from linkage.core.kernels import njit
from linkage.core.threads import in_threads
from linkage.deciding.cutoffs import probability_of
from linkage.methods.household.comparisons import Compared, Comparison
from linkage.methods.household.levels import SAME, Closeness
from linkage.methods.household.ordering import in_order
from linkage.methods.household.support import Support
from linkage.methods.household.weights import (
    BAND_EDGES,
    BANDS,
    HIGHEST_HOME_ODDS,
    Chances,
    Parameters,
    Setting,
    level_weights,
)

USUAL_MATCHES = 20.0
"""The usual chances of the levels count as this many matches, or pairs of housemates."""
LOOKALIKES = 0.015
CROWD_MATCHES = 200.0
"""A very large household has many look-alikes, so its own m takes more matches to establish."""
MIX_OF_EVERYONE = 2_000.0
SETTING_PAIRS = 3.0
MOST_DIFFERING = {
    "first_name": 0.25,
    "birth_date": 0.25,
    "age": 0.25,
    "last_name": 0.4,
    "sex": 0.15,
}
"""The match class must agree on the person. Left free, EM can settle on any look-alike group."""
PUSH_BACK = 3
"""The power by which a share of differing values above MOST_DIFFERING is scaled down."""
MOVED = np.array([[0, 0, 0.1, 0.4], [0, 0, 0, 0.1], [0, 0, 0.1, 0.5], [0, 0.1, 0.5, 0.8]])
"""The usual chance that a match has moved house, by the closeness of the home's last two parts."""
USUALLY_SHARED = {"last_name": (0.7, 0.05), "first_name": (0.02, 0.02), "category": (0.01, 0.5)}
"""How often housemates have a value from one source: in a family, and in a crowd."""
CLEAR = 5.0
"""From these log odds a match is clear even if one more field differs."""
LEAST_CLEAR, FEWEST_CLEAR = 0.008, 10.0
"""Every match counts as this much clear, and all as at least this many, lest a few set m."""
LEAST_CHANCE = 0.5
"""Strangers share a surname at least this share as often as two households drawn at random."""
TALLIES = 4
"""Neighbouring pairs mostly share a cell, and separate tallies need not wait for each other."""
MATCHES, STRANGERS, HOUSEMATES, NONMATCHES, DRAWS = range(5)


class Judged(NamedTuple):
    """The last step's parameters, and by them each pair's log odds and chance of housemates."""

    parameters: Parameters
    odds: Floats
    housemates: Floats


@njit(cache=True, nogil=True)
def _tally(levels: Ints, states: Ints, classes: Floats, counts: Floats) -> None:
    for pair in range(len(levels)):
        state, level = states[pair], levels[pair]
        for kind in range(DRAWS + 1):
            counts[state, level, kind] += classes[pair, kind]


@njit(cache=True, nogil=True)
def _clear_matches(
    table: Floats,
    levels: Ints,
    states: Ints,
    rarities: Floats,
    matches: Floats,
    odds: Floats,
    housemates: Floats,
) -> Floats:
    """(states, levels + 1) matches, as far as they are clear without this comparison."""
    counts = np.zeros(table.shape[:2])
    for pair in range(len(levels)):
        if matches[pair] > 1e-6 and levels[pair] >= 0:
            cell, rarity = table[states[pair], levels[pair]], rarities[pair]
            # What relatives would explain of the level never was in the pair's odds.
            unshared = 1 - housemates[pair] + housemates[pair] / np.exp(cell[2] + cell[3] * rarity)
            without = odds[pair] - cell[0] - cell[1] * rarity - np.log(max(unshared, 1e-12))
            clear = 1 / (1 + np.exp(min(CLEAR - without, 50.0)))
            counts[states[pair], levels[pair]] += matches[pair] * clear
    return counts


def _leaning_on(clear: Floats, matches: Floats) -> Floats:
    """(states, levels) `matches`, spread as the `clear` ones are if there are enough of them.

    Among doubtful pairs, matches are a small excess over look-alikes, so a u that is a tenth too
    high can halve an m. Choosing pairs by their other fields does not bias this one's levels.
    """
    total = max(matches.sum(), 1e-12)
    unclear = max(LEAST_CLEAR * total, FEWEST_CLEAR)
    return (clear + matches * unclear / total) * total / (clear.sum() + unclear)


def estimate_chances(
    each: tuple[Comparison, ...],
    compared: Compared,
    classes: Floats,
    unmatched: float = 0.0,
    judged: Judged | None = None,
) -> tuple[Chances, ...]:
    """Each comparison's m and u. `classes` is (pairs, 5): each pair's count in each class.

    EM could take the chance likenesses of `unmatched` survey records for matches, so the more
    there are, the more matches it takes to move m from its usual value. With `judged`, m leans
    on the matches that are clear.
    """
    caution = max(USUAL_MATCHES, LOOKALIKES * unmatched)
    likely = np.flatnonzero(classes[:, MATCHES] > 0.5)

    def of(row: int) -> Chances:
        counts = np.zeros((each[row].states, len(each[row].specs) + 1, classes.shape[1]))
        _tally(compared.levels[row], compared.states[row], classes, counts)
        if judged and not each[row].home:
            table = level_weights(each[row], judged.parameters.chances[row])
            arrays = compared.levels[row], compared.states[row], compared.rarities[row]
            clear = _clear_matches(table, *arrays, classes[:, MATCHES], *judged[1:])
            counts[:, :-1, MATCHES] = _leaning_on(clear[:, :-1], counts[:, :-1, MATCHES])
        centre = _centre(
            each[row], compared.levels[row].take(likely), compared.rarities[row].take(likely)
        )
        return _chances(each[row], np.moveaxis(counts[:, :-1], 2, 0), centre, caution)

    return tuple(in_threads(of, range(len(each))))


def _centre(comparison: Comparison, levels: Ints, rarities: Floats) -> Floats:
    """The rarity at which each level has its plain weight, so that u still sums to one."""
    if not len(comparison.rarity):
        return np.zeros(len(comparison.specs))
    power = np.array([spec.rarity or 1 for spec in comparison.specs])
    bins = levels + np.intp(1)  # Blanks fall in the first, which is dropped.
    chances = np.exp(-np.append(0, power).take(bins) * rarities)
    total, count = (np.bincount(bins, each, len(power) + 1)[1:] for each in (chances, None))
    return np.log((count + USUAL_MATCHES) / (total + USUAL_MATCHES)) / power


def _blend(counts: Floats, usual: Floats, strength: float | Floats) -> Floats:
    blended = counts + strength * usual / usual.sum(axis=-1, keepdims=True)
    return blended / blended.sum(axis=-1, keepdims=True)


def _chances(comparison: Comparison, counts: Floats, centre: Floats, caution: float) -> Chances:
    """One comparison's m and u by state, smoothed towards the pooled and the usual values."""
    states = _blend(counts[MATCHES].sum(1), np.ones(comparison.states), 1e-3)
    by_generation = counts[HOUSEMATES]
    if comparison.generation is not None:
        merged = counts.reshape(len(counts), len(Closeness), -1, counts.shape[-1]).sum(1)
        counts = np.tile(merged, (1, len(Closeness), 1))
    pooled = _blend(counts[MATCHES].sum(0), comparison.usual, caution)
    if comparison.home:
        strangers, moved = _strangers(counts[NONMATCHES], counts[DRAWS]), MOVED.reshape(-1, 1)
        match = _blend(counts[MATCHES], (1 - moved) * pooled + moved * strangers, caution)
        return Chances(states, centre, match, strangers, strangers)

    strangers = _strangers(counts[STRANGERS], counts[DRAWS])
    match = _matches(comparison, counts[MATCHES], pooled, caution)
    if comparison.name == "last_name":
        least = LEAST_CHANCE * _by_chance(comparison.homes) * match[:, SAME]
        strangers[:, SAME] = np.maximum(strangers[:, SAME], least)
    strangers = in_order(comparison, match, strangers, counts[MATCHES].sum(0))
    housemates = _housemates(comparison, counts[HOUSEMATES], match, strangers)
    if comparison.generation is not None:
        housemates = _blend(by_generation, housemates, USUAL_MATCHES)
    if comparison.name == "first_name":
        # Or EM can exchange two housemates of like names, and then never see such names differ.
        housemates = in_order(comparison, match, housemates, counts[MATCHES].sum(0))
    return Chances(states, centre, match, strangers, housemates)


def _by_chance(homes: Ints) -> float:
    """How often two households have the same value, leaving out each one's own match.

    Where homes are vague, EM can take all namesakes for housemates, and leave none for strangers.
    A shared surname would then be proof enough of two people who live far apart.
    """
    return float(np.sum(homes * np.maximum(homes - 2.0, 0))) / max(1, int(homes.sum())) ** 2


def _by_crowd(comparison: Comparison, family: float, crowd: float) -> Floats:
    """A (states, 1) array with `family` in the even states and `crowd` in the odd ones."""
    return np.resize([family, crowd], (comparison.states, 1))


def _matches(comparison: Comparison, seen: Floats, pooled: Floats, caution: float) -> Floats:
    match = _blend(seen, pooled, _by_crowd(comparison, caution, caution + CROWD_MATCHES))
    # Leaning on `pooled`, which leans on the usual values, would make an unseen level doubly rare.
    match = np.maximum(match, comparison.usual * USUAL_MATCHES / (seen.sum() + caution))
    match /= match.sum(axis=1, keepdims=True)
    if comparison.kind == "category":
        # Matches have much the same mix of values as everyone, but in a crowd.
        strength = _by_crowd(comparison, MIX_OF_EVERYONE, USUAL_MATCHES)
        mix = _blend(seen[:, :-1], comparison.usual[:-1], strength)
        match[:, :-1] = (1 - match[:, -1:]) * mix
    differing = comparison.closeness[:-1] == Closeness.DIFFER
    share = match[:, differing].sum(axis=1, keepdims=True)
    held = share * np.minimum(1, MOST_DIFFERING.get(comparison.name, 1.0) / share) ** PUSH_BACK
    return match * np.where(differing, held / share, (1 - held) / (1 - share))


def _housemates(comparison: Comparison, seen: Floats, match: Floats, strangers: Floats) -> Floats:
    usually = USUALLY_SHARED.get(comparison.name) or USUALLY_SHARED.get(comparison.kind)
    shared = _by_crowd(comparison, *usually or (0.01, 0.01))
    alike = comparison.usual * (comparison.closeness[:-1] != Closeness.DIFFER)
    expected = (1 - shared) * strangers + shared * alike / alike.sum()
    leaning = USUAL_MATCHES * expected.mean(0)
    lift = (seen.sum(0) + leaning) / (seen.sum(1) @ expected + leaning)
    housemates = _blend(seen, expected * lift, USUAL_MATCHES)
    if comparison.kind == "category":
        # A value too rare to learn about is shared as often as the others are.
        ratio = (1 - housemates[:, -1]) / (1 - match[:, -1])
        housemates[:, -2] = np.maximum(housemates[:, -2], match[:, -2] * ratio)
    return housemates


def _strangers(seen: Floats, draws: Floats) -> Floats:
    per_draw = (seen.sum(1, keepdims=True) + 1) / (draws.sum(1, keepdims=True) + 1)
    # Exact agreement has its own draws. Any other level may just have been missed by them.
    unseen = np.full(seen.shape[1], max(1, seen.sum() / (draws.sum() + 1)))
    unseen[0] = 1
    overall = _blend(seen.sum(0), unseen, 0.5 * unseen.sum())
    return np.maximum(_blend(seen, overall, 3 * np.maximum(per_draw, 1)), 0.05 * overall)


def usual_sharing() -> Floats:
    """(supports, bands) the share of housemates among non-matches, before fitting."""
    by_band = np.clip(probability_of(np.append(BAND_EDGES, 1.0) + 1.5), 0, 0.9)
    sharing = np.tile(by_band, (len(Support), 1))
    sharing[Support.PERHAPS :] = 0.9
    return sharing


def by_setting(where: Setting, amounts: Floats) -> Floats:
    totals = np.zeros((TALLIES, len(Support) * BANDS))
    _add_by_cell(where.cell, np.asarray(amounts, float), totals)
    return totals.sum(axis=0).reshape(-1, BANDS)


@njit(cache=True, nogil=True)
def _add_by_cell(cells: Ints, amounts: Floats, totals: Floats) -> None:
    for pair in range(len(cells)):
        totals[pair % TALLIES, cells[pair]] += amounts[pair]


def estimate_shift(alone: Setting, where: Setting, matches: Floats, free: Floats) -> Floats:
    """Each setting's correction to the log odds, from its matches per pair of unmatched records.

    `alone` is the setting without support. Thin settings lean on their band and their support.
    """

    def correction(observed: Floats, expected: Floats) -> Floats:
        return np.log((observed + SETTING_PAIRS) / (expected + SETTING_PAIRS))

    by_band = correction(by_setting(alone, matches), by_setting(alone, free * np.exp(alone.base)))
    shift = np.zeros((len(Support), BANDS))
    shift[: Support.PERHAPS] = by_band[Support.UNKNOWN]
    observed, expected = by_setting(where, matches), by_setting(where, free * np.exp(where.base))
    shift += correction(observed.sum(1), (expected * np.exp(shift)).sum(1))[:, None]
    return with_support_in_order(shift + correction(observed, expected * np.exp(shift)))


def with_support_in_order(shift: Floats) -> Floats:
    """Housemates who link elsewhere never count for more than one who links to the same home.

    In a small file EM could otherwise exchange namesakes between two homes, and learn from that.
    """
    highest_base = np.append(BAND_EDGES, HIGHEST_HOME_ODDS)
    shift[Support.ELSEWHERE] = np.minimum(
        shift[Support.ELSEWHERE], shift[Support.ONE] - highest_base
    )
    return shift


def estimate_sharing(wheres: list[Setting], housemates: list[Floats], free: Floats) -> Floats:
    shared = sum(by_setting(w, free * h) for w, h in zip(wheres, housemates, strict=True))
    total = sum(by_setting(where, free) for where in wheres)
    return np.clip(
        (shared + SETTING_PAIRS * usual_sharing()) / (total + SETTING_PAIRS), 1e-9, 0.995
    )
