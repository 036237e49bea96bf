"""Changing fields as a user asks: one role for one file's columns at a time."""

from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from linkage.core.role import KEY_ROLES
from linkage.core.sides import Side
from linkage.errors import InputError
from linkage.roles import field_name
from linkage.spec import Field, Role, Source
from linkage.standardise.checks import REPEATABLE_ROLES, in_words


def on_both_sides(fields: Iterable[Field]) -> tuple[Field, ...]:
    """The fields of one file: each has its census column, or else its survey's, on both sides."""
    return tuple(
        replace(f, census=f.census or f.survey, survey=f.census or f.survey) for f in fields
    )


def without_columns(fields: Sequence[Field], side: Side, columns: Collection[str]) -> list[Field]:
    """The fields with some of one file's columns taken out, and any field left empty gone."""
    kept = [
        replace(field, **{side: None})
        if (source := field[side]) and source.column in columns and not _is_long_id(field, source)
        else field
        for field in fields
    ]
    return [field for field in kept if field.census or field.survey]


def _is_long_id(field: Field, source: Source) -> bool:
    """The columns of an id of several may each have another role too."""
    return field.role == Role.ID and bool(source.within)


def with_role(
    fields: Sequence[Field], side: Side, role: Role | None, columns: Sequence[str]
) -> tuple[Field, ...]:
    """The fields with a role given to a column, or to the columns of a key, outermost first.

    With no columns nothing has the role, and with no role the columns are not compared. A
    repeatable role is paired with the other file's column that was last given it.
    """
    if role and len(columns) > 1 and role not in KEY_ROLES:
        raise InputError(f"Only one column of a file can be its {in_words(role)}.")
    source = Source.of_key(columns)
    for field in fields:
        if source and field.role == role and (was := field[side]) and was.column == source.column:
            source = replace(was, within=source.within)
    taken = columns[-1:] if role else columns
    if role == Role.ID and len(columns) > 1:
        # Its household and areas keep their roles, but a line number is no evidence.
        loose = (Role.CATEGORY, Role.IDENTIFIER, Role.TEXT)
        taken = [
            s.column for f in fields if f.role in loose and (s := f[side]) and s.column in columns
        ]
    unpaired = [
        f for f in fields if f.role in REPEATABLE_ROLES and (s := f[side]) and s.column in taken
    ]
    kept = without_columns([field for field in fields if field not in unpaired], side, taken)
    if role is None:
        return tuple(kept)
    repeatable = role in REPEATABLE_ROLES
    vacant = [f for f in kept if f.role == role and not (repeatable and f[side])]
    if vacant:
        kept[kept.index(vacant[-1])] = replace(vacant[-1], **{side: source})
    elif source:
        name = field_name(source.column, {f.name for f in kept}) if repeatable else role.value
        kept.append(replace(Field(name, role), **{side: source}))
    return tuple(field for field in kept if field.census or field.survey)
