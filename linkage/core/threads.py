"""Threads for work that releases the GIL. Unlike numba's own, they are safe across a fork."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
MOST_AHEAD = 4
"""Each outcome that a stream has ready takes memory, and its one reader is soon the limit."""


def thread_count() -> int:
    return int(os.environ.get("HEARTHLINK_THREADS") or pa.cpu_count())


def in_threads(
    work: Callable[[Item], Outcome], items: Iterable[Item], worthwhile: bool = True
) -> list[Outcome]:
    """`work` applied to each item, in the items' order; in this thread unless `worthwhile`."""
    items = list(items)
    if not worthwhile or min(len(items), thread_count()) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def streamed(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """As `in_threads`, but only a few items ahead of the caller, in whose thread they are read."""
    if thread_count() < 2:
        yield from map(work, items)
        return
    threads = min(thread_count(), MOST_AHEAD)
    pool, ahead = ThreadPoolExecutor(threads), deque[Future[Outcome]]()
    try:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        # A stream that is dropped may be collected in one of these very threads.
        pool.shutdown(wait=False, cancel_futures=True)


def share_of(size: int, number: int, parts: int) -> slice:
    """One of `parts` even stretches of `size` items."""
    return slice(size * number // parts, size * (number + 1) // parts)
