"""What a column's values look like: whether they bear out a header, and what they show alone."""

import re

from linkage.roles.sample import Sampled
from linkage.spec import Role
from linkage.standardise.address_words import STREET_TYPES
from linkage.standardise.names import SUFFIXES
from linkage.standardise.nicknames import known_first_names
from linkage.standardise.numbers import OLDEST
from linkage.standardise.sexes import SEXES

WORDS = r"['`]?[A-Z][A-Z .,'`?()-]*"
SEVERAL_WORDS = r"\S+[ ,]+\S.*"
CODE = r"[A-Z_ -]{0,10}\d[\w .-]*|[0-9A-F-]{16,}"
DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Z]{3,9})[-/. ]\d\d(\d\d)?|\d\d[A-Z]{3}\d{4}|"
    r"\d{4}[A-Z]+ ?\d\d?[A-Z]+ ?\d\d?[A-Z]+|[01]?\d{3}(19|20)\d\d|"
    r"[A-Z]{3,9}\.? \d\d?,? \d{4}|(1[6-9]|20)\d\d[01]\d[0-3]\d)([ T]\d\d?:.*)?"
)
NUMBERED_STREET = r"\d+[A-Z]?,? +\S*[A-Z].*|(RR|RT|RURAL ROUTE|P\.? ?O\.? BOX) .*"
_TYPE = "|".join(sorted(STREET_TYPES))
_TYPED_STREET = rf"(.* )?({_TYPE})\.?([ ,].*)?|.*(STRASSE|STR\.|STRAAT|WEG).*"
_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{5}-\d{4}|\d{4} ?[A-Z]{2}"
_PHONE = r"(\+\d{1,3}[ -]?)?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|\d{3}-\d{4}|\+[\d ()-]{9,}"
_MARITAL = r".*(MARRIED|SINGLE|WIDOW|DIVORC|SEPARA|CASAD|SOLTER|VIUD|MARIE|CELIBAT|LEDIG|VERHEIR).*"
_KIN = (
    r".*(HEAD|SPOUSE|WIFE|CHILD|DAUGHTER|RELATIVE|REFERENCE|JEF[EA]|HIJ[OA]|CHEF|ENFANT|CONJOINT).*"
    r"|SON"
)


def bears_out(column: Sampled, role: Role) -> bool:
    """Whether the values could be what the header says. The benefit of the doubt is given."""
    if not column.filled:
        return True
    match role:
        case Role.FIRST_NAME | Role.MIDDLE_NAME | Role.LAST_NAME | Role.FULL_NAME:
            return column.share(r"[\d.,-]+") < 0.5 or len(column.counts) > 20
        case Role.AGE:
            return column.share(r"\d{1,3}([.,]\d+)?( ?[A-Z+].*)?") > 0.5
        case Role.BIRTH_DATE:
            return column.share(r".*\d.*") > 0.5
        case Role.BIRTH_YEAR:
            return column.share(r"\d{1,4}") > 0.5
        case Role.ADDRESS | Role.STREET:
            return column.share(r"[A-Z]{1,2}|[\d.:]{7,}|\S+@\S+") < 0.8
        case Role.BIRTH_MONTH:
            return column.share(r"1[3-9]|[2-9]\d|[\d ()+-]{5,}") < 0.2
        case Role.SEX:
            return sum(count for _, count in column.counts.most_common(6)) > 0.8 * column.filled
        case Role.PHONE:
            return column.share(r"\D*(\d\D*){5,}") > 0.3
    return True


def holds_years(column: Sampled) -> bool:
    """Whether the values are years, spread as births are and not as interviews are."""
    if column.share_between(1500, 2100) < 0.9:
        return False
    years = column.numbers
    return years[len(years) * 9 // 10] - years[len(years) // 10] >= 8


def holds_birth_dates(column: Sampled) -> bool:
    if column.share(DATE) < 0.8:
        return False
    years = _years(column)
    return not years or years[len(years) * 9 // 10] - years[len(years) // 10] >= 15


def same_years(column: Sampled, other: Sampled) -> bool:
    """Whether a column holds dates or years that begin, peak and end as the other's do."""
    if not (holds_birth_dates(column) or holds_years(column)):
        return False
    ours, theirs = _years(column), _years(other)
    return not (ours and theirs) or all(
        abs(ours[len(ours) * tenth // 10] - theirs[len(theirs) * tenth // 10]) <= 12
        for tenth in (1, 5, 9)
    )


def _years(column: Sampled) -> list[int]:
    """The years in a column of dates, ascending; none if most have two digits."""
    found = (re.search(r"^(1[6-9]|20)\d\d|(1[6-9]|20)\d\d(?!\d)", text) for text in column.values)
    years = sorted(int(year[0]) for year in found if year)
    return years if len(years) > column.filled / 2 else []


def first_name_share(column: Sampled) -> float:
    return column.share_in(known_first_names())


def leaves_few_gaps(column: Sampled, numbers_a_row: int) -> bool:
    """Whether the values count records or households: numbers, after any prefix, that run on."""
    if column.fill < 0.98 or column.share(r"\D*\d{1,18}(\D.*)?") < 0.98:
        return False
    found = (re.search(r"\d{1,18}", text) for text in column.counts)
    numbers = [int(number[0]) for number in found if number]
    return max(numbers) - min(numbers) <= numbers_a_row * column.file_rows


def plain_role(column: Sampled) -> Role | None:
    """The role of a column whose values could hardly be anything else."""
    kinds = len(column.counts)
    if column.filled < 5 or kinds < 2:
        return None
    if column.share(r".*\d.*") < 0.2 and kinds <= 30:
        sexes = {SEXES.get(text) for text, _ in column.counts.most_common(2)}
        if column.share_in(SEXES) > 0.95 and (sexes == {"M", "F"} or "H" in column.counts):
            return Role.SEX
        if column.share(_KIN) > 0.6 and column.share(_MARITAL) < 0.3:
            return Role.RELATIONSHIP
        if column.share(_MARITAL) > 0.7:
            return Role.MARITAL_STATUS
        if column.share_in(SUFFIXES) > 0.7:
            return Role.SUFFIX
    if column.share(_POSTCODE) > 0.8:
        return Role.POSTCODE
    if column.share(_PHONE) > 0.8:
        return Role.PHONE
    if column.share(NUMBERED_STREET) > 0.6 and column.share(_TYPED_STREET) > 0.3:
        return Role.ADDRESS
    return Role.STREET if column.share(_TYPED_STREET) > 0.5 and kinds > 5 else None


def likely_role(column: Sampled) -> Role | None:
    """The best guess for a column whose header says nothing at all."""
    kinds = len(column.counts)
    if column.filled < 5:
        return None
    if holds_birth_dates(column):
        return Role.BIRTH_DATE
    if holds_years(column):
        return Role.BIRTH_YEAR
    if column.share_between(0, OLDEST) > 0.9 and _spread_as_ages(column):
        return Role.AGE
    if column.share(r"[A-Z]\.?") > 0.9 and kinds > 12:
        return Role.MIDDLE_NAME
    if column.share(WORDS) > 0.85 and column.chance < 0.05:
        if first_name_share(column) > 0.25:
            return Role.FIRST_NAME
        if column.share(SEVERAL_WORDS) > 0.8 and column.variety > 0.6:
            return Role.FULL_NAME
    return None


def _spread_as_ages(column: Sampled) -> bool:
    """Ages thin out towards the oldest, where codes stay level to the last."""
    numbers = column.numbers
    least, middle, old, oldest = (numbers[len(numbers) * n // 100] for n in (0, 50, 90, 99))
    varied = len(column.counts) > min(35, column.filled / 3) and column.share_between(1, 31) < 0.9
    thinning = oldest - old > 0.11 * (oldest - least)
    return varied and thinning and column.fill > 0.6 and 12 <= middle <= 62 and oldest <= 105
