"""What keeps EM from mistaking one person's rows for relatives, where a file has many of them."""

from dataclasses import replace

import msgspec
import numpy as np

from linkage.blocking.blocks import block
from linkage.core.arrays import Flags, Positions
from linkage.core.hashes import scramble
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.core.sides import BySide
from linkage.methods.household.comparisons import Comparison, Comparisons, choose_comparisons
from linkage.methods.household.levels import Closeness
from linkage.methods.household.weights import Chances
from linkage.spec import Role

COUNTED = 2_000  # Enough records to show whether a file has many rows for each person.
FEW_COPIES = 0.05  # So many copies for each record do not make fields seem to depend on each other.
MOST_ALIKE = {Role.BIRTH_DATE: 0.05, Role.AGE: 0.3, Role.FIRST_NAME: 0.3, Role.IDENTIFIER: 0.5}
"""The most that housemates who are not one person agree on each of these, outside a crowd."""


def _telling(itself: Records) -> list[str]:
    """Columns on all of which hardly any two people agree."""
    columns = itself.columns
    keys: list[str] = [
        name for name in ("first_name", "last_name", "birth_date") if name in columns
    ]
    places = [name for name in ("age", "postcode", "street", "cluster") if name in columns]
    keys += places[: 2 * ("birth_date" not in keys)]
    return keys if len(keys) >= 3 else list(columns)


def plainly_one(itself: Records, pairs: Pairs) -> Flags:
    codes = [itself.columns[name].census for name in _telling(itself)]
    return np.all([(c[pairs.census] == c[pairs.survey]) & (c[pairs.census] >= 0) for c in codes], 0)


def plain_copies(itself: Records) -> float:
    """How many other records are plainly the same person as the average record."""
    sizes = block(itself, _telling(itself), survey=itself.sample(COUNTED)).size
    return float(np.mean(sizes[sizes > 0]) - 1) if sizes.any() else 0.0


def halves(itself: Records, share: float = 1.0) -> BySide[Positions]:
    """Two halves of the households, or a share of each, chosen by content."""
    file = itself.census
    draws = scramble(file.contents ^ np.arange(len(file.keys), dtype=np.uint64)) / 2.0**63
    draws = draws[file.household]
    return BySide(*(np.flatnonzero((draws >= half) & (draws < half + share)) for half in (0, 1)))


def comparisons_within(itself: Records, copies: float) -> Comparisons:
    """A link's comparisons for the file's two halves, so that each value is counted once."""

    def of(share: float) -> Comparisons:
        parts = halves(itself, share)
        filled = len(parts.census) and len(parts.survey)
        return choose_comparisons(itself.among(parts) if filled else itself)

    whole = of(1.0)
    if copies < FEW_COPIES:
        return whole
    # A thin sample has few copies, whose agreement would pass for dependence between fields.
    thin = of(FEW_COPIES / copies).each
    names = [comparison.name for comparison in whole.each]
    parents = {c.name: tuple(names.index(thin[p].name) for p in c.parents) for c in thin}
    each = (
        msgspec.structs.replace(c, parents=tuple(p for p in parents[c.name] if p < row))
        for row, c in enumerate(whole.each)
    )
    return replace(whole, each=tuple(each))


def as_different_people(itself: Records, comparison: Comparison, chances: Chances) -> Chances:
    """The chances, with housemates held to differing on the person, unless they already do."""
    most = MOST_ALIKE.get(itself.columns[comparison.name].role)
    alike = comparison.closeness[:-1] != Closeness.DIFFER
    if comparison.kind == "age":
        alike = comparison.closeness[:-1] == Closeness.AGREE
    share = chances.housemates[:, alike].sum(axis=1, keepdims=True)
    # Strangers who agree on a field's parent may well agree on the field.
    limit = np.maximum(most or 1.0, 2 * chances.strangers[:, alike].sum(axis=1, keepdims=True))
    if comparison.kind == "age":
        limit[1::2] = 1
    within = (share <= limit) | (limit >= 1)
    if within.all():
        return chances
    rest = chances.housemates[:, ~alike].sum(axis=1, keepdims=True)
    scale = np.where(within, 1, np.where(alike, limit / share, (1 - limit) / rest))
    return replace(chances, housemates=chances.housemates * scale)
