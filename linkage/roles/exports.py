"""The columns that the usual data collection tools add to their exports, by their exact names.

Each line is a meaning, as in the vocabulary, and then patterns for a header in lower case.
"""

import re
from collections.abc import Sequence

_TABLE = r"""
household:interview interview__(key|id)
ignore (interview|assignment)__.* sssys_irnd has__errors
line \w+__id
household:parent parent_key _parent_index _submission__(id|uuid) level-1-id
ignore _submission_.* _parent_table_name _(status|notes|tags|submitted_by|validation_status)
    __version__ set-of-.* submissiondate submitter(id|name) deviceid formversion reviewstate
id _index _id _uuid (meta[-/:])?instanceid histid
line redcap_repeat_instance pernum occ_?num
ignore redcap_.*
cluster enumdist
area:state statefip stateicp geolev1
area:county countyicp countyfip geolev2
"""
_FORM_KEYS = {"KEY", "PARENT_KEY", "_index", "_parent_index", "_uuid"}
_PATTERNS = [
    (meaning, re.compile("|".join(patterns)))
    for meaning, *patterns in map(str.split, re.split(r"\n(?! )", _TABLE.strip()))
]


def export_meaning(header: str) -> str:
    """What CSPro, Survey Solutions, ODK, Kobo, REDCap or IPUMS means by a header, or ""."""
    name = header.strip().lower()
    return next((meaning for meaning, pattern in _PATTERNS if pattern.fullmatch(name)), "")


def without_groups(headers: Sequence[str]) -> list[str]:
    """The questions' own names, in an export of ODK (`roster-age`) or Kobo (`roster/age`)."""
    if _FORM_KEYS.isdisjoint(headers):
        return list(headers)
    return [re.sub(r"^(\w+[-/])+(?=\w+$)", "", header) for header in headers]
