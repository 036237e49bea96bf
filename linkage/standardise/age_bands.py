"""Ages given as bands, such as 20-24, and other ages put into the same bands."""

import re
from dataclasses import dataclass

from linkage.standardise.coded import Coded, strings
from linkage.standardise.numbers import OLDEST, clean_age
from linkage.strings.text import fold

_RANGE = re.compile(r"[A-Z ]*([\[(])?(\d{1,3})(?(1), ?|\s*(?:-+|_|TO|A|BIS)\s*)(\d{1,3})(\))?\D*")
_UNDER = re.compile(r"(?:<|UNDER|LESS THAN|MOINS DE|MENOS DE) ?(\d{1,2})\D*")
_OVER = re.compile(r"(?:>=? ?|OVER )(\d+)\D*|(\d+)\D*(?:\+|OVER|MORE|ABOVE|OLDER|PLUS|MAS|MAIS)\D*")
OPEN_WIDTH = 10
"""A band is compared as its middle age. The last has none, and counts as this many years wide."""


@dataclass(frozen=True)
class Banded(Coded):
    """Ages, each the middle of its band. `middles` has the middle for every age in a band."""

    middles: dict[str, str]


def band_of(text: str) -> range | None:
    """The ages that folded text such as `20-24`, `[20,25)`, `UNDER 5` or `85+` covers."""
    if found := _RANGE.fullmatch(text):
        opening, low, high, closing = found.groups()
        return range(int(low) + (opening == "("), int(high) + (not (opening and closing))) or None
    if found := _UNDER.fullmatch(text):
        return range(int(found[1])) or None
    if found := _OVER.fullmatch(text):
        return range(int(found[1] or found[2]), OLDEST + 1) or None
    return None


def standard_ages(column: Coded) -> Coded:
    """Completed years or, if most of the column is bands, their middles."""
    texts = [text.strip() for text in fold(column.values).to_pylist()]
    bands, counts = list(map(band_of, texts)), column.counts()
    ages = list(map(clean_age, texts))
    banded = sum(count for band, count in zip(bands, counts, strict=True) if band)
    if banded <= sum(
        n for band, age, n in zip(bands, ages, counts, strict=True) if age and not band
    ):
        return Coded(strings(ages), column.codes)

    def middle(band: range) -> str:
        width = OPEN_WIDTH if band.stop > OLDEST else len(band)
        return str(min(band.start + (width - 1) // 2, OLDEST))

    ordered = sorted(filter(None, bands), key=lambda band: (band.start, band.stop))
    middles = {str(age): middle(band) for band in ordered for age in band}
    ages = [middle(b) if b else middles.get(age, age) for b, age in zip(bands, ages, strict=True)]
    return Banded(strings(ages), column.codes, middles)


def in_bands_of(ages: Coded, other: Coded | None) -> Coded:
    """Exact ages as the middles of the other file's bands, if it has any."""
    if isinstance(ages, Banded) or not isinstance(other, Banded):
        return ages
    return ages.map_each(lambda age: other.middles.get(age, age))
