"""Design and draw an audit sample: survey records, stratified by how they were decided.

The model's probabilities only decide where to look hardest. If they are wrong the intervals
come out wider, and still hold.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import msgspec
import numpy as np

from linkage.accuracy.intervals import Accuracy, Tally, estimate_accuracy
from linkage.core.arrays import Flags, Floats, Ints

FEWEST = 2
"""The fewest records drawn from a stratum."""

_LINK_BANDS = (0.005, 0.02, 0.08, 0.3)
_UNMATCHED_BANDS = (0.7, 0.94)
_CLERKS = "Clerks' links"
_CLERK_ERROR = 0.03
_OVERCONFIDENCE = 2.0
_CAUTION = 8.0
"""Allocate as if the model overlooked enough errors, spread evenly, for this many to be found."""


class Basis(IntEnum):
    """How a survey record was decided."""

    COMPUTER_LINK = 0
    CLERK_LINK = 1
    POSSIBLE = 2
    UNMATCHED = 3


class Stratum(msgspec.Struct, frozen=True):
    """`errors` is the model's forecast: false links if `linked`, otherwise missed matches."""

    label: str
    linked: bool
    size: int
    errors: float

    @property
    def clerical(self) -> bool:
        """The model says nothing of clerks' links; their `errors` are a cautious guess."""
        return self.label == _CLERKS


@dataclass(frozen=True)
class Frame:
    """The strata, and the index of each survey record's stratum."""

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
    groups = [
        (f"Computer links, {band}", True, members, 1 - probability)
        for band, members in _bands(weight, basis == Basis.COMPUTER_LINK, _LINK_BANDS)
    ]
    clerical = np.full(len(basis), _CLERK_ERROR)
    groups.append((_CLERKS, True, basis == Basis.CLERK_LINK, clerical))
    groups.append(("Possible links still open", False, basis == Basis.POSSIBLE, probability))
    groups += [
        (f"Unmatched, best candidate's {band}", False, members, probability + hidden)
        for band, members in _bands(weight, unmatched & ~np.isnan(weight), _UNMATCHED_BANDS)
    ]
    alone = unmatched & np.isnan(weight)
    groups.append(("Unmatched, no candidate", False, alone, probability + hidden))

    strata: list[Stratum] = []
    index = np.zeros(len(basis), np.int8)
    for label, linked, members, risk in groups:
        if members.any():
            index[members] = len(strata)
            errors = float(risk[members].clip(0, 1).sum())
            strata.append(Stratum(label, linked, int(members.sum()), errors))
    return Frame(tuple(strata), index)


def allocate(strata: Sequence[Stratum], links: int, unmatched: int) -> list[int]:
    """Neyman allocation of each part of the sample, with no stratum trusted to be clean."""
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


def _bands(weight: Floats, among: Flags, shares: Sequence[float]) -> list[tuple[str, Flags]]:
    """Bands of weight, from the highest down, cut at these quantiles."""
    if not among.any():
        return []
    edges = np.unique(np.quantile(weight[among], shares, method="lower"))
    band = np.searchsorted(edges, weight)
    bands = []
    for index in range(len(edges), -1, -1):
        members = among & (band == index)
        if members.any():
            low, high = weight[members].min(), weight[members].max()
            bands.append((f"weight {low:.2f} to {high:.2f}", members))
    return bands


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
