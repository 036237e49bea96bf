"""A run and its per-record tables, as the engine's estimates take them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.core.sides import BySide, Side, opposite
from linkage.coverage.categories import Category, categories_of
from linkage.coverage.findings import Findings, Study
from linkage.reading import SourceTable
from linkage.results import SetAside
from linkage.standardise.movers import Mover
from review.models import Run
from review.services.files import versions
from review.services.runs import cache, results


@cache.keep()
def categories(run: Run) -> dict[str, Category]:
    return categories_of(_files(run), results.report_of(run).spec)


def study_of(run: Run, records: BySide[pa.Table]) -> Study:
    findings = BySide.of(lambda side: _findings(run, side, records[side]))
    return Study(_files(run), results.report_of(run).spec, categories(run), findings)


def _files(run: Run) -> BySide[SourceTable]:
    return BySide.of(lambda side: versions.source_table(run.files[side]))


def _findings(run: Run, side: Side, records: pa.Table) -> Findings:
    def places(column: str, among: pa.Array | pa.ChunkedArray) -> Ints:
        return pc.index_in(records[column].cast(pa.string()), among).fill_null(MISSING).to_numpy()

    ids, linked = records[f"{side}_id"], np.asarray(pc.equal(records["decision"], "link"))
    mover: Ints = np.full(len(records), MISSING)
    if "mover_status" in records.column_names:
        mover = places("mover_status", pa.array([each.code for each in Mover]))
    outcome = records[f"outcome_{side}"].cast(pa.string())
    # Few ids are named as a primary, and only those are hashed.
    primaries = pc.unique(records[f"duplicate_of_{side}_id"].cast(pa.string()))
    named = np.flatnonzero(pc.is_in(ids, primaries)).astype(np.int32)
    set_aside = results.run_table(run, side)["set_aside"].to_numpy()
    return Findings(
        ids=ids,
        household=records["household_number"].to_numpy(),
        partner=np.where(linked, records[f"{opposite(side)}_row"].fill_null(MISSING), MISSING),
        matched=records["matched"].to_numpy(),
        outcome=outcome,
        copy_of=np.append(named, MISSING)[places(f"duplicate_of_{side}_id", ids.take(named))],
        too_little=set_aside == SetAside.TOO_LITTLE.value,
        mover=mover,
    )
