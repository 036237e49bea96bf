"""Proposing what each column holds, from its header and its values."""

import re
from collections.abc import Sequence
from textwrap import shorten

from anyascii import anyascii

from linkage.core.role import FURTHER_ROLES
from linkage.core.sides import SIDES
from linkage.core.threads import in_threads
from linkage.reading import SourceTable
from linkage.roles.areas import fit_clusters
from linkage.roles.further import map_further_columns
from linkage.roles.headers import read_header
from linkage.roles.homes import map_shared_homes
from linkage.roles.mapping import Mapping
from linkage.roles.missing import suggest_missing
from linkage.roles.one_file import map_file
from linkage.roles.partners import pair_spare_columns
from linkage.roles.sample import Sampled, sample_columns
from linkage.roles.two_files import fit_together
from linkage.spec import Field, Role, Source
from linkage.standardise.checks import REPEATABLE_ROLES, RESERVED_NAMES, in_words


def propose_id(table: SourceTable) -> tuple[str, ...]:
    """The column that seems to identify the file's records, or the columns that do together."""
    return tuple(column.name for column in map_table(table).key(Role.ID))


def map_table(table: SourceTable) -> Mapping:
    mapping = map_file(sample_columns(table.data), table.options.join, table.joined)
    return map_further_columns(mapping)


def propose_fields(census: SourceTable, survey: SourceTable) -> tuple[Field, ...]:
    """The fields of two files, from their headers and values, in whatever order of rows."""
    first, second = mappings = in_threads(map_table, [census, survey])
    alike = fit_together(first, second)
    fit_clusters(first, second)
    partners = pair_spare_columns(first, second, alike)
    partners = map_shared_homes(first, second, partners)

    def field(name: str, role: Role, *columns: Sampled | None) -> Field:
        sources = [
            _source(column, role, mapping) if column else None
            for column, mapping in zip(columns, mappings, strict=True)
        ]
        return Field(name, role, *sources)

    fields = [
        field(role.value, role, *(mapping.roles.get(role) for mapping in mappings))
        for role in Role
        if any(role in mapping.roles for mapping in mappings)
    ]
    for role, a, b in partners:
        name = field_name(a.name if a.header.key else b.name, {field.name for field in fields})
        fields.append(field(name, role, a, b))
    return tuple(fields)


def _source(column: Sampled, role: Role, mapping: Mapping) -> Source:
    outer = tuple(other.name for other in mapping.within.get(role, ()))
    # Only a household says that it stands alone, since only there does silence leave it open.
    stated = outer or (role == Role.HOUSEHOLD and role in mapping.within)
    # Among a few numbers that restart, 99 stands out by chance and is still somebody's home.
    missing = (
        () if outer and role == Role.HOUSEHOLD else suggest_missing(column, role, mapping.columns)
    )
    return Source(column.name, missing, within=outer if stated else None)


def describe_proposal(
    census: SourceTable, survey: SourceTable, fields: Sequence[Field]
) -> list[str]:
    """Notes that list the columns whose roles were guessed from values, and the unused ones."""
    guessed: list[str] = []
    unused: list[str] = []
    for side, table in zip(SIDES, (census, survey), strict=True):
        held = {source.column: f.role for f in fields if (source := f[side])}
        outer = {name for f in fields if (source := f[side]) for name in source.within or ()}
        for name in table.data.column_names:
            if name not in held.keys() | outer:
                unused.append(f"“{name}”")
            elif name in held and is_guess(name, held[name]):
                guessed.append(f"“{name}” as {in_words(held[name])}")
    lists = {"Going by their values, these columns are read so": guessed, "Not compared": unused}
    return [
        f"{lead}: {shorten(', '.join(dict.fromkeys(found)), 600, placeholder=' …')}."
        for lead, found in lists.items()
        if found
    ]


def is_guess(name: str, role: Role) -> bool:
    """Whether a column has a role that its header does not suggest."""
    if role in (*REPEATABLE_ROLES, *FURTHER_ROLES):
        return False
    meaning, parts = read_header(name).meaning, (Role.FIRST_NAME, Role.LAST_NAME)
    return not meaning or (role in parts and meaning in parts and meaning != role)


def field_name(header: str, taken: set[str]) -> str:
    """A name for a field that is safe in a blocking key, and is no role's or other field's."""
    stem = re.sub(r"[^a-z0-9]+", "_", anyascii(header).lower()).strip("_")[:40] or "column"
    name, number = stem, 1
    while name in taken or name in RESERVED_NAMES:
        number += 1
        name = f"{stem}_{number}"
    return name
