"""How the time and memory of `hearthlink link` grow, and how busy it keeps the cores.

    python -m tests.benchmarks.growth [DATA ...] [--repeats N]

Each DATA is a folder with census.csv and survey.csv, or a number of people to simulate. Times are
of whole processes, and the fastest turn counts.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.against_splink import link, measure, simulated


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="*", default=["1000000", "5000000"])
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folders = [simulated(scratch, d) if d.isdigit() else Path(d) for d in options.data]
        commands = [link(folder, scratch / "decisions.csv") for folder in folders]
        turns = [[measure(command) for command in commands] for _ in range(options.repeats)]
    costs = [min(each) for each in zip(*turns, strict=True)]
    print("| Data | Seconds | Times the first | Cores busy | Peak MB |\n|---|--:|--:|--:|--:|")
    for folder, cost in zip(folders, costs, strict=True):
        busy = cost.processor_seconds / cost.seconds / os.cpu_count()
        print(
            f"| {folder.name} | {cost.seconds:.1f} | {cost.seconds / costs[0].seconds:.1f} "
            f"| {busy:.0%} | {cost.peak_megabytes:,.0f} |"
        )


if __name__ == "__main__":
    main()
