"""A few thousand rows of a file, chosen by content, and what can be measured on them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags
from linkage.roles.copies import without_copies
from linkage.roles.exports import without_groups
from linkage.roles.headers import Header, read_header
from linkage.roles.nesting import Groups
from linkage.standardise.coded import Coded, share
from linkage.standardise.text import (
    NO_ANSWER,
    NULL_WORDS,
    PROGRAM_BLANKS,
    blank,
    unpadded,
    whole_numbers,
)
from linkage.strings.text import fold

SAMPLE_ROWS = 3000  # Enough to measure a share to within 2%.
LARGEST_GROUP = 60  # Larger groups would fill the sample with a few values.
FEWEST_AGREEING = 6  # Ordered pairs of rows, below which a rate of agreement means nothing.
BLANK_MARKS = {".", "-", "?", "N/A", *PROGRAM_BLANKS}
_BLANKS = NO_ANSWER | NULL_WORDS | BLANK_MARKS | {""}


@dataclass(frozen=True, eq=False)
class Sampled:
    """One column in the sampled rows. Nothing measured here depends on their order."""

    name: str
    place: int
    typed: pa.StringArray
    whole: pa.ChunkedArray
    read_as: Header | None = None
    """What the header means, where the columns beside it show that."""

    @property
    def file_rows(self) -> int:
        return len(self.whole)

    def in_rows(self, chosen: Flags) -> "Sampled":
        return replace(self, typed=self.whole.filter(chosen).combine_chunks())

    @cached_property
    def header(self) -> Header:
        return self.read_as or read_header(self.name)

    @cached_property
    def groups(self) -> Groups:
        """How this column groups all the file's rows."""
        return Groups.of(self.whole)

    @cached_property
    def values(self) -> list[str]:
        """Each row's value in capitals, with "" for anything that stands for a blank."""
        return list(_plain(self.typed).to_pylist())

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.values))

    @cached_property
    def filled(self) -> int:
        return self.counts.total()

    @property
    def fill(self) -> float:
        return self.filled / max(len(self.values), 1)

    @property
    def variety(self) -> float:
        """Distinct values for each filled row: 1 when none repeats."""
        return len(self.counts) / max(self.filled, 1)

    @cached_property
    def chance(self) -> float:
        """The probability that two filled rows agree."""
        agreeing = sum(count * (count - 1) for count in self.counts.values())
        return agreeing / max(self.filled * (self.filled - 1), 1)

    @property
    def information(self) -> float:
        """Roughly what an agreement on this column is worth, as a natural logarithm."""
        return -self.fill * float(np.log(max(self.chance, 1 / SAMPLE_ROWS)))

    @property
    def group_size(self) -> float:
        """How many rows of the whole file hold a typical row's value."""
        return 1 + self.chance * max(self.file_rows * self.fill - 1, 0)

    @cached_property
    def numbers(self) -> list[int]:
        """The values that are whole numbers, ascending."""
        return sorted(int(text) for text in self.values if text.isdigit() and len(text) < 19)

    @cached_property
    def _distinct(self) -> tuple[pa.StringArray, np.ndarray]:
        return pa.array(list(self.counts), pa.string()), np.array(list(self.counts.values()))

    def share(self, pattern: str) -> float:
        """The share of filled rows that match a pattern in full."""
        texts, counts = self._distinct
        matching = pc.match_substring_regex(texts, f"^(?:{pattern})$")
        return float(counts[matching.to_numpy(zero_copy_only=False)].sum() / max(self.filled, 1))

    def share_in(self, words: Collection[str]) -> float:
        found = sum(count for text, count in self.counts.items() if text in words)
        return found / max(self.filled, 1)

    def share_between(self, lowest: int, highest: int) -> float:
        found = bisect_right(self.numbers, highest) - bisect_left(self.numbers, lowest)
        return found / max(self.filled, 1)

    def agreement(self, other: "Sampled") -> float | None:
        """How often two rows that agree here agree on another column, if any such rows exist."""
        return agreement(zip(self.values, other.values, strict=True))

    def overlap(self, other: "Sampled") -> float:
        """From 0 for columns with no value in common, to 1 for the same distribution."""
        mine, theirs = max(self.filled, 1), max(other.filled, 1)
        common = self.counts.keys() & other.counts.keys()
        # Whole numbers add up the same in any order.
        shared = sum(min(self.counts[text] * theirs, other.counts[text] * mine) for text in common)
        return shared / (mine * theirs)


def agreement(rows: Iterable[tuple[str, str]]) -> float | None:
    """How often two rows that agree on their first value agree on their second."""
    both = [row for row in rows if all(row)]
    first = sum(n * (n - 1) for n in Counter(value for value, _ in both).values())
    second = sum(n * (n - 1) for n in Counter(both).values())
    return second / first if first >= FEWEST_AGREEING else None


def _plain(values: pa.StringArray) -> pa.StringArray:
    # Blanks are told before folding, which spells the Chinese for "male" as NAN.
    values = blank(pc.ascii_upper(pc.utf8_trim_whitespace(whole_numbers(values))), _BLANKS)
    return unpadded(fold(values))


def rows_in_groups(*columns: Sampled) -> list[Flags]:
    """For each column, all its rows that hold any of a sample of the values common to them all.

    Rows drawn one by one from a large file would hardly ever include the same person's two
    records, or two people who live together.
    """
    from linkage.core.hashes import hashes

    values, codes = share([Coded.of(column.whole).map(_plain) for column in columns])
    counts = np.array([np.bincount(side + 1, minlength=len(values) + 1)[1:] for side in codes])
    sizes = counts.sum(axis=0)
    usable = np.flatnonzero(counts.all(axis=0) & (sizes > 1))
    # The smallest groups serve if there are no small ones.
    usable = usable[np.lexsort((hashes(values)[usable], sizes[usable].clip(LARGEST_GROUP)))]
    chosen = np.zeros(len(values) + 1, bool)
    chosen[usable[np.cumsum(sizes[usable]) <= SAMPLE_ROWS]] = True
    return [chosen[side] for side in codes]


def sample_columns(data: pa.Table) -> list[Sampled]:
    rows = without_copies(_sample_rows(data) if len(data) > SAMPLE_ROWS else data)
    names = data.column_names
    headers = map(_header_in_group, names, without_groups(names))
    return [
        Sampled(name, place, rows.column(place).combine_chunks(), data.column(place), header)
        for place, (name, header) in enumerate(zip(names, headers, strict=True))
    ]


def _header_in_group(name: str, question: str) -> Header | None:
    """What a question's own name means, if with the names of its groups it means nothing."""
    return None if question == name or read_header(name).meaning else read_header(question)


def _sample_rows(data: pa.Table) -> pa.Table:
    """The rows with the smallest hashes, over as few columns as tell the rows apart."""
    from linkage.core.hashes import hashes, scramble

    draws = np.zeros(len(data), np.uint64)
    for column in data.columns:
        draws = scramble(draws) + np.concatenate([hashes(chunk) for chunk in column.chunks])
        chosen = draws <= np.partition(draws, SAMPLE_ROWS)[SAMPLE_ROWS]
        drawn = draws[chosen]
        if len(drawn) < 2 * SAMPLE_ROWS and len(np.unique(drawn)) == len(drawn):
            return data.filter(chosen)
    # Rows that tie on every column are the same, so it does not matter which of them are kept.
    return data.filter(chosen).take(np.argsort(drawn)[:SAMPLE_ROWS])
