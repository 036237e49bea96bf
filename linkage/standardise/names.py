"""First, middle and last names and suffixes, from their own columns or from a full name."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.coded import Coded, first_filled, share, strings
from linkage.standardise.nicknames import known_first_names
from linkage.standardise.text import (
    NO_ANSWER,
    blank,
    blank_matching,
    only_where,
    plain_words,
    rewrite,
)
from linkage.standardise.words import Words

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
    r"(MALE|FEMALE) (CHILD|ADULT)|\d+"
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
_PARTS = {"f": "first_name", "m": "middle_name", "l": "last_name", "s": "suffix"}
_COMMA = "0COMMA0"


def standard_names(given: dict[str, Coded]) -> dict[str, Coded | None]:
    """The name parts of one file. A full name fills in whatever its parts leave blank."""
    own: dict[str, Coded] = {}
    suffixes = [given["suffix"].map(_clean_suffix)] if "suffix" in given else []
    for key in ("last_name", "first_name", "middle_name"):
        if key in given:
            cleaned = given[key].map(clean_name)
            suffixes.append(cleaned.map(_suffix_of))
            own[key] = cleaned.map(_surname if key == "last_name" else _given_name)
    parsed = _split_full_name(given["full_name"], own) if "full_name" in given else {}
    names = {key: first_filled(own.get(key), parsed.get(key)) for key in _PARTS.values()}
    return names | {"suffix": first_filled(*suffixes, parsed.get("suffix"))}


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


def _split_full_name(full: Coded, own: dict[str, Coded]) -> dict[str, Coded]:
    texts = clean_name(pc.replace_substring(full.values, ",", f" {_COMMA} "))
    words = Words.of(texts, _kind_of_word)
    natural = words.parts(lambda shape: _label_name(shape, surname_first=False), _PARTS)
    parts = {key: full.spread(part) for key, part in natural.items()}
    if _looks_reversed(parts, own):
        turned = words.parts(lambda shape: _label_name(shape, surname_first=True), _PARTS)
        parts = {key: full.spread(part) for key, part in turned.items()}
    return parts


def _looks_reversed(parts: dict[str, Coded], own: dict[str, Coded]) -> bool:
    """Whether the file writes SMITH JOHN, judged by its own first names or by common ones."""
    if "first_name" not in parts or "last_name" not in parts:
        return False
    ends = parts["first_name"], parts["last_name"]
    if "first_name" in own:
        _, (first, *codes) = share([own["first_name"], *ends])
        leading, trailing = (np.count_nonzero(first == end) for end in codes)
    else:
        known = strings(sorted(known_first_names()))
        leading, trailing = (
            pc.sum(pc.is_in(end.values, known).take(end.codes)).as_py() for end in ends
        )
    return bool(trailing > 2 * leading and trailing > 0.1 * len(ends[0].codes))


def _kind_of_word(word: str) -> tuple[str, str]:
    if word == _COMMA or not word:
        return ("," if word else "-"), ""
    if word in SUFFIXES:
        return "s", SUFFIXES[word]
    if word in TITLES:
        return "t", word
    return ("p" if word in PARTICLES and len(word) > 1 else "w"), word


def _label_name(shape: str, surname_first: bool) -> str:
    """Label a full name: `t` is a title, `s` a suffix, `p` a particle and `w` any other word."""
    labels = ["s" if kind == "s" else "-" for kind in shape]
    places = [place for place, kind in enumerate(shape) if kind in "wp"]
    # A title at the very end is a surname, as in Ann Lord.
    if places and shape.endswith("t"):
        places.append(len(shape) - 1)
    kinds = "".join(shape[place] for place in places)
    before_comma = sum(place < shape.find(",") for place in places)
    if 0 < before_comma < len(places):
        order = "l" * before_comma + "f"
    elif len(places) == 1:
        order = "l" if "t" in shape else "f"
    elif surname_first:
        order = "l" * min(len(kinds) - len(kinds.lstrip("p")) + 1, len(kinds) - 1) + "f"
    else:
        surname = len(re.findall("p*.?$", kinds[1:])[0])
        order = "f" + "m" * (len(kinds) - 1 - surname) + "l" * surname
    for place, label in zip(places, order.ljust(len(places), "m"), strict=False):
        labels[place] = label
    return "".join(labels)
