"""Content error: how far the census and the survey agree on a category, among linked people.

The measures are those of the United Nations' *Post Enumeration Surveys: Operational Guidelines*.
"""

import msgspec
import numpy as np

from linkage.core.arrays import MISSING, Floats, Ints


class Agreement(msgspec.Struct, frozen=True):
    """One category's weighted counts and rates. An index under 0.2 is low, and over 0.5 high."""

    census: float
    survey: float
    both: float
    net_difference_rate: float
    index_of_inconsistency: float


class ContentError(msgspec.Struct, frozen=True):
    """One field, among the `people` who have it in both files. NaN has no basis."""

    categories: tuple[Agreement, ...]
    people: float
    gross_difference_rate: float
    aggregate_index: float


def content_error(census: Ints, survey: Ints, weight: Floats, categories: int) -> ContentError:
    """From each link's category in the census and in the survey, or MISSING, and its weight."""
    known = (census != MISSING) & (survey != MISSING)
    census, survey, weight = census[known], survey[known], weight[known]
    people = weight.sum()
    ours, theirs = (np.bincount(codes, weight, categories) for codes in (census, survey))
    both = np.bincount(census, weight * (census == survey), categories)
    with np.errstate(divide="ignore", invalid="ignore"):
        differing = ours + theirs - 2 * both
        by_chance = (ours * (people - theirs) + theirs * (people - ours)) / people
        table = np.column_stack(
            [ours, theirs, both, (ours - theirs) / people, differing / by_chance]
        )
        return ContentError(
            categories=tuple(Agreement(*row) for row in table.tolist()),
            people=float(people),
            gross_difference_rate=float(differing.sum() / 2 / people),
            aggregate_index=float(differing.sum() / by_chance.sum()),
        )
