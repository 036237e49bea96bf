"""Clusters and households whose codes restart inside other columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.numbering import numbered
from linkage.core.records import PART_MARK, SCOPE_MARK
from linkage.standardise.coded import Coded, strings
from linkage.standardise.numbers import clean_code
from linkage.standardise.text import unpadded, whole_numbers
from linkage.strings.text import only_where, side_by_side


def _place_codes(values: pa.StringArray) -> pa.StringArray:
    """Letters and digits alone, unless that would make one code of 1-12 and 11-2."""
    codes = clean_code(values)
    marked = pc.match_substring_regex(whole_numbers(values), r"^\s*\d+([-./_ ]\d+)+\s*$")
    if not marked.true_count:
        return codes

    def parted(some: pa.StringArray) -> pa.StringArray:
        parts = pc.split_pattern_regex(pc.utf8_trim_whitespace(some), r"\D")
        return pc.binary_join(
            pa.ListArray.from_arrays(parts.offsets, unpadded(parts.values)), PART_MARK
        )

    typed = values.filter(marked)
    if len(pc.unique(parted(typed))) <= len(pc.unique(codes.filter(marked))):
        return codes
    return only_where(codes, marked, lambda _: parted(typed))


def cluster_codes(parts: Sequence[Coded]) -> Coded:
    """Each part without its padding, as in 1-2-5. Blank where any part is."""
    whole, *inner = (part.map(_place_codes) for part in parts)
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
    scope, *inner = (part.map(_place_codes) for part in parts[:-1])
    for part in inner:
        scope, first, second = _paired(scope, part)
        scope = Coded(pc.binary_join_element_wise(first, second, PART_MARK), scope.codes)
    whole, places, numbers = _paired(scope, own)
    # A later batch may have 17 for 017. The first spelling stands, so that no key changes.
    same = Coded.of(side_by_side([places, unpadded(whole_numbers(numbers))], SCOPE_MARK)).codes
    first = np.unique(same, return_index=True)[1]
    joined = side_by_side([places, numbers], SCOPE_MARK).take(first[same])
    return Coded(pc.if_else(pc.equal(numbers, ""), "", joined), whole.codes)


def _paired(first: Coded, second: Coded) -> tuple[Coded, pa.StringArray, pa.StringArray]:
    """A code for each pair of values that occurs, and the two values of each such pair."""
    width = len(second.values)
    codes, pairs = numbered(first.codes.astype(np.int64) * width + second.codes)
    ours, theirs = np.divmod(pairs, width)
    values = first.values.take(ours)
    return Coded(values, codes), values, second.values.take(theirs)
