"""Clusters and households whose codes restart inside other columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.records import PART_MARK, SCOPE_MARK
from linkage.standardise.coded import Coded, strings
from linkage.standardise.numbers import clean_code
from linkage.strings.text import side_by_side


def cluster_codes(parts: Sequence[Coded]) -> Coded:
    """Each part without its padding, as in 1-2-5. Blank where any part is."""
    whole, *inner = (part.map(clean_code) for part in parts)
    for part in inner:
        whole, first, second = _paired(whole, part)
        filled = pc.and_(pc.not_equal(first, ""), pc.not_equal(second, ""))
        joined = pc.binary_join_element_wise(first, second, PART_MARK)
        whole = Coded(pc.if_else(filled, joined, ""), whole.codes)
    return whole


def typed_cluster(text: str) -> list[str]:
    """The standard values that someone may mean by 01-005: one code, or a key of two parts."""
    whole, *parts = clean_code(strings([text, *text.split(PART_MARK)])).to_pylist()
    return [whole, PART_MARK.join(parts)]


def household_codes(parts: Sequence[Coded]) -> Coded:
    """The household's own number, after the codes of the places that it lies within."""
    own = parts[-1].map(pc.utf8_trim_whitespace)
    if len(parts) == 1:
        return own
    scope, *inner = (part.map(clean_code) for part in parts[:-1])
    for part in inner:
        scope, first, second = _paired(scope, part)
        scope = Coded(pc.binary_join_element_wise(first, second, PART_MARK), scope.codes)
    whole, places, numbers = _paired(scope, own)
    joined = side_by_side([places, numbers], SCOPE_MARK)
    return Coded(pc.if_else(pc.equal(numbers, ""), "", joined), whole.codes)


def _paired(first: Coded, second: Coded) -> tuple[Coded, pa.StringArray, pa.StringArray]:
    """A code for each pair of values that occurs, and the two values of each such pair."""
    width = len(second.values)
    pairs = pc.dictionary_encode(pa.array(first.codes.astype(np.int64) * width + second.codes))
    ours, theirs = np.divmod(pairs.dictionary.to_numpy(), width)
    values = first.values.take(ours)
    return Coded(values, pairs.indices.to_numpy()), values, second.values.take(theirs)
