"""The probe: a sample's matches, sought in the whole census, to measure what the passes lose."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from linkage.blocking import planning
from linkage.blocking.blocks import block, block_keys
from linkage.blocking.search import search
from linkage.blocking.weighing import SurveyBlocks, weigh_candidates
from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.hashes import scramble
from linkage.core.pairs import Pairs, merge
from linkage.core.records import Records
from linkage.core.threads import in_threads
from linkage.methods.model import Model, model_class
from linkage.rules.rulings import Rulebook
from linkage.spec import MOST_PASSES, MethodName, Pass, Spec

REFEREE: MethodName = "household"
"""The method that judges what turns up: its weights are log odds, whatever the passes."""
SAMPLE, SEARCHED = 5_000, 600  # Survey records drawn, and the most of them to search for.
MOST_EFFORT = 3  # Both grow to so many times that, in a large survey or for a foreign referee.
SAMPLED_SHARE = 0.1  # Until then, this share of a survey is small beside its run.
WEIGHED = 10  # The likeliest census records of each search.
LIKELY, SURE = 0.5, 0.9
FEWEST_SURE = 10  # With fewer sure matches the referee has learnt too little to judge by.
FEWEST_MENDED = 3  # Fewer lost matches in the sample do not show what a new pass should reach.
MENDINGS = 2  # Each takes another fit.


@dataclass(frozen=True)
class Probe:
    """The sampled survey records, and their pairs with the facts `probability` and `stands_for`.

    `foreign` says that the referee is not the run's own model.
    """

    survey: Positions
    pairs: Pairs
    foreign: bool

    @property
    def has_basis(self) -> bool:
        return bool(np.sum(self.pairs.facts["probability"] > SURE) >= FEWEST_SURE)


@dataclass(frozen=True)
class Loss:
    """Matches that no pass reaches, and those that are reached but left as non-links."""

    unreached: float
    rejected: float


def fit_and_probe(
    records: Records, spec: Spec, proposed: tuple[Pass, ...], labels: Pairs
) -> tuple[Spec, Model, Probe]:
    """Fit the spec's method and probe. `proposed` are the referee's passes for these files.

    If the spec has just those, it comes back with more passes where they lose too many matches.
    """
    model = model_class(spec.method).fit(records, spec, labels)
    if spec.method != REFEREE or spec.passes[: len(proposed)] != proposed:
        plain = msgspec.structs.replace(spec, method=REFEREE, passes=proposed)
        referee = model_class(REFEREE).fit(records, plain, labels)
        return spec, model, _probe(records, referee, proposed, foreign=True)
    probe = _probe(records, model, spec.passes)
    for _ in range(MENDINGS if spec.passes == proposed else 0):
        if not (more := _mending_passes(records, spec, probe)):
            break
        spec = msgspec.structs.replace(spec, passes=(*spec.passes, *more)[:MOST_PASSES])
        model = model_class(spec.method).fit(records, spec, labels)
        probe = _probe(records, model, spec.passes)
    return spec, model, probe


def _probe(
    records: Records, referee: Model, passes: Sequence[Pass], foreign: bool = False
) -> Probe:
    """Pair a sample by the ordinary passes, search for some that are left, and judge them all."""
    # Passes that were made to reach one sample's matches are measured on another.
    draws = scramble(scramble(records.survey.contents + np.uint64(len(passes))))
    draws = draws[records.survey.household]
    effort = int(np.clip(SAMPLED_SHARE * len(draws) / SAMPLE, 1, MOST_EFFORT))
    effort = MOST_EFFORT if foreign else effort
    survey = _lowest(draws, np.arange(len(draws), dtype=np.int32), SAMPLE * effort)
    ordinary = [each.keys for each in passes if not each.leftover]
    blocks = in_threads(lambda keys: block(records, keys, survey=survey), ordinary)
    pairs = weigh_candidates(records, referee, SurveyBlocks(survey, blocks)).pairs
    left = np.setdiff1d(survey, pairs.survey[referee.settled(pairs)]).astype(np.int32)
    searched = _lowest(draws, left, SEARCHED * effort)
    alike = search(records, searched)
    found = referee.weigh(records, alike.pairs.take(alike.best(WEIGHED)))
    pairs = merge([pairs, found.take(found.weight > referee.floor)])
    pairs = referee.resolve(records, pairs, Rulebook((), records))

    stands_for = np.zeros(len(draws))
    stands_for[survey] = len(draws) / len(survey)
    stands_for[left] = 0
    stands_for[searched] = len(draws) / len(survey) * len(left) / max(1, len(searched))
    facts = {"probability": pairs.facts["probability"], "stands_for": stands_for[pairs.survey]}
    return Probe(survey, Pairs.of(pairs.census, pairs.survey).having(**facts), foreign)


def _lowest(draws: Ints, survey: Positions, count: int) -> Positions:
    """The `count` of `survey` with the lowest draws. Housemates share a draw."""
    if len(survey) <= count:
        return survey
    drawn = draws[survey]
    bar = np.partition(drawn, count)[count]
    return np.sort(np.append(survey[drawn < bar], survey[drawn == bar])[:count])


def _reached(records: Records, passes: Sequence[Pass], pairs: Pairs) -> Flags:
    keys = [block_keys(records, each.keys, pairs.census, pairs.survey) for each in passes]
    return np.any([(census == survey) & (census != 0) for census, survey in keys], axis=0)


def _mending_passes(records: Records, spec: Spec, probe: Probe) -> tuple[Pass, ...]:
    """Leftover passes for the probe's likely matches that neither a pass nor a housemate finds."""
    facts = probe.pairs.facts
    likely = probe.pairs.take(facts["probability"] > LIKELY)
    homes = records.survey.household[likely.survey].astype(np.int64) << 32
    homes |= records.census.household[likely.census]
    lost = ~np.isin(homes, homes[_reached(records, spec.passes, likely)])
    matches = likely.facts["stands_for"] * likely.facts["probability"]
    if (
        not probe.has_basis
        or np.count_nonzero(matches[lost]) < FEWEST_MENDED
        or matches[lost].sum() <= spec.missed_match_rate / 2 * matches.sum()
    ):
        return ()
    return planning.passes_to_reach(records, likely.take(lost), spec.passes, matches[~lost].sum())


def measure_loss(
    records: Records, probe: Probe, passes: Sequence[Pass], pairs: Pairs, shown: Flags
) -> Loss | None:
    """What a run lost, if the probe can say. `shown` marks its links and possible links."""
    if not probe.has_basis:
        return None
    sampled = np.zeros(len(records.survey), bool)
    sampled[probe.survey] = True
    inside = sampled[pairs.survey]
    # The probe did not see the claims of the rest of the survey on census records.
    claims = pairs.facts["probability"] * ~inside
    taken = np.bincount(pairs.census, claims, len(records.census))[probe.pairs.census]
    matches: Floats = probe.pairs.facts["stands_for"] * probe.pairs.facts["probability"]
    matches = matches * (1 - taken).clip(min=0)
    paired = np.isin(probe.pairs.ids, pairs.ids[inside])
    reached = paired | _reached(records, passes, probe.pairs)
    rejected = reached & ~np.isin(probe.pairs.ids, pairs.ids[inside & shown])
    return Loss(float(matches[~reached].sum()), float(matches[rejected].sum()))
