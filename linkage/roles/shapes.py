"""What a column's values look like: whether they bear out a header, and what they show alone."""

import re

import pyarrow.compute as pc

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

NEARLY_ALL, MOST = 0.9, 0.8  # Shares of a column that must fit, allowing for slips and codes.
MOSTLY = 0.85  # The same for words and house numbers, which are typed less evenly.
COMPLETE = 0.98  # What a program fills in has hardly a gap.
VARIED = 0.05  # Two strangers share a name or a home less often than this.
KNOWN_NAMES = 0.25  # Far more first names than surnames are in the list of well-known ones.
FEWEST_VALUES = 5  # Fewer fit any shape by chance.
MOST_LABELS = 30  # Sex, kinship and marital status have no more spellings in one file.
YEARS_SPREAD, DATES_SPREAD = 8, 15  # Years that the middle 80% of births span; interviews do not.
YEARS_APART = 12  # Two files' deciles of birth may differ by the years between two censuses.


def bears_out(column: Sampled, role: Role) -> bool:
    """Whether the values could be what the header says. Only a plain misfit overrules it."""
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
            return column.share(r"[A-Z]{1,2}|[\d.:]{7,}|\S+@\S+") < MOST
        case Role.BIRTH_MONTH:
            return column.share(r"1[3-9]|[2-9]\d|[\d ()+-]{5,}") < 0.2
        case Role.SEX:
            return sum(count for _, count in column.counts.most_common(6)) > MOST * column.filled
        case Role.PHONE:
            return column.share(r"\D*(\d\D*){5,}") > 0.3
    return True


def holds_web_addresses(column: Sampled) -> bool:
    """Whether the values point to something, such as a scanned form, and say nothing themselves."""
    pointing = pc.match_substring_regex(column.typed, r"^\s*https?://", ignore_case=True)
    return bool(pointing.true_count and pointing.true_count > column.filled / 2)


def holds_years(column: Sampled) -> bool:
    """Whether the values are years, spread as births are and not as interviews are."""
    if column.share_between(1500, 2100) < NEARLY_ALL:
        return False
    years = column.numbers
    return years[len(years) * 9 // 10] - years[len(years) // 10] >= YEARS_SPREAD


def holds_birth_dates(column: Sampled) -> bool:
    if column.share(DATE) < MOST:
        return False
    years = _years(column)
    return not years or years[len(years) * 9 // 10] - years[len(years) // 10] >= DATES_SPREAD


def spans_a_lifetime(column: Sampled) -> bool:
    """As `holds_birth_dates`, but only if the years are written in full and so can show it."""
    return holds_birth_dates(column) and bool(_years(column))


def same_years(column: Sampled, other: Sampled) -> bool:
    """Whether a column holds dates or years that begin, peak and end as the other's do."""
    if not (holds_birth_dates(column) or holds_years(column)):
        return False
    ours, theirs = _years(column), _years(other)
    return not (ours and theirs) or all(
        abs(ours[len(ours) * tenth // 10] - theirs[len(theirs) * tenth // 10]) <= YEARS_APART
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
    """Whether the values are serial numbers, after any prefix, with few left out."""
    if column.fill < COMPLETE or column.share(r"\D*\d{1,18}(\D.*)?") < COMPLETE:
        return False
    found = (re.search(r"\d{1,18}", text) for text in column.counts)
    numbers = [int(number[0]) for number in found if number]
    return max(numbers) - min(numbers) <= numbers_a_row * column.file_rows


def plain_role(column: Sampled) -> Role | None:
    """The role of a column whose values could hardly be anything else."""
    kinds = len(column.counts)
    if column.filled < FEWEST_VALUES or kinds < 2:
        return None
    if column.share(r".*\d.*") < 0.2 and kinds <= MOST_LABELS:
        sexes = {SEXES.get(text) for text, _ in column.counts.most_common(2)}
        if column.share_in(SEXES) > 0.95 and (sexes == {"M", "F"} or "H" in column.counts):
            return Role.SEX
        if column.share(_KIN) > 0.6 and column.share(_MARITAL) < 0.3:
            return Role.RELATIONSHIP
        if column.share(_MARITAL) > 0.7:
            return Role.MARITAL_STATUS
        if column.share_in(SUFFIXES) > 0.7:
            return Role.SUFFIX
    if column.share(_POSTCODE) > MOST:
        return Role.POSTCODE
    if column.share(_PHONE) > MOST:
        return Role.PHONE
    if column.share(NUMBERED_STREET) > 0.6 and column.share(_TYPED_STREET) > 0.3:
        return Role.ADDRESS
    return Role.STREET if column.share(_TYPED_STREET) > 0.5 and kinds > 5 else None


def likely_role(column: Sampled) -> Role | None:
    """The best guess for a column whose header says nothing at all."""
    kinds = len(column.counts)
    if column.filled < FEWEST_VALUES:
        return None
    if holds_birth_dates(column):
        return Role.BIRTH_DATE
    if holds_years(column):
        return Role.BIRTH_YEAR
    if column.share_between(0, OLDEST) > NEARLY_ALL and _spread_as_ages(column):
        return Role.AGE
    if column.share(r"[A-Z]\.?") > NEARLY_ALL and kinds > 12:
        return Role.MIDDLE_NAME
    if column.share(WORDS) > MOSTLY and column.chance < VARIED:
        if first_name_share(column) > KNOWN_NAMES:
            return Role.FIRST_NAME
        if column.share(SEVERAL_WORDS) > MOST and column.variety > 0.6:
            return Role.FULL_NAME
    return None


def _spread_as_ages(column: Sampled) -> bool:
    """Whether numbers are spread as ages are: many values, a likely median and a thin top."""
    numbers = column.numbers
    least, middle, old, oldest = (numbers[len(numbers) * n // 100] for n in (0, 50, 90, 99))
    varied = (
        len(column.counts) > min(35, column.filled / 3) and column.share_between(1, 31) < NEARLY_ALL
    )
    thinning = oldest - old > 0.11 * (oldest - least)
    return varied and thinning and column.fill > 0.6 and 12 <= middle <= 62 and oldest <= 105
