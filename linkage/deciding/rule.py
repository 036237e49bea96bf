"""The UPPER/LOWER rule, and the decisions file."""

from collections.abc import Mapping
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from linkage.core.arrays import Ints
from linkage.core.sides import SIDES
from linkage.results import Cutoffs, Result

if TYPE_CHECKING:
    import pandas as pd

PROBABILITY_DECIMALS = 6
DECISIVE = ("weight", "assigned", "needs_review")
ROW_COLUMNS = ["census_row", "survey_row"]


class Status(IntEnum):
    NONLINK = 0
    POSSIBLE = 1
    LINK = 2


def decide(pairs: pa.Table | Mapping[str, ArrayLike], cutoffs: Cutoffs) -> Ints:
    """The int8 `Status` for each row of `Result.pairs`. No cutoff overrides a tie."""
    weight, assigned, tied = (np.asarray(pairs[name]) for name in DECISIVE)
    links = assigned & (weight > cutoffs.upper)
    decisions = (links | assigned & (weight >= cutoffs.lower)).view(np.int8) + links
    decisions[np.flatnonzero(tied)] = Status.POSSIBLE
    return decisions


def decisions_table(result: Result, cutoffs: Cutoffs | None = None) -> pa.Table:
    """Links and possible links by falling weight, then each record that is in neither.

    After the six columns of the decisions file come the id of each record's likely duplicate,
    and the records' input rows as `census_row` and `survey_row`.
    """
    decisions = decide(result.pairs, cutoffs or result.report.cutoffs)
    kept = np.flatnonzero(decisions)
    kept = kept[np.argsort(-result.pairs["weight"].to_numpy()[kept], kind="stable")]
    paired = {side: result.pairs[f"{side}_row"].to_numpy()[kept] for side in SIDES}
    census_only, survey_only = (
        np.flatnonzero(np.bincount(paired[side], minlength=len(result[side])) == 0)
        for side in SIDES
    )
    rows = {
        "census": [paired["census"], census_only, np.full(len(survey_only), -1)],
        "survey": [paired["survey"], np.full(len(census_only), -1), survey_only],
    }
    alone = len(census_only) + len(survey_only)

    def nullable(parts: list[Ints]) -> pa.Array:
        joined = np.concatenate(parts, dtype=np.int32)
        return pa.array(joined, mask=joined < 0)

    def of_pairs(name: str) -> pa.ChunkedArray:
        values = result.pairs[name].to_numpy()[kept].round(PROBABILITY_DECIMALS)
        return pa.chunked_array([pa.array(values), pa.nulls(alone, pa.float64())])

    at = {side: nullable(rows[side]) for side in SIDES}
    ids = {side: result[side]["id"] for side in SIDES}
    codes = np.append(decisions[kept], np.zeros(alone, np.int8))
    columns = {
        **{f"{side}_id": ids[side].take(at[side]) for side in SIDES},
        "weight": of_pairs("weight"),
        "probability": of_pairs("probability"),
        "decision": pa.DictionaryArray.from_arrays(codes, [d.name.lower() for d in Status]),
        "decided_by": pa.DictionaryArray.from_arrays(np.zeros_like(codes), ["computer"]),
    }
    for side in SIDES:
        duplicate = np.append(result[side]["duplicate_of"].to_numpy(), np.int32(-1))
        columns[f"duplicate_of_{side}_id"] = ids[side].take(
            nullable([duplicate[part] for part in rows[side]])
        )
    return pa.table(columns | {f"{side}_row": at[side] for side in SIDES})


def decisions(result: Result, cutoffs: Cutoffs | None = None) -> "pd.DataFrame":
    """The decisions file as a DataFrame, at the proposed cutoffs or those given."""
    table = decisions_table(result, cutoffs).drop_columns(ROW_COLUMNS)
    texts = [name for name in table.column_names if name not in ("weight", "probability")]
    return table.to_pandas().astype(dict.fromkeys(texts, "string")).fillna(dict.fromkeys(texts, ""))
