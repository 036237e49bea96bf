"""EM on a sample of a file against the whole. Only the E-step differs from that of a link."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from linkage.blocking.blocks import block, refuse_if_too_many
from linkage.blocking.weighing import SurveyBlocks, weigh_candidates
from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.gathering import taken
from linkage.core.pairs import Pairs, join, merge
from linkage.core.records import Records
from linkage.core.store import frozen
from linkage.core.threads import in_threads
from linkage.deciding.cutoffs import probability_of
from linkage.duplicates import starting
from linkage.duplicates.weigher import (
    LISTED_TWICE,
    SAME_HOUSEHOLD,
    CopyWeigher,
    best_copies,
    copies_elsewhere,
    other_members,
)
from linkage.methods.household import fitting
from linkage.methods.household.background import DRAWS, Draws, draw_background
from linkage.methods.household.comparisons import Compared, Comparisons, compare
from linkage.methods.household.fitting import Expected, Fitted, Pool
from linkage.methods.household.weigher import EVIDENCE, HouseholdWeigher, sums_of
from linkage.methods.household.weights import HOME, evidence, setting
from linkage.spec import Pass

FIRST_SAMPLE = 3_000
ENOUGH_MATCHES = 12_000  # More would hardly change the estimates.
USUAL_COPIES = 0.05  # Copies for each record, before fitting.
USUAL_SAME_FILE = -3.0  # Before fitting, a file is taken to repeat people far less than two do.


class Effort(NamedTuple):
    """For each round of the fit, the most EM steps and the widest leftover pass that it takes.

    A pass's width is its pairs for each record. The first round has FIRST_SAMPLE records, and
    what it finds sizes the next. `draws` are those of the background.
    """

    steps: tuple[int, ...]
    widest: tuple[float, ...]
    draws: Draws


FULL = Effort((3, 40), (0, 25), DRAWS)
THRIFTY = Effort((3,), (4,), Draws(8_000, 1_500, 2_500, 3_000))
"""For a link's file with few copies, where there is little to learn beyond their rate."""


@dataclass(frozen=True)
class Learnt:
    """A fit, and for each pass the pairs that it gives and the matches that it adds, per record."""

    weigher: CopyWeigher
    fitted: Fitted
    pairs: Floats
    matches: Floats


def fit(
    itself: Records,
    files: Ints,
    passes: tuple[Pass, ...],
    copies: float,
    effort: Effort,
    in_link: bool,
) -> Learnt:
    """Fit the model. `files` has each record's file, and `copies` is from `plain_copies`."""
    comparisons = frozen(starting.comparisons_within(itself, copies), Comparisons)
    sample = first = itself.sample(FIRST_SAMPLE)
    background = draw_background(itself, comparisons, first, effort.draws)
    same = (background.census == background.survey) | starting.plainly_one(itself, background)
    background = background.take(~same)
    compared = compare(itself, comparisons, background)
    guess = fitting.first_guess(itself, comparisons, background, compared)
    shift = guess.shift.copy()
    shift[SAME_HOUSEHOLD] = np.log1p(copies / LISTED_TWICE) * (not files[-1])
    prior = np.log((USUAL_COPIES + 2 * copies) / len(files))
    household = HouseholdWeigher(comparisons, replace(guess, prior=float(prior), shift=shift))
    weigher = CopyWeigher(
        household, files, len(files), USUAL_SAME_FILE * bool(files[-1]), in_link=in_link
    )

    changes: list[float] = []
    fitted = None
    for steps, widest in zip(effort.steps, effort.widest, strict=True):
        live, pairs = _candidates(itself, weigher, passes, sample, widest)
        scaled = background.facts["stands_for"] * len(sample) / len(first)
        pool = _pool(itself, weigher, live, sample, background.having(stands_for=scaled), compared)
        for _ in range(steps):
            before = fitted
            weigher, fitted, pool, matches = _step(itself, weigher, pool, len(sample))
            changes.append(fitting.change(before, fitted) if before else 1.0)
            if changes[-1] < fitting.TOLERANCE:
                break
        yields = np.bincount(pool.pairs.found_by + 1, matches, len(passes) + 1)[1:] / len(sample)
        if not widest:
            wanted = ENOUGH_MATCHES * len(sample) / (matches.sum() + 1)
            sample = itself.sample(int(np.clip(wanted, FIRST_SAMPLE, fitting.SAMPLE)))
    assert fitted
    return Learnt(weigher, msgspec.structs.replace(fitted, changes=tuple(changes)), pairs, yields)


def _candidates(
    itself: Records,
    weigher: CopyWeigher,
    passes: tuple[Pass, ...],
    sample: Positions,
    widest: float,
) -> tuple[Pairs, Floats]:
    """The sample's hopeful pairs, and each pass's pairs for each record."""
    passes = tuple(each for each in passes if widest or not each.leftover)
    blocks = in_threads(lambda each: block(itself, each.keys, survey=sample), passes)
    sizes = np.array([each.pairs / len(sample) for each in blocks])
    for each, found, size in zip(passes, blocks, sizes, strict=True):
        if each.leftover and size > widest:
            found.size[:] = 0
        refuse_if_too_many(itself, each, found)
    parts = [SurveyBlocks(sample, blocks).part(number, 2) for number in range(2)]
    pairs = join(in_threads(lambda part: weigh_candidates(itself, weigher, part).pairs, parts))
    return pairs.take(pairs.census != pairs.survey), sizes


def _pool(
    itself: Records,
    weigher: CopyWeigher,
    live: Pairs,
    sample: Positions,
    background: Pairs,
    background_compared: Compared,
) -> Pool:
    """The pairs for EM: candidates, housemates and linked households, then the background."""
    links = merge([Pairs.of(sample, sample), _bare(live.take(live.weight > 2))])
    fellows = other_members(itself, links, np.ones(len(itself.census), bool))
    live = merge([_bare(live), fellows])
    rest = np.flatnonzero(live.locate(background) < 0)
    pairs = join([live.having(stands_for=np.ones(len(live))), background.take(rest)])
    household = weigher.household
    compared = compare(itself, household.comparisons, live).followed_by(background_compared, rest)
    sums = evidence(household.comparisons.each, household.parameters, compared)
    pairs = household.weighed(pairs.having(near=fitting.nearness(itself, pairs)), sums)
    return Pool(pairs, len(live), compared)


def _bare(pairs: Pairs) -> Pairs:
    return replace(pairs, facts={})


def _step(
    itself: Records, weigher: CopyWeigher, pool: Pool, sampled: int
) -> tuple[CopyWeigher, Fitted, Pool, Floats]:
    """One step of EM, and the probabilities that it took the pool's pairs to have."""
    pairs = weigher.with_file(pool.pairs)
    pairs = weigher.supported(itself, copies_elsewhere(itself, pairs.take(slice(pool.live))), pairs)
    level, one_file = pairs.facts["support"], weigher.one_file(pairs)
    weight = _given_best_copies(itself, weigher, pairs)
    matches = probability_of(weight.astype(float))
    shrink = weight - pairs.facts["own_weight"] + weigher.offset(itself, pairs, level, one_file)
    drawn = pairs.facts["stands_for"]
    free = drawn * (1 - matches) * np.exp(shrink)
    # The background stands for non-matches only. Its few matches would each count for thousands.
    candidate = np.arange(len(pairs)) < pool.live
    pairs = pairs.having(stands_for=np.where(candidate, drawn, drawn * (1 - matches) + 1e-9))
    matches *= candidate

    copied = np.bincount(pairs.survey, matches).clip(max=1).sum()
    prior = np.log((matches.sum() + 0.5) / sampled / len(itself.census))
    expected = Expected(matches, free, sampled - copied, float(prior))
    fitted, pool = fitting.maximise(itself, weigher.household, replace(pool, pairs=pairs), expected)
    pool = replace(pool, pairs=pool.pairs.having(stands_for=drawn))
    fitted, pool = _with_housemates_held(itself, fitted, pool)
    weigher = replace(weigher, household=fitted.weigher, copied=float(copied / sampled))
    if weigher.files[-1]:
        weigher = _with_same_file(weigher, pool.pairs, expected, one_file)
    return weigher, fitted, pool, matches


def _with_housemates_held(itself: Records, fitted: Fitted, pool: Pool) -> tuple[Fitted, Pool]:
    weigher, before = fitted.weigher, fitted.weigher.parameters.chances
    each = weigher.comparisons.each
    chances = tuple(map(partial(starting.as_different_people, itself), each, before))
    if all(new is old for new, old in zip(chances, before, strict=True)):
        return fitted, pool
    weigher = replace(weigher, parameters=replace(weigher.parameters, chances=chances))
    pairs = weigher.weighed(pool.pairs, evidence(each, weigher.parameters, pool.compared))
    return msgspec.structs.replace(fitted, weigher=weigher), replace(pool, pairs=pairs)


def _given_best_copies(itself: Records, weigher: CopyWeigher, pairs: Pairs) -> Floats:
    """The log odds, allowing that a record's second copy is also a copy of its first.

    Without this, both twins of one household would pass for copies of one twin in another.
    """
    own, level = pairs.facts["own_weight"], pairs.facts["support"]
    best, odds = best_copies(len(itself.census), pairs, own, 0)
    pairs = replace(pairs, facts={name: pairs.facts[name] for name in EVIDENCE})
    weight, household = own.copy(), itself.census.household
    for end, other in ((pairs.census, pairs.survey), (pairs.survey, pairs.census)):
        copy = taken(best, end)
        chosen = np.flatnonzero((copy >= 0) & (copy != other))
        some, first, second = pairs.take(chosen), copy[chosen], other[chosen]
        as_group = np.where(household[first] == household[second], SAME_HOUSEHOLD, level[chosen])
        one_file = weigher.one_file(some) | (weigher.files[first] == weigher.files[second])
        beside = np.minimum(weigher.odds(itself, some, as_group, one_file), own[chosen])
        held = odds[end[chosen]]
        either = np.logaddexp(own[chosen], held + beside) - np.logaddexp(0, held)
        weight[chosen] = np.minimum(weight[chosen], either)
    return weight


def _with_same_file(
    weigher: CopyWeigher, pairs: Pairs, expected: Expected, one_file: Flags
) -> CopyWeigher:
    """Move `same_file` by how far the matches within files exceed the model's, beside the rest."""
    parameters, level = weigher.household.parameters, pairs.facts["support"]
    where = setting(parameters, sums_of(pairs)[HOME], level)
    foreseen = expected.free * np.exp(where.base + parameters.shift.take(where.cell))
    within, across = (
        np.log((expected.matches[kind].sum() + 0.5) / (foreseen[kind].sum() + 0.5))
        for kind in (one_file & (level != SAME_HOUSEHOLD), ~one_file)
    )
    return replace(weigher, same_file=float(weigher.same_file + within - across))
