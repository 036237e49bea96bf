"""How often audit intervals cover the truth, and their width beside a simple random sample's.

python tests/benchmarks/audit_coverage.py [REPEATS]
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import binomtest

from linkage.evidence.audit import Basis, allocate, size_for, stratify
from linkage.evidence.intervals import Tally, estimate_accuracy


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


def simulate(linkage, margin, repeats, seed=1):
    """For precision and recall: coverage, and mean widths of ours and a simple random sample's.

    The simple sample has as many links as ours for precision, and as many survey records for
    recall. It gets the same formula as ours; `wilson` is the textbook interval for precision.
    """
    random = np.random.default_rng(seed)
    frame, linked, false, missed = invent(linkage, random)
    links, unmatched = size_for(frame.strata, margin)
    true = linked.sum() - false.sum()
    truth = {"precision": true / linked.sum(), "recall": true / (true + missed.sum())}
    strata = [(s.linked, frame.stratum == index) for index, s in enumerate(frame.strata)]
    stratified = sampler(strata, allocate(frame.strata, links, unmatched), false, missed)
    both = [(True, linked), (False, ~linked)]
    chance_links = round((links + unmatched) * linked.mean())
    of_links = sampler(both, [links, unmatched], false, missed)
    of_records = sampler(both, [chance_links, links + unmatched - chance_links], false, missed)
    ours = [estimate_accuracy(stratified(random)) for _ in range(repeats)]
    tallies = [of_links(random) for _ in range(repeats)]
    theirs = {
        "precision": list(map(estimate_accuracy, tallies)),
        "recall": [estimate_accuracy(of_records(random)) for _ in range(repeats)],
    }
    figures = {
        rate: {
            "truth": value,
            "coverage": np.mean(
                [i.low - 1e-12 <= value <= i.high + 1e-12 for i in (getattr(a, rate) for a in ours)]
            ),
            "width": np.mean([2 * getattr(accuracy, rate).margin for accuracy in ours]),
            "simple": np.mean([2 * getattr(accuracy, rate).margin for accuracy in theirs[rate]]),
        }
        for rate, value in truth.items()
    }
    found, times = np.unique([tally[0].false for tally in tallies], return_counts=True)
    limits = np.array([binomtest(errors, links).proportion_ci(method="wilson") for errors in found])
    figures["precision"]["wilson"] = np.average(limits[:, 1] - limits[:, 0], weights=times)
    return links, unmatched, figures


def main(repeats):
    print("| Linkage | Sample | Precision: true, covered, width (simple; Wilson) | Recall |")
    print("|---|---|---|---|")
    for name, linkage in SCENARIOS.items():
        for margin in (0.005, 0.002):
            links, unmatched, figures = simulate(linkage, margin, repeats)
            cells = [
                f"{f['truth']:.2%}, {f['coverage']:.0%}, {f['width']:.2%} ({f['simple']:.2%}"
                + (f"; {f['wilson']:.2%})" if "wilson" in f else ")")
                for f in figures.values()
            ]
            print(f"| {name} | {links} + {unmatched} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
