"""From merged pairs to the tables and the report of a `Deduplication`."""

import msgspec
import numpy as np
import pyarrow as pa

from linkage import result_tables
from linkage.blocking import keys
from linkage.core.arrays import MISSING, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.deciding.cutoffs import cutoffs_for_targets
from linkage.deciding.rule import Ruling, Status, decide
from linkage.duplicates.files import Stacked
from linkage.duplicates.fitting import Learnt
from linkage.duplicates.groups import connected, first_of_each
from linkage.duplicates.people import ENDS
from linkage.duplicates.pools import Pools
from linkage.duplicates.weigher import SAME_HOUSEHOLD
from linkage.methods.household import explaining
from linkage.prepare import Prepared
from linkage.results import WEIGHT_DECIMALS, Cutoffs, Fit, PassYield, Report, Term
from linkage.spec import Pass, Spec

TERMS = {"prior": "Prior: any two records", "rivals": "Other records, rivals and conflicts"}
LEVELS = {
    "a year older in the survey": "a year older in the second",
    "a year younger in the survey": "a year younger in the second",
}


def cutoffs(pairs: Pairs, spec: Spec) -> Cutoffs:
    """The cutoffs at which merges meet the error targets that a link's pairs would."""
    merges = pairs.take(pairs.facts["assigned"] & (pairs.facts["ruling"] == Ruling.NONE))
    proposed = cutoffs_for_targets(merges, spec)
    return Cutoffs(*(round(float(c), WEIGHT_DECIMALS) for c in (proposed.upper, proposed.lower)))


def report(prepared: Prepared, learnt: Learnt, pairs: Pairs, compared: Ints) -> Report:
    """Its `expected_matches` counts surplus records: those beyond one for each person."""
    spec, fit, merges = prepared.spec, _describe(learnt), pairs.take(pairs.facts["assigned"])
    others, *found = np.bincount(
        merges.found_by + 1, merges.facts["probability"], len(compared) + 1
    )
    yields = [
        PassYield(keys.describe(each), int(count), round(float(matches), 1))
        for each, count, matches in zip(spec.passes, compared, found, strict=True)
    ]
    if added := int(np.sum(pairs.found_by < 0)):
        label = "rules, and " * bool(spec.rules) + "other members of linked households"
        yields.append(PassYield(label, added, round(float(others), 1)))
    return Report(
        spec=spec,
        fit=fit,
        cutoffs=cutoffs(pairs, spec),
        passes=tuple(yields),
        pairs_compared=int(compared.sum()) + added,
        expected_matches=float(merges.facts["probability"].sum()),
        set_aside=len(prepared.aside[0].rows),
        warnings=fit.warnings,
        notes=prepared.notes + fit.notes,
    )


def cut_short(blocking_pass: Pass, size: int) -> str:
    return (
        f"The pass “{keys.describe(blocking_pass)}” gives too many pairs, so the wider search "
        f"leaves out its blocks of {size:,} people or more."
    )


def _describe(learnt: Learnt) -> Fit:
    """A link's description of the model, in the words of one file."""
    fit = explaining.describe(learnt.fitted)

    def reworded(term: Term) -> Term:
        labels = [LEVELS.get(level.label, level.label) for level in term.levels]
        if term.name == "household":
            labels[SAME_HOUSEHOLD - 1] = "both are listed in one household"
        levels = zip(term.levels, labels, strict=True)
        renamed = tuple(msgspec.structs.replace(level, label=label) for level, label in levels)
        return Term(term.name, TERMS.get(term.name, term.label), renamed)

    return msgspec.structs.replace(fit, terms=tuple(map(reworded, fit.terms)))


def pair_table(table: pa.Table, pairs: Pairs) -> pa.Table:
    """A link's table of these pairs, with one file's names for their ends and the best first."""
    table = table.rename_columns(dict(zip(("census_row", "survey_row"), ENDS, strict=True)))
    return table.take(np.lexsort((~pairs.facts["assigned"], -pairs.weight)))


def sure_groups(size: int, pairs: Pairs, cutoffs: Cutoffs) -> Ints:
    sure = pairs.take(decide(pairs.facts, cutoffs) == Status.LINK.value)
    return connected(size, sure.census, sure.survey)


def typicality(itself: Records, group: Ints) -> Ints:
    """For each record, its filled fields, and again those that hold its person's pooled value."""
    pools, score = Pools(itself, group, {}), np.zeros(len(group), np.int32)
    for name, column in itself.columns.items():
        usual = column.census == pools.records.columns[name].census[group]
        score += (column.census >= 0) * (1 + usual)
    return score


def record_table(stacked: Stacked, pairs: Pairs, cutoffs: Cutoffs, details: bool) -> pa.Table:
    prepared, rows = stacked.prepared, stacked.prepared.records.census.rows
    group = sure_groups(len(rows), pairs, cutoffs)
    ranked = rows[np.lexsort((-typicality(prepared.records, group), stacked.files_by_position))]
    rank = np.empty(len(stacked.files), np.int32)
    rank[np.append(ranked, prepared.aside[0].rows)] = np.arange(len(rank))
    standing = first_of_each(group, rank[rows])
    copy_of = np.where(standing == np.arange(len(rows)), MISSING, standing)
    table = result_tables.record_table(prepared, "census", copy_of, details)
    copies = table["duplicate_of"].to_numpy()
    copies = np.where((copies >= 0) & (copies[copies] >= 0), copies[copies], copies)
    table = table.set_column(table.column_names.index("duplicate_of"), "duplicate_of", [copies])
    return table.append_column("file", [stacked.files]).append_column("rank", [rank])
