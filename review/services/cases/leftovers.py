"""Winkler and Thibaudeau's lists: each file's records that have no link, in two orders."""

from bisect import bisect_left
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from linkage.core.arrays import MISSING, Ints
from linkage.core.sides import Side
from review.services.decisions.status import Purpose, Statuses
from review.services.runs import cache
from review.services.runs.areas import areas_of, listed
from review.services.runs.index import RunIndex
from review.services.storage.numbering import Nodes

Order = Literal["surname", "address"]
_ADDRESS = r"^(?:(?P<number>\d+)(?P<letter>\S*) )?(?P<street>.*?)(?: (?P<unit>\S*\d\S*|\S))?$"


def leftovers(statuses: Statuses, side: Side, order: Order, cluster: str = "") -> Nodes:
    """One file's unlinked records in order, less duplicates and people out of scope."""
    index, left = statuses.index, statuses.needs_match(Purpose.COUNT)
    nodes = _in_order(index, side, order)
    nodes = nodes[left[nodes]]
    if cluster:
        areas = areas_of(index)
        nodes = nodes[areas.inside(listed(cluster))[areas.of_node[nodes]]]
    return nodes


@cache.keep(4)
def _in_order(index: RunIndex, side: Side, order: Order) -> Nodes:
    """All of one file's nodes."""
    keys = ["cluster", "address"] * (order == "address") + ["last_name", "first_name"]
    place = np.zeros(len(index.tables[side]), np.int64)
    for key in keys:
        ranks = _ranks(index.tables[side][key], key)
        if (int(place.max()) + 1) * (width := int(ranks.max()) + 1) >= 2**63:
            place = np.unique(place, return_inverse=True)[1]
        place = place * width + ranks
    return np.argsort(place, kind="stable").astype(np.int32) + index.span(side).start


def place_of(index: RunIndex, side: Side, by_surname: Nodes, surname: str) -> int:
    """How far down a list in surname order that name, or the next after it, is."""
    names = index.standardised(side, "last_name", by_surname)
    wanted = "".join(filter(str.isalpha, anyascii(surname).upper()))
    return bisect_left(names, wanted, key=lambda name: (name.as_py() or "~").replace(" ", ""))


def _ranks(column: pa.ChunkedArray, name: str) -> Ints:
    """Each row's place among the distinct values, with blanks last."""
    encoded = column.combine_chunks()
    values = pa.concat_arrays([encoded.dictionary, pa.nulls(1, encoded.dictionary.type)])
    if name == "address":
        # A street is walked in the order of its numbers: 9 ELM ST, 12 ELM ST, 3 OAK ST.
        number, letter, street, unit = pc.extract_regex(values, _ADDRESS).flatten()
        parts = street, pc.utf8_lpad(number, 8), letter, pc.utf8_lpad(unit, 8)
        values = pc.binary_join_element_wise(*parts, "\t")
    elif name == "cluster":
        values = pc.utf8_lpad(values, 24)
    else:
        values = pc.replace_substring(values, " ", "")
    ranks = pc.rank(values, tiebreaker="dense").to_numpy().astype(np.int64)
    return ranks[encoded.indices.fill_null(MISSING).to_numpy()]
