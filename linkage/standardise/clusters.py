"""Clusters that the two files write differently, where either's key has several parts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice, product

import numpy as np
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Rows
from linkage.core.columns import Column
from linkage.core.records import PART_MARK
from linkage.core.sides import BySide
from linkage.standardise.codings import shared_part

NEARLY_ALL = 0.9  # A reading must find this share of the survey's rows a cluster of the census.
PLAINLY = 0.7  # The share of an area's people who must be found in one area of the other file.
FEWEST_PEOPLE = 2  # One person may have moved.
MOST_PADDING = 3  # Zeros that a part may have before even its longest value.
MOST_LAYOUTS = 300  # Enough for every padding of a key of five parts.

Names = dict[int, str]
"""The clusters that one file uses, by their codes."""
Reading = dict[int, int]
"""For clusters of the survey, the census's."""


def align_clusters(column: Column, anchors: Callable[[], BySide[Rows]]) -> tuple[Column, list[str]]:
    """The survey's clusters as the census writes them, with a note, if that can be told."""
    if not pc.match_substring(column.values, PART_MARK).true_count or shared_part(column) > 0.5:
        return column, []
    words, sizes = column.values.to_pylist(), column.counts("survey")
    census, survey = (
        {int(code): words[code] for code in np.flatnonzero(counts)}
        for counts in (column.counts("census"), sizes)
    )

    def found(reading: Reading) -> int:
        return int(sizes[list(reading)].sum())

    reading = max(_by_digits(census, survey), key=found, default={})
    if found(reading) < NEARLY_ALL * sizes.sum():
        people = anchors()
        pairs = zip(column.census[people.census], column.survey[people.survey], strict=True)
        reading = _by_people(census, survey, [(a, b) for a, b in pairs if min(a, b) >= 0])
    if not reading or found(reading) < NEARLY_ALL * sizes.sum():
        return column, []
    becomes = np.append(np.arange(len(words)), MISSING).astype(np.int32)
    becomes[list(reading)] = list(reading.values())
    example = min(reading, key=survey.__getitem__)
    note = (
        "The files write their clusters differently. The survey's are read as the census's, such "
        f"as {survey[example]} as {census[reading[example]]}. Clusters of the survey that are not "
        f"found in the census: {len(survey) - len(reading):,}."
    )
    return replace(column, survey=becomes[column.survey]), [note]


def _by_digits(census: Names, survey: Names) -> Iterator[Reading]:
    """Readings in which one file's code is the other's parts run together: 102005 for 1-2-5."""
    ours, theirs = (_singly({c: _last(n) for c, n in names.items()}) for names in (census, survey))
    for joined in _run_together(census, theirs):
        yield {theirs[name]: code for name, code in joined.items()}
    for joined in _run_together(survey, ours):
        yield {code: ours[name] for name, code in joined.items()}


def _run_together(names: Names, wanted: dict[str, int]) -> Iterator[dict[str, int]]:
    """For each padding of the parts that gives any wanted codes, those codes' clusters."""
    keys = {code: name.split(PART_MARK) for code, name in names.items()}
    if len(set(map(len, keys.values()))) != 1:
        return
    longest = [max(map(len, part)) for part in zip(*keys.values(), strict=True)][1:]
    # Only paddings that give codes of a wanted length are tried.
    lengths = set(map(len, wanted))
    padded = product(*(range(width, width + MOST_PADDING + 1) for width in longest))
    firsts = {len(parts[0]) for parts in keys.values()}
    fitting = (w for w in padded if any(first + sum(w) in lengths for first in firsts))
    for widths in chain(islice(fitting, MOST_LAYOUTS), [[0] * len(longest)]) if longest else ():
        joined = {
            code: "".join(map(str.zfill, parts, (0, *widths))).lstrip("0")
            for code, parts in keys.items()
        }
        yield {name: code for name, code in _singly(joined).items() if name in wanted}


def _by_people(census: Names, survey: Names, people: list[tuple[int, int]]) -> Reading:
    """Clusters with the same own code, in the areas where the same people are found."""
    places: dict[str, Counter[str]] = defaultdict(Counter)
    for ours, theirs in people:
        for place in (survey[theirs], f"{_area(survey[theirs])}{PART_MARK}"):
            places[place][_area(census[ours])] += 1
    codes, reading = _singly(census), {}
    for code, name in survey.items():
        # A cluster with too few people of its own goes with the rest of its area.
        seen = places[name]
        if seen.total() < FEWEST_PEOPLE:
            seen = places[f"{_area(name)}{PART_MARK}"]
        for area, count in seen.most_common(1):
            same = PART_MARK.join(filter(None, (area, _last(name))))
            if count >= max(FEWEST_PEOPLE, PLAINLY * seen.total()) and same in codes:
                reading[code] = codes[same]
    taken = Counter(reading.values())
    return {code: ours for code, ours in reading.items() if taken[ours] == 1}


def _area(name: str) -> str:
    return name.rpartition(PART_MARK)[0]


def _last(name: str) -> str:
    return name.rpartition(PART_MARK)[2]


def _singly(names: Names) -> dict[str, int]:
    """The code of each name that only one cluster has."""
    counts = Counter(names.values())
    return {name: code for code, name in names.items() if counts[name] == 1}
