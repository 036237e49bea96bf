"""Graded comparisons: how closely two values agree, as one of a list of levels.

Kernels take (pairs,) int32 codes and give (pairs,) int8 levels, MISSING for a blank.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from linkage.core.arrays import MISSING, Ints, Offset
from linkage.core.kernels import njit
from linkage.strings.jaro import common_prefix, jaro
from linkage.strings.outlines import SPACED, length_of, may_be_one_edit, same_initial, surely_unlike
from linkage.strings.packed import one_edit
from linkage.strings.words import same_letters, shared_particles, slips_among_words, word_length


class Closeness(IntEnum):
    """A level reduced to one of four classes, for the comparisons that depend on it."""

    UNKNOWN = 0
    AGREE = 1
    NEAR = 2
    DIFFER = 3


class LevelSpec(NamedTuple):
    """A level: its share of matches before fitting, and how far a value's rarity counts."""

    label: str
    closeness: Closeness
    usual: float
    rarity: float = 0.0


A, N, D = Closeness.AGREE, Closeness.NEAR, Closeness.DIFFER

WORDS = (
    LevelSpec("the same", A, 0.75, 1),
    LevelSpec("one slip apart", A, 0.08, 0.8),
    LevelSpec("one letter apart, and both are usual", N, 0.01, 0.5),
    LevelSpec("one has an extra word", A, 0.015, 0.8),
    LevelSpec("the same initial", N, 0.008),
    LevelSpec("one begins the other", N, 0.01, 0.5),
    LevelSpec("very alike", N, 0.02, 0.7),
    LevelSpec("alike", N, 0.012, 0.4),
    LevelSpec("alike, and both are usual", D, 0.004),
    LevelSpec("a little alike", D, 0.008),
    LevelSpec("different", D, 0.04),
    LevelSpec("different, and one is unusual", D, 0.02),
    LevelSpec("faintly alike, and one is unusual", D, 0.005),
    LevelSpec("the same words in another order", N, 0.002, 0.8),
)
SAME, SLIP, TWO_NAMES, EXTRA_WORD, INITIAL, BEGINS, VERY_ALIKE, ALIKE = range(8)
LOOKALIKE, FAINT, DIFFERENT, ODD, TRACE, REORDERED = range(8, 14)
FIRST_NAMES = (
    *WORDS,
    LevelSpec("a nickname or translation", N, 0.03, 0.4),
    LevelSpec("exchanged with the last name", N, 0.005, 0.8),
    LevelSpec("one name is in the other's place", N, 0.002, 0.8),
    LevelSpec("exchanged with the middle name", N, 0.005),
    LevelSpec("fits the other's middle name", D, 0.004),
)
NICKNAME, EXCHANGED, MISPLACED, MIDDLE_EXCHANGED, MIDDLE_FITS = range(14, 19)
CODES = (
    LevelSpec("the same", A, 0.88, 1),
    LevelSpec("one slip apart", N, 0.05),
    LevelSpec("the same first half", D, 0.01),
    LevelSpec("different", D, 0.06),
)
DATES = (
    LevelSpec("the same", A, 0.85, 1),
    LevelSpec("the same as far as known", A, 0.02),
    LevelSpec("one slip apart", N, 0.05, 0.5),
    LevelSpec("two slips apart", N, 0.02),
    LevelSpec("the same year", D, 0.01),
    LevelSpec("within three years", D, 0.01),
    LevelSpec("different", D, 0.04),
    LevelSpec("a year apart, and no day to compare", A, 0.002, 1),
    LevelSpec("2 years apart, and no day to compare", N, 0.001, 1),
    LevelSpec("3 to 5 years apart, and no day to compare", N, 0.001, 1),
    LevelSpec("6 to 10 years apart, and no day to compare", N, 0.0005, 1),
)
YEAR_LEVELS = np.array([4, 7, 8, 9, 9, 9, 10, 10, 10, 10, 10], np.int8)
"""The level of DATES for each gap in years. A bare year is often worked out from a guessed age."""
YEARS = tuple(
    spec._replace(usual=usual)
    for spec, usual in zip(
        DATES, (0.4, 0.3, *[1e-4] * 4, 0.015, 0.2, 0.035, 0.035, 0.015), strict=True
    )
)
"""DATES, for a file that mostly has years alone."""
AGES = (
    LevelSpec("the same", A, 0.7, 1),
    LevelSpec("a year older in the survey", A, 0.11, 1),
    LevelSpec("a year younger in the survey", A, 0.11, 1),
    LevelSpec("2 years apart", N, 0.025, 1),
    LevelSpec("3 to 5 years apart", N, 0.025),
    LevelSpec("6 to 10 years apart", N, 0.015),
    LevelSpec("11 to 15 years apart", D, 0.005),
    LevelSpec("over 15 years apart", D, 0.01),
)
AGE_LEVELS = np.array(
    [7, *[6] * 5, *[5] * 5, 4, 4, 4, 3, 2, 0, 1, 3, 4, 4, 4, *[5] * 5, *[6] * 5, 7]
)
CLUSTERS = (
    LevelSpec("the same", A, 0.93),
    LevelSpec("neighbouring", N, 0.04),
    LevelSpec("different", D, 0.03),
)
NEIGHBOURS = 2
FAINT_PERCENT, TRACE_PERCENT = 70, 55
"""The least Jaro-Winkler similarity of words that are a little alike, and faintly alike."""
UNKNOWN_DIGIT = ord("?")


@njit(cache=True, nogil=True)
def _level_by_words(chars: Ints, a: Offset, long: int, b: Offset, short: int) -> int:
    """The level of two values if the longer has all the other's words, or else MISSING."""
    if same_letters(chars, a, long, b, short):
        return SLIP
    slips = slips_among_words(chars, a, long, b, short)
    if slips:
        return VERY_ALIKE if slips > 0 else MISSING
    return REORDERED if long == short else EXTRA_WORD


@njit(cache=True, nogil=True)
def _plain_word_levels(outlines: Ints, homes: Ints, first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """The levels that codes and outlines settle, and the pairs whose letters must be read."""
    levels, unsettled = np.empty(len(first), np.int8), np.empty(len(first), np.int32)
    count = 0
    for pair in range(len(first)):
        x, y = first[pair], second[pair]
        a, b, odd = outlines[x], outlines[y], min(homes[x], homes[y]) <= 1
        short, long = min(length_of(a), length_of(b)), max(length_of(a), length_of(b))
        unlike = surely_unlike(a, b, TRACE_PERCENT if odd else FAINT_PERCENT)
        level = ODD if odd & (short > 1) & (long > 2) else DIFFERENT
        levels[pair] = MISSING if x | y < 0 else SAME if x == y else level
        unsettled[count] = pair
        count += (x | y >= 0) & (x != y) & (not unlike)
    return levels, unsettled[:count]


@njit(cache=True, nogil=True)
def word_levels(
    chars: Ints, starts: Ints, outlines: Ints, homes: Ints, first: Ints, second: Ints
) -> Ints:
    """Levels of WORDS. `homes` counts the households that have each value.

    Two usual names, like MARIA and MARIO, are far less often one name mistyped than a usual
    name and a spelling that hardly anyone has.
    """
    levels, unsettled = _plain_word_levels(outlines, homes, first, second)
    masks = np.zeros(256, np.uint64)
    for pair in unsettled:
        x, y = first[pair], second[pair]
        if pair and x == first[pair - 1] and y == second[pair - 1]:
            levels[pair] = levels[pair - 1]
            continue
        a, b = np.int64(starts[x]), np.int64(starts[y])
        long, short = starts[x + 1] - a, starts[y + 1] - b
        if long < short:
            a, b, long, short = b, a, short, long
        fewer, more = min(homes[x], homes[y]), max(homes[x], homes[y])
        usual = fewer >= 3 and fewer >= 0.02 * more
        by_words = MISSING
        if (outlines[x] | outlines[y]) & SPACED and word_length(chars, a, a + long) < long:
            by_words = _level_by_words(chars, a, long, b, short)
            skipped = shared_particles(chars, a, b, short)
            a, b, long, short = a + skipped, b + skipped, long - skipped, short - skipped
        prefix = common_prefix(chars, a, long, b, short)
        if short == 1 or long == 2:
            levels[pair] = INITIAL if prefix == short else DIFFERENT
        elif may_be_one_edit(outlines[x], outlines[y]) and one_edit(chars, a, long, b, short):
            levels[pair] = TWO_NAMES if usual else SLIP
        elif by_words != MISSING:
            levels[pair] = by_words
        else:
            similarity = jaro(chars, a, long, b, short, masks)
            similarity += 0.1 * prefix * (1 - similarity)
            if similarity < FAINT_PERCENT / 100:
                trace = similarity >= TRACE_PERCENT / 100
                levels[pair] = DIFFERENT if fewer > 1 else TRACE if trace else ODD
            elif prefix == short:
                levels[pair] = BEGINS
            elif similarity < 0.8:
                levels[pair] = DIFFERENT if usual else FAINT
            else:
                levels[pair] = LOOKALIKE if usual else VERY_ALIKE if similarity >= 0.88 else ALIKE
    return levels


@njit(cache=True, nogil=True)
def _last_name_goes_on(names: Ints, pair: int, chars: Ints, starts: Ints) -> bool:
    """Whether one name stops where the other has a further surname or forefather.

    JUAN GARCIA has the last name GARCIA, which in JUAN GARCIA LOPEZ is read as a middle name.
    """
    for side in range(2):
        last, own, middle = names[2, side, pair], names[1, side, pair], names[1, 1 - side, pair]
        if middle >= 0 and own != middle:
            a, b = np.int64(starts[middle]), np.int64(starts[last])
            long, short = starts[middle + 1] - a, starts[last + 1] - b
            if 1 < short <= long and slips_among_words(chars, a, long, b, short) == 0:
                return True
    return False


@njit(cache=True, nogil=True)
def refine_first_names(
    levels: Ints,
    names: Ints,
    chars: Ints,
    starts: Ints,
    outlines: Ints,
    nickname_starts: Ints,
    nicknames: Ints,
) -> None:
    """Raise WORDS levels to FIRST_NAMES levels, in place.

    `levels` is (3, pairs) and `names` (3, 2, pairs): first, middle and last, for the census and
    the survey. A name that explains the first name is not counted again by itself.
    """
    for pair in range(levels.shape[1]):
        level = levels[0, pair]
        middle = length_of(max(outlines[names[1, 0, pair]], outlines[names[1, 1, pair]]))
        lengthened = middle > 1 and LOOKALIKE <= levels[2, pair] <= TRACE
        if lengthened and _last_name_goes_on(names, pair, chars, starts):
            levels[2, pair] = EXTRA_WORD
        if level in (SAME, SLIP, EXTRA_WORD):
            continue
        x, y = names[0, 0, pair], names[0, 1, pair]
        if level != MISSING:
            for place in range(nickname_starts[x], nickname_starts[x + 1]):
                if nicknames[place] == y:
                    levels[0, pair] = level = NICKNAME
        if level != MISSING and not LOOKALIKE <= level <= TRACE:
            continue
        for other in (2, 1):
            if levels[other, pair] == SAME and (other == 2 or level == MISSING):
                continue
            exact = close = 0
            for side in range(2):
                name, moved = names[0, side, pair], names[other, 1 - side, pair]
                if name >= 0 and moved >= 0:
                    if other == 1 and length_of(outlines[moved]) == 1:
                        close += same_initial(outlines[name], outlines[moved])
                    elif name == moved:
                        exact += 1
                    elif may_be_one_edit(outlines[name], outlines[moved]):
                        a, b = np.int64(starts[name]), np.int64(starts[moved])
                        length_a, length_b = starts[name + 1] - a, starts[moved + 1] - b
                        close += length_a > 2 and one_edit(chars, a, length_a, b, length_b)
            if other == 2 and (exact or close == 2):
                levels[0, pair] = EXCHANGED if exact + close == 2 else MISPLACED
            elif other == 1 and level != MISSING and exact + close:
                levels[0, pair] = MIDDLE_EXCHANGED if exact or close == 2 else MIDDLE_FITS
            else:
                continue
            if levels[0, pair] != MIDDLE_FITS:
                levels[other, pair] = MISSING
            break


@njit(cache=True, nogil=True)
def code_levels(chars: Ints, starts: Ints, first: Ints, second: Ints) -> Ints:
    """Levels of CODES, for house numbers, telephones and the like."""
    levels = np.empty(len(first), np.int8)
    for pair in range(len(first)):
        x, y = first[pair], second[pair]
        if x < 0 or y < 0 or x == y:
            levels[pair] = MISSING if x < 0 or y < 0 else 0
            continue
        a, b = np.int64(starts[x]), np.int64(starts[y])
        length_a, length_b = starts[x + 1] - a, starts[y + 1] - b
        half = min(length_a, length_b) // 2
        if one_edit(chars, a, length_a, b, length_b):
            levels[pair] = 1
        else:
            shared = common_prefix(chars, a, length_a, b, length_b)
            levels[pair] = 2 if half > 1 and shared >= min(half, 4) else 3
    return levels


def date_digits(chars: Ints, starts: Ints) -> Ints:
    """(values + 1, 8) int8 digits of YYYYMMDD values, -1 where unknown, and a blank date last."""
    text = chars[starts[0] : starts[-1]].reshape(-1, 8)
    digits = np.where(text == UNKNOWN_DIGIT, -1, text.astype(np.int8) - ord("0"))
    return np.vstack([digits, np.full(8, -1)]).astype(np.int8)


@njit(cache=True, nogil=True)
def date_levels(digits: Ints, first: Ints, second: Ints) -> Ints:
    """Levels of DATES. Day and month exchanged, or two digits in a row, count as one slip."""
    levels = np.empty(len(first), np.int8)
    for pair in range(len(first)):
        a, b = digits[first[pair]], digits[second[pair]]
        known = wrong = years = 0
        exchanged = True
        for place in range(8):
            if a[place] >= 0 and b[place] >= 0:
                known += 1
                swapped = place > 0 and a[place - 1] == b[place] and b[place - 1] == a[place]
                wrong += a[place] != b[place] and not swapped
                if place < 4:
                    years = 10 * years + a[place] - b[place]
            exchanged &= a[place] == b[place if place < 4 else place ^ 2]
        if known < 2:
            levels[pair] = MISSING
        elif wrong == 0:
            levels[pair] = 0 if first[pair] == second[pair] else 1
        elif known == 4 and min(a[0], b[0]) >= 0 and abs(years) < len(YEAR_LEVELS):
            levels[pair] = YEAR_LEVELS[abs(years)]
        elif known >= 6 and (wrong == 1 or exchanged):
            levels[pair] = 2
        elif known == 8 and wrong == 2:
            levels[pair] = 3
        else:
            levels[pair] = 4 if years == 0 and a[3] >= 0 else 5 if 0 < abs(years) <= 3 else 6
    return levels


@njit(cache=True, nogil=True)
def age_levels(years: Ints, gap: int, first: Ints, second: Ints) -> Ints:
    """Levels of AGES, for people who are usually `gap` years older in the survey."""
    levels, widest = np.empty(len(first), np.int8), len(AGE_LEVELS) // 2
    for pair in range(len(first)):
        x, y = first[pair], second[pair]
        older = min(max(years[y] - years[x] - gap, -widest), widest)
        levels[pair] = MISSING if x | y < 0 else AGE_LEVELS[older + widest]
    return levels


@njit(cache=True, nogil=True)
def cluster_levels(first: Ints, second: Ints) -> Ints:
    """Levels of CLUSTERS."""
    levels = np.empty(len(first), np.int8)
    for pair in range(len(first)):
        x, y = first[pair], second[pair]
        levels[pair] = MISSING if x | y < 0 else (x != y) + (abs(x - y) > NEIGHBOURS)
    return levels


@njit(cache=True, nogil=True)
def category_levels(agreeing: Ints, different: int, first: Ints, second: Ints) -> Ints:
    """The level in `agreeing` of a value that both have, or else `different`."""
    levels = np.empty(len(first), np.int8)
    for pair in range(len(first)):
        x, y = first[pair], second[pair]
        level = agreeing[x]
        levels[pair] = MISSING if x | y < 0 else level if x == y else different
    return levels
