"""The merges that the model may not settle alone, and those that it may not dismiss.

Where a file has few copies, its twins, juniors and namesakes can be as many, and EM may learn
that copies often differ in first name or birth. So there, such a merge is at most doubtful.
"""

from collections.abc import Callable

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.duplicates.weigher import SAME_HOUSEHOLD, CopyWeigher
from linkage.methods.household.comparisons import compare
from linkage.methods.household.fitting import FEW_MATCHES
from linkage.methods.household.levels import DATES, SAME, TWO_NAMES, Closeness
from linkage.methods.household.support import Support
from linkage.spec import Role

MOST_DOUBTFUL = 2.0  # These log odds are below any UPPER that a run proposes.
SMALL = 1_000  # In fewer records, the copies themselves pass for what housemates are like.
PLAINLY_ONE = 12.0  # The least log odds of two rows of a small file that are the same throughout.
YEARS_APART = [level.label for level in DATES].index("different")


class _Agreement:
    """How closely some pairs agree on each field."""

    def __init__(self, records: Records, weigher: CopyWeigher, pairs: Pairs) -> None:
        comparisons, self.size = weigher.household.comparisons, len(pairs)
        levels = compare(records, comparisons, pairs).levels
        rows = list(zip(comparisons.each, levels, strict=True))
        self.levels = {each.name: row for each, row in rows}
        self.closeness = {each.name: each.closeness[row] for each, row in rows}

    def at_level(self, name: str, level: int) -> Flags:
        return np.full(self.size, self.levels.get(name) == level)

    def agrees(self, name: str) -> Flags:
        return np.full(self.size, self.closeness.get(name) == Closeness.AGREE)

    def differs(self, name: str) -> Flags:
        return np.full(self.size, self.closeness.get(name) == Closeness.DIFFER)


def held_back(
    records: Records,
    weigher: CopyWeigher,
    pairs: Pairs,
    unproven: Flags,
    borne_out: Callable[[str, Ints], Flags] | None = None,
) -> Floats:
    """The pairs' weights, made doubtful where they differ as two people would.

    A conflict counts in the `unproven` pairs. Between housemates it is also no slip where
    `borne_out` says, for the field and some of the pairs, that two records have each side's value.
    None counts if an identifier agrees, or other members of two households do.
    """
    weight, level = pairs.weight.copy(), pairs.facts["support"]
    vouched = (level == Support.ONE) | (level == Support.SEVERAL)
    open_to_doubt = unproven | (level == SAME_HOUSEHOLD) if borne_out else unproven
    likely = np.flatnonzero((weight > 1) & ~vouched & open_to_doubt)
    if not len(likely):
        return weight
    seen = _Agreement(records, weigher, Pairs.of(pairs.census[likely], pairs.survey[likely]))
    at_home = level[likely] == SAME_HOUSEHOLD
    one_name = seen.at_level("first_name", SAME)
    # Twins may have rhyming names, and housemates of one name are not born close together.
    rhyming = at_home & seen.at_level("first_name", TWO_NAMES)
    slip = at_home & one_name & ~seen.at_level("birth_date", YEARS_APART)
    conflicts = {
        "first_name": seen.differs("first_name") | rhyming,
        "last_name": seen.differs("last_name") & ~at_home & ~seen.agrees("first_name"),
        "sex": seen.differs("sex") & ~one_name,
        "birth_date": seen.differs("birth_date") & ~slip,
        "age": seen.differs("age") & ~seen.agrees("birth_date"),
        "suffix": seen.differs("suffix"),
    }
    if weigher.in_link and weigher.copied * weigher.size < 2 * FEW_MATCHES:
        # So few copies at other homes may all be namesakes, whom the other file can tell apart.
        for name in ("postcode", "street"):
            conflicts[name] = seen.differs(name) & ~at_home
    held = np.zeros(len(likely), bool)
    for name, conflict in conflicts.items():
        held |= conflict & unproven[likely]
        if borne_out and (rest := conflict & ~held).any():
            held[rest] = borne_out(name, likely[rest])
    for name, column in records.columns.items():
        if column.role == Role.IDENTIFIER:
            held &= ~seen.agrees(name)
    # They keep their order, so that a lower UPPER takes the likeliest first.
    weight[likely[held]] = MOST_DOUBTFUL - 1 / weight[likely[held]]
    return weight


def held_up(records: Records, weigher: CopyWeigher, pairs: Pairs, weight: Floats) -> Floats:
    """In a small file, the weights with equal rows sure, and the same name and birth doubtful.

    A link leaves these to its clerks, who also see the other file.
    """
    if weigher.size >= SMALL or weigher.in_link:
        return weight
    seen = _Agreement(records, weigher, pairs)
    named = seen.agrees("first_name") & seen.agrees("last_name")
    born = seen.agrees("birth_date")
    equal = named & (born | seen.agrees("age")) & seen.agrees("street")
    for column in records.columns.values():
        equal &= column.census[pairs.census] == column.survey[pairs.survey]
    least = np.select([equal, named & born], [PLAINLY_ONE, 0], -np.inf)
    return np.maximum(weight, least).astype(np.float32)
