"""Household support: what the *other* members of a pair's two households are linked to."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.gathering import read_only, taken
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs
from linkage.core.records import FileOrder, Records
from linkage.core.sides import SIDES, BySide, Side

SURE, PERHAPS = 0.9, 0.25
CROWD = 12  # A household with more members is a crowd: a dormitory, barracks or the like.
MOST_LOOKED_AT = 200
MOST_PAIRS_OF_TWO_HOUSEHOLDS = 250_000


class Support(IntEnum):
    UNKNOWN = 0
    ALONE = 1
    UNLINKED = 2
    ELSEWHERE = 3
    PERHAPS = 4
    ONE = 5
    SEVERAL = 6
    CROWD = 7


LABELS = {
    Support.UNKNOWN: "not yet known",
    Support.ALONE: "one of the two lives alone",
    Support.UNLINKED: "no other member has a link",
    Support.ELSEWHERE: "other members link to other households",
    Support.PERHAPS: "another member may link to this household",
    Support.ONE: "one other member links to this household",
    Support.SEVERAL: "several other members link to this household",
    Support.CROWD: "others link to this household, which is very large",
}


@dataclass(frozen=True)
class Partners:
    """For each record of one file, its likeliest partner or -1, and that pair's probability."""

    position: Positions
    probability: Floats


def partners(records: Records, pairs: Pairs, probability: Floats) -> BySide[Partners]:
    likely = np.flatnonzero(probability > PERHAPS)
    better = probability[likely] > 0.5
    likely = np.append(likely[~better], likely[better])
    chance = probability[likely].astype(np.float32)

    def of(file: FileOrder, own: Positions, other: Positions) -> Partners:
        found = Partners(np.full(len(file), -1, np.int32), np.zeros(len(file), np.float32))
        own = own.astype(np.intp)
        found.position[own], found.probability[own] = other, chance
        return found

    census, survey = pairs.census[likely], pairs.survey[likely]
    return BySide(of(records.census, census, survey), of(records.survey, survey, census))


def in_crowd(records: Records, pairs: Pairs) -> Flags:
    """Whether either lives in a dormitory or the like, where housemates are not a family."""

    def crowded(file: FileOrder, chosen: Positions) -> Flags:
        household = taken(file.household, chosen)
        return taken(file.starts[1:], household) - taken(file.starts, household) > CROWD

    return crowded(records.census, pairs.census) | crowded(records.survey, pairs.survey)


def support(records: Records, linked: BySide[Partners], pairs: Pairs) -> Ints:
    """The int8 `Support` of each pair."""
    census, survey = (
        (
            *map(read_only, (pairs[side], records[side].household, records[side].starts)),
            linked[side].position,
            linked[side].probability,
        )
        for side in SIDES
    )
    return _support(census, survey)


End = tuple[Positions, Ints, Positions, Positions, Floats]
"""One file: the pairs' records, its `household` and `starts`, and the arrays of its `Partners`."""


@njit(cache=True, nogil=True)
def _support(census: End, survey: End) -> Ints:
    levels = np.empty(len(census[0]), np.int8)
    for pair in range(len(levels)):
        together, away, size = _housemates_links(survey, census, pair)
        home = census[1][census[0][pair]]
        census_size = census[2][home + 1] - census[2][home]
        if together > SURE and max(size, census_size) > CROWD:
            levels[pair] = Support.CROWD
        elif together > SURE:
            levels[pair] = Support.SEVERAL if together > 2 * SURE else Support.ONE
        elif together > PERHAPS:
            levels[pair] = Support.PERHAPS
        # In a dormitory, somebody always links elsewhere.
        elif (size <= CROWD and away > SURE) or (
            census_size <= CROWD and _housemates_links(census, survey, pair)[1] > SURE
        ):
            levels[pair] = Support.ELSEWHERE
        else:
            levels[pair] = Support.ALONE if min(size, census_size) == 1 else Support.UNLINKED
    return levels


@njit(cache=True, nogil=True, inline="always")
def _housemates_links(own: End, other: End, pair: int) -> tuple[float, float, int]:
    """Housemates' expected links to the other's household, those elsewhere, and the size."""
    records, household, starts, partner, probability = own
    record, theirs, homes = records[pair], other[0][pair], other[1]
    low, high = starts[household[record]], starts[household[record] + 1]
    together = away = 0.0
    for member in range(low, min(high, low + MOST_LOOKED_AT)):
        counted = (member != record) & (partner[member] >= 0) & (partner[member] != theirs)
        there = homes[partner[member]] == homes[theirs]
        together += probability[member] * (counted & there)
        away += probability[member] * (counted & (not there))
    return together, away, high - low


def fellow_members(records: Records, links: Pairs, is_open: BySide[Flags]) -> Pairs:
    """Every pair of open members of two households that share one of `links`."""
    homes = records.survey.household[links.survey].astype(np.int64) << 32
    homes = np.sort(homes | records.census.household[links.census])
    homes = homes[np.diff(homes, prepend=-1) != 0]

    def members(side: Side, household: Ints) -> tuple[Positions, Ints, Ints]:
        before = np.append(0, np.cumsum(is_open[side]))[records[side].starts]
        return np.flatnonzero(is_open[side]), before[household], np.diff(before)[household]

    census, census_start, census_count = members("census", homes & 0xFFFFFFFF)
    survey, survey_start, survey_count = members("survey", homes >> 32)
    counts = census_count * survey_count
    counts[counts > MOST_PAIRS_OF_TWO_HOUSEHOLDS] = 0
    home = np.repeat(np.arange(len(homes)), counts)
    row, column = np.divmod(
        np.arange(len(home)) - (np.cumsum(counts) - counts)[home], census_count[home]
    )
    return Pairs.of(census[census_start[home] + column], survey[survey_start[home] + row])
