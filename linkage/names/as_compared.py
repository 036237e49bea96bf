"""Name grades for clerks: the published measures, applied to names as the engine compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags, Ints
from linkage.names.grades import MEASURES, Grade, NameGrades, grade_names
from linkage.names.texts import NAME_PARTS, NamePart
from linkage.standardise.coded import Coded, flags, strings
from linkage.standardise.reading import LONGEST_COMPARED, bounded
from linkage.standardise.spelling import Spelling, is_foreign
from linkage.standardise.text import plain_words
from linkage.strings.scripts import UNSPACED, script_of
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
    graded = _grade_typed(a.typed[part], b.typed[part], part)
    doubtful = (graded.grades > Grade.POSSIBLE_MATCH) | (graded.grades == Grade.MISSING)
    rows = np.flatnonzero(doubtful)
    if not len(rows):
        return graded

    def alike(ours: Names, theirs: Names, kind: NamePart = part) -> Flags:
        grades = _grade_typed(_taken(ours, rows), _taken(theirs, rows), kind).grades
        return (grades == Grade.IDENTICAL) | (grades == Grade.PROBABLE_MATCH)

    def regrade(chosen: Flags, grade: Grade, reason: Reason) -> None:
        graded.grades[rows[chosen]], graded.reasons[rows[chosen]] = grade, reason
        graded.measures[rows[chosen]] = 0

    # The weakest reason comes first, so that a stronger one takes its place.
    first, last = (alike(a.typed[x], b.typed[y], x) for x, y in (NAME_PARTS, NAME_PARTS[::-1]))
    regrade(first & last, Grade.POSSIBLE_MATCH, Reason.OTHER_ORDER)
    if part in a.standard and part in b.standard:
        standard = alike(a.standard[part], b.standard[part])
        regrade(standard, Grade.PROBABLE_MATCH, Reason.STANDARD_FORM)
        regrade(standard & first & last, Grade.PROBABLE_MATCH, Reason.OTHER_ORDER)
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


def _taken(names: Names, rows: Ints) -> pa.StringArray:
    return as_strings(names.take(rows) if hasattr(names, "take") else [names[row] for row in rows])


def _grade_typed(ours: Names, theirs: Names, part: NamePart) -> PairGrades:
    a, b = bounded(as_strings(ours)), bounded(as_strings(theirs))
    graded = grade_names(a, b, part)
    grades, measures, reasons = graded.grades, graded.measures, np.zeros(len(a), np.int8)
    foreign = np.flatnonzero((flags(is_foreign(a)) | flags(is_foreign(b))) & (grades > 0))
    found = [Coded.of(side.take(foreign)).map_each(script_of).rows() for side in (a, b)]
    kinds = Coded.of(pc.binary_join_element_wise(*found, " "))
    spelt_a, spelt_b = a, b
    for number, kind in enumerate(kinds.values.to_pylist()):
        rows = foreign[kinds.codes == number]
        x, y = _spelt_alike(a.take(rows), b.take(rows), "last_name")
        again = grade_names(x, y, part)
        grades[rows], measures[rows] = again.grades, again.measures
        if len(set(kind.split())) > 1:
            grades[rows[again.grades == Grade.IDENTICAL]] = Grade.PROBABLE_MATCH
            reasons[rows] = Reason.TWO_SCRIPTS
        chosen = pa.array(np.bincount(rows, minlength=len(a)) > 0)
        spelt_a = pc.replace_with_mask(spelt_a, chosen, x)
        spelt_b = pc.replace_with_mask(spelt_b, chosen, y)
    # Words that share a Latin spelling are told apart by a number, which is no slip of the pen.
    rows = np.flatnonzero(grades > Grade.IDENTICAL)
    x, y = spelt_a.take(rows), spelt_b.take(rows)
    bare = [rewrite(side, (r"([A-Z])\d+", r"\1")) for side in (x, y)]
    rows = rows[flags(pc.and_(pc.equal(*bare), pc.not_equal(x, y)))]
    grades[rows], measures[rows], reasons[rows] = Grade.POSSIBLE_MATCH, 0, Reason.SAME_SOUND
    return PairGrades(grades, measures, reasons)


def _spelt_alike(a: pa.StringArray, b: pa.StringArray, key: str) -> list[pa.StringArray]:
    """Two lists of names as the engine would spell them, if they were the two files."""
    sides = Coded.of(a), Coded.of(b)
    spelling = Spelling.of([{key: side} for side in sides])
    return [spelling.compared(spelling.in_latin(key, s).map(plain_words)).rows() for s in sides]
