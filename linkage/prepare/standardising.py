"""The stages that clean the files, field by field. Their columns stay in the order of the input."""

from dataclasses import dataclass

import pyarrow as pa

from linkage.core.arrays import Ints
from linkage.core.columns import Column
from linkage.core.records import with_clusters_in_order
from linkage.core.sides import SIDES, BySide, Side
from linkage.core.stage import Stage
from linkage.core.store import Store, fetch, keep
from linkage.reading import ReadOptions, SourceTable, record_ids
from linkage.roles import describe_proposal
from linkage.roles.stated import merged_by_keys, repeated_lines
from linkage.rules.conditions import Condition, read_conditions
from linkage.spec import Role, Spec
from linkage.standardise import Standardised, reconciled, require_comparable
from linkage.standardise.checks import check_fields
from linkage.standardise.groups import CleanedGroup, clean_group, is_one_file
from linkage.standardise.reading import groups_of

FILES: dict[Side, str] = {"census": "file-census", "survey": "file-survey"}
"""The names under which a store has the files' own tables."""
COLUMNS = ("cleaned-*", "changed")
"""The tables that `columns` reads."""


@dataclass(frozen=True)
class _File:
    """What standardising needs of a `SourceTable`, beside its data."""

    name: str
    options: ReadOptions
    notes: tuple[str, ...]
    first_row: int
    rows: Ints | None
    joined: tuple[str, ...]


@dataclass(frozen=True)
class _Given:
    spec: Spec
    proposed: bool
    files: tuple[_File, _File]
    one_file: bool


@dataclass(frozen=True)
class Outline:
    """The standardised files but for their columns, of which it has the `names`.

    With `sides_alike`, one file is set against itself, and what holds for one side holds for both.
    """

    spec: Spec
    names: list[str]
    conditions: tuple[Condition, ...]
    notes: list[str]
    sides_alike: bool


def begin(store: Store, tables: BySide[SourceTable], spec: Spec, proposed: bool) -> None:
    """Put the files in the store. `spec` has its fields, which were `proposed` or else chosen."""
    files = []
    for side in SIDES:
        table = tables[side]
        check_fields(spec.fields, side, table)
        store.save(FILES[side], table.data)
        files.append(_File(**{name: getattr(table, name) for name in _File.__annotations__}))
    one_file = is_one_file(tables.census, tables.survey, spec.fields)
    keep(store, "given", _Given(spec, proposed, (files[0], files[1]), one_file))


def _given(store: Store) -> tuple[_Given, SourceTable, SourceTable]:
    given = fetch(store, "given", _Given)
    census, survey = (
        SourceTable(data=store.load(FILES[side]), **vars(file))
        for side, file in zip(SIDES, given.files, strict=True)
    )
    return given, census, census if given.one_file else survey


def _groups(store: Store) -> list[str]:
    return groups_of(fetch(store, "given", _Given).spec.fields)


def _standardise(store: Store, part: int) -> None:
    """The first part makes the notes on the keys, the last two read ids, and the others clean."""
    (given, census, survey), groups = _given(store), _groups(store)
    fields = given.spec.fields
    if not part:
        proposal = (describe_proposal if given.proposed else merged_by_keys)(census, survey, fields)
        keep(store, "on-keys", (proposal, repeated_lines(census, survey, fields)))
    elif part <= len(groups):
        keep(store, f"cleaned-{part - 1}", clean_group(census, survey, fields, groups[part - 1]))
    else:
        side = SIDES[part - 1 - len(groups)]
        table = BySide(census, survey)[side]
        keep(store, f"ids-{side}", record_ids(table, given.spec.key(Role.ID, side)))


def _cleaned(store: Store) -> list[CleanedGroup]:
    return [fetch(store, f"cleaned-{n}", CleanedGroup) for n in range(len(_groups(store)))]


def _columns_of(groups: list[CleanedGroup]) -> dict[str, Column]:
    return {name: column for group in groups for name, column in group.columns.items()}


def _reconcile(store: Store, _: int) -> None:
    (given, census, survey), groups = _given(store), _cleaned(store)
    spec, cleaned = given.spec, _columns_of(groups)
    found = reconciled(census, survey, spec.fields, groups)
    require_comparable(found, census, survey)
    conditions, on_rules = read_conditions(BySide(census, survey), spec, found.columns)
    ordered = with_clusters_in_order(found.columns)
    keep(store, "changed", {name: c for name, c in ordered.items() if c is not cleaned.get(name)})

    proposal, on_lines = fetch(store, "on-keys", tuple[list[str], list[str]])
    notes = [*census.notes, *survey.notes, *proposal, *found.notes, *on_rules, *on_lines]
    alike = given.one_file and not conditions
    keep(store, "outline", Outline(spec, list(ordered), conditions, notes, alike))


STAGES = (
    Stage(
        "standardise",
        "Standardising the files",
        _standardise,
        lambda store: 1 + len(_groups(store)) + len(SIDES),
    ),
    Stage("reconcile", "Reconciling the files' codes", _reconcile, spends=tuple(FILES.values())),
)


def outline(store: Store) -> Outline:
    return fetch(store, "outline", Outline)


def columns(store: Store) -> dict[str, Column]:
    """The columns that are compared, and the household. Clusters are in their natural order."""
    found = _columns_of(_cleaned(store)) | fetch(store, "changed", dict[str, Column])
    return {name: found[name] for name in outline(store).names}


def standardised(store: Store) -> Standardised:
    """The files as `standardise` gives them, with the columns that are left out, for a profile."""
    given, census, survey = _given(store)
    return reconciled(census, survey, given.spec.fields, _cleaned(store))


def ids(store: Store) -> BySide[pa.Array]:
    return BySide.of(lambda side: fetch(store, f"ids-{side}", pa.Array))
