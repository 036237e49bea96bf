"""Suggesting the match-score codes that Denman and Fortier-Shultz's (2019) reviewers assigned.

Distances cannot recover these codes, so the rules lean on tables of names. A suggestion is a
starting point for the clerk.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA

from linkage.core.arrays import Ints
from linkage.names.spelling import bearers, plain_consonants, plain_sounds, skeleton
from linkage.names.texts import NamePart, fold_name, fold_names
from linkage.standardise.names import PARTICLES, SUFFIXES
from linkage.standardise.nicknames import SPANISH_ENGLISH, root_nicknames
from linkage.strings.text import Names

IDENTICAL, DIFFERENT, BLANK, EXCHANGED = 1, 0, 88, 24
CODES: dict[NamePart, dict[int, str]] = {
    "first": {
        IDENTICAL: "identical",
        20: "small or common misspelling, or spacing",
        21: "near-identical Spanish and English forms",
        22: "suffix on one side",
        23: "middle name included on one side",
        EXCHANGED: "exchanged with the middle or last name",
        25: "nickname or diminutive",
        30: "same name, spelt quite differently",
        31: "Spanish and English equivalents",
        32: "similar but distinct names",
        33: "similar names of different gender",
        DIFFERENT: "clearly different",
        BLANK: "either is missing",
    },
    "last": {
        IDENTICAL: "identical, ignoring punctuation",
        21: "small misspelling, or parts reordered",
        22: "one part of a compound agrees, or suffix on one side",
        3: "uncertain, such as truncation",
        DIFFERENT: "clearly different",
        BLANK: "either is missing",
    },
}
"""Codes that start with 2 are probable matches, and with 3 possible ones."""

LONG = 7
"""From this length, two slips are still a small misspelling."""

_DIMINUTIVE = re.compile(r".?(Y|IE|I)|C?IT[AO]")


def suggest_code(
    a: str | None,
    b: str | None,
    part: NamePart,
    others_a: Sequence[str | None] = (),
    others_b: Sequence[str | None] = (),
) -> int:
    """The code for one pair. The others are each record's middle and last name."""
    a, b = fold_name(a), fold_name(b)
    code = _code(a, b, part)
    exchanged = a in map(fold_name, others_b) or b in map(fold_name, others_a)
    return EXCHANGED if part == "first" and exchanged and code not in (IDENTICAL, BLANK) else code


def suggest_codes(
    a: Names,
    b: Names,
    part: NamePart,
    others_a: Sequence[Names] = (),
    others_b: Sequence[Names] = (),
) -> Ints:
    """`suggest_code` row for row, as int8. Each of the others is a column."""
    pairs = pa.table({"a": fold_names(a), "b": fold_names(b)})
    blank = np.asarray(pc.or_(pc.equal(pairs["a"], ""), pc.equal(pairs["b"], "")))
    codes = np.where(blank, BLANK, IDENTICAL).astype(np.int8)
    rows = np.flatnonzero(~blank & np.asarray(pc.not_equal(pairs["a"], pairs["b"])))
    differing = (column.to_numpy().tolist() for column in pairs.take(rows).columns)
    different = zip(*differing, strict=True)
    codes[rows] = [_code(one, other, part) for one, other in different]
    if part == "first":
        judged = (codes != IDENTICAL) & (codes != BLANK)
        for names, others in ((pairs["a"], others_b), (pairs["b"], others_a)):
            for other in others:
                codes[judged & np.asarray(pc.equal(names, fold_names(other)))] = EXCHANGED
    return codes


@lru_cache(maxsize=2**17)
def _code(a: str, b: str, part: NamePart) -> int:
    if a != b and a.isalnum() and b.isalnum():  # Most names are one word, with no suffix to find.
        a, b = (a, b) if (len(a), a) < (len(b), b) else (b, a)
        return _surname_code(a, b, {a}, {b}) if part == "last" else _given_name_code(a, b)
    words_a, words_b = _words(a), _words(b)
    if not words_a or not words_b:
        return BLANK
    if "".join(words_a) == "".join(words_b):
        return IDENTICAL if part == "last" or a == b else 20
    (words_a, suffix_a), (words_b, suffix_b) = _without_suffix(words_a), _without_suffix(words_b)
    a, b = sorted(("".join(words_a), "".join(words_b)), key=lambda name: (len(name), name))
    if a == b:
        if suffix_a and suffix_b and suffix_a != suffix_b:
            return 32 if part == "first" else 3
        return 22
    if part == "last":
        return _surname_code(a, b, set(words_a), set(words_b))
    if set(words_a) < set(words_b) or set(words_b) < set(words_a):
        return 23
    if set(words_a) == set(words_b):
        return EXCHANGED
    return _given_name_code(a, b)


def _words(name: str) -> list[str]:
    return [name] if name.isalnum() else re.findall("[A-Z0-9]+", name.replace("'", ""))


def _without_suffix(words: list[str]) -> tuple[list[str], str | None]:
    suffix = SUFFIXES.get(words[-1]) if len(words) > 1 else None
    return words[:-1] if suffix else words, suffix


def _small_misspelling(shorter: str, edits: int) -> bool:
    return len(shorter) > 2 and edits <= 1 + (len(shorter) >= LONG)


def _surname_code(shorter: str, longer: str, words_a: set[str], words_b: set[str]) -> int:
    if words_a == words_b:
        return 21
    if {word for word in words_a & words_b if len(word) > 1} - PARTICLES:
        return 22
    if longer.startswith(shorter) and plain_consonants(shorter) != plain_consonants(longer):
        return 3 if len(shorter) > 2 else DIFFERENT
    edits = OSA.distance(shorter, longer)
    if _small_misspelling(shorter, edits):
        return 21
    if edits <= 3 and plain_sounds(shorter) == plain_sounds(longer):
        return 21
    close = edits <= min(3, (len(longer) - 1) // 2)
    return 3 if close or (len(shorter) > 3 and longer.endswith(shorter)) else DIFFERENT


def _given_name_code(shorter: str, longer: str) -> int:
    """The code for two different first names, by the first rule that applies."""
    edits = OSA.distance(shorter, longer)
    either_way = {(shorter, longer), (longer, shorter)}
    if either_way & SPANISH_ENGLISH:
        return 21 if _small_misspelling(shorter, edits) else 31
    sexes = {bearers().get(shorter), bearers().get(longer)}
    both_known = None not in sexes
    same_stem = edits <= 2 and longer.startswith(shorter[: max(3, len(shorter) - 2)])
    if sexes == {"male", "female"} and (edits == 1 or same_stem):
        return 33
    if edits <= 4 and plain_consonants(shorter) == plain_consonants(longer):
        return 20 if edits <= 2 and shorter[0] == longer[0] else 30
    if edits == 1 and sorted(shorter[1:]) == sorted(longer[1:]) and shorter[0] == longer[0]:
        return 20
    if edits <= 4 and plain_sounds(shorter) == plain_sounds(longer):
        return 30 if both_known or edits > 1 else 20
    if both_known and len(shorter) > 3 and _spanish_ending(shorter, longer, sexes):
        return 21
    if either_way & root_nicknames() or _shortened(shorter, longer, both_known):
        return 25
    if edits > 1 and shorter[:4] == longer[:4] and skeleton(shorter) == skeleton(longer):
        return 30
    if both_known:
        return 32 if edits == 1 or (edits == 2 and len(shorter) > 3) else DIFFERENT
    if _small_misspelling(shorter, edits):
        return 20
    return 30 if edits == 2 and len(shorter) > 3 else DIFFERENT


def _spanish_ending(shorter: str, longer: str, sexes: set[str | None]) -> bool:
    """Whether two names differ just by a Spanish ending: A for E, or an added O."""
    if sexes == {"female"}:
        return shorter[:-1] == longer[:-1] and {shorter[-1], longer[-1]} == {"A", "E"}
    return sexes == {"male"} and longer == shorter + "O"


def _shortened(shorter: str, longer: str, both_known: bool) -> bool:
    """An initial, the start of a name as a name itself, or a name with a pet ending."""
    if not longer.startswith(shorter):
        return False
    ending = longer.removeprefix(shorter)
    is_name = len(shorter) > 2 and shorter in bearers()
    return (
        len(shorter) == 1
        or (is_name and _DIMINUTIVE.fullmatch(ending) is not None)
        or (len(shorter) > 2 and len(ending) > 1 and (both_known or longer in bearers()))
    )
