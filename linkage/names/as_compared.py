"""Name grades for clerks: the published measures, applied to names as the engine compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags, Ints
from linkage.names.grades import MEASURES, Grade, NameGrades, grade_names
from linkage.names.texts import NamePart
from linkage.standardise.coded import Coded, flags, is_filled, strings
from linkage.standardise.reading import LONGEST_COMPARED, bounded
from linkage.standardise.spelling import Spelling, is_foreign
from linkage.standardise.text import plain_words
from linkage.strings.scripts import UNSPACED, Script, script_of, sound
from linkage.strings.text import Names, as_strings, rewrite


class Reason(IntEnum):
    """Why a grade is not simply that of the two spellings."""

    NONE = 0
    TWO_SCRIPTS = 1
    SAME_SOUND = 2
    STANDARD_FORM = 3
    OTHER_NAME = 4
    OTHER_ORDER = 5


REASONS = {
    Reason.TWO_SCRIPTS: "compared by sound, across two scripts",
    Reason.SAME_SOUND: "written differently, though alike in Latin letters",
    Reason.STANDARD_FORM: "alike once order, titles and spelling are allowed for",
    Reason.OTHER_NAME: "agrees with a birth name or alias",
    Reason.OTHER_ORDER: "first and last name are in the other order",
}


@dataclass(frozen=True)
class Named:
    """One side of some pairs: names as typed, as standardised, and in any further columns."""

    typed: Mapping[NamePart, Names]
    standard: Mapping[NamePart, Names] = field(default_factory=dict)
    others: Mapping[NamePart, Sequence[Names]] = field(default_factory=dict)


@dataclass(frozen=True)
class PairGrades(NameGrades):
    """As NameGrades, with each pair's Reason."""

    reasons: Ints

    def in_words(self, pair: int) -> list[str]:
        """One pair's reason, or else the measures that fired."""
        if reason := REASONS.get(Reason(self.reasons[pair])):
            return [reason]
        return [
            words for bit, words in enumerate(MEASURES.values()) if self.measures[pair] >> bit & 1
        ]


def grade_pairs(a: Named, b: Named, part: NamePart) -> PairGrades:
    """Grade one part of each pair's names, by the best agreement that the engine would count."""
    graded = grade_typed(a.typed[part], b.typed[part], part)
    doubtful = (graded.grades > Grade.POSSIBLE_MATCH) | (graded.grades == Grade.MISSING)
    rows = np.flatnonzero(doubtful)
    if not len(rows):
        return graded

    def alike(ours: Names, theirs: Names, kind: NamePart = part) -> Flags:
        grades = grade_typed(_taken(ours, rows), _taken(theirs, rows), kind).grades
        return (grades == Grade.IDENTICAL) | (grades == Grade.PROBABLE_MATCH)

    def regrade(chosen: Flags, grade: Grade, reason: Reason) -> None:
        graded.grades[rows[chosen]], graded.reasons[rows[chosen]] = grade, reason
        graded.measures[rows[chosen]] = 0

    # The weakest reason comes first, so that a stronger one takes its place.
    swapped = alike(a.typed["first"], b.typed["last"], "first")
    if swapped.any():
        swapped &= alike(a.typed["last"], b.typed["first"], "last")
    regrade(swapped, Grade.POSSIBLE_MATCH, Reason.OTHER_ORDER)
    if part in a.standard and part in b.standard:
        standard = alike(a.standard[part], b.standard[part])
        regrade(standard, Grade.PROBABLE_MATCH, Reason.STANDARD_FORM)
        regrade(standard & swapped, Grade.PROBABLE_MATCH, Reason.OTHER_ORDER)
    ours, theirs = ([side.typed[part], *side.others.get(part, ())] for side in (a, b))
    for one, other in [(one, other) for one in ours for other in theirs][1:]:
        regrade(alike(one, other), Grade.PROBABLE_MATCH, Reason.OTHER_NAME)
    return graded


def words_found_in(name: str, other: str) -> list[str]:
    """The words of a name that the other has too, in whatever script or with whatever title."""
    words = name[:LONGEST_COMPARED].split()
    if script_of(name + other) == "latin" or not words:
        return []
    whole = _spelt_alike(strings([name]), strings([other]), "full_name")
    if len({"".join(sorted(side[0].as_py().split())) for side in whole}) == 1:
        return words
    ours, theirs = _spelt_alike(strings(words), strings([other] * len(words)), "last_name")
    known = theirs[0].as_py()
    by_syllable = script_of(name + other) in UNSPACED and script_of(name) != script_of(other)
    held = known if by_syllable else known.split()
    return [word for word, spelt in zip(words, ours.to_pylist(), strict=True) if spelt in held]


def spelt_for_codes(ours: Names, theirs: Names) -> tuple[pa.StringArray, pa.StringArray]:
    """Pairs of names as typed, or as the engine spells them if either has another script."""
    return _spelt_pairs(ours, theirs)[:2]


def spelt_for_search(query: str, across: Script | None) -> str:
    """A query with its words as the engine spells them, given the script that a run crosses."""
    if across is None and script_of(query) == "latin":
        return query
    typed = {"full_name": Coded.of(strings([query]))}
    spelling = replace(Spelling.of([typed, typed]), across=across)
    latin = spelling.in_latin("full_name", typed["full_name"]).map(plain_words)
    plain = latin.values[0].as_py().split()
    sounds = [sound(word, across) for word in plain if across and word.isalpha()]
    return " ".join(dict.fromkeys([*sounds, *plain]))


def _taken(names: Names, rows: Ints) -> pa.StringArray:
    return as_strings(names.take(rows) if hasattr(names, "take") else [names[row] for row in rows])


def grade_typed(ours: Names, theirs: Names, part: NamePart) -> PairGrades:
    """The published grades, but with names in other scripts spelt as the engine spells them."""
    a, b, crossing = _spelt_pairs(ours, theirs)
    graded = grade_names(a, b, part)
    grades, measures = graded.grades, graded.measures
    grades[crossing & (grades == Grade.IDENTICAL)] = Grade.PROBABLE_MATCH
    reasons = np.where(crossing, Reason.TWO_SCRIPTS, Reason.NONE).astype(np.int8)
    # Words that share a Latin spelling are told apart by a number, which is no slip of the pen.
    rows = np.flatnonzero(~crossing & (grades > Grade.IDENTICAL))
    if len(rows):
        bare = [rewrite(side.take(rows), (r"([A-Z])\d+\b", r"\1")) for side in (a, b)]
        rows = rows[flags(pc.equal(*bare))]
    grades[rows], measures[rows], reasons[rows] = Grade.POSSIBLE_MATCH, 0, Reason.SAME_SOUND
    return PairGrades(grades, measures, reasons)


def _spelt_pairs(ours: Names, theirs: Names) -> tuple[pa.StringArray, pa.StringArray, Flags]:
    """Both lists of names, respelt where either is in another script, and which pairs cross two."""
    a, b = bounded(as_strings(ours)), bounded(as_strings(theirs))
    foreign = (flags(is_foreign(a)) | flags(is_foreign(b))) & is_filled(a) & is_filled(b)
    rows, crossing = np.flatnonzero(foreign), np.zeros(len(a), bool)
    if not len(rows):
        return a, b, crossing
    found = [Coded.of(side.take(rows)).map_each(script_of).rows() for side in (a, b)]
    kinds = Coded.of(pc.binary_join_element_wise(*found, " "))
    for number, kind in enumerate(kinds.values.to_pylist()):
        chosen = np.bincount(rows[kinds.codes == number], minlength=len(a)) > 0
        x, y = _spelt_alike(a.filter(chosen), b.filter(chosen), "last_name")
        a, b = pc.replace_with_mask(a, chosen, x), pc.replace_with_mask(b, chosen, y)
        crossing[chosen] = len(set(kind.split())) > 1
    return a, b, crossing


def _spelt_alike(a: pa.StringArray, b: pa.StringArray, key: str) -> list[pa.StringArray]:
    """Two lists of names as the engine would spell them, if they were the two files."""
    sides = Coded.of(a), Coded.of(b)
    spelling = Spelling.of([{key: side} for side in sides])
    return [spelling.compared(spelling.in_latin(key, s).map(plain_words)).rows() for s in sides]
