"""Whether the probabilities are honest, and what clerks' labels add, where the truth is known.

    python -m tests.benchmarks.calibration FOLDER ...

Each folder holds census.csv, survey.csv and truth.csv. It is linked with no options, and again with
the true answers to up to 1,000 of its possible links, drawn at random.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import linkage
from linkage.deciding.rule import Status, decide

LABELS = 1_000
BANDS = np.linspace(0, 1, 11)
FEWEST_IN_A_BAND = 100


def judged(result, truth):
    """The run's pairs, with `status` and `true`."""
    pairs = result.pairs.to_pandas().assign(status=decide(result.pairs, result.report.cutoffs))
    ids = [result[s]["id"].take(pairs[f"{s}_row"].values).to_pylist() for s in ("census", "survey")]
    known = pd.MultiIndex.from_frame(truth[["census_id", "survey_id"]])
    return pairs.assign(true=pd.MultiIndex.from_arrays(ids).isin(known))


def labels_from_the_queue(pairs, count=LABELS):
    queue = pairs[pairs.status == Status.POSSIBLE].sample(frac=1, random_state=0).head(count)
    return pa.table({"match": queue.true} | {n: queue[n] for n in ("census_row", "survey_row")})


def figures(result, truth):
    pairs = judged(result, truth)
    links, shown = pairs[pairs.status == Status.LINK], pairs[pairs.status > Status.NONLINK]
    gains = (2 * shown.true - 1).groupby(shown.weight).sum()[::-1].cumsum()
    unseen = pairs.probability.sum() - shown.probability.sum()
    bands = pairs.groupby(np.digitize(pairs.probability, BANDS[1:-1]))
    gaps = (bands.true.mean() - bands.probability.mean())[bands.size() >= FEWEST_IN_A_BAND]
    return {
        "Fewest errors": len(truth) - max([0, *gains]),
        "False links": int((~links.true).sum()),
        "Predicted false": round((1 - links.probability).sum()),
        "Missed": len(truth) - int(shown.true.sum()),
        "Predicted missed": round(unseen + (result.report.lost_to_blocking or 0)),
        "Worst band": round(max([0, *gaps.abs()]), 2),
    }


def main():
    rows = {}
    for folder in map(Path, sys.argv[1:]):
        files = folder / "census.csv", folder / "survey.csv"
        truth = pd.read_csv(folder / "truth.csv", dtype=str)
        result = linkage.link(*files, details=False)
        labels = labels_from_the_queue(judged(result, truth))
        rows[folder.name, 0] = figures(result, truth)
        refitted = linkage.link(*files, labels=labels, details=False)
        rows[folder.name, len(labels)] = figures(refitted, truth)
    print(pd.DataFrame.from_dict(rows, "index").rename_axis(["Data", "Labels"]).to_string())


if __name__ == "__main__":
    main()
