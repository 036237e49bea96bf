"""Columns that only repeat others, and would make one fact count twice."""

import re
from collections import Counter

from linkage.roles.sample import Sampled

_ROWS_READ = 150


def contains(whole: Sampled, part: Sampled) -> bool:
    pairs = [pair for pair in zip(whole.values, part.values, strict=True) if all(pair)]
    return bool(pairs) and sum(inner in outer for outer, inner in pairs) > 0.8 * len(pairs)


def determines(source: Sampled, target: Sampled) -> bool:
    """Whether rows that agree on the source all but always agree on the target."""
    agreement = source.agreement(target)
    return agreement is not None and 1 - agreement <= 0.03 * (1 - target.chance)


def is_recoding(column: Sampled, other: Sampled) -> bool:
    """Whether two columns sort the rows into the same groups, as a code and its label do."""
    if column.values == other.values:
        return True
    sizes = len(column.counts), len(other.counts)
    if column.filled < 30 or max(sizes) > 1.2 * min(sizes) or other.fill < column.fill - 0.05:
        return False
    return determines(column, other) and determines(other, column)


def is_derived(column: Sampled, others: list[Sampled]) -> bool:
    """Whether most values are other columns run together, or the start of one of them."""
    if column.filled < 10:
        return False
    rows = sorted(
        (row for row, text in enumerate(column.values) if text),
        key=lambda row: column.values[row][::-1],
    )
    texts = sorted({column.values[row] for row in rows})
    wanted = set(texts[:: len(texts) // _ROWS_READ + 1])
    rows = [row for row in rows if column.values[row] in wanted]
    if len(texts) < 8 or len(rows) > 4 * _ROWS_READ:
        lines = sorted({tuple(c.values[row] for c in (column, *others)) for row in rows})
        lines = lines[:: len(lines) // _ROWS_READ + 1]
    else:
        lines = [tuple(c.values[row] for c in (column, *others)) for row in rows]
    joined, starts = 0, Counter[int]()
    for text, *parts in lines:
        rest, used = text, 0
        for part in sorted(parts, key=len, reverse=True):
            if len(part) > 1 and part in rest:
                rest, used = rest.replace(part, " ", 1), used + 1
        joined += used > 1 and len(re.sub(r"\W", "", rest)) < 0.35 * len(text)
        starts.update(place for place, part in enumerate(parts) if part.startswith(text))
    return max([joined, *starts.values()]) > 0.9 * len(lines)
