"""The role of each column of one file, from its header, its values and the columns beside it."""

from dataclasses import dataclass, field

from linkage.roles import shapes
from linkage.roles.repeats import contains
from linkage.roles.sample import Sampled
from linkage.spec import Role

_LOOSE_DATE_PARTS = {"month": (Role.BIRTH_MONTH, 12), "day": (Role.BIRTH_DAY, 31)}
_SHARED = (Role.AREA, Role.IDENTIFIER, Role.CATEGORY, Role.TEXT, Role.ID)
_SINGLE = {role.value: role for role in Role if role not in _SHARED}


@dataclass
class Mapping:
    """The columns that have a role of their own, and the spare ones that need a partner."""

    roles: dict[Role, Sampled] = field(default_factory=dict)
    spare: list[Sampled] = field(default_factory=list)

    def claim(self, role: Role, column: Sampled) -> None:
        if role not in self.roles and column in self.spare:
            self.roles[role] = column
            self.spare.remove(column)

    def meaning(self, *meanings: str) -> list[Sampled]:
        return [column for column in self.spare if column.header.meaning in meanings]

    def nameless(self) -> list[Sampled]:
        return [column for column in self.spare if not column.header.key]


def id_column(columns: list[Sampled]) -> Sampled | None:
    """A column headed as an id is proposed despite a few repeats, so that they are reported."""
    headed = [column for column in columns if column.header.meaning == "id"]
    likely = [column for column in headed if column.variety * column.fill > 0.9]
    if not likely and headed and headed[0].header.key == "id" and headed[0].file_rows < 30:
        likely = headed[:1]
    for column in columns:
        header = column.header
        if likely or header.meaning not in ("", "number") or column.variety * column.fill < 1:
            continue
        leading = column.place == 0 and column.share(shapes.CODE) == 1
        if header.names_an_id or (leading and not column.share(shapes.DATE)):
            likely.append(column)
    return min(likely, key=lambda column: -round(column.variety * column.fill, 3), default=None)


def map_file(columns: list[Sampled]) -> Mapping:
    mapping = Mapping(spare=[column for column in columns if column.header.meaning != "ignore"])
    if serial := id_column(columns):
        mapping.claim(Role.ID, serial)
    _by_header(mapping)
    _loose_names(mapping)
    _loose_dates(mapping)
    _by_values(mapping)
    _home(mapping)
    _groups(mapping)
    return mapping


def _by_header(mapping: Mapping) -> None:
    def preference(column: Sampled) -> tuple[bool, bool, int, int]:
        # Of a code and its description, words can be aligned with the other file's; of two full
        # names or two areas, the finer says more.
        finer = column.header.meaning in ("cluster", "full_name")
        coded = column.header.meaning in ("sex", "marital_status", "relationship")
        detail = len(column.counts) if finer else -len(column.numbers) if coded else 0
        return not column.filled, column.header.second, -detail, column.place

    for column in sorted(mapping.meaning(*_SINGLE), key=preference):
        role = _SINGLE[column.header.meaning]
        if role == Role.BIRTH_DAY and column.share_between(0, 99) < 0.5:
            role = Role.BIRTH_DATE  # "birthday"
        if role == Role.BIRTH_DATE and column.share_between(1, 31) > 0.9:
            role = Role.BIRTH_DAY
        if role == Role.HOUSEHOLD and column.share(shapes.WORDS) > 0.9:
            role = Role.LAST_NAME if column.header.key == "family" else role
        if role == Role.FIRST_NAME and role in mapping.roles and column.header.second:
            role = Role.MIDDLE_NAME
        if shapes.bears_out(column, role):
            mapping.claim(role, column)


def _loose_names(mapping: Mapping) -> None:
    """`name` is whichever part the file's other name columns leave over."""
    for column in mapping.meaning("name"):
        first, last = mapping.roles.get(Role.FIRST_NAME), mapping.roles.get(Role.LAST_NAME)
        part = first or last
        if part is None and column.share(shapes.SEVERAL_WORDS) < 0.5:
            role = Role.FIRST_NAME if shapes.first_name_share(column) > 0.25 else Role.LAST_NAME
        elif part is None or (first and last) or contains(column, part):
            role = Role.FULL_NAME
        else:
            role = Role.LAST_NAME if first else Role.FIRST_NAME
        mapping.claim(role, column)


def _loose_dates(mapping: Mapping) -> None:
    """A bare `year`, `month` or `day` may be the interview's: the years must look like births."""
    if Role.BIRTH_DATE in mapping.roles:
        return
    for column in mapping.meaning("year"):
        if shapes.holds_years(column):
            mapping.claim(Role.BIRTH_YEAR, column)
    if Role.BIRTH_YEAR in mapping.roles and not mapping.meaning("year"):
        for column in mapping.meaning(*_LOOSE_DATE_PARTS):
            mapping.claim(_LOOSE_DATE_PARTS[column.header.meaning][0], column)


def _by_values(mapping: Mapping) -> None:
    roles = mapping.roles
    for column in mapping.meaning(""):
        if role := shapes.plain_role(column):
            mapping.claim(role, column)
    named = bool(roles.keys() & {Role.FIRST_NAME, Role.LAST_NAME, Role.FULL_NAME})
    # With no name recognised, the headers are in a language that the vocabulary lacks.
    unread = mapping.meaning("") if not named else mapping.nameless()
    for column in sorted(unread, key=lambda column: -round(column.fill, 1)):
        role = shapes.likely_role(column)
        if role == Role.FIRST_NAME and role in roles:
            role = Role.MIDDLE_NAME
        if role and (
            column.header.key == "" or role not in (Role.AGE, Role.BIRTH_YEAR) or named is False
        ):
            mapping.claim(role, column)
    _surname_by_values(mapping, [column for column in unread if column in mapping.spare])
    if Role.BIRTH_YEAR in roles:
        for column in unread:
            for role, highest in _LOOSE_DATE_PARTS.values():
                beside = abs(column.place - roles[Role.BIRTH_YEAR].place) <= 2
                if (
                    beside
                    and column.share_between(1, highest) > 0.95
                    and column.chance < 1.5 / highest
                ):
                    mapping.claim(role, column)


def _surname_by_values(mapping: Mapping, unread: list[Sampled]) -> None:
    """Surnames are the most varied words in a file, and stand near the first names."""
    wordy = [
        column
        for column in unread
        if column.fill > 0.5 and column.chance < 0.05 and column.filled >= 5
        and column.share(shapes.WORDS) > 0.85 and column.share(shapes.SEVERAL_WORDS) < 0.5
    ]  # fmt: skip
    first = mapping.roles.get(Role.FIRST_NAME)
    if first is None and len(wordy) > 1 and Role.FULL_NAME not in mapping.roles:
        first = max(wordy[:2], key=shapes.first_name_share)
        mapping.claim(Role.FIRST_NAME, first)
        wordy.remove(first)
    if first and wordy:
        nearest = min(
            wordy, key=lambda column: (abs(column.place - first.place) > 2, column.chance)
        )
        mapping.claim(Role.LAST_NAME, nearest)


def _home(mapping: Mapping) -> None:
    """Tell a whole address from a street's name, whatever the header calls it."""
    roles = mapping.roles
    street = roles.get(Role.STREET) or roles.get(Role.ADDRESS)
    if street is None:
        return
    for column in [*mapping.meaning("number"), *mapping.nameless()]:
        beside = abs(column.place - street.place) == 1 or column.header.meaning == "number"
        numbered = column.share(r"\d{1,5} ?[A-Z]?") > 0.85 and column.fill > 0.6
        if beside and numbered and street.share(shapes.NUMBERED_STREET) < 0.3:
            mapping.claim(Role.HOUSE_NUMBER, column)
    if Role.STREET in roles and Role.ADDRESS in roles:
        return
    has_number = street.share(rf"{shapes.NUMBERED_STREET}|.*[A-Z.,] \d+ ?[A-Z]?(,.*)?") > 0.3
    whole = has_number or (Role.ADDRESS in roles and Role.HOUSE_NUMBER not in roles)
    roles.pop(Role.STREET, None)
    roles.pop(Role.ADDRESS, None)
    roles[Role.ADDRESS if whole else Role.STREET] = street


def _groups(mapping: Mapping) -> None:
    """Check the household and cluster, and find them where no header names them."""
    roles = mapping.roles
    for role in (Role.CLUSTER, Role.HOUSEHOLD):
        if role in roles and (
            groups_one_person(roles[role], mapping) or _is_count(roles[role], role)
        ):
            del roles[role]
    family = roles.get(Role.LAST_NAME) or roles.get(Role.ADDRESS) or roles.get(Role.STREET)
    if family is None:
        return
    for column in mapping.meaning("", "id", "number"):
        small = column.fill > 0.98 and 1.3 < column.group_size < 15
        if Role.HOUSEHOLD not in roles and small and column.share(shapes.CODE) > 0.98:
            related = (column.agreement(family) or 0) > 0.4
            if related and not groups_one_person(column, mapping):
                mapping.claim(Role.HOUSEHOLD, column)
    if household := roles.get(Role.HOUSEHOLD):
        for column in mapping.nameless():
            blocks = column.fill > 0.98 and column.group_size > 15 and len(column.counts) >= 20
            if blocks and (household.agreement(column) or 0) > 0.98 and column.numbers:
                mapping.claim(Role.CLUSTER, column)


def _is_count(column: Sampled, role: Role) -> bool:
    """A `cluster` of one or two records labels people, and a `family` of thousands is a type."""
    if column.file_rows < 100:
        return False
    return column.group_size < 2.5 if role == Role.CLUSTER else len(column.counts) < 8


def groups_one_person(column: Sampled, mapping: Mapping) -> bool:
    """Whether rows with the same value are the same person, as in a key that holds the truth."""
    personal = (Role.FIRST_NAME, Role.FULL_NAME, Role.BIRTH_DATE)
    others = [mapping.roles[role] for role in personal if role in mapping.roles]
    return column.file_rows >= 100 and any(
        (column.agreement(other) or 0) > 0.3 + other.chance for other in others
    )
