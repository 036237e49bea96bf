"""Dates that a program has saved as a count of days or of seconds, and where the count starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

EXCEL, SAS, UNIX = date(1899, 12, 30), date(1960, 1, 1), date(1970, 1, 1)
"""Stata counts as SAS does, and R as Unix does."""
SPSS = date(1582, 10, 14)
DAY = 86_400

_COUNT = re.compile(r"(?!-?9{4,5}$)(-?\d{1,5})(?:[.,]\d+)?")
_TOO_FAR = re.compile(r"-?\d{6,7}(?:[.,]\d+)?")
_TICKS = re.compile(r"(-?\d{1,19})(?:[.,]0+)?")
_CLOCKS = (
    (5e9, 1, (UNIX, SAS)),
    (2e10, 1, (SPSS,)),
    (1e13, 10**3, (UNIX, SAS)),
    (1e16, 10**6, (UNIX,)),
    (1e19, 10**9, (UNIX,)),
)
"""By the size that a middling birth stays under: ticks in a second, and what they count from."""
QUARTER_HOUR = 900
"""Midnight in any time zone is a multiple of this many seconds, as other long numbers are not."""


@dataclass(frozen=True)
class Epoch:
    """The day from which a column counts, and its ticks in a second, or 0 if it counts days."""

    start: date
    ticks: int = 0


def epochs(texts: Sequence[str], counts: Sequence[int]) -> list[Epoch]:
    """The ways in which a column may count, the likeliest first; none if it holds no counts."""
    return _clocks(texts, counts) or list(map(Epoch, _first_days(texts, counts)))


def _clocks(texts: Sequence[str], counts: Sequence[int]) -> list[Epoch]:
    long = sorted(
        (abs(int(found[1])), count)
        for text, count in zip(texts, counts, strict=True)
        if len(text) > 8 and (found := _TICKS.fullmatch(text)) and text.strip("-90.,")
    )
    dated = sum(count for text, count in zip(texts, counts, strict=True) if text[-1:].isdigit())
    for size, ticks, starts in _CLOCKS if long else ():
        if long[len(long) // 2][0] < size:
            midnights = sum(count for number, count in long if number % (QUARTER_HOUR * ticks) == 0)
            return [Epoch(start, ticks) for start in starts] if midnights > dated / 3 else []
    return []


def _first_days(texts: Sequence[str], counts: Sequence[int]) -> list[date]:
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


def counted_date(text: str, epoch: Epoch) -> str | None:
    """YYYYMMDD, or None if the text is no count. Zero stands for a blank."""
    if epoch.ticks:
        return _clocked_date(text, epoch)
    if _TOO_FAR.fullmatch(text):
        return ""  # The count for a mistyped year.
    if not (found := _COUNT.fullmatch(text)):
        return None
    return f"{epoch.start + timedelta(int(found[1])):%Y%m%d}" if int(found[1]) else ""


def _clocked_date(text: str, epoch: Epoch) -> str | None:
    """The day of the nearest midnight, since a zone east of Greenwich saves the evening before."""
    if not (found := _TICKS.fullmatch(text)):
        return None
    days = (int(found[1]) // epoch.ticks + DAY // 2 - 1) // DAY
    known = text.strip("-90.,") and 1000 < epoch.start.year + days / 365 < 9000
    return f"{epoch.start + timedelta(days):%Y%m%d}" if known else ""
