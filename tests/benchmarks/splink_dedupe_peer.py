"""Splink 5 finding the people in simulated census files, with the settings of splink_peer.py.

    python -m tests.benchmarks.splink_dedupe_peer FOLDER OUT.csv

FOLDER has people.csv. Records are one person if pairs of probability 0.9 connect them.
"""

import logging
import sys
from dataclasses import replace

from splink import DuckDBAPI, Linker

from tests.benchmarks.splink_peer import cleaned, settings, train


def main(folder, out):
    database = DuckDBAPI()
    table = cleaned(database, f"{folder}/people.csv")
    within = replace(settings(table.column_names), link_type="dedupe_only")
    linker = Linker(database.register(table), within, log_level=logging.ERROR)
    train(linker)
    scored = linker.inference.predict(threshold_match_probability=0.9)
    people = linker.clustering.cluster_pairwise_predictions_at_threshold(scored, 0.9)
    people.as_duckdbpyrelation().select("id, cluster_id as person").write_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
