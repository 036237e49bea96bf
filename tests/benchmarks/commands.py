"""Each of the engine's jobs by the command line and by the library, on an invented country.

    python -m tests.benchmarks.commands [PEOPLE ...]

PEOPLE is the size of a survey. The country has nested codes, one column for the whole name, movers,
weights and duplicates. A command is timed as a whole process. The library is timed in this one,
from DataFrames of text to a DataFrame or table, after a first call has loaded the engine.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import linkage
from tests.benchmarks.against_splink import measure
from tests.server import HEARTHLINK

RULE = linkage.Rule(then="never", census="sex", test="different", survey="sex")


def jobs(folder):
    """For each job, the command's arguments and the library's call."""
    files = [folder / "census.csv", folder / "survey.csv"]
    frames = [pd.read_csv(file, dtype=str) for file in files]
    ruled, by_province = linkage.Spec(rules=(RULE,)), linkage.CoverageChoices(by=("province",))
    (folder / "spec.json").write_bytes(ruled.to_json())
    return {
        "Link": (["link", *files], lambda: linkage.decisions(linkage.link(*frames))),
        "Link all rows, with a rule": (
            ["link", *files, "--all-rows", "--spec", folder / "spec.json"],
            lambda: linkage.decisions(linkage.link(*frames, ruled), all_rows=True),
        ),
        "Find the census's duplicates": (
            ["dedupe", files[0]],
            lambda: linkage.people(linkage.dedupe(frames[0])),
        ),
        "Estimate coverage by province": (
            ["coverage", *files, "--by", "province"],
            lambda: linkage.estimate_coverage(*frames, by_province),
        ),
    }


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def main():
    sizes, rows = sys.argv[1:] or ["4000", "200000"], defaultdict(list)
    for size in sizes:
        with TemporaryDirectory() as name:
            folder = Path(name)
            measure([*HEARTHLINK, "simulate", folder, "--country", "--people", size, "--seed", "8"])
            for job, (arguments, call) in jobs(folder).items():
                if size == sizes[0]:
                    call()
                command = measure([*HEARTHLINK, *arguments, "--out", folder / "out.csv"])
                rows[job] += [command.seconds, seconds(call)]
    headings = (f"{int(size):,}, {way}" for size in sizes for way in ("command", "library"))
    print(f"| Seconds | {' | '.join(headings)} |\n|---|{'--:|--:|' * len(sizes)}")
    for job, times in rows.items():
        print(f"| {job} | {' | '.join(f'{each:.1f}' for each in times)} |")


if __name__ == "__main__":
    main()
