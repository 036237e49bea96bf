"""Household support, against a slow count of each pair's housemates."""

from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from linkage.core.pairs import Pairs
from linkage.core.records import FileOrder, Records
from linkage.core.sides import BySide
from linkage.methods.household.support import CROWD, Support, fellow_members, partners, support

seeded = settings(max_examples=100, deadline=None, derandomize=True)


@st.composite
def towns(draw):
    """Two files of households, and one-to-one links with their probabilities."""

    def file():
        sizes = draw(st.lists(st.sampled_from([1, 2, 3, 4, CROWD + 1]), min_size=1, max_size=3))
        homes = np.arange(len(sizes), dtype=np.int32)
        household, starts = np.repeat(homes, sizes), np.cumsum([0, *sizes], dtype=np.int32)
        return FileOrder(np.arange(sum(sizes)), household, starts, homes, homes)

    records = Records({}, file(), file(), {})
    count = draw(st.integers(0, min(len(records.census), len(records.survey))))
    ends = BySide.of(lambda side: draw(st.permutations(range(len(records[side]))))[:count])
    chances = [draw(st.sampled_from([0.125, 0.5, 1.0])) for _ in range(count)]
    return records, Pairs.of(np.array(ends.census), np.array(ends.survey)), np.array(chances)


def slow_support(records, links, chances, census, survey):
    homes = records.census.household, records.survey.household
    sizes = sum(homes[0] == homes[0][census]), sum(homes[1] == homes[1][survey])
    together, away = 0, [0, 0]
    for c, s, chance in zip(links.census, links.survey, chances, strict=True):
        if c != census and s != survey and chance > 0.25:
            inside = homes[0][c] == homes[0][census], homes[1][s] == homes[1][survey]
            together += chance * all(inside)
            for side in (0, 1):
                away[side] += chance * (inside[side] and not all(inside) and sizes[side] <= CROWD)
    if together > 0.9:
        several = Support.SEVERAL if together > 1.8 else Support.ONE
        return Support.CROWD if max(sizes) > CROWD else several
    if together > 0.25:
        return Support.PERHAPS
    if max(away) > 0.9:
        return Support.ELSEWHERE
    return Support.ALONE if min(sizes) == 1 else Support.UNLINKED


@seeded
@given(towns())
def test_support_counts_only_the_links_of_other_members(town):
    records, links, chances = town
    every = list(product(range(len(records.census)), range(len(records.survey))))
    found = support(records, partners(records, links, chances), Pairs.of(*np.array(every).T))
    assert found.tolist() == [slow_support(*town, *pair) for pair in every]


@seeded
@given(towns())
def test_fellow_members_are_the_open_pairs_of_linked_households(town):
    records, links, _ = town
    is_open = BySide.of(lambda side: np.arange(len(records[side])) % 3 > 0)
    census, survey = records.census.household, records.survey.household
    linked = set(zip(census[links.census], survey[links.survey], strict=True))
    every = product(np.flatnonzero(is_open.census), np.flatnonzero(is_open.survey))
    found = fellow_members(records, links, is_open)
    assert sorted(zip(found.census, found.survey, strict=True)) == [
        (c, s) for c, s in every if (census[c], survey[s]) in linked
    ]
