"""An index from one file's distinct words to the rows that hold them, and the best rows for some.

A query's words are compared with that vocabulary, never with the rows, and rarer words count for
more. Only rows that could be among the best are scored.
"""

import functools
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist
from scipy.sparse import csr_array

from linkage.core.arrays import MISSING, Flags, Floats, Ints
from linkage.standardise.nicknames import SPANISH_ENGLISH, root_nicknames
from review.services.runs.lookup import Groups, Numbers, among, distinct, marks

COLUMNS = ("first_name", "last_name", "address", "cluster", "age")
AGE = "@"
"""Starts an age in the vocabulary, so that only ages match a year either side."""
OF_THE_QUERY, OF_THE_BEST = 0.25, 0.6
"""A row is listed only if it scores more than these shares of a full match and of the best row."""


class Term(NamedTuple):
    """A query's word: the vocabulary's words that are `alike`, and the `scores` that they earn.

    `full` is what the word itself would earn.
    """

    alike: Ints
    scores: Floats
    full: float


class WordIndex:
    def __init__(self, table: pa.Table) -> None:
        words, values, rows = [], [], []
        offset = 0
        for name in COLUMNS:
            column = table[name].combine_chunks()
            texts = pc.replace_substring(column.dictionary, "'", "")
            if name == "age":
                texts = pc.binary_join_element_wise(AGE, texts, "")
            split = pc.ascii_split_whitespace(pc.replace_substring(texts, "-", " "))
            words.append(split.flatten())
            values.append(pc.list_parent_indices(split).to_numpy() + offset)
            codes = column.indices.fill_null(MISSING).to_numpy()
            filled = np.flatnonzero(codes != MISSING)
            rows.append((codes[filled] + offset, filled))
            offset += len(texts)
        encoded = pa.concat_arrays(words).dictionary_encode()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        self.words = encoded.dictionary.take(order).to_numpy(zero_copy_only=False)
        self.lengths = pc.binary_length(encoded.dictionary).to_numpy().astype(np.int16)[order]
        self.letters = _letter_sets(self.words.tolist())
        places = np.argsort(order)[encoded.indices]
        value_words = marks(np.concatenate(values), places, offset, len(self.words))
        held, holders = map(np.concatenate, zip(*rows, strict=True))
        row_words: csr_array = marks(holders, held, len(table), offset) @ value_words
        self.words_of, self.rows_of = Groups(row_words), Groups(row_words.T.tocsr())
        self.size = len(table)

    def term(self, word: str, times: float = 1) -> Term:
        """A word to look for, which counts so many `times`."""
        likeness = self._likeness(word)
        alike = np.flatnonzero(likeness > 0)
        holders = self.rows_of.sizes(alike) @ likeness[alike] ** 8
        full = times * float(np.log1p(self.size / (1 + holders))) if len(alike) else 0
        return Term(alike, likeness[alike] * full, full)

    def best(
        self,
        terms: Sequence[Term],
        limit: int,
        admits: Callable[[Numbers], Flags] | None = None,
        however_little: bool = False,
    ) -> Ints:
        """The best rows that it `admits`, less those that match little, unless `however_little`.

        Rows are tried by their most telling word, until the words that are left could not
        together bring a row into the list.
        """
        terms = sorted((t for t in terms if len(t.alike)), key=lambda term: -term.scores.max())
        least = 0 if however_little else OF_THE_QUERY * sum(term.full for term in terms)
        tried: Ints = np.empty(0, np.int32)
        rows: Ints = tried
        scores: Floats = np.empty(0, np.float32)
        for place, term in enumerate(terms):
            most = sum(later.scores.max() for later in terms[place:])
            if most <= least or (len(rows) == limit and most < scores[-1]):
                break
            new = distinct(self.rows_of[term.alike])
            new = new[~among(new, tried)]
            tried = distinct(tried, new)
            new = new[admits(new)] if admits else new
            rows, scores = (
                np.append(rows, new),
                np.append(scores, self._scores(new, terms[place:])),
            )
            least = max(least, OF_THE_BEST * scores.max(initial=0))
            rows, scores = _first(rows[scores > least], scores[scores > least], limit)
        return rows

    def _scores(self, rows: Ints, terms: Sequence[Term]) -> Floats:
        """What some rows earn in all. Of a row's words, the likeliest counts for each term."""
        wanted = np.zeros(len(self.words), bool)
        wanted[np.concatenate([term.alike for term in terms])] = True
        words = self.words_of[rows]
        counting = np.flatnonzero(wanted[words])
        words, owners = words[counting], np.arange(len(rows)).repeat(self.words_of.sizes(rows))
        scores = np.zeros((len(terms), len(rows)), np.float32)
        for own, term in zip(scores, terms, strict=True):
            places = term.alike.searchsorted(words).clip(max=len(term.alike) - 1)
            np.maximum.at(
                own, owners[counting], term.scores[places] * (term.alike[places] == words)
            )
        return scores.sum(axis=0)

    def _likeness(self, word: str) -> Floats:
        likeness = np.zeros(len(self.words), np.float32)
        near = {}
        if word[0] != AGE:
            slips = int(len(word) > 2) + (len(word) > 4 and not word.isdigit())
            # A slip changes the length by one and the set of letters by two at most.
            differing = np.bitwise_count(self.letters ^ _letter_sets([word])[0])
            gaps = np.abs(self.lengths - len(word))
            places = np.flatnonzero((differing <= 2 * slips) & (gaps <= slips))
            others = self.words[places].tolist()
            edits = cdist([word], others, scorer=OSA.distance, score_cutoff=slips)[0]
            close = edits <= slips
            likeness[places[close]] = 1 - edits[close] * (0.12 + 0.6 / len(word))
        if word.isalpha():
            longer = slice(*(bisect_left(self.words, end) for end in (word, word + "\U0010ffff")))
            likeness[longer] = np.maximum(likeness[longer], 0.7)
            near = dict.fromkeys(_nicknames().get(word, ()), 0.75)
        elif (digits := word.lstrip(AGE)).isdigit() and len(digits) < 4:
            near = {f"{AGE}{int(digits) + gap}": 1 - 0.15 * abs(gap) for gap in range(-3, 4)}
        for other, value in near.items():
            place = bisect_left(self.words, other)
            if other in self.words[place : place + 1]:
                likeness[place] = max(likeness[place], value)
        return likeness


def _first(rows: Ints, scores: Floats, limit: int) -> tuple[Ints, Floats]:
    """The highest scores and their rows. Of equals, the earlier row comes first."""
    if len(rows) > limit:
        kept = scores >= np.partition(scores, -limit)[-limit]
        rows, scores = rows[kept], scores[kept]
    order = np.lexsort((rows, -scores))[:limit]
    return rows[order], scores[order]


@functools.cache
def _nicknames() -> dict[str, list[str]]:
    related = defaultdict(list)
    for name, other in root_nicknames() | SPANISH_ENGLISH:
        related[name].append(other)
        related[other].append(name)
    return dict(related)


def _letter_sets(words: list[str]) -> Ints:
    """For each word, a bit for each letter or digit that it holds, and one for its end."""
    codes = np.frombuffer(" ".join([*words, ""]).encode(), np.uint8)
    starts = np.append(0, np.flatnonzero(codes == ord(" "))[:-1] + 1)[: len(words)]
    return np.bitwise_or.reduceat(np.uint64(1) << codes % 64, starts)
