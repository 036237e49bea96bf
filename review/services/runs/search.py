"""Typo-tolerant search of one file of a run, by name, address, age, id or household id."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from linkage.core.arrays import Flags, Ints
from linkage.core.sides import Side
from linkage.names.as_compared import spelt_for_search
from review.services.files import versions
from review.services.runs import cache, people
from review.services.runs.index import RunIndex
from review.services.runs.lookup import RowsByText, distinct
from review.services.runs.name_grades import script_crossed
from review.services.runs.words import AGE, COLUMNS, Term, WordIndex
from review.services.storage.numbering import Nodes

MOST_WORDS = 12


def search(index: RunIndex, side: Side, query: str, limit: int = 25) -> Nodes:
    """The best nodes first. A record's id finds that record first, a household's its members."""
    query = query.replace("\0", "").strip()[:200]
    ids, start = _ids(index, side), index.span(side).start
    by_id = distinct(ids[query], ids[query.upper()]) + start
    if len(by_id) and not query.isdigit():
        return by_id
    words = _word_index(index, side)
    terms = [words.term(word) for word in _words(spelt_for_search(query, script_crossed(index)))]
    found = words.best(terms, limit) + start
    ranked = np.concatenate([by_id, _household(index, side, query), found])
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])][:limit]


@cache.keep(2)
def _ids(index: RunIndex, side: Side) -> RowsByText:
    return RowsByText(versions.source_ids(index.files[side]).combine_chunks())


def _household(index: RunIndex, side: Side, query: str) -> Nodes:
    """The members of the households with this id, whatever its case and punctuation."""
    homes, ids = _household_ids(index, side)
    wanted = _plain_ids(pa.array([query]))[0].as_py()
    return index.members(homes[ids[wanted]] if wanted else [])


@cache.keep(2)
def _household_ids(index: RunIndex, side: Side) -> tuple[Ints, RowsByText]:
    """One file's households, and their ids as the case screen gives them."""
    facet = people.facets_of(index).get("household")
    if facet is None or not facet.sources[side]:
        return np.empty(0, np.int32), RowsByText(pa.array([], pa.string()))
    homes, rows = np.unique(index.home[index.span(side)], return_index=True)
    typed = versions.source_table(index.files[side]).data
    parts = [typed[source.column].take(rows).cast("string") for source in facet.sources[side]]
    joined = pc.binary_join_element_wise(*parts, " ", null_handling="replace")
    return homes, RowsByText(_plain_ids(joined.combine_chunks()))


def _plain_ids(ids: pa.Array) -> pa.Array:
    spaced = pc.replace_substring_regex(pc.utf8_upper(ids), r"[^\pL\pN]+", " ")
    return pc.utf8_trim_whitespace(spaced)


def similar(index: RunIndex, side: Side, node: int, limit: int = 25) -> Nodes:
    """The records of one file that are most like a person, who may be of either."""
    # Neighbours alone would crowd out a namesake who has moved, so the two lists take turns.
    words, start = _word_index(index, side), index.span(side).start
    lists = [
        words.best(terms, limit, lambda rows: rows + start != node) + start
        for terms in _like(index, side, node)
    ]
    turns = np.concatenate([np.arange(len(found)) for found in lists])
    merged = dict.fromkeys(np.concatenate(lists)[np.argsort(turns, kind="stable")].tolist())
    return np.array(list(merged)[:limit], int)


def most_similar(index: RunIndex, node: int, admits: Callable[[Nodes], Flags]) -> int | None:
    """Which census node that it `admits` is most like a person, however little, if any is."""
    terms, _ = _like(index, "census", node)
    found = _word_index(index, "census").best(terms, 1, admits, however_little=True)
    return int(found[0]) if len(found) else None


def _like(index: RunIndex, side: Side, node: int) -> tuple[list[Term], list[Term]]:
    """The terms of a person and their home together, and of the person alone."""
    own = (index.standardised(index.side(node), name, np.array([node])) for name in COLUMNS)
    first, last, *home, age = (column[0].as_py() or "" for column in own)
    words = _word_index(index, side)
    # The person counts twice, or a long address would outweigh them.
    who = [words.term(word, 2) for word in _words(f"{first} {last}") + [AGE + age] * bool(age)]
    return who + [words.term(word) for word in _words(" ".join(home))], who


def _words(text: str) -> list[str]:
    return re.findall("[A-Z0-9]+", anyascii(text).upper().replace("'", ""))[:MOST_WORDS]


@cache.keep(2)
def _word_index(index: RunIndex, side: Side) -> WordIndex:
    return WordIndex(index.tables[side])
