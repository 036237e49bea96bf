"""The UPPER/LOWER rule, and the decisions file."""

from collections.abc import Mapping
from enum import IntEnum
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from linkage.core.arrays import MISSING, Flags, Floats, Ints, Rows
from linkage.core.sides import SIDES, BySide, Side, opposite
from linkage.core.threads import in_threads
from linkage.results import Cutoffs, Result, SetAside

if TYPE_CHECKING:
    import pandas as pd

PROBABILITY_DECIMALS = 6
DECISIVE = ("weight", "assigned", "needs_review", "ruling")
"""The columns of `Result.pairs` that `decide` reads."""
COMPUTER, RULE = "computer", "rule"
"""What `decided_by` says where no clerk decided."""
ROW_COLUMNS = ["census_row", "survey_row"]


class Status(IntEnum):
    """Where the cutoffs, or a clerk, have put a pair."""

    NONLINK = 0
    POSSIBLE = 1
    LINK = 2


class Ruling(IntEnum):
    """What the spec's rules make of a pair. From REVIEW up, only a clerk can link it."""

    NONE = 0
    LINK = 1
    NEVER = 2
    REVIEW = 3
    CONFLICT = 4


def decide(pairs: pa.Table | Mapping[str, ArrayLike], cutoffs: Cutoffs) -> Ints:
    """The int8 `Status` for each row of `Result.pairs`. No cutoff overrides a tie or a rule."""
    weight, assigned, tied, ruling = (np.asarray(pairs[name]) for name in DECISIVE)
    links = assigned & (weight > cutoffs.upper)
    decisions = (links | assigned & (weight >= cutoffs.lower)).view(np.int8) + links
    ruled = np.flatnonzero(ruling)
    decisions[ruled] = np.minimum(decisions[ruled], Status.POSSIBLE)
    decisions[ruled[ruling[ruled] == Ruling.LINK]] = Status.LINK
    decisions[np.flatnonzero(tied)] = Status.POSSIBLE
    return decisions


def decided_by_rule(
    pairs: pa.Table | Mapping[str, ArrayLike], statuses: Ints, cutoffs: Cutoffs
) -> Flags:
    """The pairs whose status is a rule's doing. A barred pair counts if it would have had a chance.

    `pairs` needs `ruling` and `own_weight`.
    """
    ruling, own_weight = np.asarray(pairs["ruling"]), np.asarray(pairs["own_weight"])
    barred = (ruling == Ruling.NEVER.value) & (own_weight >= cutoffs.lower)
    return barred | (ruling > 0) & (statuses > 0)


def decisions_file(pairs: pa.Table, records: BySide[pa.Table]) -> pa.Table:
    """The decisions file: `pairs`, then each record that is in none of them.

    `pairs` has the links and possible links in order, with ROW_COLUMNS, `weight`, `probability`,
    `decision` and `decided_by`. `records` has a row for each input row, with `id`, `decision` and
    `decided_by`. Its columns with "{side}" in their names follow the file's first six columns,
    and ROW_COLUMNS come last.
    """
    shared = ["weight", "probability", "decision", "decided_by"]
    parts = [pairs.select(ROW_COLUMNS + shared)]
    for side in SIDES:
        paired = np.bincount(pairs[f"{side}_row"].to_numpy(), minlength=len(records[side]))
        alone = pa.array(np.flatnonzero(paired == 0), pa.int32())
        unpaired = records[side].select(["decision", "decided_by"]).take(alone)
        parts.append(unpaired.append_column(f"{side}_row", alone))
    table = pa.concat_tables(parts, promote_options="permissive")
    ids = in_threads(lambda side: records[side]["id"].take(table[f"{side}_row"]), SIDES)
    columns = {f"{side}_id": own for side, own in zip(SIDES, ids, strict=True)}
    columns |= {name: table[name] for name in shared}
    for name, side in product(records.census.column_names, SIDES):
        if "{side}" in name:
            columns[name.format(side=side)] = records[side][name].take(table[f"{side}_row"])
    return pa.table(columns | {name: table[name] for name in ROW_COLUMNS})


def decisions_table(
    result: Result, cutoffs: Cutoffs | None = None, all_rows: bool = False
) -> pa.Table:
    """The decisions file of a run that no clerk has reviewed, by falling weight."""
    cutoffs = cutoffs or result.report.cutoffs
    statuses = decide(result.pairs, cutoffs)
    ruled = decided_by_rule(result.pairs, statuses, cutoffs)
    kept = np.flatnonzero(statuses)
    kept = kept[_falling(result.pairs["weight"].to_numpy()[kept])]
    pairs = {name: result.pairs[name].take(kept) for name in ROW_COLUMNS}
    for name in ("weight", "probability"):
        pairs[name] = result.pairs[name].to_numpy()[kept].round(PROBABILITY_DECIMALS)

    def records(side: Side) -> pa.Table:
        file, barred = result[side], np.zeros(len(result[side]), bool)
        barred[result.pairs[f"{side}_row"].to_numpy()[ruled]] = True
        duplicates = file["id"].take(nullable(file["duplicate_of"].to_numpy()))
        unpaired = _by_computer(np.full(len(file), Status.NONLINK, np.int8), barred)
        return pa.table({"id": file["id"], "duplicate_of_{side}_id": duplicates} | unpaired)

    decided = _by_computer(statuses[kept], ruled[kept])
    table = decisions_file(pa.table(pairs | decided), BySide.of(records))
    return with_all_rows(table, BySide.of(lambda s: sure_copies(result[s]))) if all_rows else table


def _falling(weights: Floats) -> Ints:
    """The stable order. Weights are rounded, so their ranks are small and sort in linear time."""
    encoded = pc.dictionary_encode(pa.array(weights))
    ranks = np.unique(-encoded.dictionary.to_numpy(), return_inverse=True)[1]
    ranks = ranks.astype(np.min_scalar_type(len(ranks)))
    return np.argsort(ranks[encoded.indices.to_numpy()], kind="stable")


def with_all_rows(table: pa.Table, standing: BySide[Rows]) -> pa.Table:
    """A decisions file in which each copy has the link of the record that stands for it.

    `standing` has that record for each row that is a copy, and otherwise MISSING. The copy keeps
    its own place in the file, and the columns of its own side.
    """
    for side in SIDES:
        rows = table[f"{side}_row"].fill_null(MISSING).to_numpy()
        linked = pc.equal(table["decision"], "link")
        link_of = np.full(len(standing[side]) + 1, MISSING)
        links = np.flatnonzero(linked)[::-1]
        link_of[rows[links]] = links
        source = link_of[np.append(standing[side], MISSING)[rows]]
        alone = np.asarray(table[f"{opposite(side)}_row"].is_null())
        source = np.where(alone & (source >= 0), source, np.arange(len(table)))
        names = table.column_names
        columns = [table[n] if side in n.split("_") else table[n].take(source) for n in names]
        table = pa.table(columns, names)
    return table


def sure_copies(file: pa.Table) -> Rows:
    """For `with_all_rows`, from one of a result's record tables."""
    sure = file["set_aside"].to_numpy() == SetAside.COPY.value
    return np.where(sure & ~file["ruled_apart"].to_numpy(), file["duplicate_of"], MISSING)


def nullable(indices: Ints) -> pa.Array:
    """The indices as an Arrow array, with null for MISSING."""
    return pa.array(indices, mask=indices == MISSING)


def _by_computer(statuses: Ints, ruled: Flags) -> dict[str, pa.Array]:
    return {
        "decision": pa.DictionaryArray.from_arrays(statuses, [s.name.lower() for s in Status]),
        "decided_by": pa.DictionaryArray.from_arrays(ruled.view(np.int8), [COMPUTER, RULE]),
    }


def decisions(
    result: Result, cutoffs: Cutoffs | None = None, all_rows: bool = False
) -> "pd.DataFrame":
    """The decisions file as a DataFrame, at the proposed cutoffs or those given.

    With `all_rows`, each sure copy of a linked person has that person's link.
    """
    table = decisions_table(result, cutoffs, all_rows).drop_columns(ROW_COLUMNS)
    texts = [name for name in table.column_names if name not in ("weight", "probability")]
    return table.to_pandas().astype(dict.fromkeys(texts, "string")).fillna(dict.fromkeys(texts, ""))
