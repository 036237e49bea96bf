"""What a process remembers between requests, kept apart for each run.

Values are grouped by their owner: a run or, for the few that outlast runs, a project or a file.
A busy run therefore never pushes out part of another. Beyond `settings.CACHE_BYTES` whole groups
go, the least recently used first. A value must not hold a model whose row can change.
"""

import gc
import math
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from datetime import datetime
from functools import cache, wraps
from typing import Any, Generic, TypeVar, cast

import numpy as np
from django.conf import settings
from django.db.models import Model

from review.services.storage import tables

SWEEP_SECONDS = 10
"""How long a process may go on mapping the files of a project that another process deleted."""
WORD_BYTES = 64
"""About what a short string takes, with its place in a list or a dictionary."""
Owner = tuple[str, datetime]
"""A folder and its owner's time of creation, as a restored database gives ids out again."""
Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")
Point = tuple[float, ...]


class _Entry:
    """One value, which the first thread to ask builds while the others wait."""

    value: Any

    def __init__(self) -> None:
        self.building = threading.Lock()


class _Group:
    def __init__(self) -> None:
        self.entries: dict[object, OrderedDict[object, _Entry]] = defaultdict(OrderedDict)
        self.size = 0


_lock = threading.Lock()
_groups: OrderedDict[Owner, _Group] = OrderedDict()


def keep(latest: int = 1) -> Callable[[Function], Function]:
    """Remember a function's latest results for each owner.

    The first argument names the owner by its `folder` and `created`. Models count by their ids.
    """

    def decorate(build: Function) -> Function:
        @wraps(build)
        def remembered(*args: Any) -> Any:
            owner = args[0].folder, args[0].created
            key = tuple(arg.pk if isinstance(arg, Model) else arg for arg in args)
            with _lock:
                _start_sweeping()
                group = _groups[owner] = _groups.pop(owner, _Group())
                entries = group.entries[build]
                entry = entries[key] = entries.pop(key, _Entry())
                if full := len(entries) > latest:
                    entries.popitem(last=False)
            with entry.building:
                if not hasattr(entry, "value"):
                    entry.value = build(*args)
                    if not full:  # Else it took another's place, and the sweep will measure it.
                        _trim(owner)
            return entry.value

        return cast(Function, remembered)

    return decorate


class Latest(Generic[Value]):
    """The value last made at each of a few points, from which the next is quicker to make."""

    POINTS = 3

    def __init__(self) -> None:
        self._values: dict[Point, Value] = {}
        self._first = threading.Lock()

    def renew(self, point: Point, make: Callable[[Value | None], Value]) -> Value:
        """Make a value from the one at the nearest point, if there is any."""
        with self._first:  # Only one thread should start from nothing.
            if not self._values:
                self._values = {point: (value := make(None))}
                return value
        known = self._values
        nearest = min(known, key=lambda other: math.dist(other, point))
        value = make(known[nearest])
        # The dictionary is replaced, never changed, so no thread sees it half made.
        others = [each for each in self._values.items() if each[0] != point]
        self._values = dict([(point, value), *others][: self.POINTS])
        return value


@keep(16)
def latest(owner: Any, subject: Hashable) -> Latest[Any]:
    """An owner's `Latest` of one subject."""
    return Latest()


def forget(folder: str) -> None:
    """Drop everything that belongs to the project or run with this folder."""
    with _lock:
        gone = [owner for owner in _groups if f"{owner[0]}/".startswith(f"{folder}/")]
        for owner in gone:
            del _groups[owner]
    if gone:
        gc.collect()  # Pages drawn earlier hold the run in cycles, which an idle process keeps.


def sweep() -> None:
    """Forget the owners whose folders are gone, and measure the others again."""
    with _lock:
        owners = list(_groups)
    for owner in owners:
        if tables.is_kept(owner[0]):
            _trim(owner)
        else:
            forget(owner[0])


@cache
def _start_sweeping() -> None:
    def sweep_for_ever() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            sweep()

    threading.Thread(target=sweep_for_ever, daemon=True).start()


def _trim(grown: Owner) -> None:
    """Keep to the limit. The two latest groups stay: a request needs a run and its project."""
    with _lock:
        if grown in _groups:
            _groups[grown].size = _size(_groups[grown], {})
        held = len(_groups)
        while len(_groups) > 2 and sum(g.size for g in _groups.values()) > settings.CACHE_BYTES:
            _groups.popitem(last=False)
        dropped = len(_groups) < held
    if dropped:
        gc.collect()


def _size(value: object, seen: dict[int, object]) -> int:
    """The bytes of arrays and words in a value. Arrow tables are mapped files, and not counted."""
    if id(value) in seen or callable(value):
        return 0
    seen[id(value)] = value
    if isinstance(value, np.ndarray):
        return WORD_BYTES * value.size if value.dtype == object else value.nbytes
    if not isinstance(value, dict | list | tuple):
        return _size(vars(value), seen) if hasattr(value, "__dict__") else 0
    if len(value) > 1_000:  # Only lists of words and of hidden cases are this long.
        return WORD_BYTES * len(value)
    # Keys count too: a result keeps alive the statuses that it was worked out from.
    parts = [*value.keys(), *value.values()] if isinstance(value, dict) else list(value)
    return sum(_size(part, seen) for part in parts)
