"""The household method's level kernels, against slow and obvious versions."""

import re
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from linkage.core.arrays import MISSING, packed
from linkage.methods.household import levels
from linkage.strings.outlines import outlines

seeded = settings(max_examples=150, deadline=None, derandomize=True)
words = st.from_regex(r"[ABCDE]{1,8}( [ABC]{2,3})?", fullmatch=True)


def all_pairs(count):
    codes = np.arange(-1, count, dtype=np.int32)
    return np.repeat(codes, len(codes)), np.tile(codes, len(codes))


def check(found, specs, values, slow):
    for level, x, y in zip(found, *all_pairs(len(values)), strict=True):
        expected = None if min(x, y) < 0 else slow(values[x], values[y])
        assert (None if level == MISSING else specs[level].label) == expected, (x, y)


def jaro_winkler(a, b):
    reach, free, common = max(len(a), len(b)) // 2 - 1, list(range(len(b))), []
    for i, letter in enumerate(a):
        if near := [j for j in free if abs(i - j) <= reach and b[j] == letter]:
            free.remove(near[0])
            common.append(letter)
    theirs = [letter for j, letter in enumerate(b) if j not in free]
    n, crossed = len(common), sum(x != y for x, y in zip(common, theirs, strict=True))
    jaro = (n / len(a) + n / len(b) + (n - crossed / 2) / n) / 3 if n else 0
    return jaro + 0.1 * sum(a[:k] == b[:k] for k in range(1, min(4, len(a), len(b)) + 1)) * (
        1 - jaro
    )


def word_by_word(long, short):
    if long.replace(" ", "") == short.replace(" ", ""):
        return "one slip apart"
    spare, slipped = long.split(), False
    for word in short.split():
        near = [w for w in spare if min(len(w), len(word)) > 3 and OSA.distance(w, word) == 1]
        if word not in spare and not near:
            return None
        slipped |= word not in spare
        spare.remove(word if word in spare else near[-1])
    if slipped:
        return "very alike"
    return "one has an extra word" if spare else "the same words in another order"


def word_level(a, b, homes):
    if a == b:
        return "the same"
    long, short = sorted((a, b), key=len, reverse=True)
    fewer, more = sorted((homes[a], homes[b]))
    usual = fewer >= 3 and fewer >= 0.02 * more
    by_words = word_by_word(long, short) if " " in long else None
    if particles := re.match(r"(\w{1,3} )+", commonprefix([long, short])):  # noqa: RUF071
        long, short = long[particles.end() :], short[particles.end() :]
    if len(short) == 1 or len(long) == 2:
        return "the same initial" if long.startswith(short) else "different"
    if OSA.distance(a, b) == 1:
        return "one letter apart, and both are usual" if usual else "one slip apart"
    if by_words:
        return by_words
    similarity = jaro_winkler(long, short)
    if similarity < 0.7 and fewer > 1:
        return "different"
    if similarity < 0.7:
        return ("faintly alike" if similarity >= 0.55 else "different") + ", and one is unusual"
    if len(short) <= 4 and long.startswith(short):
        return "one begins the other"
    if similarity < 0.8:
        return "different" if usual else "a little alike"
    if usual:
        return "alike, and both are usual"
    return "very alike" if similarity >= 0.88 else "alike"


@seeded
@given(st.dictionaries(words, st.sampled_from([1, 2, 3, 500]), min_size=2, max_size=8))
def test_word_levels(homes):
    values, counts = list(homes), np.array([*homes.values(), 0], np.int32)
    found = levels.word_levels(*with_outlines(values), counts, *all_pairs(len(values)))
    check(found, levels.WORDS, values, lambda a, b: word_level(a, b, homes))


@pytest.mark.parametrize("count", [1, 500])
def test_word_levels_where_outlines_settle_most_pairs(count):
    random, letters = np.random.default_rng(count), list("ABCDEFGHIJKLMNOP")
    values = sorted({"".join(["A", *random.choice(letters, n % 10)]) for n in range(150)})
    homes, pairs = np.full(len(values) + 1, count, np.int32), all_pairs(len(values))
    found = levels.word_levels(*with_outlines(values), homes, *pairs)
    check(found, levels.WORDS, values, lambda a, b: word_level(a, b, {a: count, b: count}))


def with_outlines(values):
    text = packed(pa.array(values))
    return *text, outlines(*text)


def code_level(a, b):
    if OSA.distance(a, b) < 2:
        return "the same" if a == b else "one slip apart"
    half = min(len(a) // 2, len(b) // 2, 4)
    return "the same first half" if half > 1 and a[:half] == b[:half] else "different"


@seeded
@given(st.lists(st.text("123", min_size=1, max_size=11), min_size=2, max_size=8, unique=True))
def test_code_levels(values):
    found = levels.code_levels(*packed(pa.array(values)), *all_pairs(len(values)))
    check(found, levels.CODES, values, code_level)


def date_level(a, b):
    known = [i for i in range(8) if "?" not in (a[i], b[i])]
    if len(known) < 2:
        return None
    wrong = [i for i in known if a[i] != b[i]]
    slips = sum(not (i and a[i - 1 : i + 1] == b[i] + b[i - 1]) for i in wrong)
    if not wrong:
        return "the same" if a == b else "the same as far as known"
    if known == [0, 1, 2, 3] and (gap := abs(int(a[:4]) - int(b[:4]))) <= 10:
        apart = {1: "a year", 2: "2 years"}.get(
            gap, "3 to 5 years" if gap <= 5 else "6 to 10 years"
        )
        return f"{apart} apart, and no day to compare"
    if len(known) >= 6 and (slips == 1 or a == b[:4] + b[6:] + b[4:6]):
        return "one slip apart"
    if len(known) == 8 and slips == 2:
        return "two slips apart"
    if "?" in a[:4] + b[:4]:
        return "different"
    years = abs(int(a[:4]) - int(b[:4]))
    return "the same year" if not years else "within three years" if years <= 3 else "different"


parts = st.sampled_from(["01", "02", "10", "11", "12", "??"])
dates = st.tuples(st.sampled_from(["1959", "1961", "1962", "1968", "1995"]), parts, parts).map(
    "".join
)


@seeded
@given(st.lists(dates, min_size=2, max_size=8, unique=True))
def test_date_levels(values):
    digits = levels.date_digits(*packed(pa.array(values)))
    check(levels.date_levels(digits, *all_pairs(len(values))), levels.DATES, values, date_level)


def first_name_level(census, survey):
    """The level of two people's first names, given as "first middle last". BILL is WILLIAM."""
    values = sorted({"BILL", "WILLIAM", *census.split(), *survey.split()})
    codes = [[values.index(name) for name in person.split()] for person in (census, survey)]
    names = np.array(codes, np.int32).T.reshape(3, 2, 1).copy()
    text, homes = with_outlines(values), np.full(len(values) + 1, 5, np.int32)
    found = np.array([levels.word_levels(*text, homes, *part) for part in names])
    starts = np.cumsum([0, *(name in ("BILL", "WILLIAM") for name in values)])
    nicknames = np.array([values.index("WILLIAM"), values.index("BILL")], np.int32)
    levels.refine_first_names(found, names, *text, starts, nicknames)
    return levels.FIRST_NAMES[found[0, 0]].label


def test_first_names_are_explained_by_nicknames_and_by_the_other_names():
    expected = {
        "WILLIAM OTTO KRUG": "the same",
        "BILL OTTO KRUG": "a nickname or translation",
        "KRUG OTTO WILLIAM": "exchanged with the last name",
        "KRUG OTTO SENDEZ": "one name is in the other's place",
        "OTTO WILLIAM KRUG": "exchanged with the middle name",
        "ZED W KRUG": "fits the other's middle name",
        "ZED OTTO KRUG": "different",
    }
    assert {name: first_name_level("WILLIAM OTTO KRUG", name) for name in expected} == expected
