"""Columns that only repeat others, and would make one fact count twice."""

import re
from collections import Counter
from operator import itemgetter

from linkage.roles.sample import Sampled
from linkage.roles.shapes import MOST, NEARLY_ALL

_ROWS_READ = 150
SLIPS = 0.03  # Even a column that was worked out from another disagrees with it this often.
FEWEST_RECODED, FEWEST_DERIVED = 30, 10  # In fewer rows, columns fit each other by chance.
MORE_CODES = 1.2  # Misspelt labels may outnumber their codes by this factor.
LEFT_UNEXPLAINED = 0.35  # A joined value may add this share of separators and words of its own.


def contains(whole: Sampled, part: Sampled) -> bool:
    pairs = [pair for pair in zip(whole.values, part.values, strict=True) if all(pair)]
    return bool(pairs) and sum(inner in outer for outer, inner in pairs) > MOST * len(pairs)


def determines(source: Sampled, target: Sampled) -> bool:
    """Whether rows that agree on the source all but always agree on the target."""
    agreement = source.agreement(target)
    return agreement is not None and 1 - agreement <= SLIPS * (1 - target.chance)


def is_recoding(column: Sampled, other: Sampled) -> bool:
    """Whether two columns sort the rows into the same groups, as a code and its label do."""
    if column.values == other.values:
        return True
    sizes = len(column.counts), len(other.counts)
    if (
        column.filled < FEWEST_RECODED
        or max(sizes) > MORE_CODES * min(sizes)
        or other.fill < column.fill - 0.05
    ):
        return False
    return determines(column, other) and determines(other, column)


def is_coding_of(column: Sampled, source: Sampled) -> bool:
    """Whether a column is a name's phonetic code, or puts ages or years into groups."""
    if column.fill < 0.5 or column.chance > 0.4 or source.chance * source.filled < 1:
        return False
    # In a small file a surname all but settles the street, but they do not start alike.
    pairs = [pair for pair in zip(column.values, source.values, strict=True) if all(pair)]
    alike = sum(code[0] == text[0] for code, text in pairs) > 0.7 * len(pairs)
    return (alike or len(source.numbers) > source.filled / 2) and determines(source, column)


def is_derived(column: Sampled, others: list[Sampled]) -> bool:
    """Whether most values are other columns run together, or the start of one of them."""
    if column.filled < FEWEST_DERIVED:
        return False
    rows = sorted(filter(itemgetter(0), zip(*(c.values for c in (column, *others)), strict=True)))
    rows = rows[:: len(rows) // _ROWS_READ + 1]
    joined, starts = 0, Counter[int]()
    for text, *parts in rows:
        rest = text
        for part in sorted(parts, key=len, reverse=True):
            if len(part) > 1 and part in rest:
                rest = rest.replace(part, " ", 1)
        joined += len(re.sub(r"\W", "", rest)) < LEFT_UNEXPLAINED * len(text)
        starts.update(place for place, part in enumerate(parts) if part.startswith(text))
    # Two columns that are nearly always "0" start alike by chance.
    cut = column.chance < 0.3 and max(starts.values(), default=0) > NEARLY_ALL * len(rows)
    return cut or joined > 0.75 * len(rows)
