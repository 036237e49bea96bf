"""Setting up a process's allocator for the engine's large arrays."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
"""Options of glibc's `mallopt`."""
KEPT_FREE, MAPPED_APART = 128 * 2**20, 32 * 2**20
"""Bytes. The heap keeps so much for its next arrays, since fresh pages are slow to come by."""
CORES_PER_HEAP = 8
"""The engine allocates little and large, so this many cores seldom wait for each other."""


def share_one_heap() -> None:
    """Let memory that one library or thread has freed serve another. Call it before Arrow loads.

    Otherwise Arrow and NumPy each keep a heap for each thread, which adds a third to the peak.
    """
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, KEPT_FREE)
        mallopt(M_MMAP_THRESHOLD, MAPPED_APART)
        if "MALLOC_ARENA_MAX" not in os.environ:
            mallopt(M_ARENA_MAX, 1 + (os.cpu_count() or 1) // CORES_PER_HEAP)
