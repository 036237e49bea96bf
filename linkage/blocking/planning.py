"""Choosing blocking passes that reach the most matches within a budget of pairs.

A pair's *pattern* has one bit for each key that it agrees on. A pass is a pattern too, and
reaches the pairs that have all its bits. Random pairs say what each pass costs, and a few
thousand likely matches say what it gains.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from linkage.blocking.blocks import block, candidates
from linkage.blocking.keys import EITHER_ORDER, available, key_values
from linkage.blocking.search import BOTH_NAMES, agreement, column_of, fact_of
from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.core.sides import SIDES
from linkage.core.threads import in_threads
from linkage.spec import Pass

MOST_KEYS = 15  # Each key doubles the table of patterns. With EITHER_ORDER, they fill 16 bits.
MOST_KEYS_IN_A_PASS = 4  # Each key is one more way for a slip to lose a match.
SEED_RECORDS = 2_500  # Enough to show how matches disagree, and quick to pair.
SEEDS_TRUE = 0.95  # Seeds are judged roughly, so not all are matches.
PRIOR_SEEDS = 20  # The usual agreement counts as this many seeds, so that a few mislead little.
USUAL_PART = 0.15  # It always keeps this part, since seeds agree better than matches at large.
MOVERS, UNSEEN_MOVERS = 0.3, 0.004  # Matches taken to have moved: before any seeds, and beyond.
EXCHANGED_NAMES = 0.01  # Of the matches whose names disagree, those that agree crosswise.
LEAST_LEFT = 0.05  # However well the files match, this share is budgeted as left over.
KEY_PENALTY = 0.001  # Of two passes that are worth the same, the one with fewer keys wins.
PREFERRED = (
    *("cluster", "first_name:soundex", "first_name:initial", "last_name:soundex"),
    *("last_name:last_word", "last_name:census_other", "last_name:survey_other"),
    *("last_name:initial", "birth_date", "birth_date:year", "birth_date:month_day"),
    *("house_number", "street:soundex", "box", "phone", "postcode", "age"),
)
Keys = tuple[str, ...]


class Budget(NamedTuple):
    """The most pairs and passes to take, and the least share of the matches that a pass adds."""

    pairs_per_record: float
    pairs_always_allowed: int
    passes: int
    least_gain: float

    def pairs(self, size: int) -> float:
        return max(self.pairs_per_record * size, self.pairs_always_allowed)


ORDINARY = Budget(2.5, 100_000, 5, 0.004)  # Every record takes these, so they set the run's time.
TRIAL = Budget(2.5, 100_000, 6, 0.002)  # These rest on a guess, so they spread a little wider.
LEFTOVER = Budget(1.5, 250_000, 5, 0.00002)  # Few records take these, so small gains pay.
MENDING = Budget(4, 500_000, 5, 0.03)  # The gain is a share of the matches that were lost.


def choose_passes(records: Records) -> tuple[Pass, ...]:
    """The ordinary passes and then the leftover ones, chosen by a trial on a sample."""
    keys = _planning_keys(records)
    size = len(records.census) + len(records.survey)
    cost = _random_patterns(records, keys)
    guess = _likely_patterns(records, keys, np.empty(0, int))
    trial = _cover(keys, guess, cost.copy(), TRIAL.pairs(size), TRIAL)
    seeds = _seeds(records, keys, trial, cost)
    matches = _likely_patterns(records, keys, seeds)
    ordinary = _cover(keys, matches, cost, ORDINARY.pairs(size), ORDINARY)
    matched = SEEDS_TRUE * len(seeds) * max(1, len(records.survey) / SEED_RECORDS)
    wider = _cover(keys, matches, cost, _leftover_pairs(records, matched, LEFTOVER), LEFTOVER)
    if not ordinary + wider:
        return (Pass(tuple(keys)),)
    return (*map(Pass, ordinary), *(Pass(each, leftover=bool(ordinary)) for each in wider))


def usual_passes(sample: Records, size: int, budgets: Sequence[Budget]) -> Iterator[list[Keys]]:
    """For each budget in turn, further passes for matches that agree as usual, with no trial.

    The two sides of `sample` are drawn at random from a file of `size` records.
    """
    keys = _planning_keys(sample)
    cost = _random_patterns(sample, keys, max(len(sample.census), len(sample.survey)))
    cost *= size / len(sample.census) * size / len(sample.survey)
    guess = _likely_patterns(sample, keys, np.empty(0, int))
    return (_cover(keys, guess, cost, budget.pairs(size), budget) for budget in budgets)


def passes_to_reach(
    records: Records, lost: Pairs, passes: Sequence[Pass], matched: float
) -> tuple[Pass, ...]:
    """Leftover passes for matches like `lost`, once `passes` have found `matched` others."""
    keys = _planning_keys(records)
    seen = np.sum([agreement(records, key, lost) << bit for bit, key in enumerate(keys)], axis=0)
    matches, cost = _likely_patterns(records, keys, seen), _random_patterns(records, keys)
    patterns = np.arange(len(cost))
    for each in passes:
        bits = sum(1 << keys.index(key) for key in each.keys)
        matches[patterns & bits == bits] = cost[patterns & bits == bits] = 0
    pairs = _leftover_pairs(records, matched, MENDING)
    wider = _cover(keys, matches / matches.sum(), cost, pairs, MENDING)
    return tuple(Pass(each, leftover=True) for each in wider)


def _leftover_pairs(records: Records, matched: float, budget: Budget) -> float:
    """The budget as pairs of the whole files: the fewer are left over, the wider a pass can be."""
    left = np.prod([max(LEAST_LEFT, 1 - matched / len(records[side])) for side in SIDES])
    return float(budget.pairs(len(records.census) + len(records.survey)) / left)


def _planning_keys(records: Records) -> list[str]:
    """The most useful keys; those of one column stand together, and EITHER_ORDER last."""
    offered = available(records)
    census, survey = (_spread_over(len(records[side]), SEED_RECORDS) for side in SIDES)

    def ever_filled(key: str) -> bool:
        """A column may lack a part, as dates that are only years do."""
        sides = key_values(records, key, census, survey)
        return key in records.columns or all((codes >= 0).any() for codes in sides)

    first = [key for key in PREFERRED if key in offered and ever_filled(key)]
    taken = {key.partition(":")[0] for key in first}
    others = sorted(
        records.columns.keys() - taken - {"suffix", "unit", "route"}
        or records.columns.keys() - taken,
        key=lambda name: (name != "sex", -_variety(records.columns[name].survey), name),
    )
    banded = ["age:band"] if "age" in offered and "birth_date" not in offered else []
    keys = (first + banded + others)[:MOST_KEYS]
    return keys + [EITHER_ORDER] * (EITHER_ORDER in offered)


def _variety(codes: Ints) -> int:
    return len(np.unique(codes[:: len(codes) // SEED_RECORDS + 1]))


def _spread_over(size: int, count: int) -> Positions:
    return np.linspace(0, size - 1, min(size, count)).astype(np.int32)


def _random_patterns(records: Records, keys: list[str], count: int = 0) -> Floats:
    """(patterns,) about how many of all possible pairs have each pattern."""
    sizes = len(records.census), len(records.survey)
    count = count or int(np.clip(max(sizes) / 100, 1_500, 6_000))
    # Evenly spread samples of two like files would hold the same people, and so too many matches.
    random = np.random.default_rng(0)
    census, survey = (np.sort(random.choice(n, min(n, count), replace=False)) for n in sizes)
    codes = zip(*(key_values(records, key, census, survey) for key in keys), strict=True)
    ours, theirs = (np.array(side, np.int32) for side in codes)
    halves = np.array_split(theirs, 2, axis=1)
    counts = np.add(*in_threads(lambda half: _count_patterns(ours, half.copy()), halves))
    return counts * (sizes[0] / len(census) * sizes[1] / len(survey))


@njit(cache=True, nogil=True)
def _count_patterns(census: Ints, survey: Ints) -> Ints:
    counts = np.zeros(1 << len(census), np.uint32)
    for record in range(survey.shape[1]):
        patterns = np.zeros(census.shape[1], np.uint16)
        for bit in range(len(census)):
            code, flag, codes = survey[bit, record], np.uint16(1 << bit), census[bit]
            if code >= 0:
                for other in range(len(patterns)):
                    patterns[other] |= flag if codes[other] == code else np.uint16(0)
        for pattern in patterns:
            counts[pattern] += np.uint32(1)
    return counts


def _seeds(records: Records, keys: list[str], passes: list[Keys], cost: Floats) -> Ints:
    """The patterns of some likely matches, judged roughly by the rarity of what they agree on."""
    survey = _spread_over(len(records.survey), SEED_RECORDS)
    blocks = in_threads(lambda each: block(records, each, survey=survey), passes)
    pairs = join(list(candidates(blocks, survey, len(records.census))))
    patterns, score = np.zeros(len(pairs), np.int32), np.zeros(len(pairs))
    chance = (_reach(cost) + 1) / (cost.sum() + 1)
    facts = [fact_of(records, key) for key in keys]
    for fact in dict.fromkeys(facts):
        best = np.full(len(pairs), -1.0)
        for bit in np.flatnonzero(np.array(facts) == fact).tolist():
            agrees = agreement(records, keys[bit], pairs)
            patterns |= agrees.astype(np.int32) << bit
            worth = 1.0 if keys[bit] == EITHER_ORDER else -np.log(chance[1 << bit])
            best = np.where(agrees, np.maximum(best, worth), best)
        score += best
    order = np.lexsort((-score, pairs.survey))
    best_pairs = order[np.diff(pairs.survey[order], prepend=-1) != 0]
    return patterns[best_pairs[score[best_pairs] > np.log(len(records.census))]]


def _likely_patterns(records: Records, keys: list[str], seeds: Ints) -> Floats:
    """(patterns,) each pattern's share of the matches.

    Half comes from the seeds as they are. Half treats columns as independent and a little
    worse, and has some people move, to stand for the matches that no trial pass reached.
    """
    shares, low, total = np.ones(1), 0, len(seeds) + PRIOR_SEEDS
    census, survey = (_spread_over(len(records[side]), SEED_RECORDS) for side in SIDES)
    for _, group in groupby(keys, column_of):
        together = list(group)
        if together == [EITHER_ORDER]:
            both = sum(1 << keys.index(f"{part}_name:soundex") for part in ("first", "last"))
            implied = np.arange(len(shares)) & both == both
            crosswise = np.where(implied, 1, EXCHANGED_NAMES)
            shares = np.append(shares * (1 - crosswise), shares * crosswise)
            continue
        codes = key_values(records, together[0], census, survey)
        filled = np.prod([np.mean(side >= 0) for side in codes])
        # Usually 70% of filled values agree on all of a column's keys, and 10% on its last alone.
        usual = np.zeros(1 << len(together))
        np.add.at(usual, [0, len(usual) // 2, -1], [1 - 0.8 * filled, 0.1 * filled, 0.7 * filled])
        seen = np.bincount(seeds >> low & len(usual) - 1, minlength=len(usual))
        share = (1 - USUAL_PART) * (seen + PRIOR_SEEDS * usual) / total + USUAL_PART * usual
        shares, low = np.outer(share, shares).ravel(), low + len(together)
    home = sum(1 << bit for bit, key in enumerate(keys) if fact_of(records, key) == "home")
    movers = np.bincount(np.arange(len(shares)) & ~home, shares, len(shares))
    shares += (movers - shares) * (UNSEEN_MOVERS if len(seeds) else MOVERS)
    return (shares * total + np.bincount(seeds, minlength=len(shares))) / (total + len(seeds))


def _reach(amounts: Floats) -> Floats:
    """For each pass, the total over the patterns that it reaches."""
    totals = amounts.copy()
    _add_supersets(totals)
    return totals


@njit(cache=True, nogil=True)
def _add_supersets(totals: Floats) -> None:
    bit = 1
    while bit < len(totals):
        for base in range(0, len(totals), 2 * bit):
            for pattern in range(base, base + bit):
                totals[pattern] += totals[pattern + bit]
        bit *= 2


def _allowed(keys: list[str]) -> Flags:
    """Which patterns may be passes. A key on one name would defeat a key on both in any order."""
    patterns = np.arange(1 << len(keys))
    one, both = (
        patterns & sum(1 << bit for bit, key in enumerate(keys) if column_of(key) in columns) > 0
        for columns in (("first_name", "middle_name", "last_name"), (BOTH_NAMES,))
    )
    return (np.bitwise_count(patterns) <= MOST_KEYS_IN_A_PASS) & (patterns > 0) & ~(one & both)


def _cover(
    keys: list[str], matches: Floats, cost: Floats, pairs: float, budget: Budget
) -> list[Keys]:
    """Greedily choose passes by gain for cost, zeroing what they reach in `matches` and `cost`."""
    patterns, allowed = np.arange(len(cost)), _allowed(keys)
    plainness = 1 - KEY_PENALTY * np.bitwise_count(patterns)
    chosen: list[Keys] = []
    for still in range(budget.passes, 0, -1):
        gain, price = _reach(matches), _reach(cost)
        # Each pass also uses up one of a few turns, which is worth its share of the budget.
        worth = np.where(allowed & (price <= pairs) & (gain > budget.least_gain), gain, 0) / (
            price + 2 * pairs / still + 1
        )
        best = int((worth * plainness).argmax())
        if not worth[best]:
            break
        chosen.append(tuple(key for bit, key in enumerate(keys) if best >> bit & 1))
        pairs -= price[best]
        matches[patterns & best == best] = cost[patterns & best == best] = 0
    return chosen
