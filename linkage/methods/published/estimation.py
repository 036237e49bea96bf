"""Choosing the pairs to estimate from, and running the estimator that a strategy calls for."""

from dataclasses import dataclass, replace

import numpy as np

from linkage.blocking.blocks import block, candidates, random_pairs
from linkage.blocking.keys import describe
from linkage.core.arrays import MISSING, Flags, Floats
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.deciding.assign import best_first
from linkage.errors import InputError
from linkage.methods.labels import known_answers
from linkage.methods.published import dependence, em
from linkage.methods.published.agreement import Comparer
from linkage.methods.published.passes import chance_blocks, estimation_keys
from linkage.methods.published.patterns import AGREE, Patterns, tally
from linkage.methods.published.weigher import Joint
from linkage.published_settings import Estimator, PublishedSettings
from linkage.spec import Pass, Spec

SAMPLE_RECORDS, SAMPLE_PAIRS, CHANCE_PAIRS = 20_000, 300_000, 50_000
FEWEST_FOR_EM = 100
"""Below this many pairs, EM's estimates say more about the sample than about the files."""
IMAGINED_PAIRS = 5
"""In tiny files most pairs are matches. These keep chance agreement from being certainty."""

PERSONAL = ("first_name", "age", "birth_year", "birth_day")
INTERACTING = ("first_name", "last_name", "age", "birth_year", "house_number", "street", "phone")


@dataclass(frozen=True)
class Estimation:
    """The `estimate` to weigh with, and the `raw` one that fits `patterns` before adjustment."""

    estimate: em.Mixture
    raw: em.Mixture
    patterns: Patterns
    joints: tuple[Joint, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def sample_pairs(records: Records, passes: tuple[Pass, ...]) -> Pairs:
    """Every pair that the ordinary passes give to a bounded sample of survey records."""
    survey = records.sample(SAMPLE_RECORDS)
    ordinary = [each for each in passes if not each.leftover] or passes
    blocks = [block(records, each.keys, survey=survey) for each in ordinary]
    thinned = slice(None, None, sum(each.pairs for each in blocks) // SAMPLE_PAIRS + 1)
    chosen = [each.part(thinned) for each in blocks]
    return join(list(candidates(chosen, survey[thinned], len(records.census))))


def estimate(
    records: Records, spec: Spec, labels: Pairs, comparer: Comparer, estimator: Estimator
) -> Estimation:
    """m and u by the chosen estimator, or by repeated linking if EM finds no class of people."""
    settings, names = spec.published, comparer.names
    chance = _chance_agreement(records, comparer)
    if estimator == "review":
        return _by_review(records, spec, labels, comparer, chance)

    keys = estimation_keys(records, settings)
    pairs = sample_pairs(records, (Pass(keys),) if keys else spec.passes)
    patterns = tally(comparer.agreements(records, pairs), known_answers(pairs, labels))
    raw = em.fit_em(patterns) if len(pairs) >= FEWEST_FOR_EM else None
    if raw and _finds_people(raw, names):
        joints: tuple[Joint, ...] = ()
        if estimator == "interactions":
            fields = _interacting(settings, names)
            model = dependence.fit_interactions(patterns, fields, raw)
            raw, joints = model.estimate, (Joint(tuple(fields), model.corrections()),)
        source = describe(Pass(keys)) if keys else "the blocking passes"
        note = f"EM was fitted on {len(pairs):,} pairs from {source}."
        found = Estimation(raw, raw, patterns, joints, notes=(note,))
    else:
        cause = "EM found households or places instead of people" if raw else "EM has too few pairs"
        warning = f"{cause}, so m was estimated by repeated linking instead."
        found = replace(_by_review(records, spec, labels, comparer, chance), warnings=(warning,))

    fixed = {"first_name": settings.first_name_m, "last_name": settings.last_name_m}
    fixed_m = np.array([fixed.get(name) or np.nan for name in names])
    # An m nearer to 1 would let one slip in a minor field veto a match.
    capped = replace(found.raw, m=found.raw.m.clip(max=settings.highest_m))
    return replace(found, estimate=em.adjust(capped, chance, settings.lowest_u, fixed_m))


def _by_review(
    records: Records, spec: Spec, labels: Pairs, comparer: Comparer, chance: Floats
) -> Estimation:
    pairs = sample_pairs(records, spec.passes)
    answers = known_answers(pairs, labels)
    patterns = tally(comparer.agreements(records, pairs), answers)

    def link(log_odds: Floats) -> Flags:
        linked = (log_odds > 0) & (answers != 0)
        linked[linked] = best_first(pairs.take(linked).having(weight=log_odds[linked]))
        return linked

    found = em.fit_by_review(patterns, chance, link)
    note = f"Labels settled {np.sum(answers != MISSING):,} of the pairs that m was estimated from."
    return Estimation(found, found, patterns, notes=(note,) if len(labels) else ())


def _chance_agreement(records: Records, comparer: Comparer) -> Floats:
    everyone = np.arange(len(records.survey))
    pairs = random_pairs(chance_blocks(records), everyone, CHANCE_PAIRS, np.random.default_rng(0))
    agreements = comparer.agreements(records, pairs)
    agreeing, present = (agreements == AGREE).sum(axis=0), (agreements != MISSING).sum(axis=0)
    return (agreeing + IMAGINED_PAIRS * em.START_U) / (present + IMAGINED_PAIRS)


def _finds_people(found: em.Mixture, names: list[str]) -> bool:
    """Whether EM's match class agrees on first name and age, as mere relatives do not."""
    personal = np.isin(names, PERSONAL)
    if not personal.any():
        return bool(found.m.sum() > found.u.sum())
    return bool(found.m[personal].mean() > max(0.6, found.u[personal].mean()))


def _interacting(settings: PublishedSettings, names: list[str]) -> list[int]:
    if unknown := set(settings.interaction_fields) - set(names):
        raise InputError(
            f"The interaction field “{min(unknown)}” is not compared. "
            f"Choose from: {', '.join(names)}."
        )
    chosen = settings.interaction_fields or INTERACTING
    return [place for place, name in enumerate(names) if name in chosen] or [0]
