"""Sharing work out among threads."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from linkage.core import threads
from linkage.core.threads import in_threads


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("HEARTHLINK_THREADS", "2")


def test_nested_calls_keep_their_order_and_need_no_free_helper():
    def nested(depth, path):
        return in_threads(lambda n: nested(depth - 1, (*path, n)), range(3)) if depth else path

    assert nested(5, ())[2][0][1][1][2] == (2, 0, 1, 1, 2)


def test_the_earliest_error_is_raised_once_every_begun_item_has_ended():
    begun, second_failed = [], threading.Event()

    def work(item):
        begun.append(item)
        if item == 0:
            assert second_failed.wait(30)
            raise IndexError("first")
        second_failed.set()
        raise ValueError("second")

    with pytest.raises(IndexError, match="first"):
        in_threads(work, range(50))
    assert sorted(begun) == [0, 1]


def test_a_helper_that_never_began_keeps_nothing_of_the_work_alive(monkeypatch):
    free, data = threading.Event(), {1}
    watched = weakref.ref(data)
    with ThreadPoolExecutor(1) as busy:
        busy.submit(free.wait, 30)
        monkeypatch.setattr(threads, "_helpers", lambda *_: busy)
        assert in_threads(data.__contains__, range(2)) == [False, True]
        del data
        alive = watched() is not None
        free.set()
    assert not alive
