"""The columns that describe a home: address, household, telephone and cluster."""

from collections import Counter

from linkage.roles import shapes
from linkage.roles.mapping import FEWEST_ROWS_GROUPED, Mapping
from linkage.roles.partners import ColumnPair
from linkage.roles.sample import Sampled, agreement, rows_in_groups
from linkage.spec import Role
from linkage.standardise.reading import ADDRESS_ROLES

_HOUSE_NUMBER = r"\d{1,5} ?[A-Z]?"
_UNIT = r"\d{0,4}[A-Z]?|(APT|APART|UNIT|FLAT|STE|SUITE|#).*"
_NUMBER_AND_STREET = rf"{shapes.NUMBERED_STREET}|.*[A-Z.,:] \d+ ?[A-Z]?([,/].*)?"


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
        odd = column.group_size < 2.5
        if role == Role.HOUSEHOLD:
            # Numbers that start afresh in each place name a household only within a cluster.
            afresh = column.variety < 0.08 and Role.CLUSTER not in mapping.roles
            odd = afresh or len(column.counts) < 8
        if odd or mapping.groups_one_person(column):
            del mapping.roles[role]


def _address(mapping: Mapping) -> None:
    """Tell a whole address from a street's name, whatever the header calls it."""
    roles = mapping.roles
    if not roles.keys() & {Role.STREET, Role.ADDRESS}:
        for column in mapping.meaning("other"):
            if column.header.topic in ADDRESS_ROLES:
                mapping.claim(Role(column.header.topic), column)
    street = roles.get(Role.STREET) or roles.get(Role.ADDRESS)
    if street is None:
        return
    for line in mapping.meaning("address"):
        if street.share(_HOUSE_NUMBER) > 0.85 and line.share(shapes.WORDS) > 0.5:
            mapping.release(mapping.role_of(street) or Role.ADDRESS)
            mapping.claim(Role.HOUSE_NUMBER, street)
            mapping.claim(Role.STREET, street := line)
        elif line.header.second and line.share(_UNIT) > 0.6:
            mapping.claim(Role.UNIT, line)
    has_number = street.share(_NUMBER_AND_STREET) > 0.3
    beside = [column for column in mapping.unread() if abs(column.place - street.place) == 1]
    for column in [*mapping.meaning("number"), *beside]:
        if column.share(_HOUSE_NUMBER) > 0.85 and column.fill > 0.6 and not has_number:
            mapping.claim(Role.HOUSE_NUMBER, column)
        elif column.fill < 0.6 and column.share(_UNIT) > 0.6:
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
        coded = small and column.share(shapes.CODE) > 0.98 and column.share(".* .*") < 0.5
        if coded and _groups_a_home(column, mapping):
            labelled = column.header.names_an_id or column.share(r"\d{1,11}") < 0.5
            if labelled or shapes.leaves_few_gaps(column, 1):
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
        elif household and _groups_households(column, household):
            mapping.claim(Role.CLUSTER, column)


def _groups_households(column: Sampled, household: Sampled) -> bool:
    coded = column.fill > 0.98 and column.numbers and column.chance < 0.05
    return bool(coded) and column.group_size > 15 and (household.agreement(column) or 0) > 0.98


def map_shared_homes(
    census: Mapping, survey: Mapping, partners: list[ColumnPair]
) -> list[ColumnPair]:
    """Give the home the unknown columns that relatives share, and return the other partners.

    As facts about the person, a street and a house number would link brothers to sisters.
    """
    unknown = [
        (a, b)
        for _, a, b in partners
        if not (a.header.meaning or b.header.meaning) and a.chance < 0.1
    ]
    shared = _shared_by_relatives(census, [a for a, _ in unknown])
    for a, b in sorted(unknown, key=lambda pair: -pair[0].information):
        role = _part_of_home(a, {*census.roles, *survey.roles}) if a in shared else None
        if role:
            census.claim(role, a)
            survey.claim(role, b)
    return [(Role.AREA if a in shared else r, a, b) for r, a, b in partners if a in census.spare]


def _shared_by_relatives(mapping: Mapping, columns: list[Sampled]) -> list[Sampled]:
    roles = mapping.roles
    kin = (Role.HOUSEHOLD, Role.ADDRESS, Role.PHONE, Role.LAST_NAME)
    family = next((roles[role] for role in kin if role in roles), None)
    person = roles.get(Role.FIRST_NAME) or roles.get(Role.FULL_NAME)
    if not (columns and family and person):
        return []
    (rows,) = rows_in_groups(family)
    family, person = family.in_rows(rows), person.in_rows(rows)
    # Two records of one person agree on everything, so only one of each initial is kept.
    drawn = [family, person, *(column.in_rows(rows) for column in columns)]
    records = sorted(zip(*(column.values for column in drawn), strict=True))
    people = {(record[0], record[1][:1]): record for record in records if record[1]}.values()
    excess = [
        (agreement((record[0], record[place]) for record in people) or 0) - column.chance
        for place, column in enumerate(columns, start=2)
    ]
    # Most people with the same surname are strangers.
    least = max(0.6 * max(excess), 0.4 if roles.keys() & set(kin[:-1]) else 0.08)
    return [column for column, share in zip(columns, excess, strict=True) if share > least]


def _part_of_home(column: Sampled, taken: set[Role]) -> Role | None:
    lengths = Counter(map(len, filter(None, column.values)))
    length, count = lengths.most_common(1)[0]
    even = count > 0.75 * column.filled and column.share(r"[A-Z]{0,2}\d[\w -]*") > 0.9
    if even and 4 <= length <= 7:
        role = Role.POSTCODE
    elif column.share(_HOUSE_NUMBER) > 0.85:
        role = Role.HOUSE_NUMBER if column.fill > 0.6 else Role.UNIT
    elif column.share(r"[\d ()+.-]{7,}") > 0.6:
        role = Role.PHONE
    elif column.share(_NUMBER_AND_STREET) > 0.6:
        role = Role.ADDRESS
    else:
        role = Role.STREET
    if Role.ADDRESS in taken:
        taken = taken | {Role.HOUSE_NUMBER, Role.STREET}
    elif Role.STREET in taken:
        taken = taken | {Role.ADDRESS}
    return None if role in taken else role
