"""Numbers and keys as people read them."""

import math

from django import template

from review.screens import labels

register = template.Library()
register.filter(labels.facet_label)
register.filter(labels.facet_heading)


@register.filter
def chance(value: float | None) -> str:
    """A probability to three decimals, or to two significant figures if it is small."""
    if value is None:
        return "\N{EN DASH}"
    if value < 1e-6:
        return "<0.000001"
    return f"{value:.{max(3, 1 - math.floor(math.log10(value)))}f}"


@register.filter
def signed(weight: float) -> str:
    return f"{weight:+z.2f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def words(key: str) -> str:
    return key.replace("_", " ")


@register.filter
def fact(value: object, key: str = "") -> str:
    """A value from the activity log. Its key says whether it is a share."""
    match value:
        case int() | float() if key.endswith("_share"):
            return f"{100 * value:g}%"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case list():
            return ", ".join(map(fact, value)) or "none"
        case dict():
            return ", ".join(f"{words(key)} {fact(item)}" for key, item in value.items())
    return "none" if value in (None, "") else str(value)
