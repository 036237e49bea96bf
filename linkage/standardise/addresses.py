"""House number, street, unit, route, box and town, from their own columns or from free text.

The street's type is dropped, because it is left out or misreported far more often than it
tells two homes with the same number apart.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.address_words import kind_of_word
from linkage.standardise.coded import Coded, first_filled
from linkage.standardise.numbers import clean_code, clean_postcode
from linkage.standardise.text import NO_ANSWER, NULL_WORDS, blank, whole_numbers
from linkage.standardise.words import Words, label_groups
from linkage.strings.text import fold, only_where, rewrite

NO_ADDRESS = NO_ANSWER | NULL_WORDS | {"HOMELESS", "NO FIXED ABODE", "NFA", "NO ADDRESS", "SAME"}
_PARTS = {
    "h": "house_number",
    "s": "street",
    "u": "unit",
    "r": "route",
    "b": "box",
    "p": "postcode",
    "a": "town_in_address",
}
_LONGEST_PARSED = 24

_UNIT = r"(?:,?[uo]+(?P<u{}>[nzld]{{1,2}}|w))"
_BOX = r"(?:p|ll|ww)?bo?(?P<b>[nz]l?)"
_STREET = r"(?:f|t(?=[wl]))?(?P<s>[^,]+?)t*(?P<s2>d)?"
_TYPED_STREET = r"(?P<s>[^,]+?)t+(?P<s2>d)?"
_WORDY_STREET = r"(?:f|t(?=w))?(?P<s>[wdlhtf]+?)t*"
_PLACE = r"(?:,[,nz]*?(?P<p2>z)?(?:(?P<a>w[wdlt]*)(?!i))?.*?(?:(?P<p>z|[nw]i)[nw]*)?)?"
_NUMBER = r"o?(?P<h>[nz](?:l(?=,|[wdf]))?)"
_HOME_SHAPES = [
    rf"(?:(?:r+|ll)o?(?P<r>n),?)?{_BOX}(?:[^z]*(?P<p>z)n?|.*)",
    rf"(?:{_BOX},?)?r+o?(?P<r>n){_PLACE}",
]
_ADDRESS_SHAPES = [
    *_HOME_SHAPES,
    # 12 Oak Rd Apt 4 Salem OR 97301: with no comma, the type shows where the street ends.
    rf"{_NUMBER}{_TYPED_STREET}{_UNIT.format(1)}?(?P<a>[wdltu]+)(?P<p>z)n?",
    rf"{_NUMBER}(?P<s>[wdl]+)t{_UNIT.format(1)}?(?P<a>w[wdl]*?)(?:(?P<p>[nw]i)|n)?",
    rf"{_NUMBER},?f(?P<s>[wdl]+)(?P<p>z)(?P<a>[wdl]+)",
    rf"{_UNIT.format(1)}?,?{_NUMBER},?{_STREET}(?:(?<=t)(?P<u3>nl?|l)|{_UNIT.format(2)})?{_PLACE}",
    # Hauptstrasse 12, Calle Mayor 5: the number follows. Highway 54 is a street, though.
    rf"{_WORDY_STREET}(?<!h),?{_NUMBER}l?(?:(?P<u3>n)|{_UNIT.format(1)})?{_PLACE}",
    # Rose Cottage, 12 Oak Rd
    rf"[^,nz]+,{_NUMBER}{_STREET}{_UNIT.format(1)}?{_PLACE}",
    rf"(?P<s>[^,nz]+?)t*(?P<s2>d)?{_UNIT.format(1)}?",
]
_STREET_SHAPES = [*_HOME_SHAPES[:1], rf"{_STREET}{_UNIT.format(1)}?{_PLACE}"]


def standard_addresses(given: dict[str, Coded]) -> dict[str, Coded | None]:
    """The address parts of one file. Free text fills in whatever its parts leave blank."""
    own = {}
    if "house_number" in given:
        own["house_number"] = given["house_number"].map(clean_code)
    if "unit" in given:
        own["unit"] = given["unit"].map(_clean_unit)
    if "postcode" in given:
        own["postcode"] = given["postcode"].map(clean_postcode)
    found = [own]
    for role, shapes in (("street", _STREET_SHAPES), ("address", _ADDRESS_SHAPES)):
        if role in given:
            found.append(_split_address(given[role], shapes))
    return {key: first_filled(*(parts.get(key) for parts in found)) for key in _PARTS.values()}


def address_text(values: pa.StringArray) -> pa.StringArray:
    """Words with single spaces between them; a comma and `#` are words too."""
    rules = [
        (r"['`]", ""),
        (r"[\n;]", ","),
        (r"^\s*(\d+)-(\d+) ", r"\1\2 "),
        (r"\b(\d+) 1/2\b", r"\1"),
        (r"^\s*(\d+[A-Z]?) ?/ ?(\d+[A-Z]? +[A-Z])", r"UNIT \1, \2"),
        (r"[,#]", r" \0 "),
        (r"[^A-Z0-9,#]+", " "),
        (r"^[ ,]+|[ ,]+$", ""),
    ]
    values = fold(values)
    untidy = pc.match_substring_regex(values, r"[^A-Z0-9 ]|  |^ | $")
    return blank(only_where(values, untidy, lambda some: rewrite(some, *rules)), NO_ADDRESS)


def _split_address(column: Coded, shapes: list[str]) -> dict[str, Coded]:
    patterns = [re.compile(shape) for shape in shapes]

    def label(shape: str) -> str:
        tried = patterns if len(shape) <= _LONGEST_PARSED and shape != "-" else []
        parsed = (label_groups(shape, pattern) for pattern in tried)
        # An address that fits no pattern is compared whole, as the street.
        return next(filter(None, parsed), re.sub("[^,-]", "s", shape))

    parts = Words.of(address_text(column.values), kind_of_word).parts(label, _PARTS)
    for key in parts.keys() - {"street", "town_in_address"}:
        parts[key] = parts[key].map(clean_code)
    parts = {key: column.spread(part) for key, part in parts.items()}
    # If few addresses have words after the street, these are slips and not towns.
    town = parts.get("town_in_address")
    if town and town.filled().sum() < 0.5 * column.filled().sum():
        del parts["town_in_address"]
    return parts


def _clean_unit(values: pa.StringArray) -> pa.StringArray:
    words = Words.of(address_text(whole_numbers(values)), kind_of_word)
    parts = words.parts(lambda shape: re.sub("[^uo,-]", "k", shape), {"k": "unit"})
    return clean_code(parts["unit"].rows()) if parts else pa.repeat("", len(values))
