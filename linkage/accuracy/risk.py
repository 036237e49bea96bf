"""The errors to expect from any cutoffs, if the pairs' probabilities are right."""

from dataclasses import dataclass

import numpy as np

from linkage.core.arrays import Floats, Ints
from linkage.deciding.cutoffs import STEP, highest_lower, lowest_upper
from linkage.results import WEIGHT_DECIMALS, Cutoffs


@dataclass(frozen=True)
class Expected:
    """Expected errors among `links` links and `matches` matches, once review is finished.

    `missed` is None where the matches that blocking lost are not estimated.
    """

    links: int
    matches: float
    false_links: float
    missed: float | None

    @property
    def false_link_rate(self) -> float:
        return self.false_links / self.links if self.links else 0.0

    @property
    def missed_match_rate(self) -> float | None:
        if self.missed is None:
            return None
        return self.missed / self.matches if self.matches else 0.0

    @property
    def before_review(self) -> "Figures":
        unlinked = max(0.0, self.matches - (self.links - self.false_links))
        return Figures.of(self.links, self.false_links, None if self.missed is None else unlinked)


@dataclass(frozen=True)
class Figures:
    """Errors in the links as they stand: a match that awaits review is still missed."""

    false_links: float
    missed_matches: float | None
    precision: float | None
    recall: float | None

    @classmethod
    def of(cls, links: int, false_links: float, missed_matches: float | None) -> "Figures":
        true = links - false_links
        precision = true / links if links else None
        matches = None if missed_matches is None else true + missed_matches
        recall = true / matches if matches else None
        return cls(false_links, missed_matches, precision, recall)


class Risks:
    """The expected errors at any cutoffs, and the cutoffs for any error rates.

    For each `weight`, ascending, `pairs` counts the pairs and `chances` sums their probabilities.
    `clerk_links` are taken as right. `reviewed` expected matches go to clerks whatever the
    cutoffs, and `beyond` are missed whatever the cutoffs, as those that blocking lost are.
    Unless that loss is `measured`, `beyond` is only a part of them.
    """

    def __init__(
        self,
        weight: Floats,
        pairs: Ints,
        chances: Floats,
        clerk_links: int,
        reviewed: float,
        beyond: float,
        measured: bool = True,
    ) -> None:
        self.measured = measured
        self.weight, self.clerk_links, self.beyond = weight, clerk_links, beyond
        self._pairs, self._chances = pairs, chances
        self._from = np.append(pairs[::-1].cumsum()[::-1], 0)
        self._below = np.append(0, chances.cumsum())
        self.matches = float(self._below[-1] + clerk_links + reviewed + beyond)

    def at(self, cutoffs: Cutoffs) -> Expected:
        first_link = int(np.searchsorted(self.weight, cutoffs.upper, side="right"))
        first_kept = np.searchsorted(self.weight, cutoffs.lower)
        links = int(self._from[first_link])
        return Expected(
            links=links + self.clerk_links,
            matches=self.matches,
            false_links=max(0.0, float(links - (self._below[-1] - self._below[first_link]))),
            missed=float(self._below[first_kept] + self.beyond) if self.measured else None,
        )

    def upper_for(self, false_link_rate: float) -> float:
        """The lowest UPPER that holds false links to this share of all links."""
        least = self.weight.min(initial=0) - STEP
        upper = lowest_upper(
            self.weight, self._pairs, self._chances, false_link_rate, least, self.clerk_links
        )
        return round(upper, WEIGHT_DECIMALS)

    def lower_for(self, missed_match_rate: float) -> float:
        """The highest LOWER that loses no more than this share of the matches, or the lowest."""
        allowed = missed_match_rate * self.matches - self.beyond
        most = self.weight.max(initial=0) + STEP
        return round(highest_lower(self.weight, self._chances, allowed, most), WEIGHT_DECIMALS)
