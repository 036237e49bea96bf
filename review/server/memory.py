"""Setting up a process's allocator for the engine's large arrays."""

import ctypes
import os
import platform

M_ARENA_MAX = -8
"""The option of glibc's `mallopt` that limits how many heaps it keeps."""
CORES_PER_HEAP = 8
"""The engine allocates little and large, so this many cores seldom wait for each other."""


def share_one_heap() -> None:
    """Let memory that one library or thread has freed serve another. Call it before Arrow loads.

    Otherwise Arrow and NumPy each keep a heap for each thread, which adds a third to the peak.
    """
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if "MALLOC_ARENA_MAX" not in os.environ:
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1 + (os.cpu_count() or 1) // CORES_PER_HEAP)
