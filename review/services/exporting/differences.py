"""What differs between two snapshots: two releases, or the adopted run and a candidate."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from review.services.exporting.snapshots import Snapshot

STATES = {"link": "Link", "possible": "Possible link", "nonlink": "Non-link", "": "Not in the file"}
_COMPARED = ("decision", "census_id", "outcome_survey")


@dataclass(frozen=True)
class Differences:
    """`moves[a][b]` counts the survey records in state a before and b after, in STATES' order.

    `changed` has one row for each survey record whose decision, partner or outcome differs.
    """

    moves: list[list[int]]
    relinked: int
    changed: pa.Table


def compare(before: Snapshot, after: Snapshot) -> Differences:
    """Records are matched by id, so the two may rest on different versions of the files."""
    tables = {"before": before.records("survey"), "after": after.records("survey")}
    ids = pa.chunked_array([c for t in tables.values() for c in t["survey_id"].chunks]).unique()
    columns = {"survey_id": ids}
    for when, table in tables.items():
        at = pc.index_in(ids, table["survey_id"])
        for name in _COMPARED:
            columns[f"{when}_{name}"] = table[name].cast(pa.string()).take(at).fill_null("")
        for name in ("weight", "survey_row", "census_row"):
            columns[f"{when}_{name}"] = table[name].take(at)

    was, now = (
        pc.index_in(columns[f"{when}_decision"], pa.array(list(STATES))).to_numpy()
        for when in tables
    )
    differs = {
        name: np.asarray(pc.not_equal(columns[f"before_{name}"], columns[f"after_{name}"]))
        for name in _COMPARED
    }
    changed = np.flatnonzero(np.any(list(differs.values()), axis=0))
    # Links that are lost or changed matter most, so they come first.
    changed = changed[np.lexsort((now[changed], was[changed]))]
    moves = np.bincount(was * len(STATES) + now, minlength=len(STATES) ** 2)
    return Differences(
        moves=moves.reshape(len(STATES), -1).tolist(),
        relinked=int(np.sum((was == 0) & (now == 0) & differs["census_id"])),
        changed=pa.table(columns).take(changed),
    )
