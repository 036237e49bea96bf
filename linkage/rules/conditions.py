"""Which pairs each rule fires on, and the pairs that a rule finds for itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from linkage.blocking.blocks import Blocks, block, candidates
from linkage.core.arrays import Flags, Floats, Ints, Rows
from linkage.core.columns import Column
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.sides import BySide, Side, Sided
from linkage.reading import SourceTable
from linkage.rules.values import read_spans
from linkage.spec import Pass, Rule, Spec

MOST_PAIRS_OF_A_VALUE = 100
"""A value that joins more pairs than this identifies nobody: it is a dummy, such as 9999."""
COUNTED_RECORDS = 20_000


@dataclass(frozen=True)
class Condition(Sided[Floats]):
    """A rule, and the (2, rows) spans of its column in each file, by input row."""

    rule: Rule
    census: Floats
    survey: Floats

    @property
    def finds_pairs(self) -> bool:
        """Whether the rule has pairs of its own. The others hold for a large share of all pairs."""
        return self.rule.test == "same" and self.rule.then != "never"

    def holds(self, census: Rows, survey: Rows) -> Flags:
        (least, greatest), (from_, to) = self.census[:, census], self.survey[:, survey]
        match self.rule.test:
            case "same":
                return (least == from_) & (greatest == to)
            case "different":
                return (greatest < from_) | (least > to)
            case "before":
                return greatest < from_
            case "after":
                return least > to


def read_conditions(
    tables: BySide[SourceTable], spec: Spec, standard: Mapping[str, Column]
) -> tuple[tuple[Condition, ...], list[str]]:
    """The spec's rules, ready to apply, and notes on them. For `standard`, see `read_spans`."""
    conditions, notes = [], []
    for rule in spec.rules:
        spans = read_spans(rule, tables, spec, standard)
        if rule.then == "link" and rule.test == "same":
            dummies = _too_common(spans.survey[0], _same_value(spans.census[0], spans.survey[0]))
            spans.survey[:, dummies] = np.nan
            if dummies.any():
                notes.append(
                    f"The rule “{rule}” passes over {dummies.sum():,} survey records, whose value "
                    "is shared by too many records to identify anyone."
                )
        conditions.append(Condition(rule, spans.census, spans.survey))
    return tuple(conditions), notes


def known_to_rules(conditions: Sequence[Condition], side: Side, size: int) -> Flags:
    """The input rows with a value of their own, by which a rule could find their match."""
    known = np.zeros(size, bool)
    for condition in conditions:
        if condition.finds_pairs:
            values = condition[side][0]
            _, value, counts = np.unique(values, return_inverse=True, return_counts=True)
            known |= (counts[value] == 1) & ~np.isnan(values)
    return known


def _same_value(census: Floats, survey: Floats) -> Blocks:
    order = np.argsort(census).astype(np.int32)
    start, end = (np.searchsorted(census[order], survey, side) for side in ("left", "right"))
    size = np.where(np.isnan(survey), 0, end - start)
    return Blocks(order, start.astype(np.int32), size.astype(np.int32))


def _too_common(survey: Floats, blocks: Blocks) -> Flags:
    _, value, counts = np.unique(survey, return_inverse=True, return_counts=True)
    return counts[value] * blocks.size > MOST_PAIRS_OF_A_VALUE


def found_by_rules(conditions: Sequence[Condition], records: Records) -> Pairs:
    """The pairs that share a value which a rule links or reviews, whatever the blocking passes."""
    found = [Pairs.of(np.empty(0, int), np.empty(0, int))]
    everyone = np.arange(len(records.survey), dtype=np.int32)
    for condition in conditions:
        if condition.finds_pairs:
            survey = condition.survey[0, records.survey.rows]
            blocks = _same_value(condition.census[0, records.census.rows], survey)
            blocks.size[_too_common(survey, blocks)] = 0
            for chunk in candidates([blocks], everyone, len(records.census)):
                holds = fired([condition], records, chunk) > 0
                found.append(Pairs.of(chunk.census[holds], chunk.survey[holds]))
    return merge(found)


def fired(conditions: Sequence[Condition], records: Records, pairs: Pairs) -> Ints:
    """An int32 for each pair, with bit n set if the nth rule fires on it."""
    bits = np.zeros(len(pairs), np.int32)
    for number, condition in enumerate(conditions):
        rows = records.census.rows[pairs.census], records.survey.rows[pairs.survey]
        bits |= condition.holds(*rows).astype(np.int32) << number
    return bits


def count_pairs(
    conditions: Sequence[Condition], records: Records, passes: Sequence[Pass]
) -> tuple[int, ...]:
    """How many pairs each rule fires on, among its own and those of the ordinary passes.

    In a large survey, the passes' pairs are counted for a sample and scaled up.
    """
    if not conditions:
        return ()
    survey = records.sample(COUNTED_RECORDS)
    blocks = [block(records, each.keys, survey=survey) for each in passes if not each.leftover]
    own = [found_by_rules([condition], records) for condition in conditions]
    others = np.zeros(len(conditions))
    for chunk in candidates(blocks, survey, len(records.census)):
        for number, condition in enumerate(conditions):
            hits = chunk.take(fired([condition], records, chunk) > 0)
            others[number] += np.sum(own[number].locate(hits) < 0)
    others *= len(records.survey) / len(survey)
    return tuple(len(pairs) + round(more) for pairs, more in zip(own, others, strict=True))
