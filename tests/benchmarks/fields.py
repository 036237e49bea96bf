"""Proposing roles, standardising and the profile, on simulated files already in memory.

    python tests/benchmarks/fields.py [--people N ...]

The last column proposes roles when the survey's columns are reversed and headed V1, V2 and so on.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from linkage.profile import profile
from linkage.reading import read_table
from linkage.roles import propose_fields
from linkage.simulate import simulate
from linkage.standardise import standardise


def seconds(work, *arguments):
    """The better of two runs, so that loading kernels is not counted."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return f"{min(times):.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[12_000, 100_000, 1_000_000])
    print("| Survey records | Roles | Standardising | Profile | Roles with no headers |")
    print("|---:|---:|---:|---:|---:|")
    for people in parser.parse_args().people:
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), people=people, seed=1)
            census, survey = (read_table(Path(folder, f"{n}.csv")) for n in ("census", "survey"))
        names = survey.data.column_names
        bare = survey.data.select([names[0], *names[:0:-1]])
        bare = bare.rename_columns([f"V{n + 1}" for n in range(len(names))])
        fields = propose_fields(census, survey)
        cells = [
            f"{len(survey.data):,}",
            seconds(propose_fields, census, survey),
            seconds(standardise, census, survey, fields),
            seconds(profile, census, survey, fields),
            seconds(propose_fields, census, replace(survey, data=bare)),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
