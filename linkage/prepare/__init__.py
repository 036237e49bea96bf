"""From two files as they were read to the records that every later stage works on.

`begin` puts the files in a store, STAGES work on them, and `prepared` gathers the outcome without
copying it. `prepare` does all three in one call.
"""

from dataclasses import dataclass, replace

import msgspec
import pyarrow as pa

from linkage.blocking.keys import available, derived_keys, describe
from linkage.checks.age_gap import age_gap, age_gap_notes
from linkage.checks.fields import check_fields
from linkage.checks.set_aside import AsideRows, Screened, screen, without_stand_ins
from linkage.core.arrays import Ints
from linkage.core.columns import Column
from linkage.core.records import ADDRESS, Arranger, Records, file_order
from linkage.core.sides import SIDES, BySide, Side
from linkage.core.stage import Stage, run_stages
from linkage.core.store import MemoryStore, Store, fetch, keep
from linkage.core.threads import in_threads
from linkage.prepare import standardising
from linkage.reading import SourceTable, record_ids
from linkage.roles import propose_fields
from linkage.roles.stated import with_households_stated
from linkage.rules.conditions import Condition, known_to_rules
from linkage.spec import Role, Spec
from linkage.standardise.both_names import both_surnames

SHOWN = ("cluster", "first_name", "last_name", "age")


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
    store = MemoryStore()
    begin(store, census, survey, spec)
    run_stages(STAGES, store)
    return prepared(store)


def begin(store: Store, census: SourceTable, survey: SourceTable, spec: Spec) -> None:
    """Settle the columns' roles, and hand the files to STAGES."""
    complete = with_fields_proposed(spec, census, survey)
    standardising.begin(store, BySide(census, survey), complete, proposed=not spec.fields)


def _sorted_files(store: Store) -> int:
    return 1 if standardising.outline(store).sides_alike else len(SIDES)


def _sort(store: Store, number: int) -> None:
    side, columns = SIDES[number], standardising.columns(store)
    ids = standardising.ids(store)[side]
    order = file_order(columns, side, ids)
    columns.pop("household", None)
    vouched = known_to_rules(standardising.outline(store).conditions, side, len(ids))
    keep(store, f"sorted-{number}", screen(columns, side, order, ids, vouched))


def _screened(store: Store) -> BySide[Screened]:
    files = [fetch(store, f"sorted-{number}", Screened) for number in range(_sorted_files(store))]
    return BySide(files[0], files[-1])


def _compared(store: Store) -> list[str]:
    return [name for name in standardising.outline(store).names if name != "household"]


def _arrange(store: Store, part: int) -> None:
    """The first part works out the blocking keys, and each other puts one column in order."""
    names, columns, files = _compared(store), standardising.columns(store), _screened(store)
    everyone = BySide.of(lambda side: files[side].everyone)
    if not part:
        columns = {name: columns[name] for name in names}
        key_codes = derived_keys(columns)
        offered = available(Records(columns, everyone.census, everyone.survey, key_codes))
        keep(store, "arranged-keys", (key_codes, offered))
        return
    name, arranger = names[part - 1], Arranger()
    named, shown = columns[name], None
    for side in SIDES:
        named = without_stand_ins(name, named, side, files[side].unnamed)
    compared = arranger.in_order(named, BySide.of(lambda side: files[side].kept))
    if name in (*SHOWN, *ADDRESS):
        shown = arranger.in_order(columns[name], everyone)
        if name == "last_name" and (second := columns.get("second_surname")):
            shown = both_surnames(shown, arranger.in_order(second, everyone))
    keep(store, f"arranged-{part}", (compared, shown))


def _arranged(store: Store) -> dict[str, tuple[Column, Column | None]]:
    """Each column as it is compared, and for every record if it is shown to people."""
    return {
        name: fetch(store, f"arranged-{part}", tuple[Column, Column | None])
        for part, name in enumerate(_compared(store), 1)
    }


@dataclass(frozen=True)
class _Checked:
    """What checking made of the arranged columns. None stands for one that is as it was."""

    columns: dict[str, Column | None]
    key_codes: dict[str, Ints]
    age_gap: int
    notes: tuple[str, ...]


def _check(store: Store, _: int) -> None:
    outline, files = standardising.outline(store), _screened(store)
    arranged = {name: compared for name, (compared, _) in _arranged(store).items()}
    key_codes, offered = fetch(store, "arranged-keys", tuple[dict[str, Ints], list[str]])
    records = Records(arranged, files.census.kept, files.survey.kept, key_codes)
    records, on_fields = check_fields(replace(records, age_gap=age_gap(records)))
    spec, on_passes = _without_passes_on(set(offered) - set(available(records)), outline.spec)

    notes = [*outline.notes, *(note for side in SIDES for note in files[side].notes(side))]
    notes += [*on_fields, *on_passes]
    notes += [
        f"The {side} file has no id column, so its row numbers serve as ids."
        for side in SIDES
        if not spec.column(Role.ID, side)
    ]
    notes += age_gap_notes(records.age_gap)
    columns = {name: None if c is arranged[name] else c for name, c in records.columns.items()}
    checked = _Checked(columns, records.key_codes, records.age_gap, tuple(notes))
    keep(store, "checked", checked)
    keep(store, "spec-checked", spec)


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


STAGES = (
    *standardising.STAGES,
    Stage("sort", "Sorting the records", _sort, _sorted_files),
    Stage(
        "arrange",
        "Arranging the fields",
        _arrange,
        lambda store: 1 + len(_compared(store)),
        spends=standardising.COLUMNS,
    ),
    Stage("check", "Checking the fields", _check),
)
OUTCOME = ("ids-*", "outline", "sorted-*", "arranged-*", "checked", "spec-checked")
"""The tables that `prepared` reads, for the `spends` of the last stage that calls it."""


def prepared(store: Store) -> Prepared:
    """The outcome of STAGES."""
    checked, arranged, files = fetch(store, "checked", _Checked), _arranged(store), _screened(store)
    columns = {name: changed or arranged[name][0] for name, changed in checked.columns.items()}
    shown = {name: column for name, (_, column) in arranged.items() if column}
    census, survey, ids = files.census, files.survey, standardising.ids(store)
    return Prepared(
        fetch(store, "spec-checked", Spec),
        Records(columns, census.kept, survey.kept, checked.key_codes, checked.age_gap),
        ids=(ids.census, ids.survey),
        notes=checked.notes,
        listed=Records(shown, census.everyone, survey.everyone, {}),
        aside=(census.aside, survey.aside),
        conditions=standardising.outline(store).conditions,
    )


def household_counts(store: Store) -> dict[Side, int]:
    """How many households the keys make in each file, once STAGES have run."""
    files = _screened(store)
    return {side: len(files[side].everyone.keys) for side in SIDES}


def settle_passes(store: Store, spec: Spec) -> bool:
    """Make the outcome of STAGES serve a spec that differs only in its passes, if it can."""
    found = prepared(store)
    offered = set(available(found.records))
    alike = msgspec.structs.replace(found.spec, passes=spec.passes) == spec
    # Otherwise a pass was left out, and the note on it would not be true of this spec.
    alike &= found.spec == standardising.outline(store).spec
    if not (alike and all(offered.issuperset(each.keys) for each in spec.passes)):
        return False
    keep(store, "spec-checked", spec)
    return True
