"""What differs between two snapshots: two releases, or the adopted run and a candidate."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.sides import SIDES
from review.services.exports.snapshots import Snapshot
from review.services.files import versions

STATES = ("link", "possible", "nonlink", "")
"""The last is that of a record which is not in the file."""
_SHOWN = ("decision", "census_id", "outcome_survey")


@dataclass(frozen=True)
class Differences:
    """`moves[a][b]` counts the survey records in state a before and b after, in STATES' order.

    `changed` has one row for each survey record whose decision, partner, outcome or mover status
    differs.
    """

    moves: list[list[int]]
    relinked: int
    changed: pa.Table


def census_outcomes(before: Snapshot, after: Snapshot) -> pa.Table:
    """The census records of both snapshots whose outcome differs. Links show from the survey."""
    earlier, later = (pa.array(versions.record_pks(s.run.census_file)) for s in (before, after))
    was, now = before.records("census"), after.records("census")
    outcomes = {
        "before_outcome_census": was["outcome_census"].take(pc.index_in(later, earlier)),
        "after_outcome_census": now["outcome_census"],
    }
    outcomes = {name: column.cast(pa.string()) for name, column in outcomes.items()}
    table = pa.table({"census_id": now["census_id"]} | outcomes)
    return table.filter(pc.not_equal(*outcomes.values()))


def compare(before: Snapshot, after: Snapshot) -> Differences:
    """Compare by Record, as row numbers that serve as ids may differ between the two."""
    snapshots = {"before": before, "after": after}
    pks = {
        (when, side): pa.array(versions.record_pks(snapshot.run.files[side]))
        for when, snapshot in snapshots.items()
        for side in SIDES
    }
    everyone = pa.chunked_array([pks[when, "survey"] for when in snapshots]).unique()
    columns, movers, ids, partners = {}, {}, [], []
    for when, snapshot in snapshots.items():
        table, at = snapshot.records("survey"), pc.index_in(everyone, pks[when, "survey"])
        ids.append(table["survey_id"].take(at))
        partners.append(pks[when, "census"].take(table["census_row"].take(at)).fill_null(0))
        for name in _SHOWN:
            columns[f"{when}_{name}"] = table[name].cast(pa.string()).take(at).fill_null("")
        for name in ("weight", "survey_row", "census_row"):
            columns[f"{when}_{name}"] = table[name].take(at)
        if "mover_status" in table.column_names:
            movers[f"{when}_mover_status"] = table["mover_status"].take(at).fill_null("")

    was, now = (
        pc.index_in(columns[f"{when}_decision"], pa.array(list(STATES))).to_numpy()
        for when in snapshots
    )
    relinked = np.asarray(pc.not_equal(*partners))
    outcomes = (columns[f"{when}_outcome_survey"] for when in snapshots)
    differs = (was != now) | relinked | np.asarray(pc.not_equal(*outcomes))
    if len(movers) == len(snapshots):  # Releases of version 0.1.0 have none.
        columns |= movers
        differs |= np.asarray(pc.not_equal(*movers.values()))
    changed = np.flatnonzero(differs)
    # Links that are lost or changed matter most, so they come first.
    changed = changed[np.lexsort((now[changed], was[changed]))]
    moves = np.bincount(was * len(STATES) + now, minlength=len(STATES) ** 2)
    return Differences(
        moves=moves.reshape(len(STATES), -1).tolist(),
        relinked=int(np.sum((was == 0) & (now == 0) & relinked)),
        changed=pa.table({"survey_id": pc.coalesce(*reversed(ids))} | columns).take(changed),
    )
