"""Pairs that are probably one person, from which the two files' conventions can be learnt."""

import numpy as np

from linkage.core.arrays import Rows
from linkage.core.columns import Column
from linkage.core.sides import SIDES, BySide
from linkage.spec import Role

FEWEST_ANCHORS = 12
ROWS_SEARCHED = 30_000
_TELLING = ("first_name", "last_name", "birth_date", "house_number", "phone", "postcode")


def find_anchors(columns: dict[str, Column]) -> BySide[Rows]:
    """Census rows and survey rows that alone in their files share some telling values.

    Names and birth date are tried first, then fewer values, since a pair that agrees on more is
    surer, but either file may have changed or left out any one of them.
    """
    telling = [columns[key] for key in _TELLING if key in columns]
    choices = [[column] for column in columns.values() if column.role == Role.IDENTIFIER]
    choices = [telling[:3], telling[:2], *choices] if len(telling) > 1 else choices
    best: BySide[Rows] = BySide.of(lambda _: np.empty(0, np.int64))
    for chosen in choices:
        found = _unique_agreements(chosen)
        best = found if len(found.census) > len(best.census) else best
        if len(best.census) >= 20 * FEWEST_ANCHORS:
            break
    return best


def _unique_agreements(columns: list[Column]) -> BySide[Rows]:
    from linkage.core.hashes import hashes

    # Both files keep the same values of one column, and so both records of the same people.
    varied = max(columns, key=lambda column: len(column.values))
    step = np.uint64(min(len(varied.census), len(varied.survey)) // ROWS_SEARCHED + 1)
    drawn = np.append(hashes(varied.values) % step == 0, False)
    singles = []
    for side in SIDES:
        codes = [column[side] for column in columns]
        rows = np.flatnonzero(drawn[varied[side]])
        rows = rows[np.all([side_codes[rows] >= 0 for side_codes in codes], axis=0)]
        keys = np.zeros(len(rows), np.uint64)
        for column, side_codes in zip(columns, codes, strict=True):
            keys = keys * np.uint64(len(column.values)) + side_codes[rows].astype(np.uint64)
        order = np.argsort(keys)
        keys, differs = keys[order], np.diff(keys[order]) != 0
        alone = (np.append(True, differs) & np.append(differs, True))[: len(keys)]
        singles.append((keys[alone], rows[order][alone]))
    (census_keys, census_rows), (survey_keys, survey_rows) = singles
    _, first, second = np.intersect1d(census_keys, survey_keys, True, return_indices=True)
    return BySide(census_rows[first], survey_rows[second])
