"""Making the two files' roles fit each other, so that like is compared with like."""

import re

from linkage.roles import shapes
from linkage.roles.mapping import Mapping
from linkage.roles.people import Alike, alike_columns
from linkage.roles.sample import Sampled
from linkage.spec import Role
from linkage.standardise.age_bands import band_of
from linkage.standardise.reading import DATE_ROLES

CROSSWISE_FACTOR, CROSSWISE_MARGIN = 2, 0.2  # Only a far better overlap overrules both headers.
_ABOUT_AGE = re.compile("(?<![a-z])(age|eta)|edad|idade|alter|leeft")
OLDEST_BAND = range(50, 101)  # Where the last band of ages starts, unlike that of incomes or sizes.


def fit_together(census: Mapping, survey: Mapping) -> Alike | None:
    """Give columns with the same header, or the same values for the same people, one role.

    Returns the columns that are alike by their values, if they had to be and could be found.
    """
    _exchanged_names(census, survey)
    named = {column.header.key: column for column in survey.columns if column.header.key}
    same = {(a, named[a.header.key]) for a in census.columns if a.header.key in named}
    placed = {column for pair in same for column in pair}
    for role in census.roles.keys() & survey.roles.keys():
        if census.roles[role].header.meaning and survey.roles[role].header.meaning:
            placed |= {census.roles[role], survey.roles[role]}
    in_doubt = all(set(mapping.columns) - placed for mapping in (census, survey))
    alike = alike_columns(census, survey) if in_doubt else None
    if alike is None:
        same |= {
            (a, b)
            for a, b in zip(census.columns, survey.columns, strict=False)
            if a.name == b.name and a.overlap(b) > 0.5
        }
    by_values = [pair for pair in alike or () if not placed.issuperset(pair)]
    for a, b in [*sorted(same, key=lambda pair: pair[0].place), *by_values]:
        _agree_on_role((census, a), (survey, b))
    _wanted_births(census, survey)
    _wanted_births(survey, census)
    _wanted_bands(census, survey)
    _wanted_bands(survey, census)
    return alike


def _exchanged_names(census: Mapping, survey: Mapping) -> None:
    """Swap one file's first and last names if they overlap the other's far better that way."""
    parts = Role.FIRST_NAME, Role.LAST_NAME
    if not all(role in mapping.roles for mapping in (census, survey) for role in parts):
        return
    first, last, other_first, other_last = (m.roles[r] for m in (census, survey) for r in parts)
    straight = first.overlap(other_first) + last.overlap(other_last)
    crosswise = first.overlap(other_last) + last.overlap(other_first)
    if crosswise > CROSSWISE_FACTOR * straight + CROSSWISE_MARGIN:
        known = shapes.first_name_share
        roles = (census if known(last) > known(first) else survey).roles
        roles.update(zip(parts, [roles[role] for role in parts[::-1]], strict=True))


def _agree_on_role(*sides: tuple[Mapping, Sampled]) -> None:
    """Give two like columns one role, preferring a header's to a guess from the values."""

    def precedence(side: tuple[Mapping, Sampled]) -> tuple[bool, bool]:
        mapping, column = side
        return not column.header.meaning, mapping.role_of(column) is None

    (leader, known), (mapping, column) = sorted(sides, key=precedence)
    role, own = leader.role_of(known), mapping.role_of(column)
    if role == own or Role.ID in (role, own):
        return
    if own and not column.header.meaning:
        mapping.release(own)
    if role and mapping.role_of(column) is None:
        if role in mapping.roles and not mapping.roles[role].header.meaning:
            mapping.release(role)
        if shapes.bears_out(column, role):
            mapping.claim(role, column)


def _wanted_births(mapping: Mapping, other: Mapping) -> None:
    """Find a file's births as the column that spans the same years as the other file's."""
    known = other.roles.get(Role.BIRTH_DATE) or other.roles.get(Role.BIRTH_YEAR)
    if known is None or mapping.roles.keys() & set(DATE_ROLES):
        return
    for column in mapping.meaning(""):
        if shapes.same_years(column, known):
            role = Role.BIRTH_YEAR if shapes.holds_years(column) else Role.BIRTH_DATE
            mapping.claim(role, column)
            return


def _wanted_bands(mapping: Mapping, other: Mapping) -> None:
    """Take age bands as the age of a file with nothing finer, if the other has ages or births."""
    finer = {Role.AGE, *DATE_ROLES}
    if finer.isdisjoint(other.roles) or mapping.roles.keys() & finer:
        return
    for column in list(mapping.spare):
        bands = {text: band for text in column.counts if (band := band_of(text))}
        if column.share_in(bands) > shapes.MOST and (
            _ABOUT_AGE.search(column.name.lower())
            or (not column.header.key and max(b.start for b in bands.values()) in OLDEST_BAND)
        ):
            mapping.claim(Role.AGE, column)
