"""Compiled kernels are kept between processes, but never outlive what they were made from."""

import os
import re
import subprocess
import sys
from pathlib import Path

import linkage

HEAD = "from linkage.core.kernels import njit\n"
CALLEE = HEAD + "@njit(cache=True)\ndef inner():\n    return {}\n"
CALLER = HEAD + (
    "from callee import inner\nfrom constants import STEP\n"
    "@njit(cache=True)\ndef outer():\n    return inner() + STEP\n"
)


def call(folder, inner, step, **variables):
    """The caller's result in a new process, and whether it came from the cache."""
    sources = {"callee": CALLEE.format(inner), "constants": f"STEP = {step}", "caller": CALLER}
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    script = "from caller import outer; print(outer(), len(outer.stats.cache_hits))"
    return printed_by(script, folder, **variables)


def printed_by(script, folder, **variables):
    variables["PYTHONPATH"] = str(Path(linkage.__file__).parents[1])
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", script], cwd=folder, env=os.environ | variables
    )
    return tuple(map(int, printed.split()))


def test_a_kernel_is_compiled_again_when_what_it_uses_changes(tmp_path):
    volume = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    assert call(tmp_path, 1, 10, **volume) == (11, 0)
    assert call(tmp_path, 1, 10, **volume) == (11, 1)
    assert call(tmp_path, 2, 10, **volume) == (12, 0)
    assert call(tmp_path, 2, 20, **volume) == (22, 0)


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    (blocked := tmp_path / "__pycache__").touch()
    assert call(tmp_path, 1, 10, NUMBA_CACHE_DIR="", XDG_CACHE_HOME=str(blocked)) == (11, 0)


def test_no_kernel_uses_numba_s_own_cache():
    root = Path(linkage.__file__).parent
    direct = re.compile(r"^from numba import .*jit|@numba\.n?jit", re.MULTILINE)
    assert [path for path in root.rglob("*.py") if direct.search(path.read_text("utf-8"))] == []


def test_a_kernel_is_compiled_again_when_an_enumeration_changes(tmp_path):
    (tmp_path / "counting.py").write_text(
        HEAD + "from kinds import Kind\n@njit(cache=True)\ndef one():\n    return Kind.ONE.value\n"
    )
    for value in (1, 2):
        (tmp_path / "kinds.py").write_text(
            f"from enum import IntEnum\nKind = IntEnum('Kind', {{'ONE': {value}}})"
        )
        assert printed_by("from counting import one; print(one())", tmp_path) == (value,)
