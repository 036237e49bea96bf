"""The errors of `hearthlink link`, with no options, on files whose true links are known.

    python -m tests.benchmarks.accuracy FOLDER ...

Each folder holds census.csv, survey.csv and truth.csv. tests/scoring.py defines the figures.
For the predicted missed matches, the bands of probability and labels, see calibration.py.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.against_splink import link, measure
from tests.scoring import pairs_in, score

FIGURES = ("true_matches", "left_over", "fewest_errors", "false_links", "possible", "missed")


def main():
    headings = [name.replace("_", " ").capitalize() for name in FIGURES]
    print(f"| Data | {' | '.join(headings)} | False links predicted |\n|---|{'---:|' * 7}")
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "decisions.csv")
        for folder in map(Path, sys.argv[1:]):
            measure(link(folder, out))
            figures = score(out, folder / "truth.csv")
            predicted = (1 - pairs_in(out).query("decision == 'link'").probability).sum()
            cells = " | ".join(f"{figures[name]:,}" for name in FIGURES)
            print(f"| {folder.name} | {cells} | {predicted:.1f} |", flush=True)


if __name__ == "__main__":
    main()
