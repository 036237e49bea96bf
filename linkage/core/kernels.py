"""numba's `njit`, with a cache that notices a change in anything compiled into a kernel.

numba checks only a kernel's own file, although the kernels that it calls and the constants that
it imports become part of its machine code.
"""

import hashlib
import sys
from collections.abc import Callable
from enum import EnumType
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted


class _QuickCache(FunctionCache):
    """Loads a kernel without first setting up the whole compiler, which only compiling needs."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def njit(*, cache: bool, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on first use. With no folder to write to, each process compiles anew."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel: Any = numba.njit(**options)(function)
        if cache and kernel is not function:  # NUMBA_DISABLE_JIT leaves it as it was.
            try:
                kernel._cache = _QuickCache(function)
            except RuntimeError:
                return kernel
            # numba has no public way to say what a cached kernel depends on.
            kernel._cache._cache_file._source_stamp = _digest(function.__module__)
        return kernel

    return decorate


@cache
def _digest(module_name: str) -> str:
    """A digest of a module's source, and of all that it imports which a kernel could use."""
    module = sys.modules[module_name]
    used = [_compiled_in(value) for name, value in vars(module).items() if name[:2] != "__"]
    return hashlib.sha256(Path(str(module.__file__)).read_bytes() + repr(used).encode()).hexdigest()


def _compiled_in(value: Any) -> object:
    """What of a global value could end up in a kernel, in a form that is alike in every process."""
    if is_jitted(value):
        return _digest(value.py_func.__module__)
    if isinstance(value, ModuleType):
        ours = value.__name__.startswith("linkage.") and not hasattr(value, "__path__")
        return _digest(value.__name__) if ours else None
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, tuple):
        return [_compiled_in(part) for part in value]
    if isinstance(value, EnumType):
        return repr(value.__members__)
    if isinstance(value, type):
        return getattr(value, "_fields", None)
    return value if isinstance(value, int | float | str | np.generic) else None
