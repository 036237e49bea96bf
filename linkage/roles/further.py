"""Columns that add to a field: a birth name, an alias, a former address, a second surname."""

import re

import pyarrow.compute as pc

from linkage.roles import shapes
from linkage.roles.mapping import Mapping
from linkage.roles.sample import Sampled
from linkage.spec import Role
from linkage.strings.scripts import LETTERS

_OTHER = (
    "(former|previous|prev|prior|old|other|alt|alternate|alternative|ancien(ne)?|anterior|"
    "frueherer?|fruherer?|vorige?|alias|aka)"
)
_LAST = "((last|family|sur)name|nom|apellido|nachname|achternaam)"


def _other(thing: str) -> str:
    return rf"({_OTHER}{thing}|{thing}{_OTHER})\d?"


_HEADERS = {
    Role.PARTICLE: rf"tussenvoegsels?|voorvoegsels?|(name|{_LAST})?(particle|particule|infix)|"
    rf"{_LAST}prefix|namenszusatz",
    Role.BIRTH_NAME: rf"maiden(name|{_LAST})?|birth(name|{_LAST})|(name|{_LAST})birth|"
    "geburtsname|geboortenaam|meisjesnaam|madchenname|nom(naissance|jeunefille)|apellidosoltera",
    Role.OTHER_LAST_NAME: rf"{_other(_LAST)}|married(name|{_LAST})|nom(usage|marital|epouse)|"
    r"(former|previous|prev|prior)name",
    Role.OTHER_FIRST_NAME: rf"{_other('(first|given|fore)name')}|nick(name)?|preferred(first)?name|"
    "roepnaam|rufname|apodo|surnom|prenomusuel",
    Role.OTHER_FULL_NAME: rf"(alias|aka|alsoknownas|knownas)(name)?|{_other('fullname')}",
    Role.OTHER_ADDRESS: _other("(street)?(address|addr|adresse|adres|direccion|domicilio)"),
    Role.OTHER_POSTCODE: _other("(zip|post|postal)(code)?"),
}
"""Patterns for a header's words, run together."""
_NAME_ROLES = {Role.FULL_NAME, Role.FIRST_NAME, Role.LAST_NAME}
_UNSPACED_NAME = f"[{LETTERS['han']}{LETTERS['hangul']}]{{2}}"
_HOME_ROLES = {Role.ADDRESS, Role.STREET, Role.POSTCODE}


def map_further_columns(mapping: Mapping) -> Mapping:
    """Give roles to spare columns that hold more of a field that the file already has."""
    _unspaced_full_name(mapping)
    _present_surname(mapping)
    for column in list(mapping.spare):
        if column.filled and (role := _role(column, mapping)):
            mapping.claim(role, column)
    return mapping


def _unspaced_full_name(mapping: Mapping) -> None:
    """A lone column of Chinese or Korean names is a full name, though it has one word."""
    held = mapping.roles.keys() & _NAME_ROLES
    if len(held) == 1 and (column := mapping.roles[role := held.pop()]).header.meaning != role:
        whole = pc.match_substring_regex(column.typed, _UNSPACED_NAME)
        if whole.true_count > shapes.MOST * column.filled:
            mapping.release(role)
            mapping.claim(Role.FULL_NAME, column)


def _present_surname(mapping: Mapping) -> None:
    """A birth name serves as the last name only where the file has no other."""
    last = mapping.roles.get(Role.LAST_NAME)
    if last and re.fullmatch(_HEADERS[Role.BIRTH_NAME], last.header.key):
        for column in mapping.meaning("last_name"):
            if not column.header.second and column.fill > last.fill:
                mapping.release(Role.LAST_NAME)
                mapping.claim(Role.LAST_NAME, column)
                return


def _role(column: Sampled, mapping: Mapping) -> Role | None:
    header, held = column.header, mapping.roles.keys()
    phone = header.meaning == "phone" or re.fullmatch(
        _other("(phone|tel|telephone|mobile)(no|number)?"), header.key
    )
    if phone and Role.PHONE in held:
        return Role.OTHER_PHONE if shapes.bears_out(column, Role.PHONE) else None
    role = next((r for r, pattern in _HEADERS.items() if re.fullmatch(pattern, header.key)), None)
    if role in (Role.OTHER_ADDRESS, Role.OTHER_POSTCODE):
        return role if held & _HOME_ROLES else None
    if role is None and header.meaning == "last_name" and header.second:
        role = Role.SECOND_SURNAME
    if role in (Role.OTHER_FULL_NAME, Role.OTHER_LAST_NAME):
        whole = column.share(shapes.SEVERAL_WORDS) > shapes.MOSTLY
        if role == Role.OTHER_FULL_NAME and not whole:
            role = Role.OTHER_FIRST_NAME
        elif whole and not re.search(_LAST, header.key):
            role = Role.OTHER_FULL_NAME
    return role if held & _NAME_ROLES and column.share(shapes.WORDS) > 0.5 else None
