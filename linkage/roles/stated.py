"""Making a spec state its keys outright, so that no later batch can change them."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from linkage.core.columns import Column
from linkage.core.records import in_natural_order
from linkage.core.sides import SIDES, Side
from linkage.reading import SourceTable
from linkage.roles import map_table
from linkage.roles.areas import key_groups
from linkage.roles.headers import read_header
from linkage.roles.nesting import SLIPS, Groups
from linkage.spec import Field, Role, Spec
from linkage.standardise import standard_columns

IN_ONE_CLUSTER = 0.7  # With fewer people in their household number's last cluster, it restarts.


def with_households_stated(
    fields: Sequence[Field], census: SourceTable, survey: SourceTable
) -> tuple[Field, ...]:
    """The fields, with `within` given for any household that leaves it open.

    Such a household lies within the cluster if its numbers recur in other clusters. Stored
    projects' household keys rest on this very rule, so it must not change.
    """
    keys = {field.role: field for field in fields if field.role in (Role.HOUSEHOLD, Role.CLUSTER)}
    stated = keys.get(Role.HOUSEHOLD)
    if stated is None or all(
        s is None or s.within is not None for s in map(stated.__getitem__, SIDES)
    ):
        return tuple(fields)
    columns = standard_columns(census, survey, list(keys.values())).columns
    for side in SIDES:
        if (source := stated[side]) and source.within is None:
            cluster = keys[Role.CLUSTER][side] if _restarts(columns, side) else None
            within = cluster.columns if cluster else ()
            stated = replace(stated, **{side: replace(source, within=within)})
    return tuple(stated if field is keys[Role.HOUSEHOLD] else field for field in fields)


def _restarts(columns: dict[str, Column], side: Side) -> bool:
    if not columns.keys() >= {"household", "cluster"} or columns["household"][side].max() < 0:
        return False
    household, cluster = columns["household"][side], in_natural_order(columns["cluster"])[side]
    highest = np.full(len(columns["household"].values) + 1, -1, np.int32)
    np.maximum.at(highest, household, cluster)
    return bool(np.mean((highest[household] == cluster)[household >= 0]) <= IN_ONE_CLUSTER)


def merged_by_keys(census: SourceTable, survey: SourceTable, fields: Sequence[Field]) -> list[str]:
    """A note for each given household or cluster whose codes restart in a column that it lacks."""
    notes = []
    keys = [field for field in fields if field.role in (Role.HOUSEHOLD, Role.CLUSTER)]
    for side, table in zip(SIDES, (census, survey), strict=True):
        given = {field.role: source for field in keys if (source := field[side])}
        if not given:
            continue
        mapping = map_table(table)
        named = {column.name: column for column in mapping.columns}
        for role, source in given.items():
            whole = mapping.key(role)
            lacking = [column.name for column in whole if column.name not in source.columns]
            if not lacking or whole[-1].name != source.column:
                continue
            now = key_groups([named[name] for name in source.columns]).count
            if now < (apart := key_groups(whole).count):
                notes.append(
                    f"In the {side}, the codes in “{source.column}” start again within "
                    f"{', '.join(lacking)}. The {role} as it is given makes {now:,} of what seem "
                    f"to be {apart:,} {role}s. Add those columns to its key."
                )
    return notes


def repeated_lines(census: SourceTable, survey: SourceTable, fields: Sequence[Field]) -> list[str]:
    """A note for each file whose line numbers show that its key makes one household of several."""
    notes, spec = [], Spec(fields=tuple(fields))
    for side, table in zip(SIDES, (census, survey), strict=True):
        key, ids = spec.key(Role.HOUSEHOLD, side), spec.key(Role.ID, side)
        lines = [name for name in table.data.column_names if read_header(name).meaning == "line"]
        # Where the ids are these very columns, any repeat is refused.
        if not (key and lines) or (lines[0] in ids and set(ids) <= {*key, lines[0]}):
            continue
        *outer, own, line = (Groups.of(table.data[name]) for name in (*key, lines[0]))
        people = Groups(line.codes, line.filled & own.filled).within(own, *outer)
        if (repeats := int(people.sizes.sum()) - people.count) > SLIPS * people.sizes.sum():
            notes.append(
                f"In the {side}, {repeats:,} people have the same “{lines[0]}” as someone else in "
                f"their household, going by {', '.join(key)}. If household numbers start again "
                "within another column, add it to the keys."
            )
    return notes
