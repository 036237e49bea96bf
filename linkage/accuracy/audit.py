"""Design and draw an audit sample: survey records, stratified by how they were decided.

The model's probabilities only decide where to look hardest. If they are wrong the intervals
come out wider, and still hold.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import msgspec
import numpy as np

from linkage.accuracy.intervals import Accuracy, Tally, estimate_accuracy
from linkage.core.arrays import Flags, Floats, Ints

FEWEST = 2
"""The fewest records drawn from a stratum."""

_LINK_BANDS = (0.005, 0.02, 0.08, 0.3)
_UNMATCHED_BANDS = (0.7, 0.94)
"""The quantiles of weight that divide the strata. Bands are narrow where errors are likeliest."""
_CLERK_ERROR = 0.03
"""A cautious guess at the share of clerks' links that are false, which the model cannot say."""
_OVERCONFIDENCE = 2.0
"""Allocate as if errors were this many times as common as the model expects."""
_CAUTION = 8.0
"""Allocate as if the model overlooked enough errors, spread evenly, for this many to be found."""


class Basis(IntEnum):
    """How a survey record was decided."""

    COMPUTER_LINK = 0
    CLERK_LINK = 1
    POSSIBLE = 2
    UNMATCHED = 3


_LABELS = {
    (Basis.COMPUTER_LINK, True): "Computer links, weight {:.2f} to {:.2f}",
    (Basis.CLERK_LINK, False): "Clerks' links",
    (Basis.POSSIBLE, False): "Possible links still open",
    (Basis.UNMATCHED, True): "Unmatched, best candidate's weight {:.2f} to {:.2f}",
    (Basis.UNMATCHED, False): "Unmatched, no candidate",
}
_FIRST_WORDS_IN_0_1 = ("Computer", "Clerks", "Possible", "Unmatched")
"""For each `Basis`, how its labels began in version 0.1.0, which stored nothing else."""


class Stratum(msgspec.Struct, frozen=True):
    """Survey records that were decided alike and, if `weights` is given, lie in that range.

    `errors` is the forecast of false links if `linked`, and otherwise of missed matches.
    """

    basis: Basis
    size: int
    errors: float
    weights: tuple[float, float] | None = None

    @property
    def linked(self) -> bool:
        return self.basis in (Basis.COMPUTER_LINK, Basis.CLERK_LINK)

    @property
    def label(self) -> str:
        return _LABELS[self.basis, bool(self.weights)].format(*self.weights or ())


def read_stratum(stored: dict[str, Any]) -> Stratum:
    """A stratum from its stored JSON, as this version or 0.1.0 wrote it."""
    if label := stored.get("label"):
        basis = [label.startswith(word) for word in _FIRST_WORDS_IN_0_1].index(True)
        weights = [float(number) for number in re.findall(r"-?\d+\.\d+", label)]
        stored = stored | {"basis": basis, "weights": weights or None}
    return msgspec.convert(stored, Stratum)


@dataclass(frozen=True)
class Frame:
    """A sampling frame: the strata, and the index of each survey record's stratum."""

    strata: tuple[Stratum, ...]
    stratum: Ints

    def size(self, linked: bool) -> int:
        return sum(stratum.size for stratum in self.strata if stratum.linked == linked)


def stratify(basis: Ints, weight: Floats, probability: Floats, lost: float) -> Frame:
    """Group survey records, given the weight and probability of each one's link or best pair.

    A record with no pair has a NaN weight. `lost` matches, which blocking kept out of every
    pair, are spread over the unmatched records.
    """
    probability = np.nan_to_num(probability)
    unmatched = basis == Basis.UNMATCHED
    hidden = lost / max(int(unmatched.sum()), 1)
    risks = {
        Basis.COMPUTER_LINK: 1 - probability,
        Basis.CLERK_LINK: np.full(len(basis), _CLERK_ERROR),
        Basis.POSSIBLE: probability,
        Basis.UNMATCHED: probability + hidden,
    }
    strata: list[Stratum] = []
    index = np.zeros(len(basis), np.int8)

    def add(kind: Basis, members: Flags, banded: bool = False) -> None:
        if members.any():
            index[members] = len(strata)
            errors = float(risks[kind][members].clip(0, 1).sum())
            span = (float(weight[members].min()), float(weight[members].max())) if banded else None
            strata.append(Stratum(kind, int(members.sum()), errors, span))

    for band in _bands(weight, basis == Basis.COMPUTER_LINK, _LINK_BANDS):
        add(Basis.COMPUTER_LINK, band, banded=True)
    add(Basis.CLERK_LINK, basis == Basis.CLERK_LINK)
    add(Basis.POSSIBLE, basis == Basis.POSSIBLE)
    for band in _bands(weight, unmatched & ~np.isnan(weight), _UNMATCHED_BANDS):
        add(Basis.UNMATCHED, band, banded=True)
    add(Basis.UNMATCHED, unmatched & np.isnan(weight))
    return Frame(tuple(strata), index)


def allocate(strata: Sequence[Stratum], links: int, unmatched: int) -> list[int]:
    """How many to sample from each stratum, by Neyman allocation, assuming errors in all."""
    sampled = np.zeros(len(strata), int)
    for linked, total in ((True, links), (False, unmatched)):
        part = [index for index, stratum in enumerate(strata) if stratum.linked == linked]
        sizes = np.array([strata[index].size for index in part], int)
        rates = np.minimum([_anticipated(strata[index]) for index in part], 0.5)
        need = sizes * np.sqrt(rates * (1 - rates) + _CAUTION / max(total, 1))
        sampled[part] = _apportion(need, sizes, total)
    return sampled.tolist()


def forecast(strata: Sequence[Stratum], links: int, unmatched: int) -> Accuracy | None:
    """The intervals that a sample of this size is likely to give."""
    tallies = []
    for stratum, sampled in zip(strata, allocate(strata, links, unmatched), strict=True):
        errors = sampled * _anticipated(stratum)
        # About half of all falsely linked people are in the census under another record.
        false, missed = (errors, errors / 2) if stratum.linked else (0.0, errors)
        tallies.append(Tally(stratum.size, stratum.linked, sampled, false, missed))
    return estimate_accuracy(tallies)


def size_for(strata: Sequence[Stratum], margin: float) -> tuple[int, int]:
    """The fewest links and unmatched records that bring both intervals within ± `margin`."""
    links = sum(stratum.size for stratum in strata if stratum.linked)
    unmatched = sum(stratum.size for stratum in strata) - links

    def split(total: int, share: float) -> tuple[int, int]:
        searched = min(unmatched, max(round(total * share), total - links))
        sampled = allocate(strata, total - searched, searched)
        checked = sum(n for n, stratum in zip(sampled, strata, strict=True) if stratum.linked)
        return checked, sum(sampled) - checked

    def smallest(share: float) -> tuple[int, int]:
        def enough(total: int) -> bool:
            accuracy = forecast(strata, *split(total, share))
            rates = (accuracy.precision, accuracy.recall) if accuracy else ()
            return all(rate.margin <= margin for rate in rates if rate)

        return split(bisect_left(range(links + unmatched), True, key=enough), share)

    even = unmatched / (links + unmatched)
    return min((smallest(even + extra * (1 - even)) for extra in (0, 0.1, 0.25, 0.5)), key=sum)


def draw(frame: Frame, sampled: Sequence[int], seed: int) -> Ints:
    """The sampled records, in the order to work them.

    The strata are interleaved, so an audit that stops early is still a stratified sample.
    """
    random = np.random.default_rng(seed)
    records, turns = [], []
    for index, count in enumerate(sampled):
        records.append(random.choice(np.flatnonzero(frame.stratum == index), count, replace=False))
        turns.append((np.arange(count) + random.random(count)) / count)
    return np.concatenate(records)[np.argsort(np.concatenate(turns))]


def _anticipated(stratum: Stratum) -> float:
    rate = stratum.errors / stratum.size
    return max(rate, min(_OVERCONFIDENCE * rate, 0.5))


def _bands(weight: Floats, among: Flags, shares: Sequence[float]) -> list[Flags]:
    """The members of each band of weight, from the highest down, cut at these quantiles."""
    if not among.any():
        return []
    edges = np.unique(np.quantile(weight[among], shares, method="lower"))
    band = np.searchsorted(edges, weight)
    return [among & (band == index) for index in range(len(edges), -1, -1)]


def _apportion(need: Floats, sizes: Ints, total: int) -> Ints:
    """Whole numbers in proportion to `need`, each between FEWEST and its stratum's size."""
    if not len(sizes):
        return sizes
    fewest = np.minimum(sizes, FEWEST)
    total = int(np.clip(total, fewest.sum(), sizes.sum()))
    # The total is piecewise linear in the scale, bending where a stratum meets a bound.
    bends = np.sort(np.concatenate([fewest / need, sizes / need]))
    totals = np.clip(np.outer(bends, need), fewest, sizes).sum(axis=1)
    exact = np.clip(np.interp(total, totals, bends) * need, fewest, sizes)
    whole = np.floor(exact + 1e-9).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: total - whole.sum()]] += 1
    return whole
