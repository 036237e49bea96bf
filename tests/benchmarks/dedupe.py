"""`hearthlink dedupe` beside Splink, as whole processes from CSV files to a file of people.

    python -m tests.benchmarks.dedupe [DATA ...] [--repeats N] [--peer COMMAND]

Needs `pip install splink==5.0.0`. Each DATA is a folder with people.csv and a truth.csv of `id` and
`person`, a folder as for against_splink.py, or a number of people to simulate. Hearthlink gets a
census and a survey as two files, and the peer gets them joined. The two programs take turns, and
the fastest turn of each counts. COMMAND replaces splink_dedupe_peer.py, which suits simulated
files only. It is given a folder with people.csv, and the file to write.
"""

import argparse
import shlex
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tests.benchmarks.against_splink import measure, simulated
from tests.server import HEARTHLINK

PEER = [sys.executable, "-m", "tests.benchmarks.splink_dedupe_peer"]


def files_in(folder):
    names = ["people"] if (folder / "people.csv").exists() else ["census", "survey"]
    return [folder / f"{name}.csv" for name in names]


def join(files, path):
    """Write files that have the same headings as one."""
    with path.open("wb") as joined:
        for number, file in enumerate(files):
            with file.open("rb") as rows:
                if number:
                    rows.readline()
                shutil.copyfileobj(rows, joined)


def errors(path, truth_path):
    """The false pairs of records plus the missed ones."""
    found, truth = (pd.read_csv(each, dtype=str) for each in (path, truth_path))
    if "person" not in truth:
        truth = truth.rename(columns={"census_id": "id", "survey_id": "person"})
    found["true"] = found.id.map(truth.set_index("id").person).fillna(found.id)
    sizes = (found.value_counts(by) for by in (["person"], ["true"], ["person", "true"]))
    made, true, right = (int((size * (size - 1) // 2).sum()) for size in sizes)
    return made + true - 2 * right


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="*", default=["100000"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer", type=shlex.split, default=PEER)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folders = [simulated(scratch, d) if d.isdigit() else Path(d) for d in options.data]
        outs = scratch / "ours.csv", scratch / "theirs.csv"
        print("| Data | Seconds | Splink | Times as fast | Peak MB | Splink | Errors | Splink |")
        print("|---|---:|---:|---:|---:|---:|---:|---:|")
        for folder in folders:
            join(files_in(folder), scratch / "people.csv")
            dedupe = [*HEARTHLINK, "dedupe", *files_in(folder), "--out", outs[0]]
            measure(dedupe)  # The first run may have kernels to compile.
            commands = dedupe, [*options.peer, scratch, outs[1]]
            turns = [[measure(each) for each in commands] for _ in range(options.repeats)]
            ours, theirs = (min(each) for each in zip(*turns, strict=True))
            # In another process, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                wrong = list(pool.map(errors, outs, [folder / "truth.csv"] * 2))
            print(
                f"| {folder.name} | {ours[0]:.1f} | {theirs[0]:.1f} | {theirs[0] / ours[0]:.1f} "
                f"| {ours[1]:,.0f} | {theirs[1]:,.0f} | {wrong[0]:,} | {wrong[1]:,} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
