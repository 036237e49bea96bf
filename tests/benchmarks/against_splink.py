"""`hearthlink link` beside Splink, as whole processes from CSV files to a decisions file.

    python -m tests.benchmarks.against_splink [DATA ...] [--repeats N] [--peer COMMAND]

Needs `pip install splink==5.0.0`. Each DATA is a folder with census.csv, survey.csv and truth.csv,
or a number of people to simulate. The two programs take turns, and the fastest turn of each
counts. COMMAND replaces splink_peer.py, and is given the folder and the file to write.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.scoring import score
from tests.server import HEARTHLINK

PEER = [sys.executable, str(Path(__file__).with_name("splink_peer.py"))]


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float
    processor_seconds: float


def measure(command, **variables):
    """What one whole process costs."""
    started = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {shlex.join(map(str, command))}")
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def link(folder, out):
    return [*HEARTHLINK, "link", folder / "census.csv", folder / "survey.csv", "--out", out]


def simulated(scratch, people):
    folder = scratch / people
    measure([*HEARTHLINK, "simulate", folder, "--people", people, "--seed", "5"])
    return folder


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="*", default=["12000", "100000", "1000000"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer", type=shlex.split, default=PEER)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folders = [simulated(scratch, d) if d.isdigit() else Path(d) for d in options.data]
        outs = scratch / "ours.csv", scratch / "theirs.csv"
        cache = {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
        cold, warm = (measure(link(folders[0], outs[0]), **cache)[0] for _ in range(2))
        print(f"The first run spends {cold - warm:.0f} s compiling.\n")
        print("| Data | Seconds | Splink | Times as fast | Peak MB | Splink | Left over | Splink |")
        print("|---|---:|---:|---:|---:|---:|---:|---:|")
        for folder in folders:
            commands = link(folder, outs[0]), [*options.peer, folder, outs[1]]
            turns = [[measure(c, **cache) for c in commands] for _ in range(options.repeats)]
            ours, theirs = (min(each) for each in zip(*turns, strict=True))
            # In another process, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                left = [s["left_over"] for s in pool.map(score, outs, [folder / "truth.csv"] * 2)]
            print(
                f"| {folder.name} | {ours[0]:.1f} | {theirs[0]:.1f} | {theirs[0] / ours[0]:.1f} "
                f"| {ours[1]:,.0f} | {theirs[1]:,.0f} | {left[0]:,} | {left[1]:,} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
