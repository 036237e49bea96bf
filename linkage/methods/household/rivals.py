"""Each pair's log odds given its rivals, when no record may have two partners.

Loopy belief propagation follows Williams and Lau (2014). It can settle on one side of a tie,
so small groups of strong rivals are then solved exactly.
"""

from dataclasses import dataclass

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.gathering import read_only, size_for, taken
from linkage.core.kernels import njit
from linkage.core.pairs import CHUNK, Pairs
from linkage.core.threads import in_threads, share_of, thread_count
from linkage.deciding.assign import components
from linkage.deciding.cutoffs import probability_of

NEGLIGIBLE = -8.0
"""Log odds too low to sway a rival."""
HIGHEST = 60.0
STEPS, SETTLED = 60, 1e-3
EXACT_SHORT_SIDE, EXACT_LONG_SIDE = 8, 24


@dataclass(frozen=True)
class Rivalry:
    """(pairs,) log odds and probabilities, and each record's chance of having no partner."""

    odds: Floats
    probability: Floats
    census_free: Floats
    survey_free: Floats


def weigh_rivals(pairs: Pairs, log_odds: Floats, census_size: int, survey_size: int) -> Rivalry:
    odds = live_odds(pairs, log_odds, census_size, survey_size)
    probability, live = probability_of(odds), log_odds > NEGLIGIBLE
    census, survey = read_only(pairs.census), read_only(pairs.survey)
    census_free = _free(census, probability, live, census_size)
    survey_free = _free(survey, probability, live, survey_size)
    faint = np.flatnonzero(~live)
    odds[faint] += np.log(census_free.take(census[faint]) * survey_free.take(survey[faint]))
    probability[faint] = probability_of(odds[faint])
    return Rivalry(odds, probability, census_free, survey_free)


def live_odds(pairs: Pairs, log_odds: Floats, census_size: int, survey_size: int) -> Floats:
    """The log odds, with those that are not negligible lowered for their rivals."""
    ends = read_only(pairs.census), read_only(pairs.survey)
    contested = _contested(*ends, log_odds > NEGLIGIBLE, census_size, survey_size)
    shares, final = min(thread_count(), len(contested) // CHUNK + 1), log_odds.astype(np.float64)
    groups = components(*(taken(end, contested) for end in ends)) if shares > 1 else 0 * contested

    def solve(share: int) -> None:
        own = share_of(len(contested), share, shares)
        chosen = contested[(own.start <= groups) & (groups < own.stop)]
        # Numbered among themselves, so that the work follows the rivals and not the files.
        records = np.stack([_renumbered(taken(end, chosen)) for end in ends])
        odds = np.exp(np.minimum(final[chosen], HIGHEST))
        # `room` is the factor by which a record's other candidates shrink a pair's odds.
        room = np.ones((2, len(chosen)))
        _propagate(records, odds, room, size_for(records.ravel()))
        shrink = _solve_ties(records[0], records[1], odds, room)
        final[chosen] += np.log(np.maximum(shrink, 1e-300))

    in_threads(solve, range(shares))
    return final


@njit(cache=True, nogil=True)
def _contested(
    census: Positions, survey: Positions, live: Flags, census_size: int, survey_size: int
) -> Ints:
    """The live pairs that share a record with another."""
    ours, theirs = np.zeros(census_size, np.uint8), np.zeros(survey_size, np.uint8)
    for pair in range(len(live)):
        ours[census[pair]] = min(2, ours[census[pair]] + live[pair])
        theirs[survey[pair]] = min(2, theirs[survey[pair]] + live[pair])
    contested, count = np.empty(len(live) + 1, np.int32), 0
    for pair in range(len(live)):
        contested[count] = pair
        count += live[pair] & (max(ours[census[pair]], theirs[survey[pair]]) > 1)
    return contested[:count].copy()


@njit(cache=True, nogil=True)
def _renumbered(positions: Positions) -> Ints:
    """The positions, numbered from 0 in the order in which they first appear."""
    numbers = np.zeros(size_for(positions), np.int32)
    renumbered, count = np.empty(len(positions), np.int32), 0
    for place, position in enumerate(positions):
        count += numbers[position] == 0
        numbers[position] = numbers[position] or count
        renumbered[place] = numbers[position] - 1
    return renumbered


@njit(cache=True, nogil=True)
def _free(positions: Positions, probability: Floats, live: Flags, size: int) -> Floats:
    """Each record's chance of being in none of the live pairs."""
    free = np.ones(size)
    for pair in range(len(positions)):
        free[positions[pair]] = max(free[positions[pair]] - probability[pair] * live[pair], 1e-12)
    return free


@njit(cache=True, nogil=True, error_model="numpy")
def _propagate(ends: Ints, odds: Floats, room: Floats, size: int) -> None:
    """Settle the (2, pairs) `room` in place. `ends` has the pairs' census and survey records.

    Ties settle slowly, so after the first step a record is visited only if a claim on it moved.
    """
    # Each record's pairs are a chain, from its `first` by way of each pair's `following`.
    first, following = np.full((2, size), -1, np.int32), np.empty(ends.shape, np.int32)
    waiting, count = np.empty(ends.shape, np.int32), np.zeros(2, np.int64)
    moved = np.zeros((2, size), np.bool_)
    for side in range(2):
        for pair in range(len(odds)):
            record = ends[side, pair]
            if not moved[side, record]:
                moved[side, record], waiting[side, count[side]] = True, record
                count[side] += 1
            following[side, pair], first[side, record] = first[side, record], pair
    for step in range(2 * STEPS):
        side, other = step % 2, 1 - step % 2
        for record in waiting[side, : count[side]]:
            # The largest claim is kept apart from the rest, so that leaving it out loses no digits.
            largest, rest, pair = 0.0, 0.0, first[side, record]
            while pair >= 0:
                claim = odds[pair] * room[other, pair]
                largest, rest = max(claim, largest), rest + min(claim, largest)
                pair = following[side, pair]
            moved[side, record], pair = False, first[side, record]
            while pair >= 0:
                before, rival = odds[pair] * room[side, pair], ends[other, pair]
                room[side, pair] = 1 / (1 + rest + (largest - odds[pair] * room[other, pair]))
                after = odds[pair] * room[side, pair]
                stirs = step < 2 or abs(after - before) > SETTLED * (1 + after)
                if stirs and not moved[other, rival]:
                    moved[other, rival], waiting[other, count[other]] = True, rival
                    count[other] += 1
                pair = following[side, pair]
        count[side] = 0


def _solve_ties(census: Positions, survey: Positions, odds: Floats, room: Floats) -> Floats:
    """How far rivals shrink each pair's odds: exactly, where strong pairs form a small loop."""
    shrink = room[0] * room[1]
    strong = np.flatnonzero(odds > 1).astype(np.int32)
    group = components(taken(census, strong), taken(survey, strong))
    crowded = np.flatnonzero(np.bincount(group).take(group) >= 4)
    order = crowded[np.argsort(group[crowded], kind="stable")]
    strong, group = strong[order], group[order]
    starts = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
    ends = taken(census, strong), taken(survey, strong)
    # Weaker pairs stand in as a higher price for taking a record.
    price = 1 + _weak_claims(census, odds, room[1]).take(ends[0])
    price *= 1 + _weak_claims(survey, odds, room[0]).take(ends[1])
    exact = _exact_odds(starts, _renumbered(ends[0]), _renumbered(ends[1]), odds[strong] / price)
    shrink[strong] = np.where(exact > 0, exact / odds[strong], shrink[strong])
    return shrink


@njit(cache=True, nogil=True)
def _weak_claims(positions: Positions, odds: Floats, room: Floats) -> Floats:
    """For each record, the claims on it of the pairs that are less likely than not."""
    claims = np.zeros(size_for(positions))
    for pair, record in enumerate(positions):
        claims[record] += odds[pair] * room[pair] * (odds[pair] <= 1)
    return claims


@njit(cache=True, nogil=True, error_model="numpy")
def _exact_odds(starts: Ints, census: Ints, survey: Ints, odds: Floats) -> Floats:
    """Sum over every matching of each group, by subsets of its shorter side; 0 if too large.

    The records of a group are numbered consecutively, from those of its first pair.
    """
    exact = np.zeros(len(odds))
    for group in range(len(starts) - 1):
        low, high = starts[group], starts[group + 1]
        row_of, column_of = census[low:high], survey[low:high]
        rows, columns = size_for(row_of) - row_of[0], size_for(column_of) - column_of[0]
        if rows < columns:
            row_of, column_of, rows, columns = column_of, row_of, columns, rows
        if columns > EXACT_SHORT_SIDE or rows > EXACT_LONG_SIDE or high - low < rows + columns:
            continue
        matrix = np.zeros((rows, columns))
        for pair in range(high - low):
            matrix[row_of[pair] - row_of[0], column_of[pair] - column_of[0]] = odds[low + pair]
        # before[r, s]: rows below r take exactly s. after[r, s]: rows from r on avoid s.
        before, after = np.zeros((rows + 1, 1 << columns)), np.ones((rows + 1, 1 << columns))
        before[0, 0] = 1
        for row in range(rows):
            back = rows - 1 - row
            for used in range(1 << columns):
                before[row + 1, used] += before[row, used]
                after[back, used] = after[back + 1, used]
                for column in range(columns):
                    if not used >> column & 1:
                        more = used | 1 << column
                        before[row + 1, more] += before[row, used] * matrix[row, column]
                        after[back, used] += after[back + 1, more] * matrix[back, column]
        for pair in range(high - low):
            row, having, lacking = row_of[pair] - row_of[0], 0.0, 0.0
            for used in range(1 << columns):
                lacking += before[row, used] * after[row + 1, used]
                for column in range(columns):
                    if not used >> column & 1:
                        total = before[row, used] * matrix[row, column]
                        total *= after[row + 1, used | 1 << column]
                        if column == column_of[pair] - column_of[0]:
                            having += total
                        else:
                            lacking += total
            exact[low + pair] = having / lacking
    return exact
