"""The published methods: their accuracy, the readings that the paper leaves open, and their speed.

    python tests/benchmarks/methods.py strategies [FOLDER ...]
    python tests/benchmarks/methods.py readings [FOLDER ...]
    python tests/benchmarks/methods.py speed [FOLDER ...]

Each folder has census.csv, survey.csv and truth.csv. With none, `hearthlink simulate` makes one of
12,000 people and, for speed, another of 100,000. Times are of whole `hearthlink link` processes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from linkage.compare import compare_methods  # noqa: E402
from linkage.methods.published.catalogue import DESCRIPTIONS, STRATEGIES  # noqa: E402
from linkage.published_settings import PublishedSettings  # noqa: E402
from linkage.reading import read_table  # noqa: E402
from linkage.simulate import simulate  # noqa: E402
from linkage.spec import Spec  # noqa: E402

PAPER_BLOCKING = PublishedSettings(blocking="1990", later_pass=False)
READINGS = {
    "defaults": {},
    "frequency constants as printed": {"frequency_form": "printed"},
    "no joint adjustment": {"joint_adjustment": False},
    "Table 4's prefix boost": {"prefix_boost": "table4"},
    "three-way interactions": {"estimator": "interactions"},
}


def files_in(folder):
    return [read_table(folder / f"{name}.csv") for name in ("census", "survey", "truth")]


def print_table(headings, rows):
    for cells in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(cells), "|", flush=True)
    print()


def strategies(folders):
    def cell(row):
        return (
            f"{row.true_links:,}/{row.false_links}; {row.true_clerical:,}/{row.false_clerical:,}; "
            f"**{100 * row.linked:.1f}**; {100 * row.load:.1f}"
        )

    print("True/false links; true/false clerical pairs; % of matches linked; clerical load, %.\n")
    for title, spec, methods in (
        ("The paper's blocking", Spec(published=PAPER_BLOCKING), list(STRATEGIES)),
        ("Each method's own blocking", Spec(), list(DESCRIPTIONS)),
    ):
        columns = [compare_methods(*files_in(folder), spec, methods).rows for folder in folders]
        rows = ([row[0].method, *map(cell, row)] for row in zip(*columns, strict=True))
        print_table([title, *(folder.name for folder in folders)], rows)


def readings(folders):
    left_over = {name: [] for name in READINGS}
    for folder in folders:
        files = files_in(folder)
        for name, settings in READINGS.items():
            found = compare_methods(*files, Spec(published=PublishedSettings(**settings)), ["freq"])
            left_over[name].append(found.matches - found.rows[0].true_links)
    rows = []
    for name, counts in left_over.items():
        changes = [ours - usual for ours, usual in zip(counts, left_over["defaults"], strict=True)]
        better, worse = sum(c < 0 for c in changes), sum(c > 0 for c in changes)
        rows.append([name, f"{sum(counts) / len(counts):,.1f}", str(better), str(worse)])
    print_table(["freq with", "Mean matches left over", "Sets better", "Sets worse"], rows)


def speed(folders):
    def timed(method, folder):
        with tempfile.TemporaryDirectory() as scratch:
            files = [folder / "census.csv", folder / "survey.csv", "--out", f"{scratch}/out.csv"]
            command = [sys.executable, ROOT / "manage.py", "link", *files, "--method", method]
            start = time.perf_counter()
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{method} failed on {folder}.")
            return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"

    for method in ("household", "freq", "cascade"):
        timed(method, folders[0])  # Compiles the kernels.
    rows = ([method, *(timed(method, folder) for folder in folders)] for method in DESCRIPTIONS)
    print_table(["Method", *(folder.name for folder in folders)], rows)


def main():
    tables = {table.__name__: table for table in (strategies, readings, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("folders", nargs="*", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = arguments.folders
        if not folders:
            for people in (12_000, 100_000) if arguments.table == "speed" else (12_000,):
                folders.append(Path(scratch, f"{people:,} people"))
                simulate(folders[-1], people=people)
        tables[arguments.table](folders)


if __name__ == "__main__":
    main()
