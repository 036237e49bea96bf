"""First, middle and last names and suffixes, each from a column of its own."""

import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.coded import Coded, first_filled, strings
from linkage.standardise.text import NO_ANSWER, blank, blank_matching, plain_words
from linkage.strings.text import only_where, rewrite

_TITLES = """
    MR MRS MS MISS MX DR REV REVD PROF SIR DAME LADY LORD HON CAPT SRA SRTA MME MLLE HERR FRAU
    SMT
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
_SYLLABLE_SURNAMES = """
    WANG LI ZHANG LIU CHEN YANG HUANG ZHAO WU ZHOU XU SUN MA ZHU HU GUO HE GAO LIN LUO ZHENG LIANG
    XIE SONG TANG HAN FENG DENG CAO PENG ZENG XIAO TIAN DONG YUAN PAN YU JIANG CAI WEI LU CHAN WONG
    CHEUNG LAU CHANG TSAI TAN LIM KIM LEE PARK CHOI JUNG JEONG KANG CHO JO YOON YUN JANG OH SEO SHIN
    KWON HWANG AHN YOO HONG JEON
"""
SYLLABLE_SURNAMES = frozenset(_SYLLABLE_SURNAMES.split())
"""The commonest Chinese and Korean surnames, which over half of such a file's people have."""
_VIETNAMESE_SURNAMES = "NGUYEN TRAN LE PHAM HOANG HUYNH PHAN VU VO DANG BUI DO HO NGO DUONG LY"
VIETNAMESE_SURNAMES = frozenset(_VIETNAMESE_SURNAMES.split())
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
_JOINED_TITLE = r"^\s*(?:Mrs|Mr|Miss|Ms|Dr)([A-Z][a-z])"
"""As in MrJohn. Only the capital shows that MRINAL is no Mr Inal."""


def standard_names(given: dict[str, Coded]) -> dict[str, Coded | None]:
    """The name parts of one file. A full name is split later, with help from the other file."""
    own: dict[str, Coded] = {}
    suffixes = [given["suffix"].map(_clean_suffix)] if "suffix" in given else []
    for key in ("last_name", "first_name", "middle_name"):
        if key in given:
            typed = given[key].map(without_joined_titles) if key == "first_name" else given[key]
            cleaned = typed.map(clean_name)
            suffixes.append(cleaned.map(_suffix_of))
            own[key] = cleaned.map(_surname if key == "last_name" else _given_name)
    return {**own, "suffix": first_filled(*suffixes), "full_name": given.get("full_name")}


def clean_name(values: pa.StringArray) -> pa.StringArray:
    return blank_matching(blank(plain_words(values), NO_ANSWER), STAND_INS)


def without_joined_titles(values: pa.StringArray) -> pa.StringArray:
    joined = pc.match_substring_regex(values, _JOINED_TITLE)
    return only_where(values, joined, lambda some: rewrite(some, (_JOINED_TITLE, r"\1")))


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
