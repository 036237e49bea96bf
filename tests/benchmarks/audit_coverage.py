"""How often audit intervals cover the truth, and their width beside a simple random sample's.

    python tests/benchmarks/audit_coverage.py [FOLDER ...] [--repeats N]

Audits are drawn again and again from invented linkages, and from real runs: on simulated files
and on each FOLDER of census.csv, survey.csv and truth.csv. The simple random sample has as many
survey records. Its width is given by Wilson's interval and, in brackets, by our own formula.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit

import linkage as engine
from linkage.accuracy.audit import Basis, allocate, size_for, stratify
from linkage.accuracy.intervals import Tally, estimate_accuracy
from linkage.accuracy.truth import read_truth
from linkage.deciding.rule import Status, decide
from linkage.simulate import simulate


@dataclass(frozen=True)
class Linkage:
    """An invented linkage. The true log odds are `slope` times the model's; `hidden` is the
    share of links that are false at any weight, and `lost` of unmatched records that match."""

    links: int = 10_000
    mean_weight: float = 16.0
    slope: float = 1.0
    hidden: float = 0.0
    lost: float = 0.005


SCENARIOS = {
    "Model is right": Linkage(),
    "Model is too confident": Linkage(slope=0.5),
    "Errors are very rare": Linkage(mean_weight=24.0, lost=0.0),
    "False links hide at every weight": Linkage(hidden=0.006),
    "Blocking lost matches unnoticed": Linkage(lost=0.1),
    "Poor files": Linkage(mean_weight=9.0, slope=0.6, lost=0.03),
    "A million links": Linkage(links=1_000_000, slope=0.7),
}


def invent(linkage, random):
    """The frame of a finished review, and which of its records are false links and missed."""
    weight = np.concatenate(
        [
            random.normal(linkage.mean_weight, 5.5, linkage.links),
            random.normal(-9, 4, linkage.links // 6),
        ]
    ).round(2)
    match = random.random(len(weight)) < expit(linkage.slope * weight)
    match &= random.random(len(weight)) >= linkage.hidden
    clerk_links = (abs(weight) <= 2.5) & (match ^ (random.random(len(weight)) < 0.03))
    basis = np.select(
        [weight > 2.5, clerk_links],
        [Basis.COMPUTER_LINK, Basis.CLERK_LINK],
        Basis.UNMATCHED,
    )
    linked = basis != Basis.UNMATCHED
    false = linked & ~match
    luck = random.random(len(weight))
    missed = np.where(linked, false & (luck < 0.5), match | (luck < linkage.lost))
    probability = np.where(abs(weight) <= 2.5, 0.03, expit(weight))
    return stratify(basis, weight, probability, lost=0.0), linked, false, missed


def from_files(folder):
    """The same for a run on real files, before any review."""
    result = engine.link(folder / "census.csv", folder / "survey.csv")
    truth = read_truth(
        engine.read_table(folder / "truth.csv").data, result.census["id"], result.survey["id"]
    )
    census, survey, weights, chances = (
        result.pairs[name].to_numpy()
        for name in ("census_row", "survey_row", "weight", "probability")
    )
    decisions, size = decide(result.pairs, result.report.cutoffs), len(result.survey)
    links = decisions == Status.LINK
    basis = np.full(size, Basis.UNMATCHED)
    basis[survey[decisions == Status.POSSIBLE]] = Basis.POSSIBLE
    basis[survey[links]] = Basis.COMPUTER_LINK
    weight, probability = np.full(size, np.nan), np.zeros(size)
    np.fmax.at(weight, survey, weights)
    np.maximum.at(probability, survey, chances)
    linked, right = basis == Basis.COMPUTER_LINK, np.zeros(size, bool)
    right[survey[links]] = truth.holds(census[links], survey[links])
    missed = np.isin(np.arange(size), truth.survey) & ~right
    frame = stratify(basis, weight, probability, result.report.lost_to_blocking or 0)
    return frame, linked, linked & ~right, missed


def sampler(groups, sizes, false, missed):
    """A function that audits a fresh sample of `sizes` records from (linked, members) groups."""
    kinds = [
        np.bincount(false[members] + 2 * missed[members], minlength=4) for _, members in groups
    ]

    def audit(random):
        tallies = []
        for (linked, _), counts, size in zip(groups, kinds, sizes, strict=True):
            _, only_false, only_missed, both = random.multivariate_hypergeometric(counts, size)
            tallies.append(Tally(counts.sum(), linked, size, only_false + both, only_missed + both))
        return tallies

    return audit


def wilson_width(errors, trials, sampled_share):
    """With the finite population correction, as our intervals have."""
    rate, effective, z = errors / trials, trials / (1 - sampled_share), 1.96
    spread = np.sqrt(rate * (1 - rate) / effective + (z / effective / 2) ** 2)
    return 2 * z * spread / (1 + z**2 / effective)


def measure(population, margin, repeats):
    """The sample's size and, for precision and recall, its coverage and the mean widths."""
    random = np.random.default_rng(1)
    frame, linked, false, missed = population
    links, unmatched = size_for(frame.strata, margin)
    size, true = links + unmatched, linked.sum() - false.sum()
    truth = {"precision": true / linked.sum(), "recall": true / (true + missed.sum())}
    strata = [(s.linked, frame.stratum == index) for index, s in enumerate(frame.strata)]
    stratified = sampler(strata, allocate(frame.strata, links, unmatched), false, missed)
    ours = [estimate_accuracy(stratified(random)) for _ in range(repeats)]

    by_chance = round(size * linked.mean())
    simple = sampler(
        [(True, linked), (False, ~linked)], [by_chance, size - by_chance], false, missed
    )
    tallies = [simple(random) for _ in range(repeats)]
    theirs = list(map(estimate_accuracy, tallies))
    wrong, lost = np.array([(a.false, a.missed + b.missed) for a, b in tallies]).T
    counts = {"precision": (wrong, by_chance), "recall": (lost, by_chance - wrong + lost)}

    def figures(rate):
        intervals = [getattr(accuracy, rate) for accuracy in ours]
        return {
            "truth": truth[rate],
            "coverage": np.mean(
                [i.low - 1e-12 <= truth[rate] <= i.high + 1e-12 for i in intervals]
            ),
            "width": np.mean([2 * interval.margin for interval in intervals]),
            "wilson": wilson_width(*counts[rate], size / len(linked)).mean(),
            "simple": np.mean([2 * getattr(accuracy, rate).margin for accuracy in theirs]),
        }

    return size, {rate: figures(rate) for rate in truth}


def populations(folders):
    with TemporaryDirectory() as folder:
        simulate(Path(folder), people=12_000, seed=1)
        yield "Run on simulated files", from_files(Path(folder))
    for folder in folders:
        yield f"Run on {folder.name}", from_files(folder)
    for name, linkage in SCENARIOS.items():
        yield name, invent(linkage, np.random.default_rng(1))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=2000)
    parser.add_argument("--margins", nargs="*", type=float, default=[0.5, 0.2], help="in points")
    options = parser.parse_args()
    columns = "Covered | Width | Simple sample's"
    print(f"| Linkage | Sample | Precision | {columns} | Recall | {columns} |")
    print("|---" * 10 + "|")
    for name, population in populations(options.folders):
        for margin in options.margins:
            size, figures = measure(population, margin / 100, options.repeats)
            cells = [
                f"{f['truth']:.2%} | {f['coverage']:.0%} | {100 * f['width']:.2f} | "
                f"{100 * f['wilson']:.2f} ({100 * f['simple']:.2f})"
                for f in figures.values()
            ]
            print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
