"""The columns that describe a home: address, household, telephone and cluster."""

from linkage.roles import shapes
from linkage.roles.mapping import FEWEST_ROWS_GROUPED, Mapping
from linkage.roles.sample import Sampled
from linkage.spec import Role


def map_homes(mapping: Mapping) -> None:
    _doubt_groups(mapping)
    _address(mapping)
    _household(mapping)
    _shared_by_households(mapping)


def _doubt_groups(mapping: Mapping) -> None:
    """A `cluster` of one or two records labels people, and a `family` of thousands is a type."""
    for role in (Role.CLUSTER, Role.HOUSEHOLD):
        column = mapping.roles.get(role)
        if column is None or column.file_rows < FEWEST_ROWS_GROUPED:
            continue
        odd = column.group_size < 2.5 if role == Role.CLUSTER else len(column.counts) < 8
        if odd or mapping.groups_one_person(column):
            del mapping.roles[role]


def _address(mapping: Mapping) -> None:
    """Tell a whole address from a street's name, whatever the header calls it."""
    roles = mapping.roles
    street = roles.get(Role.STREET) or roles.get(Role.ADDRESS)
    if street is None:
        return
    has_number = street.share(rf"{shapes.NUMBERED_STREET}|.*[A-Z.,] \d+ ?[A-Z]?(,.*)?") > 0.3
    beside = [column for column in mapping.unread() if abs(column.place - street.place) == 1]
    for column in [*mapping.meaning("number"), *beside]:
        if column.share(r"\d{1,5} ?[A-Z]?") > 0.85 and column.fill > 0.6 and not has_number:
            mapping.claim(Role.HOUSE_NUMBER, column)
        elif column.fill < 0.6 and column.share(r"\d{0,4}[A-Z]?|(APT|APART|UNIT|FLAT).*") > 0.6:
            mapping.claim(Role.UNIT, column)
    if Role.STREET in roles and Role.ADDRESS in roles:
        return
    whole = has_number or (Role.ADDRESS in roles and Role.HOUSE_NUMBER not in roles)
    roles.pop(Role.STREET, None)
    roles.pop(Role.ADDRESS, None)
    roles[Role.ADDRESS if whole else Role.STREET] = street


def _household(mapping: Mapping) -> None:
    """A code in every row, shared by a few different people with a surname or a home in common."""
    for column in mapping.meaning("", "id", "number"):
        if Role.HOUSEHOLD in mapping.roles:
            return
        small = column.fill == 1 and column.variety > 0.1 and column.group_size > 1.3
        if small and column.share(shapes.CODE) > 0.98 and _groups_a_home(column, mapping):
            labelled = column.header.names_an_id or column.share(r"\d{1,11}") < 0.5
            if labelled or shapes.leaves_few_gaps(column):
                mapping.claim(Role.HOUSEHOLD, column)


def _groups_a_home(column: Sampled, mapping: Mapping) -> bool:
    homely = (Role.LAST_NAME, Role.ADDRESS, Role.STREET, Role.PHONE)
    others = [mapping.roles[role] for role in homely if role in mapping.roles] + mapping.unread()
    return not mapping.groups_one_person(column) and any(
        other is not column and other.chance < 0.05 and (column.agreement(other) or 0) > 0.4
        for other in others
    )


def _shared_by_households(mapping: Mapping) -> None:
    household = mapping.roles.get(Role.HOUSEHOLD)
    for column in mapping.unread():
        if column.share(r"\d{7,11}") > 0.9 and column.group_size < 15:
            if _groups_a_home(column, mapping) and not column.share(shapes.DATE) > 0.5:
                mapping.claim(Role.PHONE, column)
        elif household and column.fill > 0.98 and column.numbers and len(column.counts) >= 20:
            if column.group_size > 15 and (household.agreement(column) or 0) > 0.98:
                mapping.claim(Role.CLUSTER, column)
