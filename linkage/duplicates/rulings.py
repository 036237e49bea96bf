"""The spec's rules, for two records of one file. A rule fires if it holds in either order."""

from collections.abc import Sequence

import numpy as np

from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.deciding.cutoffs import weight_at
from linkage.deciding.rule import Ruling
from linkage.rules.conditions import Condition, fired
from linkage.rules.rulings import PLAUSIBLE


def ruled(conditions: Sequence[Condition], itself: Records, pairs: Pairs) -> Pairs:
    """Supported pairs with the facts `ruling`, `rules` and `needs_review`, and none `assigned`."""
    bits = fired(conditions, itself, pairs)
    bits |= fired(conditions, itself, Pairs(pairs.survey, pairs.census, pairs.found_by))
    link, never, review = (
        bits & sum(1 << n for n, each in enumerate(conditions) if each.rule.then == then) > 0
        for then in ("link", "never", "review")
    )
    found = bits & sum(1 << n for n, each in enumerate(conditions) if each.finds_pairs) > 0
    acted_on = found | (pairs.facts["own_weight"] > weight_at(PLAUSIBLE))
    link, review = link & acted_on, review & acted_on
    ruling = np.select(
        [link.astype(int) + never + review > 1, link, review, never],
        [Ruling.CONFLICT, Ruling.LINK, Ruling.REVIEW, Ruling.NEVER],
    ).astype(np.int8)
    return pairs.having(
        ruling=ruling,
        rules=bits * (ruling > 0),
        needs_review=ruling >= Ruling.REVIEW,
        assigned=np.zeros(len(pairs), bool),
    )
