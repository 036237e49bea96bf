"""Statistical figures as people read them. A missing one is a dash."""

import math

from django import template

from review.languages import local_number

register = template.Library()
DASH = "\N{EN DASH}"


def _missing(value: float | str | None) -> bool:
    return value is None or value == "" or math.isnan(float(value))


@register.filter
def percent(share: float, decimals: int = 2) -> str:
    """Never rounded to 0% or 100%: for an error rate, "none" and "very few" differ."""
    if _missing(share):
        return DASH
    least = 10.0 ** -(decimals + 2)
    if 0 < share < least / 2:
        return local_number(f"<{least:.{decimals}%}")
    if 1 - least / 2 < share < 1:
        return local_number(f">{1 - least:.{decimals}%}")
    rounded = f"{share:.{0 if share in (0, 1) else decimals}%}"
    return local_number(rounded).replace("-", "\N{MINUS SIGN}")


@register.filter
def amount(value: float) -> str:
    """An estimated count, with a decimal only where it is small."""
    if _missing(value):
        return DASH
    if 0 < value < 0.05:
        return local_number("<0.1")
    return local_number(f"{value:.1f}".removesuffix(".0") if value < 10 else f"{value:,.0f}")


@register.filter
def weight(value: float) -> str:
    return DASH if _missing(value) else local_number(f"{value:.2f}").replace("-", "\N{MINUS SIGN}")


@register.filter
def hours(value: float) -> str:
    return f"{math.ceil(value * 60)} min" if value < 1 else f"{amount(value)} h"
