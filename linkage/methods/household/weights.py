"""The fitted parameters, and a pair's log odds under them before its rivals are known.

    odds = (odds of its setting) * P(person's fields | match) / P(person's fields | non-match)

The *setting* is how alike the two homes are, in bands, and the household support. A non-match
is either of two people who share a home or of strangers, mixed in a proportion that depends on
the setting.
"""

from dataclasses import dataclass, field

import numpy as np

from linkage.core.arrays import Floats, Ints
from linkage.core.kernels import njit
from linkage.core.pairs import CHUNK
from linkage.core.threads import in_threads
from linkage.methods.household.comparisons import Compared, Comparison, add_by_level
from linkage.methods.household.levels import Closeness
from linkage.methods.household.overlap import Leanings
from linkage.methods.household.support import Support

BAND_EDGES = np.array([-14, -11, -8.5, -6.5, -5, -3.5, -2, -0.5], np.float32)
"""Bands of the log odds that the homes alone give a pair."""
BANDS = len(BAND_EDGES) + 1
HIGHEST_HOME_ODDS = 2.0
MATCH, SHARED, HOME = range(3)
"""Rows of evidence: ln(m / strangers' u) and ln(housemates' u / strangers' u) for the person's
fields, and ln(m / u) for the home's."""


@dataclass(frozen=True)
class Chances:
    """(states, levels) chances of one comparison's levels, in each state of its parents.

    `states` is each state's share of the matches, and `centre` each level's typical rarity.
    """

    states: Floats
    centre: Floats
    match: Floats
    strangers: Floats
    housemates: Floats


@dataclass(frozen=True)
class Parameters:
    """The fitted parameters. `prior` is the log odds of any two unmatched records.

    `shift` and `sharing` are (supports, bands): each setting's correction to the log odds, and
    the share of housemates among its non-matches. `leanings` are the census's and the survey's.
    `together` is what a pair regains if none, one, two or more of the person's fields disagree.
    """

    chances: tuple[Chances, ...]
    prior: float
    shift: Floats
    sharing: Floats
    leanings: tuple[Leanings, Leanings] = field(default_factory=lambda: ({}, {}))
    together: tuple[float, ...] = ()


def _inherited(comparison: Comparison, chances: Chances) -> Floats:
    """(states, levels) the share of housemates' agreement that is not chance, whatever the value.

    Near agreement gets at least the share of exact agreement, or a rare name would weigh more
    misspelt than spelt right.
    """
    share = np.clip(1 - chances.strangers / chances.housemates, comparison.kind == "category", 1)
    share = np.maximum(share, share[:, :1])
    if comparison.parents:
        by_parent = share.reshape(-1, len(Closeness), 2, share.shape[1])
        by_parent[:, Closeness.NEAR] = by_parent[:, [Closeness.AGREE, Closeness.NEAR]].max(axis=1)
    return share


def level_weights(comparison: Comparison, chances: Chances) -> Floats:
    """(states, levels + 1, 4): a weight and its gain for rarity, as MATCH and as SHARED.

    The last level is a blank, which weighs nothing.
    """
    strangers = chances.strangers
    rarity = np.array([spec.rarity for spec in comparison.specs])
    # As far as a parent already predicts agreement, a rare value is no surprise.
    rarity = rarity * strangers[:, comparison.closeness[:-1] != Closeness.AGREE].sum(
        axis=1, keepdims=True
    )
    inherited = _inherited(comparison, chances)
    weights = np.log(chances.match / strangers), np.log(chances.housemates / strangers)
    table = np.stack([weights[0], rarity, weights[1], rarity * inherited], axis=2)
    table[..., ::2] -= table[..., 1::2] * chances.centre[:, None]
    return np.concatenate([table, 0 * table[:, :1]], axis=1, dtype=np.float32)


@njit(cache=True, nogil=True)
def add_evidence(
    table: Floats, levels: Ints, states: Ints, rarities: Floats, match: Floats, shared: Floats
) -> None:
    for pair in range(len(levels)):
        state, level, rarity = states[pair], levels[pair], rarities[pair]
        match[pair] += table[state, level, 0] + table[state, level, 1] * rarity
        shared[pair] += table[state, level, 2] + table[state, level, 3] * rarity


def evidence(each: tuple[Comparison, ...], parameters: Parameters, compared: Compared) -> Floats:
    """(3, pairs) float32 sums over the comparisons: MATCH, SHARED and HOME."""
    sums = np.zeros((4, compared.levels.shape[1]), np.float32)
    tables = [level_weights(*both) for both in zip(each, parameters.chances, strict=True)]

    def add(home: bool) -> None:
        into = sums[HOME:] if home else sums[:HOME]
        for row, table in enumerate(tables):
            if each[row].home == home:
                arrays = compared.levels[row], compared.states[row], compared.rarities[row]
                add_evidence(table, *arrays, into[0], into[1])

    in_threads(add, (False, True), sums.shape[1] > CHUNK)
    if parameters.together:
        sums[MATCH] += _regained(each, parameters.together, compared.levels)
    return sums[:3]


def _regained(each: tuple[Comparison, ...], together: tuple[float, ...], levels: Ints) -> Floats:
    """What each pair regains for the number of its disagreements."""
    wrong = np.zeros(levels.shape[1], np.int8)
    for comparison, row in zip(each, levels, strict=True):
        # A neighbour guesses names and ages, but another sex is rather the mark of another person.
        if not comparison.home and comparison.name != "sex":
            add_by_level((comparison.closeness >= Closeness.NEAR).view(np.int8), row, wrong)
    return np.array(together, np.float32).take(wrong, mode="clip")


@dataclass(frozen=True)
class Setting:
    """(pairs,) arrays: the cell of `Parameters.shift`, and the log odds that it corrects."""

    cell: Ints
    base: Floats


def setting(parameters: Parameters, home: Floats, support: Ints | Support) -> Setting:
    alone = np.minimum(home + np.float32(parameters.prior), np.float32(HIGHEST_HOME_ODDS))
    band = np.zeros(len(home), np.int8)
    for edge in BAND_EDGES:
        band += alone > edge
    # Once other members are linked, the homes' likeness adds nothing more.
    return Setting((support * BANDS + band).astype(np.intp), alone * (support < Support.PERHAPS))


def log_odds(parameters: Parameters, sums: Floats, where: Setting) -> tuple[Floats, Floats]:
    """Each pair's log odds, and its chance of being housemates if it is not a match."""
    sharing = parameters.sharing.astype(np.float32).take(where.cell)
    housemates = sharing * np.exp(np.minimum(sums[SHARED], 60))
    either = housemates + (1 - sharing)
    odds = where.base + parameters.shift.astype(np.float32).take(where.cell)
    return odds + sums[MATCH] - np.log(either), housemates / either
