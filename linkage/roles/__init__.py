"""Proposing what each column holds, from its header and its values."""

import re

from anyascii import anyascii

from linkage.reading import SourceTable
from linkage.roles.missing import suggest_missing
from linkage.roles.one_file import id_column, map_file
from linkage.roles.partners import pair_spare_columns
from linkage.roles.sample import Sampled, sample_columns
from linkage.spec import Field, Role, Source
from linkage.standardise.checks import RESERVED_NAMES
from linkage.threads import in_threads


def propose_id(table: SourceTable) -> str | None:
    """The column that seems to identify the file's records."""
    column = id_column(sample_columns(table.data))
    return column.name if column else None


def propose_fields(census: SourceTable, survey: SourceTable) -> tuple[Field, ...]:
    """Map each file by itself, then pair what is left. Row order makes no difference."""
    samples = in_threads(sample_columns, [census.data, survey.data])
    mappings = [map_file(columns) for columns in samples]
    # A role that only one file's header names may be a plain column in the other.
    for mapping, other in (mappings, mappings[::-1]):
        for role, known in other.roles.items():
            for column in mapping.meaning(""):
                if role not in (Role.ID, Role.HOUSEHOLD) and _same_fact(column, known):
                    mapping.claim(role, column)

    def field(name: str, role: Role, *columns: Sampled | None) -> Field:
        sources = [
            Source(column.name, suggest_missing(column, role, sample)) if column else None
            for column, sample in zip(columns, samples, strict=True)
        ]
        return Field(name, role, *sources)

    fields = [
        field(role.value, role, *(mapping.roles.get(role) for mapping in mappings))
        for role in Role
        if any(role in mapping.roles for mapping in mappings)
    ]
    for role, first, second in pair_spare_columns(*mappings):
        name = field_name(first.name, {field.name for field in fields})
        fields.append(field(name, role, first, second))
    return tuple(fields)


def field_name(header: str, taken: set[str]) -> str:
    """A name for a field that is safe in a blocking key, and is no role's or other field's."""
    stem = re.sub(r"[^a-z0-9]+", "_", anyascii(header).lower()).strip("_")[:40] or "column"
    name, number = stem, 1
    while name in taken or name in RESERVED_NAMES:
        number += 1
        name = f"{stem}_{number}"
    return name


def _same_fact(column: Sampled, known: Sampled) -> bool:
    if column.name == known.name and column.header.key:
        return True
    if column.numbers and (column.header.key or len(known.counts) < 10):
        return False
    return column.overlap(known) > (0.75 if known.variety < 0.1 else 0.3)
