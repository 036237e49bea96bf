"""Signs in the data that an estimate is not what it seems. They stand beside the figure."""

from collections.abc import Iterator, Sequence

import numpy as np

from linkage.core.arrays import MISSING, Flags
from linkage.coverage.estimator import Estimate
from linkage.coverage.samples import Samples
from linkage.coverage.strata import FEWEST
from linkage.standardise.movers import Mover

NEAR = 0.75
"""Two counts of the same people are at least this part of each other, whatever each missed."""
NOTABLE = 0.02
"""The share of a file that an assumption may stand for without a word."""
VISIBLE = 0.001
"""The share of the survey's people whose misses would show in a published undercount."""
LOWEST_MATCH_RATE = 0.5
"""A census that found fewer of the people is less likely than files that do not belong together."""
LOPSIDED = 2
"""A stratum's share of the matches is about its share of the census, and not this many times it."""
MOST_NAMED = 3


def cautions(samples: Samples, estimates: Sequence[Estimate]) -> Iterator[str]:
    """`estimates` has a row for each stratum, and then their total."""
    *strata, total = estimates
    if total.borrowed:
        yield "No survey record has a likely match, so there is no estimate."
        return
    if total.match_rate < LOWEST_MATCH_RATE:
        yield (
            f"Only {total.match_rate:.0%} of the survey's people were found in the census. Before "
            "you use this figure, check that the files cover the same ground and were linked well."
        )
    else:
        yield from _about_movers(samples, total)
    yield from _about_records(samples)
    yield from _about_clusters(samples, total)
    yield from _about_strata(samples, strata, total)
    totals = samples.strata.totals
    if totals is not None and totals.sum() < NEAR * len(samples.strata.census):
        yield (
            f"The totals add up to {totals.sum():,.0f}, and the census file alone has "
            f"{len(samples.strata.census):,} records. Check that they count single people."
        )
    elif totals is not None and samples.weight and total.survey < NEAR * totals.sum():
        yield (
            f"The totals add up to {totals.sum():,.0f}, and the survey's weights to "
            f"{total.survey:,.0f}. Check that no row of the totals is a sum of others, and that "
            "the survey stands for all that they count."
        )


def _about_records(samples: Samples) -> Iterator[str]:
    unknown = samples.mover[samples.rows.survey] == MISSING
    if unknown.mean() > NOTABLE and (samples.mover != MISSING).any():
        yield (
            f"Survey records with no mover status ({unknown.sum():,}) count as non-movers. Any "
            "who came or were born after census day count as missed, which raises the undercount."
        )
    if weightless := np.count_nonzero(samples.p.weight == 0):
        yield (
            f"Survey records with a weight of zero in “{samples.weight}” ({weightless:,}) count "
            "for nothing. If they are likelier missed than others, the undercount is too low."
        )


def _sought(samples: Samples, total: Estimate) -> Flags:
    """The P sample's records whose matches the procedure uses."""
    return samples.p.mover != (Mover.OUT_MOVER if total.procedure == "B" else Mover.IN_MOVER)


def _about_movers(samples: Samples, total: Estimate) -> Iterator[str]:
    p = samples.p
    moved = _sought(samples, total) & (p.mover != Mover.NON_MOVER) & ~np.isnan(p.matched)
    if moved.sum() >= FEWEST and (rate := p.matched[moved].mean()) < LOWEST_MATCH_RATE:
        yield (
            f"Only {rate:.0%} of the {Mover(p.mover[moved][0]).label}s were found in the census. "
            "If the survey tells too little to find them by, the undercount is too high."
        )


def _about_clusters(samples: Samples, total: Estimate) -> Iterator[str]:
    p, clusters = samples.p, samples.clusters
    empty = samples.sampled.copy()
    empty[clusters.census] = False
    cluster = clusters.survey[samples.rows.survey]
    missed = empty[cluster] & (p.matched == 0) & _sought(samples, total)
    if p.weight[missed].sum() > VISIBLE * p.weight.sum():
        yield (
            f"The census file has no record in {len(np.unique(cluster[missed])):,} of the survey's "
            f"clusters, whose people ({missed.sum():,}) count as missed. That is right only if the "
            "census missed those clusters, and not if the file leaves them out."
        )


def _about_strata(samples: Samples, strata: Sequence[Estimate], total: Estimate) -> Iterator[str]:
    def named(flags: Flags) -> str:
        labels = [f"“{samples.strata.labels[n]}”" for n in np.flatnonzero(flags)]
        more = len(labels) - MOST_NAMED
        return ", ".join(labels[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)

    p, census = samples.p, np.array([row.census for row in strata])
    borrowed = np.array([row.borrowed for row in strata]) & (census > 0)
    weight = p.weight * _sought(samples, total)
    found, missed = (
        np.bincount(p.stratum, np.nan_to_num(weight * chance), len(strata)) / weight.sum()
        for chance in (p.matched, 1 - p.matched)
    )
    if census[borrowed].sum() > NOTABLE * total.census or missed[borrowed].sum() > VISIBLE:
        yield (
            f"No survey record has a match in {named(borrowed)}, with "
            f"{census[borrowed].sum() / total.census:.1%} of the census count. The whole survey's "
            "match rate stands in there."
        )
    counted = np.bincount(samples.e.stratum, samples.e.weight, len(strata)) / samples.e.weight.sum()
    lopsided = (found >= LOPSIDED * counted) & (missed > 0)
    if missed[lopsided].sum() > VISIBLE:
        yield (
            f"The survey has people in {named(lopsided)}, where the census has few or none. Most "
            "of those who were missed there drop out, which lowers the undercount by about "
            f"{100 * missed[lopsided].sum():.1f} points. Choose strata that both files fill alike."
        )
