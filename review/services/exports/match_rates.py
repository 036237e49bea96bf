"""The report's match rates, by any column of either file."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from linkage.core.arrays import Ints
from linkage.core.sides import Side
from linkage.coverage.categories import group_of
from linkage.spec import Role
from linkage.standardise.coded import Coded
from review.services.coverage import studies
from review.services.exports.snapshots import Snapshot

MOST_RATES = 60


@dataclass(frozen=True)
class MatchRate:
    value: str
    records: int
    links: int
    possible: int

    @property
    def rate(self) -> float:
        return self.links / self.records


def match_rates(snapshot: Snapshot, side: Side, column: str) -> list[MatchRate]:
    """By the run's standardised values, or else as typed. The rarest share one last row."""
    for category in studies.categories(snapshot.run).values():
        if category.headings[side] == column:
            groups = category.groups(snapshot.choices.age_bands)
            common = _commonest(groups[side])
            names, codes = [groups.names[code] for code in common], groups[side]
            break
    else:
        typed = Coded.of(pc.utf8_trim_whitespace(snapshot.original(side)[column]))
        keyed = {c: group_of(typed.values[c].as_py(), Role.TEXT) for c in _commonest(typed.codes)}
        common = sorted(keyed, key=keyed.__getitem__)
        names, codes = [keyed[code][1] for code in common], typed.codes
    group = np.full(codes.max() + 1, len(names))
    group[common] = np.arange(len(names))
    names.append(f"{np.count_nonzero(np.bincount(codes)) - len(common):,} rarer values")
    decision = snapshot.records(side)["decision"]
    among = [np.asarray(pc.equal(decision, each)) for each in ("link", "possible")]
    counts = [
        np.bincount(group[chosen], minlength=len(names)).tolist()
        for chosen in (codes, *(codes[flags] for flags in among))
    ]
    return [MatchRate(*row) for row in zip(names, *counts, strict=True) if row[1]]


def _commonest(codes: Ints) -> list[int]:
    counts = np.bincount(codes)
    ranked = np.argsort(-counts, kind="stable")[:MOST_RATES]
    return sorted(ranked[counts[ranked] > 0].tolist())
