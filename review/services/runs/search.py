"""Typo-tolerant search of one file of a run, by name, address, age, id or household id.

Each file has an index from its distinct words to the rows that hold them. A query's words are
compared with that vocabulary, never with the rows, and rarer words count for more.
"""

import functools
import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist
from scipy.sparse import csr_array

from linkage.core.arrays import MISSING, Floats, Ints
from linkage.core.sides import Side
from linkage.names.as_compared import spelt_for_search
from linkage.standardise.nicknames import SPANISH_ENGLISH, root_nicknames
from review.services.files import versions
from review.services.runs import cache, people
from review.services.runs.index import RunIndex
from review.services.runs.name_grades import script_crossed
from review.services.storage.numbering import Nodes

COLUMNS = ("first_name", "last_name", "address", "cluster", "age")
MOST_WORDS = 12
AGE = "@"
"""Starts an age in the vocabulary, so that only ages match a year either side."""


class WordIndex:
    def __init__(self, table: pa.Table) -> None:
        words, values, rows = [], [], []
        offset = 0
        for name in COLUMNS:
            column = table[name].combine_chunks()
            distinct = pc.replace_substring(column.dictionary, "'", "")
            if name == "age":
                distinct = pc.binary_join_element_wise(AGE, distinct, "")
            split = pc.ascii_split_whitespace(pc.replace_substring(distinct, "-", " "))
            words.append(split.flatten())
            values.append(pc.list_parent_indices(split).to_numpy() + offset)
            codes = column.indices.fill_null(MISSING).to_numpy()
            filled = np.flatnonzero(codes != MISSING)
            rows.append((codes[filled] + offset, filled))
            offset += len(distinct)
        encoded = pa.concat_arrays(words).dictionary_encode()
        self.vocabulary = encoded.dictionary
        self.words: list[str] = self.vocabulary.to_pylist()
        self.places = {word: place for place, word in enumerate(self.words)}
        self.lengths = pc.binary_length(self.vocabulary).to_numpy().astype(np.int16)
        self.letters = _letter_sets(self.words)
        word_values = _marks(encoded.indices, np.concatenate(values), len(self.words), offset)
        held, holders = map(np.concatenate, zip(*rows, strict=True))
        value_rows = _marks(held, holders, offset, len(table))
        self.postings, self.size = word_values @ value_rows, len(table)

    def scores(self, words: list[str]) -> tuple[Floats, float]:
        """How well each row matches the words, and what a row that had them all would score."""
        scores, attainable = np.zeros(self.size, np.float32), 0.0
        for word in words:
            likeness = self._likeness(word)
            alike = np.flatnonzero(likeness > 0)
            alike = alike[np.argsort(likeness[alike], kind="stable")]
            postings = self.postings[alike]
            counts = np.diff(postings.indptr)
            rarity = np.log1p(self.size / (1 + counts @ likeness[alike] ** 8))
            # Where a row has several such words the last assignment, the likeliest, stands.
            found = np.zeros(self.size, np.float32)
            found[postings.indices] = np.repeat(likeness[alike] * rarity, counts)
            scores += found
            attainable += rarity if len(alike) else 0
        return scores, attainable

    def _likeness(self, word: str) -> Floats:
        likeness = np.zeros(len(self.words), np.float32)
        near = {}
        if word[0] != AGE:
            slips = int(len(word) > 2) + (len(word) > 4 and not word.isdigit())
            # A slip changes the length by one and the set of letters by two at most.
            differing = np.bitwise_count(self.letters ^ _letter_sets([word])[0])
            gaps = np.abs(self.lengths - len(word))
            places = np.flatnonzero((differing <= 2 * slips) & (gaps <= slips))
            others = [self.words[place] for place in places.tolist()]
            edits = cdist([word], others, scorer=OSA.distance, score_cutoff=slips)[0]
            close = edits <= slips
            likeness[places[close]] = 1 - edits[close] * (0.12 + 0.6 / len(word))
        if word.isalpha():
            longer = pc.starts_with(self.vocabulary, word).to_numpy(zero_copy_only=False)
            likeness[longer] = np.maximum(likeness[longer], 0.7)
            near = dict.fromkeys(_nicknames().get(word, ()), 0.75)
        elif (digits := word.lstrip(AGE)).isdigit() and len(digits) < 4:
            near = {f"{AGE}{int(digits) + gap}": 1 - 0.15 * abs(gap) for gap in range(-3, 4)}
        for other, value in near.items():
            if other in self.places:
                likeness[self.places[other]] = max(likeness[self.places[other]], value)
        return likeness


def search(index: RunIndex, side: Side, query: str, limit: int = 25) -> Nodes:
    """The best nodes first. A record's id finds that record first, a household's its members."""
    query = query.replace("\0", "").strip()[:200]
    datafile = index.files[side]
    by_id = index.nodes(versions.records_with_ids(datafile, {query, query.upper()}))
    by_id = by_id[by_id != MISSING]
    if len(by_id) and not query.isdigit():
        return by_id
    words = _words(spelt_for_search(query, script_crossed(index)))
    found = _best(*_word_index(index, side).scores(words), limit) + index.span(side).start
    ranked = np.concatenate([by_id, _household(index, side, query), found])
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])][:limit]


def _household(index: RunIndex, side: Side, query: str) -> Nodes:
    """The members of the households with this id, whatever its case and punctuation."""
    homes, ids = _household_ids(index, side)
    wanted = _plain_ids(pa.array([query]))[0]
    if not wanted.as_py():
        return index.members([])
    return index.members(homes[pc.equal(ids, wanted).to_numpy(zero_copy_only=False)])


@cache.keep(2)
def _household_ids(index: RunIndex, side: Side) -> tuple[Ints, pa.Array]:
    """One file's households, and their ids as the case screen gives them."""
    facet = people.facets_of(index).get("household")
    if facet is None or not facet.sources[side]:
        return np.empty(0, np.int32), pa.array([], pa.string())
    homes, rows = np.unique(index.home[index.span(side)], return_index=True)
    typed = versions.source_table(index.files[side]).data
    parts = [typed[source.column].take(rows).cast("string") for source in facet.sources[side]]
    joined = pc.binary_join_element_wise(*parts, " ", null_handling="replace")
    return homes, _plain_ids(joined.combine_chunks())


def _plain_ids(ids: pa.Array) -> pa.Array:
    spaced = pc.replace_substring_regex(pc.utf8_upper(ids), r"[^\pL\pN]+", " ")
    return pc.utf8_trim_whitespace(spaced)


def similar(index: RunIndex, side: Side, node: int, limit: int = 25) -> Nodes:
    """The records of one file that are most like a person, who may be of either."""
    # Neighbours alone would crowd out a namesake who has moved, so the two lists take turns.
    span, scored = index.span(side), _like(index, side, node)
    for scores, _ in scored if span.start <= node < span.stop else ():
        scores[node - span.start] = 0  # Or the record itself would set the bar for the others.
    lists = [_best(*scores, limit) + span.start for scores in scored]
    turns = np.concatenate([np.arange(len(found)) for found in lists])
    merged = dict.fromkeys(np.concatenate(lists)[np.argsort(turns, kind="stable")].tolist())
    return np.array([found for found in merged if found != node][:limit], int)


def most_similar(index: RunIndex, node: int, among: Nodes) -> int:
    """Which of these census nodes is most like a person, however little."""
    (scores, _), _ = _like(index, "census", node)
    return int(among[scores[among].argmax()])


def _like(index: RunIndex, side: Side, node: int) -> list[tuple[Floats, float]]:
    """Scores by person and home together, and by the person alone."""
    own = (index.standardised(index.side(node), name, np.array([node])) for name in COLUMNS)
    first, last, *home, age = (column[0].as_py() or "" for column in own)
    words = _word_index(index, side)
    who, whole_who = words.scores(_words(f"{first} {last}") + [AGE + age] * bool(age))
    where, whole_where = words.scores(_words(" ".join(home)))
    # The person counts twice, or a long address would outweigh them.
    return [(2 * who + where, 2 * whole_who + whole_where), (who, whole_who)]


def _best(scores: Floats, attainable: float, limit: int) -> Ints:
    """The best rows, less those that match little of the query or far less than the first."""
    rows = np.flatnonzero(scores > max(0.25 * attainable, 0.6 * scores.max()))
    if len(rows) > limit:
        rows = np.sort(rows[np.argpartition(-scores[rows], limit)[:limit]])
    return rows[np.argsort(-scores[rows], kind="stable")]


def _words(text: str) -> list[str]:
    return re.findall("[A-Z0-9]+", anyascii(text).upper().replace("'", ""))[:MOST_WORDS]


@cache.keep(2)
def _word_index(index: RunIndex, side: Side) -> WordIndex:
    return WordIndex(index.tables[side])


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


def _marks(rows: Ints, columns: Ints, height: int, width: int) -> csr_array:
    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.ones(len(columns), bool), places), shape=(height, width))
