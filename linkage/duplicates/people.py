"""What deduplication produces, and the people that follow from it at any cutoffs and answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Ints, Rows
from linkage.deciding.rule import PROBABILITY_DECIMALS, Ruling, Status, decide
from linkage.duplicates.groups import connected, first_of_each
from linkage.results import Cutoffs, Report, SetAside

ENDS = ("first_row", "second_row")


@dataclass(frozen=True)
class Deduplication:
    """A finished run on one file or several, whose names are `files`. Rows run on through them.

    `pairs` is as in `Result`, by falling weight, but for these columns:
        first_row, second_row   int32 rows of `records`
        assigned                bool, a merge: the best pair between two groups that were joined
        weight                  float64, for a merge the groups' log odds, or those of a weaker
                                merge that it builds on; for other pairs, at most `own_weight`

    `records` is as `Result.census`, at the proposed cutoffs, and also has:
        file                    int8, an index into `files`
        rank                    int32, distinct: of a person's records, the lowest stands
    """

    report: Report
    pairs: pa.Table
    records: pa.Table
    files: tuple[str, ...]


@dataclass(frozen=True)
class People:
    """`standing` is the row that stands for each row's person, and stands for itself.

    `doubtful` indexes `Deduplication.pairs`: one open question for each two people who may be one.
    """

    standing: Rows
    doubtful: Ints


def people(
    result: Deduplication,
    cutoffs: Cutoffs | None = None,
    answers: pa.Table | None = None,
    preferred: Sequence[int] | Rows = (),
) -> People:
    """The people at the proposed cutoffs, or those given.

    `answers` has the columns first_row, second_row and same. Records answered the same are joined
    first, in order, and then the pairs above UPPER by falling weight. No join is made that would
    unite two records answered different. A `preferred` row stands; of two, the later.
    """
    pairs, size = result.pairs, len(result.records)
    cutoffs = cutoffs or result.report.cutoffs
    first, second = (pairs[end].to_numpy() for end in ENDS)
    status, ruling = decide(pairs, cutoffs), pairs["ruling"].to_numpy()
    # Pairs that were no merge add nothing, unless an answer has cut the way between their records.
    spare = (pairs["weight"].to_numpy() > cutoffs.upper) & (ruling < Ruling.NEVER.value)
    joins, apart = np.stack([first, second]), np.empty((2, 0), np.int32)
    copies = np.flatnonzero(result.records["set_aside"].to_numpy() == SetAside.COPY.value)
    repeated = np.stack([copies, result.records["duplicate_of"].to_numpy()[copies]])
    group: Ints = connected(size, *np.hstack([repeated, joins[:, status == Status.LINK.value]]))
    if answers is not None and len(answers):
        spare &= group[first] == group[second]
        ends, same = np.stack([answers[end] for end in ENDS]), np.asarray(answers["same"])
        apart, sure = ends[:, ~same], (status == Status.LINK.value) | spare
        group = _kept_apart(size, np.hstack([ends[:, same], repeated, joins[:, sure]]), apart)

    rank = result.records["rank"].to_numpy().copy()
    rank[np.asarray(preferred, np.intp)] = -1 - np.arange(len(preferred))
    possible = np.flatnonzero(status == Status.POSSIBLE.value)
    asked = _keys(group[joins[:, possible]])
    still = (group[first[possible]] != group[second[possible]]) & ~np.isin(
        asked, _keys(group[apart])
    )
    once = np.unique(asked[still], return_index=True)[1]
    return People(first_of_each(group, rank), np.sort(possible[still][once]))


def _keys(ends: Ints) -> Ints:
    return ends.min(axis=0).astype(np.int64) << 32 | ends.max(axis=0)


def _kept_apart(size: int, joins: Ints, apart: Ints) -> Ints:
    """Each record's group after the (2, n) joins in order, less any that would unite `apart`."""
    group = connected(size, *joins)
    apart = apart[:, group[apart[0]] == group[apart[1]]]
    disputed = np.isin(group[joins[0]], group[apart[0]])
    members = {row: {row} for row in np.unique(joins[:, disputed]).tolist()}
    foes: dict[int, set[int]] = {}
    for one, other in np.hstack([apart, apart[::-1]]).T.tolist():
        foes.setdefault(one, set()).add(other)
    made = ~disputed
    for join in np.flatnonzero(disputed).tolist():
        small, large = sorted((members[row] for row in joins[:, join].tolist()), key=len)
        if small is not large and all(large.isdisjoint(foes.get(row, ())) for row in small):
            large |= small
            members |= dict.fromkeys(small, large)
            made[join] = True
    return connected(size, *joins[:, made])


def people_table(result: Deduplication, found: People | None = None) -> pa.Table:
    """One row for each record, in input order. A person's key is their standing record's id."""
    standing, keys = (found or people(result)).standing, _person_keys(result)
    columns = {"id": result.records["id"], "person": keys.take(standing)}
    if len(result.files) > 1:
        columns["file"] = pa.array(result.files).take(result.records["file"])
    columns["records"] = np.bincount(standing)[standing]
    columns["stands"] = (standing == np.arange(len(standing))).astype(np.int8)
    return pa.table(columns)


def doubtful_table(result: Deduplication, found: People | None = None) -> pa.Table:
    """The doubtful pairs, by falling weight."""
    found = found or people(result)
    pairs, records = result.pairs.take(found.doubtful), people_table(result, found)
    ends = {end.removesuffix("_row"): records.take(pairs[end]) for end in ENDS}
    columns = {f"{name}_id": rows["id"] for name, rows in ends.items()}
    columns["weight"] = pairs["weight"]
    columns["probability"] = pc.round(pairs["probability"], PROBABILITY_DECIMALS)
    for fact in ("person", "file")[: len(result.files)]:
        columns |= {f"{name}_{fact}": rows[fact] for name, rows in ends.items()}
    return pa.table(columns)


def _person_keys(result: Deduplication) -> pa.ChunkedArray:
    """Ids may repeat from file to file, so with several the file's number leads."""
    ids = result.records["id"]
    if len(result.files) == 1:
        return ids
    return pc.binary_join_element_wise(pc.add(result.records["file"], 1).cast("string"), ids, "-")
