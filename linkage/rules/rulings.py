"""What the rules make of each pair, and how that joins the model's judgement.

A method is told the sure answers before it weighs rivals, so a record that a rule links is taken,
and one that a rule bars from its best candidate is free for the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkage.blocking.weighing import Weigher
from linkage.core.arrays import Flags, Ints
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.deciding.rule import Ruling
from linkage.rules.conditions import Condition, fired, found_by_rules

PLAUSIBLE = 0.1
"""A rule that finds no pairs of its own acts on those that the model thinks this probable."""


@dataclass(frozen=True)
class Rulebook:
    """A run's rules, applied to its records."""

    conditions: Sequence[Condition]
    records: Records

    @cached_property
    def found(self) -> Pairs:
        return found_by_rules(self.conditions, self.records)

    @cached_property
    def links(self) -> Pairs:
        """The pairs that the rules link, with no conflict."""
        bits = fired(self.conditions, self.records, self.found)
        linked = self._any(bits, "link")
        alone = self.found.busiest(linked) == 1
        return self.found.take(linked & alone & ~self._any(bits, "never", "review"))

    def with_found(self, weigher: Weigher, pairs: Pairs) -> Pairs:
        """Merged and weighed pairs, with those that only a rule finds."""
        new = self.found.take(pairs.locate(self.found) < 0) if len(self.found) else self.found
        return merge([pairs, weigher.weigh(self.records, new)]) if len(new) else pairs

    def answers(self, pairs: Pairs) -> Ints:
        """1 for a pair that the rules link, -1 for its rivals and for a barred pair, else 0."""
        known = np.zeros(len(pairs), np.int8)
        if self.conditions:
            bits = fired(self.conditions, self.records, pairs)
            known[self._any(bits, "never") & ~self._any(bits, "link", "review")] = -1
            known[np.isin(pairs.census, self.links.census)] = -1
            known[np.isin(pairs.survey, self.links.survey)] = -1
            known[self.links.locate(pairs) >= 0] = 1
        return known

    def wanted(self, pairs: Pairs) -> Flags:
        """The pairs that a rule found."""
        return self.found.locate(pairs) >= 0

    def overrule(self, pairs: Pairs) -> Pairs:
        """Resolved pairs with the rules' last word, and the facts `ruling` and `rules`.

        Weights stay the model's. A rule is taken to be right, so its probability is 1 or 0.
        """
        bits = fired(self.conditions, self.records, pairs)
        if not self.conditions:
            return pairs.having(ruling=bits.astype(np.int8), rules=bits)
        facts, known = pairs.facts, self.answers(pairs)
        link, never, review = (self._any(bits, then) for then in ("link", "never", "review"))
        assigned = facts["assigned"] & (known == 0) | (known > 0)
        tied = facts["needs_review"] & (known == 0)
        acted_on = (assigned | tied) & (facts["probability"] > PLAUSIBLE)
        acted_on |= self.wanted(pairs)
        link &= acted_on
        conflict = (link.astype(int) + never + review > 1) | link & (pairs.busiest(link) > 1)
        conflict &= acted_on | assigned
        conflict |= link & ~assigned
        conflict &= known <= 0
        ruling = np.select(
            [conflict, link, review & (acted_on | assigned), never],
            [Ruling.CONFLICT, Ruling.LINK, Ruling.REVIEW, Ruling.NEVER],
        ).astype(np.int8)
        linked = ruling == Ruling.LINK
        tied &= pairs.busiest(linked) == 0
        return pairs.having(
            ruling=ruling,
            rules=bits * (ruling > 0),
            assigned=assigned,
            needs_review=tied | acted_on & (ruling >= Ruling.REVIEW),
            probability=np.where(linked, 1.0, facts["probability"] * (known >= 0)),
        )

    def notes(self, pairs: Pairs) -> tuple[str, ...]:
        """What each rule did to the pairs that `overrule` gave."""
        ruling, notes = pairs.facts["ruling"], []
        for number, condition in enumerate(self.conditions):
            own = ruling[pairs.facts["rules"] >> number & 1 > 0]
            conflicts = int(np.sum(own == Ruling.CONFLICT))
            note = f"The rule “{condition.rule}” applies to {len(own):,} of the pairs kept."
            notes.append(
                note + f" Conflicts send {conflicts:,} of them to clerks." * (conflicts > 0)
            )
        return tuple(notes)

    def _any(self, bits: Ints, *actions: str) -> Flags:
        """Whether a rule with one of these actions is among those that fired."""
        chosen = sum(1 << n for n, each in enumerate(self.conditions) if each.rule.then in actions)
        return bits & chosen > 0
