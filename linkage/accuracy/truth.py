"""Exact error rates, from a file of the true matches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.accuracy.verdicts import only_matches
from linkage.core.arrays import MISSING, Flags, Floats, Ints, Rows
from linkage.core.sides import SIDES, BySide, Side, Sided
from linkage.deciding.assign import components
from linkage.errors import InputError


@dataclass(frozen=True, eq=False)
class Truth(Sided[Rows]):
    """The distinct true pairs, as rows of the two files.

    `unknown` counts the pairs left out because an id is in neither file: nothing could link them.
    """

    census: Rows
    survey: Rows
    unknown: int = 0

    def __len__(self) -> int:
        return len(self.census)

    @cached_property
    def person(self) -> Ints:
        """For each pair, the first pair of its person. Pairs that share a record are one person."""
        return components(self.census.astype(np.int32), self.survey.astype(np.int32))

    @cached_property
    def matches(self) -> int:
        """How many people are in both files. A link between any two of their records finds them."""
        return len(np.unique(self.person))

    @property
    def one_to_one(self) -> bool:
        return self.matches == len(self)

    def repeats(self, census: Ints, survey: Ints, weights: Floats) -> Flags:
        """Which of the given pairs are true, but of a person who has a heavier one among them."""
        true = np.flatnonzero(self.holds(census, survey))
        true = true[np.argsort(-weights[true], kind="stable")]
        person = np.zeros(self.survey.max() + 1, np.int32)
        person[self.survey] = self.person
        repeats = np.zeros(len(census), bool)
        repeats[np.delete(true, np.unique(person[survey[true]], return_index=True)[1])] = True
        return repeats

    def holds(self, census: Ints, survey: Ints) -> Flags:
        """Whether each of the given pairs is true."""
        return np.isin(pair_keys(census, survey), pair_keys(self.census, self.survey))


@dataclass(frozen=True)
class Curve:
    """The result of linking every pair at or above each distinct weight, in descending order.

    `matches` counts every true match, so those that blocking lost lower the recall.
    """

    weights: Floats
    true: Ints
    false: Ints
    matches: int

    @property
    def precision(self) -> Floats:
        return self.true / (self.true + self.false)

    @property
    def recall(self) -> Floats:
        return self.true / max(self.matches, 1)

    def lowest_within(self, false_link_rate: float) -> int | None:
        """The index of the lowest weight that holds false links to a share of all links."""
        within = np.flatnonzero(self.false <= false_link_rate * (self.true + self.false))
        return int(within[-1]) if len(within) else None


def pair_keys(census: Ints, survey: Ints) -> Ints:
    """One integer for each pair, the same only for the same two records."""
    return (census.astype(np.int64) << 32) | survey.astype(np.int64)


def precision_recall(weights: Floats, true: Flags, matches: int) -> Curve:
    """The curve of pairs with these weights, of which those marked `true` are matches."""
    distinct, index = np.unique(weights, return_inverse=True)
    pairs = np.bincount(index, minlength=len(distinct))[::-1].cumsum()
    hits = np.bincount(index[true], minlength=len(distinct))[::-1].cumsum()
    return Curve(distinct[::-1], hits, pairs - hits, matches)


def read_truth(table: pa.Table, census_ids: pa.Array, survey_ids: pa.Array) -> Truth:
    """Find the true pairs in a table of strings. A row that lacks either id names no pair.

    A column that says which pairs match is honoured, so a decisions file can serve as the truth.
    """
    table = only_matches(table)
    ids = BySide(census_ids, survey_ids)
    columns = BySide.of(lambda side: _id_column(table, side, ids[side]))
    if columns.census == columns.survey:
        raise InputError(
            "The truth file needs two columns that can be told apart: census_id and survey_id."
        )
    typed = BySide.of(lambda side: pc.utf8_trim_whitespace(table[columns[side]]))
    named = pc.and_(pc.not_equal(typed.census, ""), pc.not_equal(typed.survey, ""))
    census, survey = (_rows(typed[side].filter(named), ids[side]) for side in SIDES)
    known = (census != MISSING) & (survey != MISSING)
    if not known.any():
        raise InputError(
            "No row of the truth file names both a census record and a survey record. Check that "
            "it belongs to these files, and that its ids have kept their leading zeros."
        )
    keys = np.unique(pair_keys(census[known], survey[known]))
    return Truth(keys >> 32, keys & 0xFFFFFFFF, unknown=int((~known).sum()))


def _rows(values: pa.ChunkedArray, ids: pa.Array) -> Rows:
    return pc.index_in(values, pc.utf8_trim_whitespace(ids)).fill_null(MISSING).to_numpy()


def _id_column(table: pa.Table, side: Side, ids: pa.Array) -> str:
    """The column named for this file or, failing that, the only one that holds its ids."""
    if f"{side}_id" in table.column_names:
        return f"{side}_id"
    names = [name for name in table.column_names if side in name.lower()] or table.column_names
    if len(names) > 1:
        start = table.slice(0, 1000)
        names = [name for name in names if 2 * (_rows(start[name], ids) >= 0).sum() > len(start)]
    if len(names) != 1:
        raise InputError(
            f"Cannot tell which column of the truth file holds the {side} ids. Name it {side}_id."
        )
    return names[0]
