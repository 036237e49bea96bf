"""Household support: what the *other* members of a pair's two households are linked to."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs
from linkage.core.records import FileOrder, Records
from linkage.core.sides import BySide, Side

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
    likely = np.append(likely[probability[likely] <= 0.5], likely[probability[likely] > 0.5])

    def of(file: FileOrder, own: Positions, other: Positions) -> Partners:
        found = Partners(np.full(len(file), -1, np.int32), np.zeros(len(file), np.float32))
        found.position[own], found.probability[own] = other, probability[likely]
        return found

    census, survey = pairs.census[likely], pairs.survey[likely]
    return BySide(of(records.census, census, survey), of(records.survey, survey, census))


def in_crowd(records: Records, pairs: Pairs) -> Flags:
    """Whether either lives in a dormitory or the like, where housemates are not a family."""

    def crowded(file: FileOrder, chosen: Positions) -> Flags:
        household = file.household.take(chosen)
        return file.starts.take(household + 1) - file.starts.take(household) > CROWD

    return crowded(records.census, pairs.census) | crowded(records.survey, pairs.survey)


def support(records: Records, linked: BySide[Partners], pairs: Pairs) -> Ints:
    """The int8 `Support` of each pair."""
    census, survey = records.census, records.survey
    together, away, size = _others(
        pairs.survey, pairs.census, survey.household, survey.starts, census.household,
        linked.survey.position, linked.survey.probability,
    )  # fmt: skip
    _, census_away, census_size = _others(
        pairs.census, pairs.survey, census.household, census.starts, survey.household,
        linked.census.position, linked.census.probability,
    )  # fmt: skip
    level = np.where(np.minimum(size, census_size) == 1, Support.ALONE, Support.UNLINKED)
    level = level.astype(np.int8)
    # In a dormitory, somebody always links elsewhere.
    away = np.maximum(away * (size <= CROWD), census_away * (census_size <= CROWD))
    level[away > SURE] = Support.ELSEWHERE
    level[together > PERHAPS] = Support.PERHAPS
    level[together > SURE] = Support.ONE
    level[together > 2 * SURE] = Support.SEVERAL
    level[(together > SURE) & (np.maximum(size, census_size) > CROWD)] = Support.CROWD
    return level


@njit(cache=True, nogil=True)
def _others(
    own: Ints,
    other: Ints,
    household: Ints,
    starts: Ints,
    other_household: Ints,
    partner: Ints,
    probability: Floats,
) -> tuple[Floats, Floats, Ints]:
    """Per pair: housemates' expected links to `other`'s household, those elsewhere, and size."""
    together, away = np.zeros(len(own), np.float32), np.zeros(len(own), np.float32)
    size = np.empty(len(own), np.int32)
    for pair in range(len(own)):
        low, high = starts[household[own[pair]]], starts[household[own[pair]] + 1]
        size[pair] = high - low
        for member in range(low, min(high, low + MOST_LOOKED_AT)):
            if member != own[pair] and partner[member] >= 0 and partner[member] != other[pair]:
                if other_household[partner[member]] == other_household[other[pair]]:
                    together[pair] += probability[member]
                else:
                    away[pair] += probability[member]
    return together, away, size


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
