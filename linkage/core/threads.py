"""Threads for work that releases the GIL. Unlike numba's own, they are safe across a fork."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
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
    """`work` applied to each item, in the items' order; in this thread alone unless `worthwhile`.

    The caller works too, and waits for no helper that has not begun, so calls can be nested.
    After an error no further item is begun, and the earliest item's error is raised.
    """
    # A cancelled helper stays in the pool's queue, so it must reach the work only through this.
    waiting = deque(enumerate(partial(work, item) for item in items))
    threads = min(len(waiting), thread_count())
    if not worthwhile or threads < 2:
        return [task() for _, task in waiting]
    outcomes: dict[int, Outcome] = {}
    errors: dict[int, BaseException] = {}

    def serve() -> None:
        with suppress(IndexError):  # Nothing is waiting.
            while not errors:
                place, task = waiting.popleft()
                try:
                    outcomes[place] = task()
                except BaseException as error:
                    errors[place] = error

    pool = _helpers(os.getpid(), thread_count())
    helping = [pool.submit(serve) for _ in range(threads - 1)]
    try:
        serve()
    finally:
        waiting.clear()
        wait([helper for helper in helping if not helper.cancel()])
    if errors:
        raise errors[min(errors)]
    return [outcomes.pop(place) for place in sorted(outcomes)]


@cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Threads that outlast a call, since a run makes hundreds. A forked process gets its own."""
    return ThreadPoolExecutor(count)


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
