"""People who are plainly in both files, and the columns on which their two records agree.

This needs no roles, so it pairs columns whatever their headers say.
"""

import numpy as np
import pyarrow as pa

from linkage.core.arrays import Ints
from linkage.roles.mapping import NO_EVIDENCE, Mapping
from linkage.roles.sample import Sampled, rows_in_groups
from linkage.standardise.coded import Coded, share, strings

FEWEST_PEOPLE = 6  # Fewer agree by chance.
MOST_COLUMNS = 60  # Each is tried against all of the other file's.
MOST_CODES = 15  # Longer lists of codes can be made to fit each other by chance.
KEY_OVERLAP, KEY_CHANCE = 0.1, 0.03  # A key has values in both files, and makes small groups.
LEAST_KAPPA = 0.3  # Below this, two columns hold facts that are merely related.
LEAST_LAMBDA, RECODING_COST = 0.6, 0.2  # A recoding must fit well, and loses to plain agreement.
LEAST_EVIDENCE = 7.0
"""In natural logarithms: two records with the same key agree as one pair in a thousand would."""

Alike = dict[tuple[Sampled, Sampled], float]


def alike_columns(census: Mapping, survey: Mapping) -> Alike | None:
    """Census and survey columns that hold the same fact, the likest first, each at most once.

    None if too few people can be recognised.
    """
    first, second = _telling(census), _telling(survey)
    overlaps = np.array([[a.overlap(b) for b in second] for a in first])
    keys = [
        ((bool(census.role_of(a) or survey.role_of(b)), overlap * a.information), a, b)
        for a, row in zip(first, overlaps, strict=True)
        for b, overlap in zip(second, row, strict=True)
        if overlap > KEY_OVERLAP and max(a.chance, b.chance) < KEY_CHANCE
    ]
    if not keys:
        return None
    _, census_key, survey_key = max(keys, key=lambda key: key[0])
    masks = rows_in_groups(census_key, survey_key)
    drawn = [
        Coded.of(strings(column.in_rows(mask).values))
        for columns, mask in zip((first, second), masks, strict=True)
        for column in columns
    ]
    codes = share(drawn)[1]
    a, b = np.array(codes[: len(first)]), np.array(codes[len(first) :])
    rows, others = _same_people(a, b, first.index(census_key), second.index(survey_key), overlaps)
    if len(rows) < FEWEST_PEOPLE:
        return None
    scored = [
        (_agreement(x[rows], y[others]), one, other)
        for one, x in zip(first, a, strict=True)
        for other, y in zip(second, b, strict=True)
    ]
    alike: Alike = {}
    for agreement, one, other in sorted(scored, key=lambda entry: -entry[0]):
        if agreement > LEAST_KAPPA and not any(one in pair or other in pair for pair in alike):
            alike[one, other] = agreement
    return alike


def _telling(mapping: Mapping) -> list[Sampled]:
    own = [c for role, c in mapping.roles.items() if role not in NO_EVIDENCE]
    spare = sorted(mapping.spare, key=lambda column: -column.information)
    return [column for column in own + spare if column.filled][:MOST_COLUMNS]


def _same_people(
    census: Ints, survey: Ints, census_key: int, survey_key: int, overlaps: np.ndarray
) -> tuple[Ints, Ints]:
    """Rows with the same key that agree with each other far better than with any third.

    `census` and `survey` are (columns, rows) codes, and `overlaps` (census, survey) columns.
    """
    sides = (
        pa.table({"key": codes[key], name: np.arange(codes.shape[1])})
        for codes, key, name in ((census, census_key, "census"), (survey, survey_key, "survey"))
    )
    joined = next(sides).join(next(sides), "key", join_type="inner")
    rows, others = joined["census"].to_numpy(), joined["survey"].to_numpy()
    evidence = np.zeros(len(rows))
    for place, codes in enumerate(census):
        likest = np.argsort(-overlaps[place], kind="stable")[:3]
        if place != census_key:
            agrees = (survey[likest][:, others] == codes[rows]).any(axis=0) & (codes[rows] >= 0)
            evidence += agrees * np.log(len(codes) / np.bincount(codes + 1)[codes[rows] + 1])
    kept = evidence > min(LEAST_EVIDENCE, np.log(census.shape[1] + 1))
    for side in (rows, others):
        best = np.zeros(side.max(initial=0) + 1)
        np.maximum.at(best, side, evidence)
        leads = evidence == best[side]
        kept &= leads & (np.bincount(side, leads)[side] == 1)
    return rows[kept], others[kept]


def _agreement(first: Ints, second: Ints) -> float:
    """Cohen's kappa. Short lists of codes may also agree under another coding, for less credit."""
    both = (first >= 0) & (second >= 0)
    people = int(both.sum())
    if people < FEWEST_PEOPLE:
        return 0
    (ours, a), (theirs, b) = (np.unique(c[both], return_inverse=True) for c in (first, second))
    counts, others = np.bincount(a), np.bincount(b)
    _, here, there = np.intersect1d(ours, theirs, True, return_indices=True)
    chance = counts[here] @ others[there] / people**2
    kappa = (np.mean(first[both] == second[both]) - chance) / max(1 - chance, 0.01)
    sizes = len(ours), len(theirs)
    if min(sizes) < 2 or max(sizes) > min(MOST_CODES, people / 10):
        return float(kappa)
    table = np.bincount(a * sizes[1] + b, minlength=sizes[0] * sizes[1]).reshape(sizes)
    # Goodman and Kruskal's lambda: how many wrong guesses of one column the other one saves.
    saved = min(
        (table.max(axis=axis).sum() - margin.max()) / (people - margin.max())
        for axis, margin in ((0, counts), (1, others))
    )
    return float(max(kappa, saved - RECODING_COST if saved > LEAST_LAMBDA else 0))
