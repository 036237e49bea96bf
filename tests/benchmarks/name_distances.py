"""All 16 distances on a million name pairs, beside R's stringdist on the same cores.

    python tests/benchmarks/name_distances.py [--pairs N]

Needs Rscript with stringdist (Debian: r-cran-stringdist). Each side is timed on names already in
memory, with kernels compiled, and the answers are checked against each other. stringdist
gets bigrams and trigrams in small batches, since one long call is many times slower.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

sys.path.insert(0, str(Path(__file__).parents[2]))

from linkage.core.threads import thread_count
from linkage.names.spelling import bearers
from linkage.strings.distances import DISTANCES, distances

R = """
suppressMessages(library(stringdist))
given <- commandArgs(TRUE)
pairs <- read.csv(given[1], colClasses = "character", na.strings = character())
methods <- c("osa", "lv", "dl", "lcs", rep(c("qgram", "cosine", "jaccard", "jw"), each = 3))
q <- c(rep(1, 4), rep(1:3, 3), rep(1, 3))
p <- c(rep(0, 14), 0.1, 0.2)
cores <- as.integer(given[3])
batches <- split(seq_along(pairs$a), (seq_along(pairs$a) - 1) %/% 200)
some <- function(rows, k, threads) stringdist(
  pairs$a[rows], pairs$b[rows], methods[k], q = q[k], p = p[k], nthread = threads)
one <- function(k) if (q[k] == 1) some(TRUE, k, cores) else unlist(
  parallel::mclapply(batches, some, k, 1, mc.cores = cores), use.names = FALSE)
found <- list()
for (k in 1:16) cat(system.time(found[[k]] <- one(k))[["elapsed"]], "")
writeBin(unlist(found), given[2])
"""


def name_pairs(count):
    """Half the pairs are different names, and half a name with one letter changed."""
    random = np.random.default_rng(1)
    names = sorted(name for name in bearers() if len(name) > 2)
    a, b = ([names[k] for k in random.integers(len(names), size=count)] for _ in "ab")
    places, letters = random.integers(3, size=count), random.integers(65, 91, size=count)
    for k in range(0, count, 2):
        b[k] = a[k][: places[k]] + chr(letters[k]) + a[k][places[k] + 1 :]
    return pa.table({"a": a, "b": b})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=1_000_000)
    pairs = name_pairs(parser.parse_args().pairs)
    distances(["WARM"], ["UP"])
    start = time.perf_counter()
    found = distances(pairs["a"], pairs["b"])
    ours = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        given, answers = Path(folder, "pairs.csv"), Path(folder, "answers.bin")
        pyarrow.csv.write_csv(pairs, given)
        command = ["Rscript", "-e", R, given, answers, str(thread_count())]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        expected = np.fromfile(answers).reshape(len(DISTANCES), -1)
    theirs = np.array(printed.split(), float).sum()
    difference = np.abs(np.array([found[name] for name in DISTANCES]) - expected).max()
    print(f"{len(pairs):,} pairs, {thread_count()} threads; largest difference {difference:.1e}\n")
    print("| 16 distances | Hearthlink | stringdist | Ratio |\n| --- | --- | --- | --- |")
    print(f"| Time | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
