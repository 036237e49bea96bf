"""Dates that a program has saved as a count of days, and the day that it counts from."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

EXCEL, SAS, UNIX = date(1899, 12, 30), date(1960, 1, 1), date(1970, 1, 1)
"""Stata counts as SAS does, and R as Unix does."""

_COUNT = re.compile(r"(?!-?9{4,5}$)(-?\d{1,5})(?:[.,]\d+)?")
_TOO_FAR = re.compile(r"-?\d{6,7}(?:[.,]\d+)?")


def epochs(texts: Sequence[str], counts: Sequence[int]) -> list[date]:
    """The days that a column may count from, the likeliest first; none if it counts no days."""
    days, written = [], 0
    for text, count in zip(texts, counts, strict=True):
        found = _COUNT.fullmatch(text)
        if found and not -100 < int(found[1]) <= 2100:
            days.append((int(found[1]), count))
        elif len(text) in (4, 6, 8) and text.isdigit():
            written += count  # A year, or a date such as those whose lost zero leaves five digits.
    total = sum(count for _, count in days)
    if total <= written:
        return []

    def in_the_past(epoch: date) -> bool:
        today = (date.today() - epoch).days
        return sum(count for day, count in days if day > today) <= 0.02 * total

    # Excel has no days before its first.
    signed = sum(count for day, count in days if day < 0) > 0.02 * total
    likeliest = (SAS, UNIX, EXCEL) if signed else (EXCEL, SAS, UNIX)
    return list(filter(in_the_past, likeliest)) or [EXCEL]


def counted_date(text: str, epoch: date) -> str | None:
    """YYYYMMDD, or None if the text is no count of days. Zero stands for a blank."""
    if _TOO_FAR.fullmatch(text):
        return ""  # The count for a mistyped year.
    if not (found := _COUNT.fullmatch(text)):
        return None
    return f"{epoch + timedelta(int(found[1])):%Y%m%d}" if int(found[1]) else ""
