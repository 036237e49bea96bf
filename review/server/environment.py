"""Environment variables, where a mistake gets a plain message before anything starts."""

import os
from collections.abc import Callable
from typing import NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit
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
    _read(name, "", str, wanted, lambda text: text.partition(":")[0].lower() in schemes)
    wanted = (
        "a well-formed address. In a password, write / as %2F, ? as %3F, # as %23, [ as %5B and "
        "] as %5D"
    )
    return _read(name, "", str, wanted, _is_well_formed)


def _is_well_formed(address: str) -> bool:
    """A password that ends the host's part early is read as a port, or as part of the path."""
    parts = urlsplit(address)
    # PostgreSQL takes a list of hosts.
    for host in parts.netloc.rpartition("@")[2].split(","):
        _ = urlsplit(f"//{host}").port
    beyond_host = (parts.path or parts.query) + parts.fragment
    return not parts.netloc or "@" not in beyond_host


def redis_url(name: str) -> str:
    """The address, in which rediss:// checks the server's certificate unless it says otherwise."""
    parts = urlsplit(address := url(name, "redis", "rediss", "redis+socket"))
    if parts.scheme != "rediss":
        return address
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
    if "required" in options["ssl_cert_reqs"].lower():
        options.setdefault("ssl_check_hostname", "true")
    return parts._replace(query=urlencode(options)).geturl()


class Provider(NamedTuple):
    """An OpenID provider, and this installation's registration with it."""

    issuer: str
    client_id: str
    client_secret: str
    name: str


def provider(prefix: str) -> Provider | None:
    """The provider for single sign-on, if any of its variables is set."""
    names = [f"{prefix}_{part}" for part in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    missing = [name for name in names if not os.environ.get(name)]
    if missing == names:
        return None
    if missing:
        raise InputError(f"Single sign-on also needs {' and '.join(missing)}.")
    parts = urlsplit(issuer := url(names[0], "https", "http"))
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise InputError(f"{names[0]} must be an address that starts with https://.")
    name = os.environ.get(f"{prefix}_NAME") or "single sign-on"
    return Provider(issuer, os.environ[names[1]], os.environ[names[2]], name)


def passwords(name: str, provider: Provider | None) -> bool:
    """Whether people may sign in with a password."""
    wanted = _read(name, "on", str.lower, "on or off", lambda word: word in ("on", "off")) == "on"
    if not wanted and provider is None:
        raise InputError(f"With {name}=off nobody could sign in. Set up single sign-on first.")
    return wanted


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
