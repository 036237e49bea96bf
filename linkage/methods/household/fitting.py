"""EM on a sample of the survey against the whole census, with one-to-one matching as the E-step."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from linkage.blocking.blocks import block
from linkage.blocking.weighing import SurveyBlocks, leftover_blocks, weigh_candidates
from linkage.core.arrays import Floats, Positions
from linkage.core.pairs import Pairs, join, merge
from linkage.core.records import Records
from linkage.core.sides import SIDES, BySide
from linkage.core.store import frozen
from linkage.core.threads import in_threads
from linkage.methods.household import estimate
from linkage.methods.household.background import draw_background
from linkage.methods.household.comparisons import Compared, Comparisons, choose_comparisons, compare
from linkage.methods.household.support import CROWD, SURE, Support, fellow_members
from linkage.methods.household.weigher import HouseholdWeigher, rivalry, sums_of
from linkage.methods.household.weights import BANDS, HOME, Parameters, evidence, log_odds, setting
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
LABELLED = 40.0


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
    """

    matches: Floats
    free: Floats
    unmatched: float
    prior: float


def fit(records: Records, spec: Spec, labels: Pairs) -> Fitted:
    comparisons = frozen(choose_comparisons(records), Comparisons)
    survey = records.sample(SAMPLE)
    labels = labels.take(np.isin(labels.survey, survey))
    background = draw_background(records, comparisons, survey)
    compared = compare(records, comparisons, background)
    weigher = HouseholdWeigher(comparisons, first_guess(records, comparisons, background, compared))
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
        for _ in range(steps):
            before = fitted
            fitted, pool = _step(records, fitted.weigher, pool, survey, whole=False)
            changes.append(change(before, fitted))
            if changes[-1] < TOLERANCE:
                break
    if len(survey) < len(records.survey):
        fitted, _ = _step(records, fitted.weigher, pool, survey, whole=True)
    return Fitted(fitted.weigher, tuple(changes), fitted.settings)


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
    shift = np.zeros((len(Support), BANDS))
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
        file, taken = records[side], settled[side]
        members[side][taken] = np.diff(file.starts)[file.household[taken]] <= CROWD
    fellows = fellow_members(records, live.take(live.weight > 2), members)
    live = live.take(live.weight > weigher.floor)
    live = merge([Pairs.of(each.census, each.survey) for each in (live, fellows, labels)])
    rest = np.flatnonzero(live.locate(background) < 0)
    pairs = join([live.having(stands_for=np.ones(len(live))), background.take(rest)])
    label = np.zeros(len(pairs), np.int8)
    label[live.locate(labels)] = np.where(labels.facts["match"], 1, -1)
    compared = compare(records, weigher.comparisons, live).followed_by(background_compared, rest)
    sums = evidence(weigher.comparisons.each, weigher.parameters, compared)
    pairs = weigher.weighed(pairs.having(label=label, near=nearness(records, pairs)), sums)
    return Pool(pairs, len(live), compared)


def _step(
    records: Records, weigher: HouseholdWeigher, pool: Pool, survey: Positions, whole: bool
) -> tuple[Fitted, Pool]:
    """One step of EM. With `whole`, the odds are made to suit the whole survey, not the sample."""
    pairs, live = pool.pairs, slice(pool.live)
    known = (LABELLED * pairs.facts["label"][live]).astype(np.float32)
    candidates = pairs.take(live)
    linked = weigher.first_links(records, candidates.having(weight=candidates.weight + known))
    pairs = weigher.supported(records, linked, pairs)
    rivals = rivalry(records, candidates, pairs.facts["own_weight"][live] + known)

    matches = np.append(rivals.probability, np.zeros(len(pairs) - pool.live))
    total, stands_for = matches.sum(), pairs.facts["stands_for"]
    census_free = np.maximum(rivals.census_free, LEAST_FREE)
    survey_free = np.maximum(rivals.survey_free, LEAST_FREE)
    if whole:
        census_free = _free_in_whole_run(records, census_free, survey, total)
    free = stands_for * census_free[pairs.census] * survey_free[pairs.survey]
    free /= np.maximum(1 - matches, LEAST_FREE)
    unmatched = [
        max(f.sum(), LEAST_UNMATCHED * len(f)) + 1 for f in (census_free, survey_free[survey])
    ]
    prior = np.log((total + 0.5) / np.prod(unmatched))
    expected = Expected(matches, free, len(survey) - total, float(prior))
    return maximise(records, weigher, replace(pool, pairs=pairs), expected)


def maximise(
    records: Records, weigher: HouseholdWeigher, pool: Pool, expected: Expected
) -> tuple[Fitted, Pool]:
    """The M-step, for a pool whose pairs have the fact `support`. Deduplication shares it."""
    pairs, parameters, matches, free = (
        pool.pairs,
        weigher.parameters,
        expected.matches,
        expected.free,
    )
    stands_for = pairs.facts["stands_for"]
    sums, level = sums_of(pairs), pairs.facts["support"]
    supports = Support.UNKNOWN, level
    wheres = [setting(parameters, sums[HOME], support) for support in supports]
    housemates = [log_odds(parameters, sums, where)[1] for where in wheres]
    others = stands_for * (1 - matches)
    # Only pairs at one address, or of linked households, say what housemates are like.
    one_home = min(-parameters.prior - 0.5, np.log(len(records.census.keys)) - 1.5)
    at_home = (level > Support.PERHAPS) | (sums[HOME] > max(1, one_home))
    strangers = others * (1 - housemates[1]) * pairs.facts["near"]
    sharers = others * housemates[1] * at_home
    # One warden among hundreds of students is not hundreds of examples.
    sharers /= np.maximum(1, np.bincount(pairs.survey, sharers) / CROWD)[pairs.survey]
    classes = [matches, strangers, sharers, others, 1 - matches]
    each = weigher.comparisons.each
    chances = estimate.estimate_chances(
        each, pool.compared, np.column_stack(classes), expected.unmatched
    )
    sharing = estimate.estimate_sharing(wheres, housemates, free)
    parameters = Parameters(chances, expected.prior, parameters.shift, sharing)

    sums = evidence(each, parameters, pool.compared)
    alone, where = (setting(parameters, sums[HOME], support) for support in supports)
    shift = estimate.estimate_shift(alone, where, matches, free)
    weigher = HouseholdWeigher(weigher.comparisons, replace(parameters, shift=shift))
    settings = np.stack([estimate.by_setting(where, amounts) for amounts in (matches, free)])
    return Fitted(weigher, (), settings), replace(pool, pairs=weigher.weighed(pairs, sums))


def _free_in_whole_run(records: Records, free: Floats, survey: Positions, matches: float) -> Floats:
    """Each census record's chance of being unmatched once the unsampled survey is linked too."""
    taken = np.bincount(records.census.household, free < 1 - SURE) > 0
    inside = taken[records.census.household]
    if cluster := records.columns.get("cluster"):
        share = np.bincount(cluster.survey[survey] + 1, minlength=len(cluster.values) + 1)
        whole = share > 0.5 * np.bincount(cluster.survey + 1, minlength=len(share))
        inside |= whole[cluster.census + 1]
    elsewhere = matches * (len(records.survey) / len(survey) - 1)
    return np.where(
        inside, free, free * max(LEAST_FREE, 1 - elsewhere / max(1, int(np.sum(~inside))))
    )


def change(before: Fitted, after: Fitted) -> float:
    """The largest change in an m, or in the number of matches as a share of it."""
    chances = zip(before.weigher.parameters.chances, after.weigher.parameters.chances, strict=True)
    old, new = before.settings[0].sum(), after.settings[0].sum()
    changes = [(b.states @ np.abs(a.match - b.match)).max() for a, b in chances]
    return float(max(abs(new - old) / (max(old, new) + FEW_MATCHES), *changes))
