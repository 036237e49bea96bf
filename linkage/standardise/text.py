"""Case, accents, punctuation and the words that people type when they have no answer."""

from collections.abc import Collection
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.coded import strings
from linkage.strings.text import fold, only_where, rewrite

_NO_ANSWER = (
    "UNKNOWN|UNKNOW|UNKN|UNK|NOT KNOWN|DONT KNOW|DO NOT KNOW|MISSING|REFUSED|DECLINED|NO ANSWER|"
    "NO RESPONSE|NOT STATED|NOT GIVEN|NOT REPORTED|NOT RECORDED|NOT PROVIDED|NOT AVAILABLE|"
    "NOT APPLICABLE|NOT SPECIFIED|UNSPECIFIED|ILLEGIBLE|N A|XXX|XXXX|XXXXX|INCONNU|INCONNUE|"
    "NON RENSEIGNE|DESCONOCIDO|DESCONOCIDA|NO SABE|SIN DATO|SIN DATOS|IGNORADO|DESCONHECIDO|"
    "UNBEKANNT|KEINE ANGABE|ONBEKEND|SCONOSCIUTO"
)
NO_ANSWER = frozenset(_NO_ANSWER.split("|"))
NULL_WORDS = frozenset({"NA", "NAN", "NULL", "NONE", "NIL", "NAT"})
"""What programs write for a blank. Each is also somebody's name, so names keep them."""
PROGRAM_BLANKS = frozenset(
    {
        *(
            f"{a}{word}{b}"
            for a, b in ("<>", "()", "[]")
            for word in (*NULL_WORDS, "N/A", "BLANK", "EMPTY")
        ),
        *("#N/A", "#NA", "#NULL!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#DIV/0!", "\\N"),
    }
)
"""What programs write for a blank or an error, in a form that is nobody's name."""


def without_program_blanks(values: pa.StringArray) -> pa.StringArray:
    # Searching the bytes at once spares most columns a look at each value.
    letters = bytes(values.buffers()[2] or b"")
    if not any(mark in letters for mark in b"<([#\\"):
        return values
    plain = pc.ascii_upper(pc.ascii_trim_whitespace(values))
    return pc.if_else(pc.is_in(plain, strings(list(PROGRAM_BLANKS))), "", values)


def blank(values: pa.StringArray, codes: Collection[str]) -> pa.StringArray:
    return pc.if_else(pc.is_in(values, strings(list(codes))), "", values)


def blank_matching(values: pa.StringArray, pattern: str) -> pa.StringArray:
    return pc.if_else(pc.match_substring_regex(values, f"^(?:{pattern})$"), "", values)


def plain_words(values: pa.StringArray) -> pa.StringArray:
    """Letters and digits with single spaces: hyphens part words, and apostrophes vanish."""
    values = fold(values)
    rules = (r"[^A-Z0-9\s,./_&()+;-]", ""), (r"[^A-Z0-9]+", " "), (r"^ | $", "")
    punctuated = pc.invert(pc.ascii_is_alnum(values))
    return only_where(values, punctuated, lambda some: rewrite(some, *rules))


def whole_numbers(values: pa.StringArray) -> pa.StringArray:
    """Undo a spreadsheet's `41.0` and `2.6E+03`."""
    # Searching the bytes at once spares most columns a look at each value.
    letters = bytes(values.buffers()[2] or b"")
    if b"+" in letters:
        scientific = pc.match_substring_regex(values, r"^\s*\d([.,]\d+)?[eE]\+\d\d?\s*$")
        values = only_where(
            values, scientific, lambda some: strings(list(map(_written_out, some.to_pylist())))
        )
    if b".0" not in letters and b",0" not in letters:
        return values
    rule = (r"^\s*(\d+)[.,]0{1,2}\s*$|^\s*(\d+)\.0{4,}\s*$", r"\1\2")
    return only_where(values, pc.ends_with(values, "0"), lambda some: rewrite(some, rule))


def _written_out(scientific: str) -> str:
    """Blank for a long number that has lost digits: all its neighbours would look the same."""
    number = Decimal(scientific.replace(",", "."))
    lost = number.adjusted() + 1 - len(number.as_tuple().digits)
    return "" if lost > 2 and number >= 10**8 else f"{number.normalize():f}"


def unpadded(values: pa.StringArray) -> pa.StringArray:
    """Drop the leading zeros of numbers, as a spreadsheet may have done in one file only."""
    padded = pc.and_(pc.starts_with(values, "0"), pc.ascii_is_decimal(values))
    return only_where(values, padded, lambda some: pc.ascii_lpad(pc.ascii_ltrim(some, "0"), 1, "0"))


def clean_text(values: pa.StringArray) -> pa.StringArray:
    """The standard form of a category, an area or any other text."""
    # Programs write these in Latin letters; the Chinese for "male" only folds to NAN.
    typed = blank(pc.ascii_upper(pc.utf8_trim_whitespace(values)), ("NULL", "NAN"))
    return blank(unpadded(plain_words(whole_numbers(typed))), NO_ANSWER)
