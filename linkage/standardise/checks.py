"""Refusing fields that contradict each other or the files."""

from collections import Counter
from collections.abc import Sequence

from linkage.core.role import DESIGN_ROLES, FURTHER_ROLES, KEY_ROLES
from linkage.core.sides import Side
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import Field, Role

REPEATABLE_ROLES = (Role.AREA, Role.IDENTIFIER, Role.CATEGORY, Role.TEXT)
FOUND_IN_ADDRESSES = {"route": Role.ADDRESS, "box": Role.ADDRESS, "town_in_address": Role.AREA}
# Specs from before the design and further roles may have given a field one of their names.
RESERVED_NAMES = frozenset({*(role.value for role in Role), *FOUND_IN_ADDRESSES}) - {
    *REPEATABLE_ROLES,
    *DESIGN_ROLES,
    *FURTHER_ROLES,
}


def key_of(field: Field) -> str:
    """The name under which a field's own column is compared."""
    return field.name if field.role in REPEATABLE_ROLES else field.role.value


def in_words(key: str) -> str:
    return key.replace("_", " ")


def check_fields(fields: Sequence[Field], side: Side, table: SourceTable) -> None:
    given = [(field, source) for field in fields if (source := field[side])]
    for field, source in given:
        for column in source.columns:
            if column not in table.data.column_names:
                raise InputError(
                    f"{table.name} has no column “{column}”, which the spec gives as "
                    f"{in_words(field.name)}. Change the spec, or let the roles be proposed again."
                )
        if source.within and field.role not in KEY_ROLES:
            raise InputError(
                f"The spec gives {in_words(field.name)} a “within”. Only the id, the household "
                "and the cluster can be made of several columns."
            )
        if field.role in REPEATABLE_ROLES and (field.name in RESERVED_NAMES or ":" in field.name):
            raise InputError(
                f"The {field.role} field “{field.name}” needs another name: one without a colon, "
                "and not the name of a role."
            )
    for key, count in Counter(key_of(field) for field, _ in given).items():
        if count > 1:
            columns = [f"“{source.column}”" for field, source in given if key_of(field) == key]
            raise InputError(
                f"In {table.name}, {' and '.join(columns)} are each given as {in_words(key)}. "
                "Choose one of them."
            )
    # An id of several columns is made of the household's and the cluster's.
    own = [source.column for field, source in given if field.role != Role.ID or not source.within]
    for column, count in Counter(own).items():
        if count > 1:
            raise InputError(
                f"In {table.name}, “{column}” is given more than one role. Choose one: a fact "
                "must count once, and an id is never evidence."
            )
