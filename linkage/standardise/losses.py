"""Notes on values that standardising could not use, so that none is lost in silence."""

import numpy as np
import pyarrow.compute as pc

from linkage.core.arrays import Flags
from linkage.reading import SourceTable
from linkage.reading.table import name_rows
from linkage.standardise.coded import Coded, flags, is_filled, strings
from linkage.standardise.dates import has_day, is_possible

_PLAINLY_POSSIBLE = r"^((19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|1\d|2[0-8]))?$"


def faulty_dates(
    table: SourceTable, heading: str, typed: Coded | None, dates: Coded | None
) -> list[str]:
    """How many of a column's dates are impossible, and how many give no date at all.

    `typed` is None for dates in separate parts, and `dates` is None if none could be read.
    """
    dates = dates or Coded(strings([""]), np.zeros(len(table.data), np.int8))
    doubtful = np.flatnonzero(~flags(pc.match_substring_regex(dates.values, _PLAINLY_POSSIBLE)))
    days = dates.values.take(doubtful).to_pylist()
    no_day, impossible = np.zeros((2, len(dates.values)), bool)
    no_day[doubtful] = [not has_day(day) for day in days]
    impossible[doubtful] = [not is_possible(day) for day in days]
    counts, filled = dates.counts(), is_filled(dates.values)
    if counts[impossible & ~no_day].sum() > counts[filled].sum() / 2:
        impossible = no_day  # The years are those of another era.
    unreadable = np.zeros(len(table.data), bool)
    if typed:
        numbered = flags(pc.match_substring_regex(typed.values, r"\d"))
        unreadable = numbered[typed.codes] & ~filled[dates.codes]

    def note(chosen: Flags, kind: str, fate: str) -> list[str]:
        if not len(rows := np.flatnonzero(chosen)):
            return []
        example = table.data[heading][rows[0]].as_py()[:40].replace("\0", "\ufffd")
        return [
            f"In {table.name}, “{heading}” has {len(rows):,} {kind} date{'s' * (len(rows) > 1)}, "
            f"such as {example} ({name_rows(table, rows)}). {fate}."
        ]

    return [
        *note(impossible[dates.codes], "impossible", "Each is compared on the parts that it has"),
        *note(unreadable, "unreadable or stand-in", "Each counts as missing"),
    ]
