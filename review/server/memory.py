"""Setting up a process's allocators for the engine's large arrays."""

import ctypes
import os
import platform
from contextlib import suppress

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
"""Options of glibc's `mallopt`."""
KEPT_FREE, MAPPED_APART = 128 * 2**20, 32 * 2**20
"""Bytes. The heap keeps so much for its next arrays, since fresh pages are slow to come by."""
CORES_PER_HEAP = 8
"""The engine allocates little and large, so this many cores seldom wait for each other."""


def set_up_allocators() -> None:
    """Let memory that one stage or thread has freed serve the next. Call it before Arrow loads."""
    if platform.libc_ver()[0] == "glibc":
        _share_one_heap()
        if "ARROW_DEFAULT_MEMORY_POOL" not in os.environ:
            _keep_tables_apart()


def _share_one_heap() -> None:
    """Otherwise NumPy has a heap for each thread, which adds much to the peak."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE)
    mallopt(M_MMAP_THRESHOLD, MAPPED_APART)
    if "MALLOC_ARENA_MAX" not in os.environ:
        mallopt(M_ARENA_MAX, 1 + (os.cpu_count() or 1) // CORES_PER_HEAP)


def _keep_tables_apart() -> None:
    """A table's many small pieces would leave holes in the heap that no large array fits.

    Arrow's usual allocator holds on to what is freed, so one built without jemalloc uses the heap.
    """
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    import pyarrow as pa

    with suppress(NotImplementedError):
        pa.set_memory_pool(pa.jemalloc_memory_pool())
