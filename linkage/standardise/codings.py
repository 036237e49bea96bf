"""Categories that the two files code differently, such as sex as M/F and as 1/2."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Rows
from linkage.core.columns import Column
from linkage.core.sides import BySide
from linkage.spec import Role
from linkage.standardise.anchors import FEWEST_ANCHORS

CODED_ROLES = (Role.SEX, Role.RELATIONSHIP, Role.MARITAL_STATUS, Role.CATEGORY, Role.AREA)
MOST_PAIRED = 200
"""Past this many values a column is no list of codes, and pairing them is not offered."""


def shared_part(column: Column) -> float:
    """The share of the survey's filled rows whose value the census also uses, beyond strays."""
    census, survey = column.counts("census"), column.counts("survey")
    used = census * 200.0 * survey.sum() > survey * float(census.sum())
    return float(survey[used].sum() / max(survey.sum(), 1))


def never_overlap(column: Column) -> bool:
    """Whether the files use wholly different codes, in more rows than chance would explain."""
    filled = sum(np.count_nonzero(codes >= 0) for codes in (column.census, column.survey))
    return len(column.values) * 2 <= int(filled) and shared_part(column) == 0


def may_differ(column: Column) -> bool:
    """Whether the files' shares of each value are far enough apart to look into.

    Numbers and sexes always are: 1 and 2, or M, may stand for the opposite in the other file.
    """
    if len(column.values) > MOST_PAIRED:
        return False
    census, survey = column.counts("census"), column.counts("survey")
    overlap = np.minimum(census / census.sum(), survey / survey.sum()).sum()
    numbered = pc.ascii_is_decimal(column.values).true_count > 0
    return bool(overlap < 0.85 or numbered or column.role == Role.SEX)


def align(column: Column, anchors: BySide[Rows]) -> tuple[Column, dict[str, str]]:
    """Recode the survey's values as the census's, where the same people plainly pair them.

    Returns the column, and what each changed value became.
    """
    census, survey = column.census[anchors.census], column.survey[anchors.survey]
    both, size = (census >= 0) & (survey >= 0), len(column.values)
    table = np.bincount(survey[both] * size + census[both], minlength=size**2).reshape(size, size)
    if table.sum() < FEWEST_ANCHORS:
        return column, {}
    seen, best, partner = table.sum(axis=1), table.max(axis=1), table.argmax(axis=1)
    chance = table.sum(axis=0)[partner] / table.sum()
    # A value that both files use is recoded only if it all but never agrees as it stands: people
    # do marry and move, and that is for the model to weigh.
    mutual = table.argmax(axis=0)[partner] == np.arange(size)
    plain = (best >= 4) & (best > np.where(mutual, 0.35, 0.6) * seen)
    plain &= table.diagonal() < 0.2 * best
    plain &= best - chance * seen > 2 * np.sqrt(seen * chance * (1 - chance))
    if best[plain].sum() < 0.03 * table.sum():
        return column, {}
    becomes = np.append(np.where(plain, partner, np.arange(size)), MISSING).astype(np.int32)
    words = column.values.to_pylist()
    changes = {words[code]: words[partner[code]] for code in np.flatnonzero(plain)}
    return replace(column, survey=becomes[column.survey]), dict(sorted(changes.items()))


def coded_differently(column: Column) -> bool:
    """Whether the survey has many values that the census does not use, yet few enough to pair."""
    if column.role not in CODED_ROLES or len(column.values) > MOST_PAIRED:
        return False
    filled = column.census.max() >= 0 and column.survey.max() >= 0
    return bool(filled and shared_part(column) < 0.9)
