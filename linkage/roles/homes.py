"""The columns that describe a home: address, household, telephone and cluster."""

from collections import Counter

from linkage.roles import shapes
from linkage.roles.keys import LARGEST_HOUSEHOLD, compose_id, nest_cluster, nest_household
from linkage.roles.mapping import FEWEST_ROWS_GROUPED, Mapping
from linkage.roles.partners import ColumnPair
from linkage.roles.sample import Sampled, agreement, rows_in_groups
from linkage.roles.shapes import COMPLETE, MOSTLY, NEARLY_ALL, VARIED
from linkage.spec import Role
from linkage.standardise.reading import ADDRESS_ROLES

_HOUSE_NUMBER = r"\d{1,5} ?[A-Z]?"
_UNIT = r"\d{0,4}[A-Z]?|(APT|APART|UNIT|FLAT|STE|SUITE|#).*"
_NUMBER_AND_STREET = rf"{shapes.NUMBERED_STREET}|.*[A-Z.,:] \d+ ?[A-Z]?([,/].*)?"
SMALLEST_CLUSTER = 2.5  # Smaller groups are single people, some of them entered twice.
USUALLY = 0.6  # House numbers are filled more often than this and units less; parts fit so often.
NUMBERED = 0.3  # If more streets carry a number, the column holds whole addresses.
HOUSEMATES_AGREE, NAMESAKES_AGREE = 0.4, 0.08  # Least agreement on a home; few namesakes are kin.


def map_homes(mapping: Mapping) -> None:
    _doubt_cluster(mapping)
    _address(mapping)
    nest_cluster(mapping)
    nest_household(mapping)
    _household(mapping)
    _shared_by_households(mapping)
    compose_id(mapping)


def _doubt_cluster(mapping: Mapping) -> None:
    """Take back the role of a cluster column whose groups are single people."""
    column = mapping.roles.get(Role.CLUSTER)
    if column is None or column.file_rows < FEWEST_ROWS_GROUPED:
        return
    if column.group_size < SMALLEST_CLUSTER or mapping.groups_one_person(column):
        del mapping.roles[Role.CLUSTER]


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
        if street.share(_HOUSE_NUMBER) > MOSTLY and line.share(shapes.WORDS) > 0.5:
            mapping.release(mapping.role_of(street) or Role.ADDRESS)
            mapping.claim(Role.HOUSE_NUMBER, street)
            mapping.claim(Role.STREET, street := line)
        elif line.header.second and line.share(_UNIT) > USUALLY:
            mapping.claim(Role.UNIT, line)
    has_number = street.share(_NUMBER_AND_STREET) > NUMBERED
    beside = [column for column in mapping.unread() if abs(column.place - street.place) == 1]
    for column in [*mapping.meaning("number"), *beside]:
        if column.share(_HOUSE_NUMBER) > MOSTLY and column.fill > USUALLY and not has_number:
            mapping.claim(Role.HOUSE_NUMBER, column)
        elif column.fill < USUALLY and column.share(_UNIT) > USUALLY:
            mapping.claim(Role.UNIT, column)
    if Role.STREET in roles and Role.ADDRESS in roles:
        return
    whole = has_number or (Role.ADDRESS in roles and Role.HOUSE_NUMBER not in roles)
    roles.pop(Role.STREET, None)
    roles.pop(Role.ADDRESS, None)
    roles[Role.ADDRESS if whole else Role.STREET] = street


def _household(mapping: Mapping) -> None:
    """Find the household column: a code that a few people with one surname or home share."""
    for column in mapping.meaning("", "id", "number"):
        if Role.HOUSEHOLD in mapping.roles:
            return
        small = column.fill == 1 and column.variety > 0.1 and column.group_size > 1.3
        coded = small and column.share(shapes.CODE) > COMPLETE and column.share(".* .*") < 0.5
        if coded and _groups_a_home(column, mapping):
            labelled = column.header.names_an_id or column.share(r"\d{1,11}") < 0.5
            if labelled or shapes.leaves_few_gaps(column, 1):
                mapping.claim(Role.HOUSEHOLD, column)
                mapping.nest(Role.HOUSEHOLD, [])


def _groups_a_home(column: Sampled, mapping: Mapping) -> bool:
    homely = (Role.LAST_NAME, Role.ADDRESS, Role.STREET, Role.PHONE)
    others = [mapping.roles[role] for role in homely if role in mapping.roles] + mapping.unread()
    return not mapping.groups_one_person(column) and any(
        other is not column
        and other.chance < VARIED
        and (column.agreement(other) or 0) > HOUSEMATES_AGREE
        for other in others
    )


def _shared_by_households(mapping: Mapping) -> None:
    household = mapping.roles.get(Role.HOUSEHOLD)
    for column in mapping.unread():
        if column.share(r"\d{7,11}") > NEARLY_ALL and column.group_size < LARGEST_HOUSEHOLD:
            if _groups_a_home(column, mapping) and not column.share(shapes.DATE) > 0.5:
                mapping.claim(Role.PHONE, column)
        elif household and _groups_households(column, household):
            mapping.claim(Role.CLUSTER, column)


def _groups_households(column: Sampled, household: Sampled) -> bool:
    coded = column.fill > COMPLETE and column.numbers and column.chance < VARIED
    return (
        bool(coded)
        and column.group_size > LARGEST_HOUSEHOLD
        and (household.agreement(column) or 0) > COMPLETE
    )


def map_shared_homes(
    census: Mapping, survey: Mapping, partners: list[ColumnPair]
) -> list[ColumnPair]:
    """Give home roles to unknown columns that relatives share, and return the other pairs.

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
    least = HOUSEMATES_AGREE if roles.keys() & set(kin[:-1]) else NAMESAKES_AGREE
    least = max(USUALLY * max(excess), least)
    return [column for column, share in zip(columns, excess, strict=True) if share > least]


def _part_of_home(column: Sampled, taken: set[Role]) -> Role | None:
    lengths = Counter(map(len, filter(None, column.values)))
    length, count = lengths.most_common(1)[0]
    even = count > 0.75 * column.filled and column.share(r"[A-Z]{0,2}\d[\w -]*") > NEARLY_ALL
    if even and 4 <= length <= 7:
        role = Role.POSTCODE
    elif column.share(_HOUSE_NUMBER) > MOSTLY:
        role = Role.HOUSE_NUMBER if column.fill > USUALLY else Role.UNIT
    elif column.share(r"[\d ()+.-]{7,}") > USUALLY:
        role = Role.PHONE
    elif column.share(_NUMBER_AND_STREET) > USUALLY:
        role = Role.ADDRESS
    else:
        role = Role.STREET
    if Role.ADDRESS in taken:
        taken = taken | {Role.HOUSE_NUMBER, Role.STREET}
    elif Role.STREET in taken:
        taken = taken | {Role.ADDRESS}
    return None if role in taken else role
