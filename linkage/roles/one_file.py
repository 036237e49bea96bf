"""The role of each column of one file, from its header, its values and the columns beside it."""

import re
from collections.abc import Collection

from linkage.core.role import DESIGN_ROLES
from linkage.roles import shapes
from linkage.roles.couples import with_head_as_person
from linkage.roles.design import map_design
from linkage.roles.homes import map_homes
from linkage.roles.keys import claim_leading_codes, claim_serial_of_lines
from linkage.roles.mapping import FEWEST_ROWS_GROUPED, Mapping
from linkage.roles.repeats import contains
from linkage.roles.sample import Sampled
from linkage.roles.shapes import FEWEST_VALUES, KNOWN_NAMES, MOST, MOSTLY, NEARLY_ALL, VARIED
from linkage.spec import Role
from linkage.standardise.reading import NAME_ROLES

_LOOSE_DATE_PARTS = {"month": (Role.BIRTH_MONTH, 12), "day": (Role.BIRTH_DAY, 31)}
_SHARED = (Role.AREA, Role.IDENTIFIER, Role.CATEGORY, Role.TEXT, Role.ID, *DESIGN_ROLES)
_SINGLE = {role.value: role for role in Role if role not in _SHARED}
_SECOND_OR_SURNAME = ("sname", "snm", "sn")
_BARE_DATES = ("date", "dt", "fecha", "data", "datum")
SMALL_FILE = 30  # In fewer rows, one repeated id is already a large share.
_SURELY_IDS = re.compile(r"(rec|record|row|unique|u)?[ _]?id", re.IGNORECASE)
FEWEST_IDS = 0.1  # A column with less variety than this holds codes, whatever its header.


def _id_column(columns: list[Sampled]) -> Sampled | None:
    """The column of record ids. One headed as an id may have a few repeats, to be reported."""
    headed = [c for kind in ("id", "line") for c in columns if c.header.meaning == kind]
    likely = [column for column in headed if column.variety * column.fill > NEARLY_ALL]
    if not likely and headed and headed[0].header.key == "id" and headed[0].file_rows < SMALL_FILE:
        likely = headed[:1]
    for column in columns:
        header = column.header
        if likely or header.meaning not in ("", "number") or column.variety * column.fill < 1:
            continue
        leading = column.place == 0 and column.share(shapes.CODE) == 1
        if header.names_an_id or (leading and not column.share(shapes.DATE)):
            likely.append(column)
    return min(likely, key=lambda column: -round(column.variety * column.fill, 3), default=None)


def _last_resort_id(mapping: Mapping, own: list[Sampled]) -> None:
    """Take a column that is meant as the id though it repeats, so that the fault is reported."""
    household = mapping.roles.get(Role.HOUSEHOLD)
    if household in own and household.header.topic == "interview" and household.variety == 1:
        mapping.release(Role.HOUSEHOLD)  # Each interview is of one person.
        mapping.claim(Role.ID, household)
    for column in mapping.meaning("id"):
        if column in own and column.variety > FEWEST_IDS:
            # Under a header such as person_id, one person's rows may rightly share a value.
            judged = column.header.names_an_id and column.file_rows >= FEWEST_ROWS_GROUPED
            strangers = judged and not mapping.groups_one_person(column)
            if _SURELY_IDS.fullmatch(column.name) or (strangers and column.fill > NEARLY_ALL):
                mapping.claim(Role.ID, column)


def map_file(
    columns: list[Sampled], join: Collection[str] = (), joined: Collection[str] = ()
) -> Mapping:
    """`join` has the columns by which a household table was joined, and `joined` those it added."""
    columns = with_head_as_person(columns)
    own = [column for column in columns if column.name not in joined]
    mapping = Mapping(columns, [column for column in columns if column.header.meaning != "ignore"])
    if serial := _id_column([column for column in own if column.name not in join]):
        mapping.claim(Role.ID, serial)
    if household := [column for column in columns if column.name in join]:
        # The household's own number may stand before the areas that it lies within.
        household.sort(key=lambda column: column.header.meaning not in ("area", "cluster"))
        mapping.claim(Role.HOUSEHOLD, household[-1])
        mapping.nest(Role.HOUSEHOLD, household[:-1])
    mapping.set_aside([column for column in columns if shapes.holds_web_addresses(column)])
    _by_header(mapping)
    claim_serial_of_lines(mapping)
    claim_leading_codes(mapping)
    _loose_names(mapping)
    _loose_dates(mapping)
    _by_values(mapping)
    map_homes(mapping)
    map_design(mapping)
    if not set(own).issuperset(mapping.key(Role.ID)):
        mapping.nest(Role.ID, [column for column in mapping.within[Role.ID] if column in own])
    if Role.ID not in mapping.roles:
        _last_resort_id(mapping, own)
    return mapping


def _by_header(mapping: Mapping) -> None:
    def preference(column: Sampled) -> tuple[bool, bool, bool, bool, int, int]:
        # Of a code and its description, words can be aligned with the other file's; of two full
        # names or two areas, the finer says more.
        finer = column.header.meaning in ("cluster", "full_name")
        coded = column.header.meaning in ("sex", "marital_status", "relationship")
        detail = len(column.counts) if finer else -len(column.numbers) if coded else 0
        header, sparse = column.header, column.fill < 0.5 and column.header.meaning in NAME_ROLES
        return (
            not column.filled,
            sparse,
            header.second,
            header.key in _SECOND_OR_SURNAME,
            -detail,
            column.place,
        )

    for column in sorted(mapping.meaning(*_SINGLE), key=preference):
        role = _SINGLE[column.header.meaning]
        if role == Role.BIRTH_DAY and column.share_between(0, 99) < 0.5:
            role = Role.BIRTH_DATE  # "birthday"
        if role == Role.BIRTH_DATE and column.share_between(1, 31) > NEARLY_ALL:
            role = Role.BIRTH_DAY
        if role == Role.BIRTH_MONTH and not shapes.bears_out(column, role):
            role = Role.PHONE if column.header.key == "mob" else role
        if role == Role.HOUSEHOLD and column.share(shapes.WORDS) > NEARLY_ALL:
            role = Role.LAST_NAME if column.header.key == "family" else role
        if role == Role.FIRST_NAME and role in mapping.roles and column.header.second:
            role = Role.MIDDLE_NAME
        if role in mapping.roles and column.header.key in _SECOND_OR_SURNAME:
            role = Role.MIDDLE_NAME
        if shapes.bears_out(column, role):
            mapping.claim(role, column)


def _loose_names(mapping: Mapping) -> None:
    """Give a column headed just `name` the part that the other name columns leave over."""
    # Of name1 and name2, the one with more well-known first names comes first.
    loose = sorted(mapping.meaning("name"), key=lambda column: -shapes.first_name_share(column))
    for column in loose:
        first, last = mapping.roles.get(Role.FIRST_NAME), mapping.roles.get(Role.LAST_NAME)
        part = first or last
        if part is None and column.share(shapes.SEVERAL_WORDS) < 0.5:
            given = len(loose) > 1 or shapes.first_name_share(column) > KNOWN_NAMES
            role = Role.FIRST_NAME if given else Role.LAST_NAME
        elif part is None or (first and last) or contains(column, part):
            role = Role.FULL_NAME
        else:
            role = Role.LAST_NAME if first else Role.FIRST_NAME
        mapping.claim(role, column)


def _loose_dates(mapping: Mapping) -> None:
    """Take a bare `date`, `year`, `month` or `day` for the birth's, if its years fit."""
    for column in mapping.meaning("birth"):
        if column.share(rf"{shapes.DATE}|\d{{5,8}}") > MOST:
            mapping.claim(Role.BIRTH_DATE, column)
    for column in mapping.meaning(""):
        if column.header.key in _BARE_DATES and shapes.spans_a_lifetime(column):
            mapping.claim(Role.BIRTH_DATE, column)
    if Role.BIRTH_DATE in mapping.roles:
        return
    for column in mapping.meaning("birth", "year"):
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
    unread = mapping.unread()
    named = bool(roles.keys() & {Role.FIRST_NAME, Role.LAST_NAME, Role.FULL_NAME})
    for column in unread if named else mapping.meaning(""):
        role = shapes.likely_role(column)
        if role == Role.FIRST_NAME and (role in roles or column.fill < 0.5):
            role = Role.MIDDLE_NAME
        if role and (column in unread or role in NAME_ROLES):
            mapping.claim(role, column)
    _names_by_variety(mapping, mapping.unread() if named else mapping.meaning(""))
    if Role.BIRTH_YEAR in roles:
        for column in unread:
            for role, highest in _LOOSE_DATE_PARTS.values():
                if column.share_between(1, highest) > 0.95 and column.chance < 1.5 / highest:
                    mapping.claim(role, column)


def _names_by_variety(mapping: Mapping, unread: list[Sampled]) -> None:
    """Take the column of varied words that stands nearest the first names for surnames."""
    wordy = [
        column
        for column in unread
        if column.fill > 0.5 and column.chance < VARIED and column.filled >= FEWEST_VALUES
        and column.share(shapes.WORDS) > MOSTLY and column.share(shapes.SEVERAL_WORDS) < 0.5
    ]  # fmt: skip
    first = mapping.roles.get(Role.FIRST_NAME)
    if first is None and len(wordy) > 1 and Role.FULL_NAME not in mapping.roles:
        first = max(wordy[:2], key=shapes.first_name_share)
        mapping.claim(Role.FIRST_NAME, first)
        wordy.remove(first)
    if first and wordy:
        nearest = min(
            wordy, key=lambda column: (max(abs(column.place - first.place), 2), column.chance)
        )
        mapping.claim(Role.LAST_NAME, nearest)
