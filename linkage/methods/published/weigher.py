"""A strategy's fitted weights: weighing pairs with them, and showing them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from linkage.core.arrays import MISSING, Floats, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.methods.published.agreement import Comparer, rounded
from linkage.results import Level, Term


@dataclass(frozen=True)
class Joint:
    """Corrections, (3,) * len(fields), for fields that do not agree independently."""

    fields: tuple[int, ...]
    corrections: Floats


@dataclass(frozen=True)
class StrategyWeigher:
    """(fields,) chances of agreement, and weights for agreeing and disagreeing.

    `by_name` has, for a name field, the agreement weight of each value, NaN unless both files
    have it, and a last NaN for a blank.
    """

    comparer: Comparer
    m: Floats
    u: Floats
    agree: Floats
    disagree: Floats
    by_name: dict[str, Floats]
    joints: tuple[Joint, ...]
    fixed_points: bool

    @property
    def floor(self) -> float:
        """The weight below which pairs are dropped: lower than any LOWER that is likely to be set.

        Fixed points span a narrower range than estimated weights do.
        """
        return -4.5 if self.fixed_points else -10.0

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        weight = np.zeros(len(pairs))
        for _, part in self._parts(records, pairs):
            weight += part
        return pairs.having(weight=weight)

    def evidence(self, records: Records, pairs: Pairs) -> Floats:
        """The log of m over u for weighed pairs. Fixed points and frequency weights are less."""
        if not (self.fixed_points or self.by_name):
            return pairs.weight
        agree, disagree = log_ratios(self.m, self.u)
        plain = replace(self, agree=agree, disagree=disagree, by_name={})
        return plain.weigh(records, pairs).weight

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        credits, parts = np.array(list(self._parts(records, pairs))).transpose(1, 2, 0)
        levels = np.select([credits == 1, credits > 0, credits == 0], range(3), MISSING)
        return levels, np.ascontiguousarray(parts)

    def _parts(self, records: Records, pairs: Pairs) -> Iterator[tuple[Floats, Floats]]:
        """Each term's credit and its part of the weight."""
        agreements = {}
        for place, field in enumerate(self.comparer.fields):
            credit = self.comparer.credit(records, field, pairs)
            agree = self.agree[place]
            if field.name in self.by_name:
                column, weights = records.columns[field.column], self.by_name[field.name]
                # Of two spellings, the commoner sets the weight.
                either = np.fmin(
                    weights[column.census[pairs.census]], weights[column.survey[pairs.survey]]
                )
                agree = np.where(np.isnan(either), agree, either)
            part = self.disagree[place] + credit * (agree - self.disagree[place])
            part[np.isnan(part)] = 0
            if any(place in joint.fields for joint in self.joints):
                agreements[place] = rounded(credit)
            yield credit, part
        for joint in self.joints:
            cells = tuple(agreements[place] for place in joint.fields)
            yield np.full(len(pairs), np.nan), joint.corrections[cells]

    def terms(self) -> tuple[Term, ...]:
        terms = []
        for place, field in enumerate(self.comparer.fields):
            m, u = float(self.m[place]), float(self.u[place])
            agree, disagree = float(self.agree[place]), float(self.disagree[place])
            words = "agrees, by how rare the name is" if field.name in self.by_name else "agrees"
            if field.tolerance:
                words = f"agrees within {field.tolerance}"
            levels = [
                Level(words, agree, m, u),
                Level("similar: between the two", (agree + disagree) / 2),
                Level("disagrees", disagree, 1 - m, 1 - u),
            ]
            terms.append(Term(field.name, field.label, tuple(levels)))
        for joint in self.joints:
            together = ", ".join(self.comparer.fields[place].label for place in joint.fields)
            terms.append(Term("joint", f"dependence among {together}"))
        return tuple(terms)


def log_ratios(m: Floats, u: Floats) -> tuple[Floats, Floats]:
    """Fellegi and Sunter's weights for agreeing and for disagreeing."""
    return np.log(m / u), np.log((1 - m) / (1 - u))
