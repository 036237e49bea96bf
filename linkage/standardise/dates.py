"""Dates of birth as YYYYMMDD, with `?` for each digit that is not known.

An impossible date keeps its digits: 31 February is still evidence of the year and the month.
"""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from linkage.standardise.coded import Coded, first_filled, strings
from linkage.standardise.day_counts import Epoch, counted_date, epochs
from linkage.standardise.numbers import LOOKALIKES
from linkage.standardise.text import whole_numbers
from linkage.strings.text import fold

Order = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")
SLIPS = 0.01
"""So small a share of dates with two readings is left blank rather than asked about."""

_MONTH_NAMES = [
    "JAN ENE GEN",
    "FEB FEV",
    "MAR MAA MRT MRZ MAE",
    "APR ABR AVR",
    "MAY MAI MAG MEI",
    "JUN JUIN GIU",
    "JUL JUIL LUG",
    "AUG AGO AOU",
    "SEP SET",
    "OCT OKT OUT OTT",
    "NOV",
    "DEC DIC DEZ",
]
_MONTHS = {
    name: f"{number:02}"
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
}
_TIME = re.compile(r"(?:[ T:]|(?<=\d{4}), ?)\d{1,2}:\d\d.*")
_NUMERIC = re.compile(r"([\w?|*]{1,4})[-/. ]+([\w?|*]{1,2})[-/. ]+([\w?|*]{1,4})\.?")
_SLIP = re.compile(r"[A-Z?|*]")
_UNKNOWN_DATES = frozenset({"????????", "19000101", "18000101", "18991230", "18991231"})


@dataclass(frozen=True)
class Dates(Coded):
    """A column of dates. `rivals` are its other readings, if it counts days from an unknown day."""

    rivals: tuple[Coded, ...] = ()


class UnknownOrderError(ValueError):
    """Every date in the column can be read with the day first or with the month first."""

    def __init__(self, example: str) -> None:
        super().__init__(example)
        self.example = example


def month_number(word: str) -> str | None:
    return _MONTHS.get(word[:4]) or _MONTHS.get(word[:3])


def is_possible(standard: str) -> bool:
    """Whether the known parts of a standardised date could be a day in the calendar."""
    parts = (standard[:4], 2000), (standard[4:6], 1), (standard[6:], 1)
    year, month, day = (int(part) if part.isdigit() else default for part, default in parts)
    try:
        return 1000 <= date(year, month, day).year <= 2200
    except ValueError:
        return False


def has_day(standard: str) -> bool:
    """Whether its month has its day, whatever its year: that may be a slip, or of another era."""
    return is_possible(f"????{standard[4:]}")


def parse_dates(column: Coded, order: Order | None) -> Dates:
    """Read a column in one order throughout: the one given, or the one that its values show."""
    texts = [text.strip() for text in fold(whole_numbers(column.values)).to_pylist()]
    counts = column.counts().tolist()
    readings = []
    for epoch in epochs(texts, counts) or (None,):
        pieces = [_pieces(text, epoch) for text in texts]
        shown = order or _order_shown(pieces, counts, texts)
        readings.append(Coded(strings([_arrange(piece, shown) for piece in pieces]), column.codes))
    return Dates(readings[0].values, column.codes, tuple(readings[1:]))


def _pieces(text: str, epoch: Epoch | None) -> tuple[str, str, str] | str:
    """Three numbers whose order is the file's, or a finished date if the text settles it."""
    if epoch and (counted := counted_date(text, epoch)) is not None:
        return counted
    if ":" in text:
        text = _TIME.sub("", text)
    if text.isdigit():
        return _compact(text)
    if numeric := _NUMERIC.fullmatch(text):
        a, b, c = numeric.groups()
        if not (a + b + c).isdigit():
            if month_number(a):
                return _spelt(text)
            a, b, c = (re.sub(r"\D", "?", part.translate(LOOKALIKES)) for part in (a, b, c))
        return _join(a, b, c) if len(a) == 4 else (a, b, c)
    return _spelt(text)


def _compact(text: str) -> tuple[str, str, str] | str:
    if set(text) == {"9"}:
        return ""
    if len(text) == 4:
        return _join(text, "", "")
    if len(text) in (5, 6):
        text = text.zfill(6)
        return text[:2], text[2:4], text[4:]
    if len(text) in (7, 8):
        return text.zfill(8), "", ""
    return ""


def _spelt(text: str) -> str:
    """A date with its month in words, or one with a part left out, such as `08/1909`."""
    month = next(filter(None, map(month_number, re.findall("[A-Z]{3,}", text)[::-1])), "")
    numbers = re.findall(r"\d+", text)
    if not month and len(numbers) == 3 and len(numbers[0]) == 4:
        return _join(*numbers)  # 1909年8月10日
    year = next((number for number in numbers if len(number) == 4), "")
    if not year and month and len(numbers) == 2:
        year = numbers[1]
    if year:
        numbers.remove(year)
    rest = numbers[0] if len(numbers) == 1 else ""
    return _join(year, month, rest) if month else _join(year, rest if year else "", "")


def _ordered(piece: tuple[str, str, str], order: Order) -> tuple[str, str, str]:
    """The year, month and day of a piece, read in the given order."""
    a, b, c = piece
    if len(a) == 8:
        a, b, c = (a[:4], a[4:6], a[6:]) if order == "ymd" else (a[:2], a[2:4], a[4:])
    if order == "ymd" and len(c) < 4:
        return a, b, c
    return (c, a, b) if order == "mdy" else (c, b, a)


def _arrange(piece: tuple[str, str, str] | str, order: Order | None) -> str:
    if isinstance(piece, str):
        return piece
    if order:
        return _join(*_ordered(piece, order))
    readings = set(filter(has_day, (_arrange(piece, each) for each in ORDERS)))
    return readings.pop() if len(readings) == 1 else ""


def _order_shown(
    pieces: list[tuple[str, str, str] | str], counts: list[int], texts: list[str]
) -> Order | None:
    """The order under which clearly the fewest dates are impossible.

    None if that cannot be told, and only a few slips among settled dates depend on it, as when a
    spreadsheet has converted all but the mistyped ones. Each is then read if it has one reading.
    """
    open_dates = sorted(
        (text[::-1], piece, count)
        for text, piece, count in zip(texts, pieces, counts, strict=True)
        if not isinstance(piece, str)
    )
    dated = sum(count for piece, count in zip(pieces, counts, strict=True) if piece)
    open_share = sum(count for _, _, count in open_dates) / max(dated, 1)
    open_dates = open_dates[:: len(open_dates) // 400 + 1]
    readings = {order: [_arrange(piece, order) for _, piece, _ in open_dates] for order in ORDERS}
    fits = {
        order: np.array([has_day(day) + is_possible(day) for day in days])
        for order, days in readings.items()
    }
    best, *others = sorted(ORDERS, key=lambda order: -fits[order].sum())
    for rival in others:
        if readings[rival] == readings[best] or (rival == "ymd" and _year_last(open_dates)):
            continue
        # A year that is wrong under both orders says nothing of either.
        ours, theirs = fits[best], fits[rival]
        if np.sum((theirs < ours) | (theirs == 0)) <= 1.5 * np.sum((ours < theirs) | (ours == 0)):
            differing = np.array(readings[best]) != np.array(readings[rival])
            well_typed = np.array(
                [not _SLIP.search(_TIME.sub("", text[::-1])) for text, _, _ in open_dates]
            )
            twofold = differing & well_typed & (ours == 2) & (theirs == 2)
            in_doubt = np.average(twofold, weights=[count for _, _, count in open_dates])
            if open_share <= SLIPS or (open_share < 0.5 and open_share * in_doubt <= SLIPS):
                return None
            example = (twofold if twofold.any() else differing).argmax()
            raise UnknownOrderError(open_dates[example][0][::-1])
    return best


def _year_last(open_dates: list[tuple[str, tuple[str, str, str], int]]) -> bool:
    """Whether most of the dates end in a four-digit year."""
    return sum(count if len(piece[2]) == 4 else -count for _, piece, count in open_dates) > 0


def _join(year: str, month: str, day: str) -> str:
    standard = _year(year) + _two_digits(month) + _two_digits(day)
    return "" if standard in _UNKNOWN_DATES else standard


def _year(text: str) -> str:
    if len(text) not in (2, 4) or text in ("0000", "0001", "9999", "9998", "8888"):
        return "????"
    return text.rjust(4, "?")


def _two_digits(text: str) -> str:
    return "??" if len(text) > 2 or text in ("", "0", "00", "99", "?") else text.zfill(2)


def from_parts(year: Coded | None, month: Coded | None, day: Coded | None) -> Coded:
    """Dates from separate columns, of which at least one is given."""

    def number(text: str) -> str:
        text = text.strip()
        return text if text.isdigit() else month_number(text) or ""

    def part(column: Coded | None, width: int) -> object:
        if column is None:
            return "?" * width
        numbers = column.map(whole_numbers).map(fold).map_each(number)
        return numbers.map_each(_year if width == 4 else _two_digits).rows()

    joined = pc.binary_join_element_wise(part(year, 4), part(month, 2), part(day, 2), "")
    return Coded.of(joined).map_each(lambda text: "" if text in _UNKNOWN_DATES else text)


def standard_dates(given: dict[str, Coded], order: Order | None) -> Coded | None:
    whole = parse_dates(given["birth_date"], order) if "birth_date" in given else None
    parts = [given.get(role) for role in ("birth_year", "birth_month", "birth_day")]
    return first_filled(whole, from_parts(*parts) if any(parts) else None)
