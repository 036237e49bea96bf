"""Numbers and keys as people read them."""

import math

from django import template

register = template.Library()


@register.filter
def chance(value: float | None) -> str:
    """A probability to three significant figures, or as odds where that would be mostly zeros."""
    if value is None:
        return "\N{EN DASH}"
    if 0 < value < 1e-4:
        odds = 1 / value
        return f"1 in {round(odds, 1 - int(math.log10(odds))):,.0f}"
    return f"{value:.3g}" if value < 0.1 else f"{value:.3f}"


@register.filter
def signed(weight: float) -> str:
    return f"{weight:+z.2f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def words(key: str) -> str:
    return key.replace("_", " ")


@register.filter
def fact(value: object) -> str:
    """A value from the history."""
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case list():
            return ", ".join(map(fact, value)) or "none"
        case dict():
            return ", ".join(f"{words(key)} {fact(item)}" for key, item in value.items())
    return "none" if value in (None, "") else str(value)
