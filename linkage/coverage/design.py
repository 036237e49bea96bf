"""The survey's design: which clusters it drew, their weights, and the jackknife over them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from linkage.core.arrays import MISSING, Flags, Floats, Ints

SURVEYED, CONFIRMED = 0.5, 0.1
"""A sampled cluster has the first of these parts of the usual survey records per census record,
or the second in survey records that are linked within it."""
MOST_UNITS = 500
"""Past about this many clusters the jackknife leaves them out in groups, to bound its memory."""


def sampled_clusters(census: Ints, survey: Ints, local: Flags) -> Flags:
    """(clusters + 1,) whether the survey drew each cluster. The last, false, is for MISSING.

    The arguments are each record's cluster, and whether a survey record is linked within its own.
    One mistyped cluster in the survey must not bring in a whole surrounding block.
    """
    size = int(max(census.max(), survey.max())) + 2
    surveyed = np.bincount(survey % size, minlength=size)
    surveyed[MISSING] = 0
    confirmed = np.bincount(survey % size, local, size).clip(max=surveyed)
    counted = np.maximum(np.bincount(census % size, minlength=size), 1)
    usual = counted * np.median((surveyed / counted)[survey[survey != MISSING]])
    return (surveyed >= SURVEYED * usual) | (confirmed >= CONFIRMED * usual)


@dataclass(frozen=True)
class Jackknife:
    """The stratified delete-one jackknife, which R's survey package calls JKn.

    A unit is what one replicate leaves out: a cluster, or a household where there are no
    clusters, or a group of either. `unit` has the unit of each cluster or household, and
    `stratum` the design stratum of each unit.
    """

    unit: Ints
    stratum: Ints

    @classmethod
    def over(cls, strata: Ints) -> "Jackknife":
        """For clusters or households in these design strata, which are any integer codes.

        Strata of one show no variance, so they are joined: to each other, or else to the smallest.
        """
        _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
        alone = np.flatnonzero(sizes == 1)
        joined = alone if len(alone) != 1 else np.argsort(sizes, kind="stable")[:2]
        strata = np.where(np.isin(strata, joined), MISSING, strata)
        _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)

        units = np.minimum(sizes, np.maximum(2, sizes * MOST_UNITS // max(len(strata), 1)))
        place = np.argsort(np.argsort(strata, kind="stable")) - (sizes.cumsum() - sizes)[strata]
        unit = (units.cumsum() - units)[strata] + place % units[strata]
        return cls(unit, np.repeat(np.arange(len(units)), units))

    def __len__(self) -> int:
        return len(self.stratum)

    @property
    def _peers(self) -> Ints:
        """(units, 1) the number of units in each unit's stratum."""
        return np.bincount(self.stratum)[self.stratum, None]

    def totals(self, by_unit: Floats) -> Floats:
        """From (units, columns) sums: (1 + units, columns), the whole and then each replicate."""
        by_stratum = np.zeros((self.stratum.max(initial=0) + 1, by_unit.shape[1]))
        np.add.at(by_stratum, self.stratum, by_unit)
        whole, own, peers = by_unit.sum(axis=0), by_stratum[self.stratum], self._peers
        return np.vstack([whole, whole - own + (own - by_unit) * peers / np.maximum(peers - 1, 1)])

    def error(self, estimates: Floats) -> Floats:
        """The standard errors of (1 + units, columns) estimates, about the whole sample's."""
        if len(self) < 2:
            return np.full(estimates.shape[1], np.nan)
        return np.sqrt(((estimates[1:] - estimates[0]) ** 2 * (1 - 1 / self._peers)).sum(axis=0))

    def errors_in_interval(self, present: Flags, estimates: Floats) -> Floats:
        """Half a 95% interval in standard errors, for `estimates` that rest on the (units, columns)
        units that are `present`. It is NaN where they are too few to vary.

        The degrees of freedom are Satterthwaite's (1946) where those are fewer, as they are when
        a design stratum of few clusters has most of the variance.
        """
        strata = [len(np.unique(self.stratum[column])) for column in present.T]
        units, sizes = present.sum(axis=0), np.bincount(self.stratum)[:, None]
        shares = np.zeros((len(sizes), estimates.shape[1]))
        np.add.at(shares, self.stratum, (estimates[1:] - estimates[0]) ** 2 * (1 - 1 / self._peers))
        with np.errstate(divide="ignore", invalid="ignore"):
            effective = shares.sum(axis=0) ** 2 / (shares**2 / (sizes - 1)).sum(axis=0)
        freedom = np.maximum(np.fmin(units - strata, effective), 1)
        return stdtrit(np.where(units > 1, freedom, np.nan), 0.975)
