"""The five-way grade of a pair of names, by the measures of Denman and Fortier-Shultz (2019)."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags, Ints
from linkage.names.texts import NamePart, fold_name, fold_names
from linkage.strings.text import Names

MEASURES = {
    "M1": "at most two letters added or dropped",
    "M2": "one name is the other with a part added",
    "M3": "one slip of the pen in names that are otherwise alike",
    "N1": "many more edits than the difference in length explains",
    "N2": "similar in length but unlike in spelling",
    "N3": "made of different letters",
    "N4": "no two letters in a row in common",
    "N5": "hardly any letters in common",
}
"""M measures speak for a match and N measures against. Each has a bit, in this order."""


class Grade(IntEnum):
    """The five verdicts, after the two kinds of pair that need none."""

    MISSING = 0
    IDENTICAL = 1
    PROBABLE_MATCH = 2
    POSSIBLE_MATCH = 3
    UNDECIDED = 4
    POSSIBLE_NONMATCH = 5
    PROBABLE_NONMATCH = 6

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ").replace("nonmatch", "non-match")

    def help(self, part: NamePart) -> str:
        """What the grade means, and how often it was wrong in its authors' confirmation sample."""
        if (self, part) not in _CHECKED:
            return _MEANINGS[self]
        wrong, checked = _CHECKED[self, part]
        return (
            f"{_MEANINGS[self]} In the report's own check, a {part} name graded {self.label} "
            f"was wrong {wrong} {'time' if wrong == 1 else 'times'} in {checked}."
        )


_MEANINGS = {
    Grade.MISSING: "One of the names is blank, so there is nothing to grade.",
    Grade.IDENTICAL: "The names are the same, apart from capitals and accents.",
    Grade.PROBABLE_MATCH: "The spellings are so close that they are very likely one name.",
    Grade.POSSIBLE_MATCH: "The spellings are close, but may be two different names.",
    Grade.UNDECIDED: "The spellings give no sign either way, or signs both ways.",
    Grade.POSSIBLE_NONMATCH: "The spellings differ, but may be two forms of one name.",
    Grade.PROBABLE_NONMATCH: "The spellings have very little in common.",
}
_CHECKED = {
    (Grade.PROBABLE_MATCH, "first"): (0, 23),
    (Grade.POSSIBLE_MATCH, "first"): (12, 28),
    (Grade.POSSIBLE_NONMATCH, "first"): (4, 31),
    (Grade.PROBABLE_NONMATCH, "first"): (0, 15),
    (Grade.PROBABLE_MATCH, "last"): (0, 23),
    (Grade.POSSIBLE_MATCH, "last"): (0, 3),
    (Grade.POSSIBLE_NONMATCH, "last"): (1, 9),
    (Grade.PROBABLE_NONMATCH, "last"): (0, 22),
}


@dataclass(frozen=True)
class NameGrade:
    """One pair's grade, and the keys of the MEASURES that fired."""

    grade: Grade
    measures: tuple[str, ...] = ()


@dataclass(frozen=True)
class NameGrades:
    """For each pair, its Grade (int8) and a bit for each of the MEASURES that fired (uint8)."""

    grades: Ints
    measures: Ints

    def labels(self) -> pa.StringArray:
        return pa.array([grade.label for grade in Grade]).take(self.grades)

    def measure_labels(self) -> pa.StringArray:
        """The measures that fired, such as `M1 M3`."""
        every_mask = range(2 ** len(MEASURES))
        return pa.array([" ".join(_fired(mask)) for mask in every_mask]).take(self.measures)


def grade_name(a: str | None, b: str | None, part: NamePart) -> NameGrade:
    """Grade one pair of first or last names."""
    a, b = fold_name(a), fold_name(b)
    if not a or not b:
        return NameGrade(Grade.MISSING)
    if a == b:
        return NameGrade(Grade.IDENTICAL)
    graded = _grade_different(pa.array([a], pa.string()), pa.array([b], pa.string()), part)
    return NameGrade(Grade(graded.grades[0]), _fired(graded.measures[0]))


def grade_names(a: Names, b: Names, part: NamePart) -> NameGrades:
    """Grade pairs of first or last names, row for row."""
    from linkage.strings.distances import in_chunks

    chunks = in_chunks(lambda a, b: _grade(a, b, part), fold_names(a), fold_names(b))
    return NameGrades(
        np.concatenate([chunk.grades for chunk in chunks]),
        np.concatenate([chunk.measures for chunk in chunks]),
    )


def _fired(mask: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(MEASURES) if mask >> bit & 1)


def _grade(a: pa.StringArray, b: pa.StringArray, part: NamePart) -> NameGrades:
    present = np.asarray(pc.and_(pc.not_equal(a, ""), pc.not_equal(b, "")))
    different = present & np.asarray(pc.not_equal(a, b))
    graded = _grade_different(a.filter(different), b.filter(different), part)
    grades = np.where(present, Grade.IDENTICAL, Grade.MISSING).astype(np.int8)
    measures = np.zeros(len(a), np.uint8)
    grades[different], measures[different] = graded.grades, graded.measures
    return NameGrades(grades, measures)


def _grade_different(a: pa.StringArray, b: pa.StringArray, part: NamePart) -> NameGrades:
    fired = _measures(a, b, part)
    for_match, against = fired[:3].any(axis=0), fired[3:].sum(axis=0)
    probable = fired[2]
    if part == "last":
        hyphenated = pc.or_(pc.match_substring(a, "-"), pc.match_substring(b, "-"))
        probable = probable | (fired[1] & np.asarray(hyphenated))
    grades = np.where(against >= 3, Grade.PROBABLE_NONMATCH, Grade.POSSIBLE_NONMATCH)
    grades[for_match] = Grade.POSSIBLE_MATCH
    grades[probable] = Grade.PROBABLE_MATCH
    grades[for_match == (against > 0)] = Grade.UNDECIDED
    return NameGrades(grades.astype(np.int8), np.packbits(fired, axis=0, bitorder="little")[0])


def _measures(a: pa.StringArray, b: pa.StringArray, part: NamePart) -> Flags:
    """Which of the MEASURES fire, as an (8, n) array. The report rounds before it tests."""
    # Pages import the grades for their labels alone, and should not wait for numba.
    from linkage.strings.distances import DISTANCES, measure

    rounded = measure(a, b).round(3)
    distance = dict(zip(DISTANCES, rounded, strict=True))
    gap = np.abs(pc.binary_length(a).to_numpy() - pc.binary_length(b).to_numpy())
    unexplained = np.array([distance["lcs"], distance["dl"], distance["qgram2"]]) - gap
    profiles = rounded[DISTANCES.index("cosine1") : DISTANCES.index("jaccard3") + 1]
    return np.array(
        [
            distance["lcs"] <= 2,
            (distance["lcs"] >= 3) & (distance["qgram2"] - gap <= 1),
            (distance["osa"] <= 1) & (distance["jw0"] <= 0.12),
            (unexplained >= 6).sum(axis=0) >= 2,
            (distance["jw10"] >= 0.3) & (gap <= 4),
            (distance["qgram1"] >= 5) & (gap <= 3)
            if part == "last"
            else distance["cosine1"] >= 0.75,
            (distance["lcs"] >= 4) & ((profiles == 1).sum(axis=0) >= 4),
            distance["jaccard1"] >= 0.8,
        ]
    )
