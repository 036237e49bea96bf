"""The column by which a truth file says which of its pairs are matches."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError

_HEADING = re.compile(
    "decision|label|truth|(is|true|istrue)?(match|link)(ed)?(status|flag)?|(is)?same(person)?"
)
_YES = {"1", "true", "t", "yes", "y", "link", "linked", "match", "matched"}
_NO = {"0", "false", "f", "no", "n", "nonlink", "nonmatch", "nomatch", "unmatched"}
_OPEN = {"possible", "unsure"}
_KNOWN = _YES | _NO | _OPEN
MOST_VERDICTS = 6
"""A column with more kinds of value holds ids or scores, whatever its heading."""


def only_matches(table: pa.Table) -> pa.Table:
    """The rows that no such column calls anything but a match, without that column."""
    for name in table.column_names:
        if not _HEADING.fullmatch(_plain(name)):
            continue
        typed = pc.unique(table[name]).drop_null().to_pylist()
        words = {_plain(text) for text in typed} - {""}
        if _plain(name) != "decision":
            if len(words) > MOST_VERDICTS or words.isdisjoint(_KNOWN):
                continue
            if strange := words - _KNOWN:
                raise InputError(
                    f"The truth file's column “{name}” holds “{min(strange)}”. Write 1 for a "
                    "match and 0 for any other pair, or rename the column if it means neither."
                )
        matches = pa.array([text for text in typed if _plain(text) in _YES], pa.string())
        table = table.filter(pc.is_in(table[name], matches)).drop_columns(name)
    return table


def _plain(text: str) -> str:
    """Without capitals, the marks between words, or the .0 that programs add to 1."""
    return re.sub(r"(?<=\d)\.0+$|\s|_|(?<=\w)[-.](?=\D)", "", text.strip().casefold())
