"""From two files as they were read to the records that every later stage works on."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
import pyarrow as pa

from linkage.blocking.blocks import block
from linkage.blocking.keys import available, describe, with_keys, years
from linkage.checks.fields import check_fields
from linkage.checks.set_aside import AsideRows, set_aside
from linkage.core.arrays import Flags
from linkage.core.records import ADDRESS, Records, arrange
from linkage.core.sides import SIDES, BySide, Side
from linkage.core.threads import in_threads
from linkage.reading import SourceTable, record_ids
from linkage.roles import describe_proposal, propose_fields
from linkage.roles.stated import merged_by_keys, repeated_lines, with_households_stated
from linkage.rules.conditions import Condition, read_conditions
from linkage.spec import Role, Spec
from linkage.standardise import standardise
from linkage.standardise.both_names import both_surnames

SHOWN = ("cluster", "first_name", "last_name", "age")
AGE_SAMPLE = 5_000
FEWEST_AGED_PAIRS = 10
TELLING_KEYS = (("first_name", "last_name"), ("birth_date",))


@dataclass(frozen=True)
class Prepared:
    """The records, the spec with its fields filled in, and each file's ids by input row.

    `records` lacks the rows that are set `aside` and the fields that are left out. `listed` has
    every row, with the columns that are shown to people.
    """

    spec: Spec
    records: Records
    ids: tuple[pa.Array, pa.Array]
    notes: tuple[str, ...]
    listed: Records
    aside: tuple[AsideRows, AsideRows]
    conditions: tuple[Condition, ...] = ()


def with_fields_proposed(spec: Spec, census: SourceTable, survey: SourceTable) -> Spec:
    """The spec with its own fields or proposed ones, and with its keys stated outright."""
    fields = with_households_stated(spec.fields or propose_fields(census, survey), census, survey)
    return msgspec.structs.replace(spec, fields=fields)


def ids_of(spec: Spec, census: SourceTable, survey: SourceTable) -> BySide[pa.Array]:
    tables = BySide(census, survey)
    return BySide(*in_threads(lambda s: record_ids(tables[s], spec.key(Role.ID, s)), SIDES))


def prepare(census: SourceTable, survey: SourceTable, spec: Spec) -> Prepared:
    chosen, spec = spec.fields, with_fields_proposed(spec, census, survey)
    standardised = standardise(census, survey, spec.fields)
    conditions, on_rules = read_conditions(BySide(census, survey), spec, standardised.columns)
    ids = ids_of(spec, census, survey)
    everyone = with_keys(arrange(standardised.columns, ids))
    vouched = BySide.of(lambda side: _known_to_rules(conditions, side, len(ids[side])))
    records, aside, on_records = set_aside(everyone, ids, vouched)
    records, on_fields = check_fields(replace(records, age_gap=_age_gap(records)))
    spec, on_passes = _without_passes_on(set(available(everyone)) - set(available(records)), spec)

    proposal = (merged_by_keys if chosen else describe_proposal)(census, survey, spec.fields)
    notes = [*census.notes, *survey.notes, *proposal, *standardised.notes, *on_rules]
    notes += repeated_lines(census, survey, spec.fields)
    notes += [*on_records, *on_fields, *on_passes]
    notes += [
        f"The {side} file has no id column, so its row numbers serve as ids."
        for side in SIDES
        if not spec.column(Role.ID, side)
    ]
    if records.age_gap:
        gap = f"{abs(records.age_gap)} years" if abs(records.age_gap) > 1 else "a year"
        way = "older" if records.age_gap > 0 else "younger"
        notes.append(
            f"People are mostly {gap} {way} in the survey than in the "
            "census. Ages are compared allowing for that."
        )
    shown = {name: c for name, c in everyone.columns.items() if name in (*SHOWN, *ADDRESS)}
    if "last_name" in shown and (second := everyone.columns.get("second_surname")):
        shown["last_name"] = both_surnames(shown["last_name"], second)
    return Prepared(
        spec,
        records,
        ids=(ids.census, ids.survey),
        notes=tuple(notes),
        listed=replace(everyone, columns=shown, key_codes={}),
        aside=(aside.census, aside.survey),
        conditions=conditions,
    )


def _known_to_rules(conditions: tuple[Condition, ...], side: Side, size: int) -> Flags:
    """The input rows with a value of their own, by which a rule could find their match."""
    known = np.zeros(size, bool)
    for condition in conditions:
        if condition.finds_pairs:
            values = condition[side][0]
            _, value, counts = np.unique(values, return_inverse=True, return_counts=True)
            known |= (counts[value] == 1) & ~np.isnan(values)
    return known


def _without_passes_on(keys: set[str], spec: Spec) -> tuple[Spec, list[str]]:
    """The spec without its passes on the keys of fields that are left out, and notes on them."""
    kept = tuple(each for each in spec.passes if keys.isdisjoint(each.keys))
    notes = [
        f"The blocking pass “{describe(each)}” is left out with its field."
        for each in spec.passes
        if each not in kept
    ]
    if notes and all(each.leftover for each in kept):
        kept = ()
        notes.append("No ordinary pass remains, so the passes are proposed from the files.")
    return msgspec.structs.replace(spec, passes=kept), notes


def _age_gap(records: Records) -> int:
    """The commonest difference in age among pairs that are probably one person."""
    identifiers = [(name,) for name, c in records.columns.items() if c.role == Role.IDENTIFIER]
    usable = [keys for keys in (*TELLING_KEYS, *identifiers) if records.columns.keys() >= set(keys)]
    if "age" not in records.columns or not usable:
        return 0
    survey = records.sample(AGE_SAMPLE)
    blocks = block(records, usable[0], survey=survey)
    alone = blocks.size == 1
    ages, column = years(records), records.columns["age"]
    before = ages[column.census[blocks.census[blocks.start[alone]]]]
    after = ages[column.survey[survey[alone]]]
    gaps, counts = np.unique((after - before)[(before >= 0) & (after >= 0)], return_counts=True)
    if counts.max(initial=0) < max(FEWEST_AGED_PAIRS, 0.15 * counts.sum()):
        return 0
    return int(gaps[counts.argmax()])
