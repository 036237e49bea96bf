"""Threads for work that releases the GIL. Unlike numba's own, they are safe across a fork."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    return int(os.environ.get("HEARTHLINK_THREADS") or pa.cpu_count())


def in_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`work` applied to each item, in the items' order."""
    items = list(items)
    if min(len(items), thread_count()) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def share_of(size: int, number: int, parts: int) -> slice:
    """One of `parts` even stretches of `size` items."""
    return slice(size * number // parts, size * (number + 1) // parts)
