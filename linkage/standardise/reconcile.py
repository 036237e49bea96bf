"""Bringing a fact to one form where the two files hold it in different ones."""

from datetime import date
from functools import partial
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints, Rows
from linkage.core.columns import Column
from linkage.core.sides import BySide, Side, opposite
from linkage.spec import Role
from linkage.standardise.age_bands import OPEN_WIDTH
from linkage.standardise.anchors import FEWEST_ANCHORS
from linkage.standardise.coded import Coded, is_filled, strings
from linkage.standardise.dates import Dates
from linkage.standardise.numbers import OLDEST

SHORTEST_PHONE = 6


def leading_numbers(values: pa.StringArray, digits: int) -> Ints:
    """The number that each value starts with, or MISSING; and last, MISSING for a blank."""
    starts = pc.utf8_slice_codeunits(values, 0, digits)
    numbers = pc.if_else(pc.ascii_is_decimal(starts), starts, str(MISSING)).cast(pa.int32())
    return np.append(numbers, MISSING)


def with_epoch(dates: Coded, other: Coded | None) -> Coded:
    """Dates from day counts, read from the epoch that best fits the other file's births."""
    if other is None or not (isinstance(dates, Dates) and dates.rivals):
        return dates
    births = other.counts() * is_filled(other.values)

    def coincidences(reading: Coded) -> int:
        places = pc.index_in(other.values, reading.values).fill_null(MISSING).to_numpy()
        return int(births @ np.append(reading.counts(), 0)[places])

    return max((dates, *dates.rivals), key=coincidences)


def with_centuries(dates: Coded, other: Coded | None) -> Coded:
    """Dates with two-digit years completed, so that none is much later than the other file's."""
    short = pc.match_substring_regex(dates.values, r"^\?\?\d\d")
    if not short.true_count:
        return dates
    latest = date.today().year
    if other is not None:
        years = leading_numbers(other.values, 4)[other.codes]
        if np.mean(years > 0) > 0.3:
            latest = min(latest, int(np.quantile(years[years > 0], 0.995)) + 2)

    def complete(text: str) -> str:
        if not (text.startswith("??") and text[2:4].isdigit()):
            return text
        return f"{latest - (latest - int(text[2:4])) % 100}{text[4:]}"

    return dates.map_each(complete)


def local_phones(census: Coded, survey: Coded) -> tuple[Coded, Coded]:
    """Drop the area or country code if one file mostly leaves it out."""
    usual = []
    for column in (census, survey):
        lengths = np.bincount(pc.binary_length(column.values).to_numpy(), minlength=2)
        usual.append(int(lengths[1:].argmax()) + 1)
    if usual[0] == usual[1] or min(usual) < SHORTEST_PHONE:
        return census, survey
    ending = partial(pc.utf8_slice_codeunits, start=-min(usual))
    return census.map(ending), survey.map(ending)


def ages_from_births(
    age: Column, birth: Column, aged_side: Side, anchors: BySide[Rows], bands: dict[str, str]
) -> tuple[Column, int] | None:
    """Ages in both files, where one holds ages and the other birth dates, and their year.

    The year is the commonest sum of age and birth year among the anchors. Where birthdays
    are known, the day of the count is found too, as the one that leaves fewest ages wrong.
    If the ages are the middles of bands, `bands` has the middle for each age.
    """
    middles = np.array([int(bands.get(str(age), age)) for age in range(OLDEST + 1)])
    ages = leading_numbers(age.values, 3)[age[aged_side]]
    codes = birth[opposite(aged_side)]
    years = leading_numbers(birth.values, 4)[codes]
    months = leading_numbers(pc.utf8_slice_codeunits(birth.values, 4), 2)[codes]
    if not (years > 0).any():
        return None
    aged, born = anchors[aged_side], anchors[opposite(aged_side)]
    known = (ages[aged] >= 0) & (years[born] > 0)
    sums, birthdays = (ages[aged] + years[born])[known], months[born][known]
    if len(sums) < FEWEST_ANCHORS:
        year, month = int(np.median(ages[ages >= 0]) + np.median(years[years > 0])), 12
        if len(sums):
            year = int(np.median(sums))
    else:
        usual = int(np.bincount(sums).argmax())
        reach = OPEN_WIDTH // 2 if bands else 0
        given, births = ages[aged][known], years[born][known]

        def right(on: tuple[int, int]) -> int:
            exact = on[0] - births - (birthdays > on[1])
            return int(np.sum((middles[exact.clip(0, OLDEST)] == given) & (exact >= 0)))

        near = range(usual - reach, usual + reach + 2)
        year, month = max(product(near, range(12, 0, -1)), key=right)
    derived = year - years - (months > month)
    derived = np.where(
        (years > 0) & (derived >= -1) & (derived <= OLDEST),
        middles[derived.clip(0, OLDEST)],
        MISSING,
    )
    sides = [ages, derived] if aged_side == "census" else [derived, ages]
    values = strings([str(number) for number in range(OLDEST + 1)])
    census, survey = (side.astype(np.int32) for side in sides)
    return Column(Role.AGE, values, census, survey), year
