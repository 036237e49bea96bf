"""Further columns of one field, such as a birth name or a former address."""

from linkage.standardise.coded import Coded, first_filled

_MARK = ":"
"""No field's name has a colon."""
_STANDING_IN = ("first_name", "last_name", "phone")
"""A former address does not say where somebody lives, so it never fills a blank."""


def alternative_key(key: str, role: str) -> str:
    """The key under which a column of some role is kept as another value of `key`."""
    return f"{key}{_MARK}{role}"


def take_alternatives(cleaned: dict[str, Coded]) -> dict[str, list[Coded]]:
    """Remove one file's further values and return them by field. They also fill its blanks."""
    others: dict[str, list[Coded]] = {}
    for name in sorted(name for name in cleaned if _MARK in name):
        key, other = name.partition(_MARK)[0], cleaned.pop(name)
        others.setdefault(key, []).append(other)
        if key in _STANDING_IN and (filled := first_filled(cleaned.get(key), other)):
            cleaned[key] = filled
    return others
