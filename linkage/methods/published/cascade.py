"""The cascade of Denman and Fortier-Shultz (2019): match on keys, then grade the names.

The report has verdicts, not weights. Points stand in for them, so that the usual cutoffs give
its verdicts: a link needs probable names and a confirming field, and a probable non-match of
either name is a non-link.
"""

from typing import ClassVar, Self

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.blocking.keys import describe, key_values, label
from linkage.core.arrays import MISSING, Flags, Floats, Ints, packed
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.deciding.cutoffs import probability_of
from linkage.methods.model import Known
from linkage.methods.published import cascade_passes
from linkage.methods.published.calibration import model_log_odds
from linkage.methods.published.patterns import AGREE, DISAGREE
from linkage.methods.published.weigher import StrategyWeigher
from linkage.methods.published.weighting import fit_weigher
from linkage.names.codes import DIFFERENT, suggest_codes
from linkage.names.grades import Grade, grade_names
from linkage.names.texts import NAME_PARTS, NamePart
from linkage.published_settings import PublishedSettings
from linkage.results import Cutoffs, Fit, Level, Term
from linkage.spec import Pass, Spec

GRADE_POINTS = {
    Grade.MISSING: 3,
    Grade.IDENTICAL: 10,
    Grade.PROBABLE_MATCH: 9,
    Grade.POSSIBLE_MATCH: 5,
    Grade.UNDECIDED: 3,
    Grade.POSSIBLE_NONMATCH: 1,
    Grade.PROBABLE_NONMATCH: -15,
}
KNOWN_VARIANT = len(Grade)
NAME_LEVELS = (
    *(Level(grade.label, GRADE_POINTS[grade]) for grade in Grade),
    Level("unlike, but a nickname, translation or part of the name", 3),
)
DISAGREEING = -4
CHECK_LEVELS = (Level("disagrees", DISAGREEING), Level("agrees", 0))
CONFIRMED_LEVELS = (Level("nothing but the names agrees", DISAGREEING), Level("confirmed", 0))


class CascadeModel(msgspec.Struct, frozen=True):
    """The cascade. `checks` are columns that must not disagree; `weigher` gives probabilities."""

    parts: tuple[NamePart, ...]
    checks: tuple[str, ...]
    passes: tuple[Pass, ...]
    age_tolerance: int
    weigher: StrategyWeigher = msgspec.field(name="scale")

    floor: ClassVar[float] = -20.0

    @classmethod
    def propose_passes(cls, records: Records, spec: Spec) -> tuple[Pass, ...]:
        return cascade_passes.propose_passes(records)

    @classmethod
    def fit(cls, records: Records, spec: Spec, labels: Pairs) -> Self:
        known = records.columns
        parts = tuple(part for part in NAME_PARTS if f"{part}_name" in known)
        born = [name for name in ("birth_date", "age") if name in known][:1]
        home = [name for name in ("house_number", "phone", "postcode") if name in known][:1]
        checks = born + cascade_passes.identifiers(records) or home
        plain = msgspec.structs.replace(spec, method="param2", published=PublishedSettings())
        weigher = fit_weigher(records, plain, labels)[0]
        return cls(parts, tuple(checks), spec.passes, spec.published.age_tolerance, weigher)

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        levels, points = self.explain(records, pairs)
        names, checks = np.split(levels[:, 1:], [len(self.parts)], axis=1)
        probable = np.isin(names, [Grade.IDENTICAL, Grade.PROBABLE_MATCH]).all(axis=1)
        contradicted = probable & (checks[:, : len(self.checks)] == DISAGREE).any(axis=1)
        return pairs.having(weight=points.sum(axis=1), contradicted=contradicted)

    def settled(self, pairs: Pairs) -> Flags:
        return pairs.weight > self._cutoffs.upper

    def resolve(self, records: Records, pairs: Pairs, known: Known) -> Pairs:
        plausible = (pairs.weight >= self._cutoffs.lower) & (known.answers(pairs) >= 0)
        assigned, conflict = cascade_passes.take_in_turn(pairs, plausible, self.settled(pairs))
        shown = assigned | conflict
        chance = np.zeros(len(pairs))
        chance[shown] = probability_of(
            model_log_odds(records, self.weigher.weigh(records, pairs.take(shown)))
        )
        return pairs.having(
            own_weight=pairs.weight,
            probability=chance / pairs.busiest(chance).clip(min=1),
            assigned=assigned,
            needs_review=conflict | (assigned & pairs.facts["contradicted"]),
        )

    def cutoffs(self, pairs: Pairs, spec: Spec) -> tuple[Cutoffs, tuple[str, ...]]:
        return self._cutoffs, ()

    @property
    def _cutoffs(self) -> Cutoffs:
        if not self.parts:
            # With no name to grade, nothing is a probable match: clerks see every pair.
            return Cutoffs(0, DISAGREEING * (len(self.checks) + 1))
        return Cutoffs(GRADE_POINTS[Grade.PROBABLE_MATCH] * len(self.parts) - 1, 0)

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        checks = [self._check(records, name, pairs) for name in self.checks]
        confirmed = [np.max(checks, axis=0) == AGREE] if checks else []
        names = [_name_levels(records, part, pairs) for part in self.parts]
        levels = np.column_stack([pairs.found_by, *names, *checks, *confirmed])
        points = [
            np.array([*(level.weight for level in term.levels), 0.0])[column]
            for term, column in zip(self.describe().terms, levels.T, strict=True)
        ]
        return levels, np.column_stack(points)

    def describe(self) -> Fit:
        terms = [
            Term("pass", "found by", tuple(Level(describe(each), 0) for each in self.passes)),
            *(Term(f"{part}_name", f"{part} name", NAME_LEVELS) for part in self.parts),
            *(Term(name, label(name), CHECK_LEVELS) for name in self.checks),
            *([Term("confirmed", "confirmation", CONFIRMED_LEVELS)] if self.checks else []),
        ]
        note = "The cascade's weights are points for its verdicts, not log odds."
        return Fit(terms=tuple(terms), notes=(note,))

    def _check(self, records: Records, name: str, pairs: Pairs) -> Ints:
        column = records.columns[name]
        census, survey = key_values(records, name, pairs.census, pairs.survey)
        agrees = np.abs(census - survey) <= (self.age_tolerance if name == "age" else 0)
        chars, starts = packed(column.values)
        if name == "birth_date":
            dates = chars[starts[0] : starts[-1]].reshape(-1, 8)
            unknown = (dates[census] == ord("?")) | (dates[survey] == ord("?"))
            agrees = ((dates[census] == dates[survey]) | unknown).all(axis=1)
        elif f"{name}:last4" in records.key_codes:
            # One file may hold only the end of an identifier that the other holds whole.
            ends, lengths = records.key_codes[f"{name}:last4"], np.diff(starts)
            agrees |= (ends[census] == ends[survey]) & (lengths[census] != lengths[survey])
        return np.where((census | survey) < 0, MISSING, agrees)


def _name_levels(records: Records, part: NamePart, pairs: Pairs) -> Ints:
    """Each pair's Grade, or KNOWN_VARIANT where a match-score code excuses unlike spellings."""
    column = records.columns[f"{part}_name"]
    census, survey = column.census[pairs.census], column.survey[pairs.survey]
    levels = np.where((census | survey) < 0, Grade.MISSING, Grade.IDENTICAL)
    rows = np.flatnonzero((levels == Grade.IDENTICAL) & (census != survey))
    # Standardising made spaces of the hyphens that mark a compound surname.
    a, b = (
        pc.replace_substring(column.values.take(side[rows]), " ", "-") for side in (census, survey)
    )
    grades = grade_names(a, b, part).grades
    unlike = grades == Grade.PROBABLE_NONMATCH
    codes = suggest_codes(a.filter(pa.array(unlike)), b.filter(pa.array(unlike)), part)
    grades[unlike] = np.where(codes == DIFFERENT, Grade.PROBABLE_NONMATCH, KNOWN_VARIANT)
    levels[rows] = grades
    return levels
