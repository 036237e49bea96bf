"""Environment variables, where a mistake gets a plain message before anything starts."""

import os
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from linkage.errors import InputError

Value = TypeVar("Value")


def positive(name: str, default: float) -> float:
    return _read(name, default, float, "a number above 0", lambda number: 0 < number < 1e6)


def time_zone(name: str) -> str:
    return _read(name, "UTC", lambda key: ZoneInfo(key).key, "a time zone such as Europe/London")


def url(name: str, *schemes: str) -> str:
    """The address, or "" if there is none."""
    wanted = f"an address that starts with {schemes[0]}://"
    return _read(name, "", str, wanted, lambda text: urlsplit(text).scheme in schemes)


def _read(
    name: str,
    default: Value,
    parse: Callable[[str], Value],
    wanted: str,
    fits: Callable[[Value], bool] = bool,
) -> Value:
    if not (text := os.environ.get(name)):
        return default
    try:
        if fits(value := parse(text)):
            return value
    except (ValueError, KeyError):
        pass
    # The value is not quoted, as it may hold a password.
    raise InputError(f"{name} must be {wanted}.")
