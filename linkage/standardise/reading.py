"""Each file's mapped columns, cleaned by role without regard to the other file."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.role import DESIGN_ROLES, FURTHER_NAME_ROLES
from linkage.core.sides import Side
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import Field, Role, Source
from linkage.standardise.addresses import standard_addresses
from linkage.standardise.age_bands import standard_ages
from linkage.standardise.alternatives import alternative_key
from linkage.standardise.checks import key_of
from linkage.standardise.coded import Coded, strings
from linkage.standardise.dates import UnknownOrderError, standard_dates
from linkage.standardise.keys import cluster_codes, household_codes
from linkage.standardise.losses import faulty_dates
from linkage.standardise.numbers import clean_code, clean_identifier, clean_phone
from linkage.standardise.sexes import clean_sex
from linkage.standardise.text import clean_text, whole_numbers, without_program_blanks
from linkage.strings.text import Cleaner, only_where

NAME_ROLES = (Role.FULL_NAME, Role.FIRST_NAME, Role.MIDDLE_NAME, Role.LAST_NAME, Role.SUFFIX)
DATE_ROLES = (Role.BIRTH_DATE, Role.BIRTH_YEAR, Role.BIRTH_MONTH, Role.BIRTH_DAY)
ADDRESS_ROLES = (Role.ADDRESS, Role.HOUSE_NUMBER, Role.STREET, Role.UNIT, Role.POSTCODE)
_OTHER_ADDRESS = {Role.OTHER_ADDRESS: "address", Role.OTHER_POSTCODE: "postcode"}
LONGEST_COMPARED = 120
"""Characters. No name or address is longer, and comparing takes the square of the length."""

_CLEANERS: dict[Role, Cleaner] = {
    Role.PHONE: clean_phone,
    Role.OTHER_PHONE: clean_phone,
    Role.IDENTIFIER: clean_identifier,
}

NAMES, ADDRESSES, DATES = Role.LAST_NAME.value, Role.ADDRESS.value, Role.BIRTH_DATE.value
_GROUPS = {
    **dict.fromkeys((*NAME_ROLES, *FURTHER_NAME_ROLES), NAMES),
    **dict.fromkeys((*ADDRESS_ROLES, *_OTHER_ADDRESS), ADDRESSES),
    **dict.fromkeys(DATE_ROLES, DATES),
}
_JOINING = {"other_phone": Role.PHONE.value, "second_surname": NAMES}
_SLOWEST = (ADDRESSES, NAMES, DATES, Role.HOUSEHOLD.value, Role.PHONE.value)


def group_of(field: Field) -> str:
    """The name of the fields that are cleaned together with this one."""
    return _GROUPS.get(field.role) or _JOINING.get(key_of(field), key_of(field))


def groups_of(fields: Sequence[Field]) -> list[str]:
    """The groups that these fields are cleaned in, the slowest first."""
    groups = [group_of(field) for field in fields if field.role not in (Role.ID, *DESIGN_ROLES)]
    return list(dict.fromkeys([*(group for group in _SLOWEST if group in groups), *groups]))


class DateOrderError(InputError):
    """A file's dates can all be read in more than one order, so the user must say which."""

    def __init__(self, table: SourceTable, side: Side, column: str, example: str) -> None:
        super().__init__(
            f"In {table.name}, the dates in “{column}”, such as {example}, do not show whether "
            "the day or the month comes first. Choose the order on the set-up page, or give that "
            'column a "date_order" of "dmy", "mdy" or "ymd" in the spec.'
        )
        self.side, self.column, self.example = side, column, example


def plain_code(values: pa.StringArray) -> pa.StringArray:
    """The form in which a declared missing code or recoded value is looked up."""
    # A zero byte cannot be stored in a spec, so pages and specs have the mark for a lost letter.
    storable = pc.replace_substring(whole_numbers(values), "\0", "\ufffd")
    return pc.utf8_upper(pc.utf8_trim_whitespace(storable))


def read_source(table: SourceTable, source: Source) -> Coded:
    """A column as typed, but for the source's missing codes and recoded values."""
    return _recoded(Coded.of(table.data[source.column]), source)


def _recoded(typed: Coded, source: Source) -> Coded:
    column = typed.map(without_program_blanks)
    changes = dict(source.recode) | dict.fromkeys(source.missing, "")
    if not changes:
        return column
    places = pc.index_in(plain_code(typed.values), plain_code(strings(list(changes))))
    changed = strings(list(changes.values())).take(places.drop_null())
    return column.map(lambda values: only_where(values, places.is_valid(), lambda _: changed))


def bounded(values: pa.StringArray) -> pa.StringArray:
    """Each value as far as it is compared."""
    long = pc.greater(pc.binary_length(values), LONGEST_COMPARED)
    return only_where(
        values,
        long,
        lambda some: pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(some), 0, LONGEST_COMPARED),
    )


@dataclass(frozen=True)
class MappedFile:
    table: SourceTable
    side: Side
    fields: Sequence[Field]
    notes: set[str] = dataclasses.field(default_factory=set)
    """What cleaning found that the user should know."""

    def cleaned(self, group: str) -> dict[str, Coded]:
        """The standard columns of one group of fields, but for the names."""
        found: dict[str, Coded | None] = {}
        if group == ADDRESSES:
            found |= standard_addresses(self._given(ADDRESS_ROLES)) | self._other_address()
        if group == DATES:
            found |= self._dates()
        for field in self.fields:
            if field[self.side] and field.role not in _GROUPS and group_of(field) == group:
                found |= self._single(field)
        return {key: column for key, column in found.items() if column}

    def names(self) -> dict[str, Coded]:
        """The columns of names as typed, by role. They are cleaned beside the other file's."""
        return self._given((*NAME_ROLES, *FURTHER_NAME_ROLES))

    def _other_address(self) -> dict[str, Coded | None]:
        given = self._given(tuple(_OTHER_ADDRESS))
        parts = standard_addresses({_OTHER_ADDRESS[Role(role)]: given[role] for role in given})
        return {alternative_key(key, Role.OTHER_ADDRESS): part for key, part in parts.items()}

    def _single(self, field: Field) -> dict[str, Coded | None]:
        source = field[self.side]
        assert source
        if field.role == Role.HOUSEHOLD:
            return {"household": self._households(source)}
        if field.role == Role.CLUSTER:
            return {"cluster": cluster_codes(self._parts(source))}
        column = self._read(source)
        if field.role == Role.AGE:
            return {"age": standard_ages(column.map(bounded))}
        if field.role == Role.SEX:
            return {"sex": clean_sex(column)}
        return {key_of(field): column.map(bounded).map(_CLEANERS.get(field.role, clean_text))}

    def _households(self, key: Source) -> Coded:
        """With a note if the cluster that tells their numbers apart is blank for some."""
        parts = dict(zip(key.columns, self._parts(key), strict=True))
        cluster = self._sources([Role.CLUSTER]).get(Role.CLUSTER)
        if cluster and cluster.column in (key.within or ()):
            own, placed = (parts[s.column].map(clean_code).filled() for s in (key, cluster))
            if count := int((own & ~placed).sum()):
                self.notes.add(
                    f"In {self.table.name}, records with a household number but no "
                    f"“{cluster.column}”: {count:,}. Those with the same number are taken as one "
                    "household, though they may be several. Fill the column in."
                )
        return household_codes(list(parts.values()))

    def _parts(self, key: Source) -> list[Coded]:
        """A key's columns. One that has a role of its own keeps its missing codes and recoding."""
        own = {s.column: s for f in self.fields if (s := f[self.side]) and f.role != Role.ID}
        return [read_source(self.table, own.get(name, Source(name))) for name in key.columns]

    def _dates(self) -> dict[str, Coded | None]:
        source = self._sources(DATE_ROLES).get(Role.BIRTH_DATE)
        given = self._given(DATE_ROLES)
        try:
            dates = standard_dates(given, source.date_order if source else None)
        except UnknownOrderError as error:
            assert source is not None
            raise DateOrderError(self.table, self.side, source.column, error.example) from error
        if source := source or self._sources(DATE_ROLES).get(Role.BIRTH_DAY):
            self.notes.update(
                faulty_dates(self.table, source.column, given.get("birth_date"), dates)
            )
        return {"birth_date": dates}

    def _read(self, source: Source) -> Coded:
        """As `read_source`, with a note if a declared missing code is nowhere in the column."""
        typed = Coded.of(self.table.data[source.column])
        if source.missing:
            used = pc.is_in(plain_code(strings(source.missing)), plain_code(typed.values))
            self.notes.update(
                f"In {self.table.name}, “{source.column}” never holds “{code}”, which is given as "
                "its code for a missing value. Check how the code is written there."
                for code, found in zip(source.missing, used.to_pylist(), strict=True)
                if not found
            )
        return _recoded(typed, source)

    def has_values(self, key: str) -> bool:
        """Whether anything but missing codes is typed in the column that is compared as `key`."""
        sources = (field[self.side] for field in self.fields if key_of(field) == key)
        columns = (read_source(self.table, source) for source in sources if source)
        return any(column.map(clean_text).filled().any() for column in columns)

    def _sources(self, roles: Sequence[Role]) -> dict[Role, Source]:
        sources = ((field.role, field[self.side]) for field in self.fields)
        return {role: source for role, source in sources if source and role in roles}

    def _given(self, roles: Sequence[Role]) -> dict[str, Coded]:
        sources = self._sources(roles).items()
        return {role.value: self._read(source).map(bounded) for role, source in sources}
