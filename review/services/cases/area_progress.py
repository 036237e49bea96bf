"""How far the review has come in each area."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.core.records import PART_MARK
from review.services.cases.worklists import List, Progress, Worklists
from review.services.runs.areas import areas_of, level_of

MOST_AREAS = 200
"""A national survey has thousands of clusters. A page shows those with the most cases left."""


@dataclass(frozen=True)
class AreaProgress:
    """`clerks` are the members who have all of the area or a part of it."""

    area: str
    progress: Progress
    clerks: list[str]


@dataclass(frozen=True)
class ByArea:
    """The areas one level inside `within`. `nowhere` counts the open cases that have no cluster."""

    within: str
    rows: list[AreaProgress]
    more: int
    divisible: bool
    nowhere: int


def by_area(lists: Worklists, within: str = "") -> ByArea | None:
    """The areas that have cases, most cases left first. None if the files have no clusters."""
    areas = areas_of(lists.index)
    if not areas.depth:
        return None
    within = areas.standard(within)
    level = min(level_of(within) + 1, areas.depth)
    coded = pc.dictionary_encode(areas.at_level(level))
    names, area_of = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    wanted = areas.inside([within]) if within else np.append(np.ones(len(area_of), bool), False)

    def counts(homes: Ints) -> Ints:
        clusters = areas.of_home[homes]
        return np.bincount(area_of[clusters[wanted[clusters]]], minlength=len(names))

    waiting = lists.whole(List.OPEN).home
    decided, left = counts(lists.decided_homes(waiting)), counts(waiting)
    order = sorted(np.flatnonzero(decided + left), key=lambda at: (-left[at], names[at]))
    holders = _holders(lists, level)
    rows = [
        AreaProgress(
            names[at],
            Progress(int(decided[at]), int(left[at])),
            sorted({name for area in _around(names[at]) for name in holders[area]}),
        )
        for at in order[:MOST_AREAS]
    ]
    nowhere = 0 if within else int(np.sum(areas.of_home[waiting] == MISSING))
    return ByArea(within, rows, len(order) - len(rows), level < areas.depth, nowhere)


def _holders(lists: Worklists, level: int) -> dict[str, set[str]]:
    """Who has each area, with areas finer than `level` counted under the one around them."""
    areas, holders = areas_of(lists.index), defaultdict(set)
    for user, name in lists.member.project.members.values_list("user", "user__username"):
        for typed in lists.assigned.get(user, ()):
            holders[_around(areas.standard(typed))[:level][-1]].add(name)
    return holders


def _around(area: str) -> list[str]:
    """An area and those that it lies in, outermost first."""
    parts = area.split(PART_MARK)
    return [PART_MARK.join(parts[: end + 1]) for end in range(len(parts))]
