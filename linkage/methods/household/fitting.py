"""EM on a sample of the survey against the whole census, with one-to-one matching as the E-step."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from linkage.blocking.blocks import block
from linkage.blocking.weighing import SurveyBlocks, leftover_blocks, weigh_candidates
from linkage.core.arrays import Floats
from linkage.core.pairs import Pairs, join, merge
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide
from linkage.core.store import frozen
from linkage.core.threads import in_threads
from linkage.deciding.cutoffs import probability_of
from linkage.methods.household import estimate
from linkage.methods.household.background import DRAWS, Draws, draw_background
from linkage.methods.household.comparisons import Compared, Comparisons, choose_comparisons, compare
from linkage.methods.household.estimate import Judged
from linkage.methods.household.overlap import estimate_leanings, pair_leaning
from linkage.methods.household.support import CROWD, SURE, Support, fellow_members
from linkage.methods.household.weigher import HouseholdWeigher, given, rivalry, sums_of
from linkage.methods.household.weights import BANDS, HOME, Parameters, log_odds, setting
from linkage.spec import Spec

SAMPLE = 25_000
ROUNDS = (3, 40)
"""The most EM steps on the ordinary passes' pairs, and then on all pairs."""
TOLERANCE = 0.0002
FEW_MATCHES = 30
LEAST_FREE = 0.0005
"""Even a surely matched record counts as this much unmatched, which keeps all odds finite."""
LEAST_UNMATCHED = 0.1
"""Keeps the prior low enough for homes to count where nearly everyone has a match."""
WEIGHING_PARTS = 2
TOGETHER, TOGETHER_IN_HOUSEHOLDS = (0.0, 0.0, 1.0, 2.5), (0.0, 0.0, 0.0, 0.75)
"""The log odds regained by none, one, two and more disagreements, since errors come together, as
when a neighbour answered. In households, several disagreements also mark a relative."""
HOUSEHOLD_SIZE = 1.5
"""Files have households if theirs are this large on average. Smaller ones are mostly chance."""
RECORDS_PER_BACKGROUND = 6_000
"""Files without households get the usual background again for each so many sampled records."""
MOST_UNSEEN = 0.001
"""The largest share of the matches that one pair of the background may stand for."""


class Fitted(msgspec.Struct, frozen=True):
    """A fitted weigher, and the largest change in any chance at each step of EM.

    `settings` is (2, supports, bands): the matches, and the pairs of unmatched records, in each.
    """

    weigher: HouseholdWeigher = msgspec.field(name="scale")
    changes: tuple[float, ...]
    settings: Floats


@dataclass(frozen=True)
class Pool:
    """The pairs of the fit: `live` candidates first, then the background.

    Besides their evidence, the pairs have the facts `stands_for`, `near` and `label`, which is
    1 for a known match, -1 for a known non-match and otherwise 0.
    """

    pairs: Pairs
    live: int
    compared: Compared


@dataclass(frozen=True)
class Expected:
    """An E-step's outcome. The arrays have a cell for each pair of the pool.

    `matches` is each pair's probability, and `free` the pairs of unmatched records that it stands
    for. `unmatched` counts the sampled records with no match, and `prior` is the new prior.
    With the pairs' own log `odds`, m leans on the matches that are clear.
    """

    matches: Floats
    free: Floats
    unmatched: float
    prior: float
    odds: Floats | None = None


def fit(records: Records, spec: Spec, labels: Pairs) -> Fitted:
    comparisons = frozen(choose_comparisons(records), Comparisons)
    counts = _sample(records, labels)
    survey = np.flatnonzero(counts).astype(np.int32)
    background = draw_background(records, comparisons, survey, _draws(records, len(survey)))
    compared = compare(records, comparisons, background)
    together = () if _has_households(records) else TOGETHER
    guess = first_guess(records, comparisons, background, compared)
    weigher = HouseholdWeigher(comparisons, replace(guess, together=together))
    ordinary = [each.keys for each in spec.passes if not each.leftover]
    blocked = SurveyBlocks(
        survey, in_threads(lambda keys: block(records, keys, survey=survey), ordinary)
    )

    changes: list[float] = []
    fitted = Fitted(weigher, (), np.zeros((2, len(Support), BANDS)))
    for wide, steps in enumerate(ROUNDS):
        live = _candidates(records, fitted.weigher, blocked)
        if wide:
            settled = live.take(fitted.weigher.settled(live))
            leftovers = leftover_blocks(records, spec.passes, settled, survey)
            live = merge([live, _candidates(records, fitted.weigher, leftovers)])
        pool = _pool(records, fitted.weigher, live, labels, background, compared)
        stands_for = pool.pairs.facts["stands_for"] * counts[pool.pairs.survey]
        pool = replace(pool, pairs=pool.pairs.having(stands_for=stands_for))
        for _ in range(steps):
            before = fitted
            fitted, pool = _step(records, fitted.weigher, pool, counts, whole=False)
            changes.append(change(before, fitted))
            if changes[-1] < TOLERANCE:
                break
    if counts.min() < 1:
        fitted, _ = _step(records, fitted.weigher, pool, counts, whole=True)
    # In households EM must not see the allowance, or it drifts towards relatives.
    parameters = replace(fitted.weigher.parameters, together=together or TOGETHER_IN_HOUSEHOLDS)
    return Fitted(replace(fitted.weigher, parameters=parameters), tuple(changes), fitted.settings)


def _has_households(records: Records) -> bool:
    """Whether either file has housemates, who can vouch for a pair or be mistaken for one."""
    return any(len(records[s]) >= HOUSEHOLD_SIZE * len(records[s].keys) for s in SIDES)


def _draws(records: Records, sampled: int) -> Draws:
    """With no household to vouch for a pair, chance errors in u would sway many links."""
    times = 1 if _has_households(records) else max(1, sampled // RECORDS_PER_BACKGROUND)
    return Draws(DRAWS.broad * times, DRAWS.field * times, DRAWS.home, DRAWS.near * times)


def _sample(records: Records, labels: Pairs) -> Floats:
    """What each survey record counts for in the fit: 1 in the sample, and 0 outside it.

    Every household with a label is added. Labelled pairs are mostly the doubtful ones, so each
    such household counts for the share of the survey that was sampled, as it would on average.
    """
    counts, household = np.zeros(len(records.survey)), records.survey.household
    counts[records.sample(SAMPLE)] = 1
    counts[np.isin(household, household[labels.survey])] = counts.mean()
    return counts


def _candidates(records: Records, weigher: HouseholdWeigher, blocked: SurveyBlocks) -> Pairs:
    parts = [blocked.part(number, WEIGHING_PARTS) for number in range(WEIGHING_PARTS)]
    return join(in_threads(lambda part: weigh_candidates(records, weigher, part).pairs, parts))


def first_guess(
    records: Records, comparisons: Comparisons, background: Pairs, compared: Compared
) -> Parameters:
    """Starting parameters: the usual m, and u as if no pair were a match."""
    stands_for = background.facts["stands_for"]
    nothing, near = np.zeros(len(background)), nearness(records, background)
    classes = np.column_stack([nothing, stands_for * near, nothing, stands_for, nothing + 1])
    chances = estimate.estimate_chances(comparisons.each, compared, classes)
    prior = -np.log(max(len(records.census), len(records.survey))) + 1.5
    shift = estimate.with_support_in_order(np.zeros((len(Support), BANDS)))
    return Parameters(chances, float(prior), shift, estimate.usual_sharing())


def nearness(records: Records, pairs: Pairs) -> Floats:
    """How much each pair counts towards strangers' u: fully only within one cluster."""
    if (cluster := records.columns.get("cluster")) is None:
        return np.ones(len(pairs))
    same = cluster.census[pairs.census] == cluster.survey[pairs.survey]
    return np.where(same, 1, 1 / len(cluster.values) ** 2)


def _pool(
    records: Records,
    weigher: HouseholdWeigher,
    live: Pairs,
    labels: Pairs,
    background: Pairs,
    background_compared: Compared,
) -> Pool:
    """The pairs for EM: candidates and fellow members, then the background for all others."""
    settled = live.take(weigher.settled(live))
    members = BySide.of(lambda side: np.ones(len(records[side]), bool))
    for side in SIDES:
        starts, household = records[side].starts, records[side].household[settled[side]]
        members[side][settled[side]] = starts[household + 1] - starts[household] <= CROWD
    fellows = fellow_members(records, live.take(live.weight > 2), members)
    live = live.take(live.weight > weigher.floor)
    live = merge([Pairs.of(each.census, each.survey) for each in (live, fellows, labels)])
    rest = np.flatnonzero(live.locate(background) < 0)
    pairs = join([live.having(stands_for=np.ones(len(live))), background.take(rest)])
    label = np.zeros(len(pairs), np.int8)
    label[live.locate(labels)] = np.where(labels.facts["match"], 1, -1)
    compared = compare(records, weigher.comparisons, live).followed_by(background_compared, rest)
    sums = weigher.evidence(records, pairs, compared)
    pairs = weigher.weighed(pairs.having(label=label, near=nearness(records, pairs)), sums)
    return Pool(pairs, len(live), compared)


def _step(
    records: Records, weigher: HouseholdWeigher, pool: Pool, counts: Floats, whole: bool
) -> tuple[Fitted, Pool]:
    """One step of EM. With `whole`, the odds are made to suit the whole survey, not the sample."""
    pairs, live = pool.pairs, slice(pool.live)
    known = pairs.facts["label"][live]
    candidates = pairs.take(live)
    linked = weigher.first_links(records, candidates.having(weight=given(known, candidates.weight)))
    pairs = weigher.supported(records, linked, pairs)
    rivals = rivalry(records, candidates, given(known, pairs.facts["own_weight"][live]))

    matches = np.append(rivals.probability, np.zeros(len(pairs) - pool.live))
    alone = not _has_households(records)
    stands_for, leanings = pairs.facts["stands_for"], weigher.parameters.leanings
    census_free = np.maximum(rivals.census_free, LEAST_FREE)
    survey_free = np.maximum(rivals.survey_free, LEAST_FREE)
    if whole:
        census_free = _free_in_whole_run(records, census_free, counts, matches, stands_for)
    elif alone:
        names = [each.name for each in weigher.comparisons.each if not each.home]
        everyone = np.ones(len(census_free))
        leanings = (
            estimate_leanings(records, "census", names, leanings[0], everyone, census_free),
            estimate_leanings(records, "survey", names, leanings[1], counts, survey_free),
        )
    free = stands_for * census_free[pairs.census] * survey_free[pairs.survey]
    free /= np.maximum(1 - matches, LEAST_FREE)
    if alone:
        # Matches that the passes missed, or that weigh too little to keep, still belong in m.
        rest, found = slice(pool.live, None), np.sum(matches * stands_for)
        unseen = free[rest] * probability_of(pairs.facts["own_weight"][rest])
        matches[rest] = np.minimum(unseen, MOST_UNSEEN * found) / stands_for[rest]
    total, sampled = np.sum(matches * stands_for), counts.sum()
    unmatched = [
        max(census_free.sum(), LEAST_UNMATCHED * len(census_free)) + 1,
        max(float(np.sum(survey_free * counts)), LEAST_UNMATCHED * sampled) + 1,
    ]
    prior = np.log((total + 0.5) / np.prod(unmatched))
    odds = pairs.facts["own_weight"] if alone else None
    expected = Expected(matches, free, sampled - total, float(prior), odds)
    weigher = replace(weigher, parameters=replace(weigher.parameters, leanings=leanings))
    return maximise(records, weigher, replace(pool, pairs=pairs), expected)


def maximise(
    records: Records, weigher: HouseholdWeigher, pool: Pool, expected: Expected
) -> tuple[Fitted, Pool]:
    """The M-step, for a pool whose pairs have the fact `support`. Deduplication shares it."""
    pairs, parameters = pool.pairs, weigher.parameters
    # Non-matches count as far as their records could be matches, so a leaning is not used twice.
    leans = any(parameters.leanings)
    leaning = np.exp(pair_leaning(records, parameters.leanings, pairs)) if leans else 1.0
    matches, free = expected.matches * pairs.facts["stands_for"], expected.free * leaning
    sums, level = sums_of(pairs), pairs.facts["support"]
    supports = Support.UNKNOWN, level
    wheres = [setting(parameters, sums[HOME], support) for support in supports]
    housemates = [log_odds(parameters, sums, where)[1] for where in wheres]
    others = (pairs.facts["stands_for"] - matches) * leaning
    # Only pairs at one address, or of linked households, say what housemates are like.
    one_home = min(-parameters.prior - 0.5, np.log(len(records.census.keys)) - 1.5)
    at_home = (level > Support.PERHAPS) | (sums[HOME] > max(1, one_home))
    strangers = others * (1 - housemates[1]) * pairs.facts["near"]
    sharers = others * housemates[1] * at_home
    # One warden among hundreds of students is not hundreds of examples.
    sharers /= np.maximum(1, np.bincount(pairs.survey, sharers) / CROWD)[pairs.survey]
    classes = [matches, strangers, sharers, others, 1 - expected.matches]
    each = weigher.comparisons.each
    judged = None if expected.odds is None else Judged(parameters, expected.odds, housemates[1])
    chances = estimate.estimate_chances(
        each, pool.compared, np.column_stack(classes), expected.unmatched, judged
    )
    sharing = estimate.estimate_sharing(wheres, housemates, free)
    parameters = replace(parameters, chances=chances, prior=expected.prior, sharing=sharing)

    sums = replace(weigher, parameters=parameters).evidence(records, pairs, pool.compared)
    alone, where = (setting(parameters, sums[HOME], support) for support in supports)
    shift = estimate.estimate_shift(alone, where, matches, free)
    weigher = HouseholdWeigher(weigher.comparisons, replace(parameters, shift=shift))
    settings = np.stack([estimate.by_setting(where, amounts) for amounts in (matches, free)])
    return Fitted(weigher, (), settings), replace(pool, pairs=weigher.weighed(pairs, sums))


def _free_in_whole_run(
    records: Records, free: Floats, counts: Floats, matches: Floats, stands_for: Floats
) -> Floats:
    """Each census record's chance of being unmatched once the unsampled survey is linked too."""
    taken = np.bincount(records.census.household, free < 1 - SURE) > 0
    inside = taken[records.census.household]
    if cluster := records.columns.get("cluster"):
        share = np.bincount(cluster.survey[counts == 1] + 1, minlength=len(cluster.values) + 1)
        whole = share > 0.5 * np.bincount(cluster.survey + 1, minlength=len(share))
        inside |= whole[cluster.census + 1]
    elsewhere = max(0, matches @ stands_for / counts.mean() - matches.sum())
    return np.where(
        inside, free, free * max(LEAST_FREE, 1 - elsewhere / max(1, int(np.sum(~inside))))
    )


def change(before: Fitted, after: Fitted) -> float:
    """The largest change in an m, or in the number of matches as a share of it."""
    chances = zip(before.weigher.parameters.chances, after.weigher.parameters.chances, strict=True)
    old, new = before.settings[0].sum(), after.settings[0].sum()
    changes = [(b.states @ np.abs(a.match - b.match)).max() for a, b in chances]
    return float(max(abs(new - old) / (max(old, new) + FEW_MATCHES), *changes))
