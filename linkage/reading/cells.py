"""One typed value as text."""

import math
from datetime import datetime, time
from decimal import Decimal


def cell_text(value: object) -> str:
    """A value as a person would type it: 41 for 41.0, dates as 1909-08-10, "" for missing."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        # Fifteen digits are all that a spreadsheet shows, and hide binary rounding.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)
