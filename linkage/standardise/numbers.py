"""Ages, telephone numbers, postcodes and other codes."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.text import (
    NO_ANSWER,
    NULL_WORDS,
    blank,
    blank_matching,
    unpadded,
    whole_numbers,
)
from linkage.strings.text import fold, only_where, rewrite

OLDEST = 120
LOOKALIKES = str.maketrans("OQIL|ZSGB", "001112568")
"""The digits that scanners and typists most often turn into letters."""

_NO_CODE = {word.replace(" ", "") for word in NO_ANSWER | NULL_WORDS}
_FILLER = "|".join(f"{digit}{{6,}}" for digit in "123456789") + "|0+|0?1234567(89?0?)?"
_AGE = re.compile(r"(\d{1,3})(?:[.,]\d+)?\s*(?:\+|Y[A-Z]*\.?(?: OLD)?|ANS?|ANOS?|J[A-Z]*)?")
_INFANT = re.compile(r"(\d{1,2})\s*(?:(M)[A-Z]*|[WD][A-Z]*|/12)\.?|(?:<|UNDER) ?1\D*|INFANT|BABY")


def clean_age(text: str) -> str:
    """Completed years, from folded text such as `41`, `41.0`, `41 YRS` or `6 MONTHS`."""
    text = text.strip()
    if infant := _INFANT.fullmatch(text):
        return str(int(infant[1]) // 12) if infant[2] else "0"
    if len(text) == 2 and not text.isalpha():
        text = text.translate(LOOKALIKES)
    age = _AGE.fullmatch(text)
    return str(int(age[1])) if age and int(age[1]) <= OLDEST else ""


def clean_code(values: pa.StringArray) -> pa.StringArray:
    """Letters and digits alone, without the leading zeros that a spreadsheet would lose."""

    def squeeze(some: pa.StringArray) -> pa.StringArray:
        return blank(rewrite(fold(whole_numbers(some)), ("[^A-Z0-9]+", "")), _NO_CODE)

    return unpadded(only_where(values, pc.invert(pc.ascii_is_decimal(values)), squeeze))


def clean_identifier(values: pa.StringArray) -> pa.StringArray:
    return blank_matching(clean_code(values), _FILLER)


def clean_postcode(values: pa.StringArray) -> pa.StringArray:
    """A ZIP+4 code is cut to five digits, which is all that most files hold."""
    short = rewrite(values, (r"^\s*(\d{5})[- ]?\d{4}\s*$", r"\1"))
    return blank(clean_code(short), ["0", "99999"])


def clean_phone(values: pa.StringArray) -> pa.StringArray:
    """Digits alone, without an extension, a leading zero or a run of filler."""

    def digits(some: pa.StringArray) -> pa.StringArray:
        return rewrite(fold(whole_numbers(some)), (r"(X|EXT\.?) ?\d{1,5}\s*$", ""), (r"\D+", ""))

    numbers = only_where(values, pc.invert(pc.ascii_is_decimal(values)), digits)
    return blank_matching(unpadded(numbers), rf"{_FILLER}|\d{{1,3}}")
