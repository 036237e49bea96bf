"""First, middle and last names and suffixes, each from a column of its own."""

import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.coded import Coded, first_filled, strings
from linkage.standardise.text import NO_ANSWER, blank, blank_matching, plain_words
from linkage.strings.text import only_where, rewrite

_TITLES = """
    MR MRS MS MISS MX DR REV REVD PROF SIR DAME LADY LORD HON CAPT SRA SRTA MME MLLE HERR FRAU
"""
TITLES = frozenset(_TITLES.split())
SUFFIXES = {
    **dict.fromkeys(["JR", "JNR", "JUNIOR"], "JR"),
    **dict.fromkeys(["SR", "SNR", "SENIOR"], "SR"),
    **{"II": "II", "2ND": "II", "III": "III", "3RD": "III", "IV": "IV", "4TH": "IV"},
}
_PARTICLES = """
    DE DEL DELA DELLA DI DA DAS DO DOS DU LA LAS LE LOS VAN VON DER DEN TEN TER ST MC MAC O AL
    EL BIN BINT IBN
"""
PARTICLES = frozenset(_PARTICLES.split())
STAND_INS = (
    r"(NO|SIN|SANS) (NAME|NOMBRE|NOM)|NONAME|ANON(YMOUS)?|[FL]NU|NF?MN|NMI|NLN|RESPONDENT|"
    r"(CURRENT )?(RESIDENT|OCCUPANT)|HOUSEHOLDER|(LADY|MAN|HEAD|GENTLEMAN) OF( TH?E?)?( HOUSE\w*)?|"
    r"(PERSON|ADULT|CHILD|SON|DAUGHTER|BABY) (\d+|[A-Z]|OF|ONE|TWO|THREE|BOY|GIRL)|"
    r"(MALE|FEMALE) (CHILD|ADULT)|(OF )?THE HOUSE\w*|(FIRST |LAST |SUR)NAME|NOMBRE|APELLIDO|\d+"
)
"""What enumerators write in place of a name."""
_KIN = """
    BABY INFANT NEWBORN CHILD KID BOY GIRL DAUGHTER WIFE HUSBAND SPOUSE MOTHER FATHER MOM DAD
    BROTHER SISTER GRANDSON GRANDDAUGHTER GRANDCHILD PERSON ADULT MALE FEMALE
"""
KIN = frozenset(_KIN.split())
"""Stand-ins for a first name only: Child and Husband are real surnames."""

_SUFFIX = "|".join(SUFFIXES)
_TITLE = "|".join(sorted(TITLES))


def standard_names(given: dict[str, Coded]) -> dict[str, Coded | None]:
    """The name parts of one file. A full name is split later, with help from the other file."""
    own: dict[str, Coded] = {}
    suffixes = [given["suffix"].map(_clean_suffix)] if "suffix" in given else []
    for key in ("last_name", "first_name", "middle_name"):
        if key in given:
            cleaned = given[key].map(clean_name)
            suffixes.append(cleaned.map(_suffix_of))
            own[key] = cleaned.map(_surname if key == "last_name" else _given_name)
    return {**own, "suffix": first_filled(*suffixes), "full_name": given.get("full_name")}


def clean_name(values: pa.StringArray) -> pa.StringArray:
    return blank_matching(blank(plain_words(values), NO_ANSWER), STAND_INS)


def _clean_suffix(values: pa.StringArray) -> pa.StringArray:
    return strings([SUFFIXES.get(value, value) for value in clean_name(values).to_pylist()])


def _suffix_of(names: pa.StringArray) -> pa.StringArray:
    suffixed = pc.match_substring_regex(names, f" ({_SUFFIX})$")
    return only_where(
        pc.if_else(suffixed, names, ""),
        suffixed,
        lambda some: _clean_suffix(rewrite(some, ("^.* ", ""))),
    )


def _surname(names: pa.StringArray) -> pa.StringArray:
    rule = (f" ({_SUFFIX})$", "")
    return only_where(names, pc.match_substring(names, " "), lambda some: rewrite(some, rule))


def _given_name(names: pa.StringArray) -> pa.StringArray:
    rule = (f"^(({_TITLE}) )+| ({_SUFFIX})$", "")
    names = only_where(names, pc.match_substring(names, " "), lambda some: rewrite(some, rule))
    return blank(names, TITLES | KIN)
