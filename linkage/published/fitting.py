"""Fitting one of the six strategies to two files."""

from dataclasses import dataclass, replace

import numpy as np

from linkage.arrays import MISSING, Flags, Floats, Ints
from linkage.assign import best_first
from linkage.blocking import block, candidates, random_pairs
from linkage.errors import InputError
from linkage.keys import describe
from linkage.pairs import Pairs, join
from linkage.published import dependence, em, partial
from linkage.published.catalogue import STRATEGIES
from linkage.published.comparing import Comparer, comparer
from linkage.published.frequency import frequency_ratios, frequency_weights
from linkage.published.labels import known_answers
from linkage.published.passes import chance_blocks, estimation_keys
from linkage.published.patterns import SMALLEST, Patterns, tally
from linkage.published.scale import Joint, Scale
from linkage.published.settings import Piecewise, PublishedSettings
from linkage.records import Records
from linkage.results import Fit
from linkage.spec import Pass, Spec

SAMPLE_RECORDS, SAMPLE_PAIRS, CHANCE_PAIRS = 20_000, 300_000, 50_000
FEWEST_FOR_EM = 100
"""Below this many pairs, EM's estimates say more about the sample than about the files."""

FREQUENCY_CONSTANTS = {"last_name": (0.03125, 0.5), "first_name": (0.0625, 0.7)}
MAJOR = {"first_name", "last_name", "house_number", "street", "phone", "age", "birth_year"}
PERSONAL = ("first_name", "age", "birth_year", "birth_day")
JOINT = ("first_name", "sex", "age", "birth_year")
INTERACTING = ("first_name", "last_name", "age", "birth_year", "house_number", "street", "phone")


@dataclass(frozen=True)
class Fitting:
    """The inputs of one fit, and the remarks that it gathers."""

    records: Records
    spec: Spec
    labels: Pairs
    notes: list[str]
    warnings: list[str]

    @property
    def settings(self) -> PublishedSettings:
        return self.spec.published

    def sample(self, keys: tuple[str, ...] | None = None) -> tuple[Pairs, Ints]:
        """All pairs of some survey records, by `keys` or else by the run's passes, and labels."""
        passes = [each.keys for each in self.spec.passes if not each.leftover]
        survey = self.records.sample(SAMPLE_RECORDS)
        blocks = [
            block(self.records, each, survey=survey)
            for each in ([keys] if keys else passes or [each.keys for each in self.spec.passes])
        ]
        thinned = slice(None, None, sum(each.pairs for each in blocks) // SAMPLE_PAIRS + 1)
        chosen = [each.part(thinned) for each in blocks]
        pairs = join(list(candidates(chosen, survey[thinned], len(self.records.census))))
        return pairs, known_answers(pairs, self.labels)


def fit_scale(records: Records, spec: Spec, labels: Pairs) -> tuple[Scale, Fit]:
    strategy, settings = STRATEGIES[spec.method], spec.published
    fitting = Fitting(records, spec, labels, [], [])
    comparing = comparer(records, strategy.comparator, settings)
    if settings.refit_piecewise:
        comparing = _with_refitted_curves(fitting, comparing)
    estimator = settings.estimator or strategy.estimator
    estimate, patterns, joints = _estimate(fitting, comparing, estimator or "review")

    joint = [place for place, name in enumerate(comparing.names) if name in JOINT]
    wanted = settings.joint_adjustment
    if (strategy.joint_adjustment if wanted is None else wanted) and len(joint) > 1 and not joints:
        corrections = dependence.joint_corrections(patterns, estimate.match_chance(patterns), joint)
        joints = (Joint(tuple(joint), corrections),)

    m, u = estimate.m, estimate.u
    useless = (m <= u) | (patterns.agreements == MISSING).all(axis=0) & (len(patterns.counts) > 0)
    agree, disagree = np.log(m / u), np.log((1 - m) / (1 - u))
    if estimator is None:
        agree = np.array([2.0 if name in MAJOR else 1.0 for name in comparing.names])
        disagree = -agree
    if useless.any():
        unused = ", ".join(f.label for f, no in zip(comparing.fields, useless, strict=True) if no)
        fitting.notes.append(f"No weight is given to {unused}: it tells no pairs apart.")
    by_name = {
        name: _name_weights(records, name, settings.frequency_form == "printed")
        for name in FREQUENCY_CONSTANTS
        if strategy.frequencies and name in comparing.names
    }
    scale = Scale(
        comparing,
        *(np.where(useless, u, m), u, agree * ~useless, disagree * ~useless),
        by_name,
        joints,
    )
    if not estimate.converged:
        fitting.warnings.append(
            f"The estimates were still changing after {len(estimate.changes):,} steps, so the "
            "weights are approximate."
        )
    return scale, Fit(
        terms=scale.terms(),
        changes=estimate.changes,
        converged=estimate.converged,
        warnings=tuple(fitting.warnings),
        notes=tuple(fitting.notes),
    )


def _estimate(
    fitting: Fitting, comparing: Comparer, estimator: str
) -> tuple[em.Estimate, Patterns, tuple[Joint, ...]]:
    records, settings, names = fitting.records, fitting.settings, comparing.names
    chance = _chance_agreement(records, comparing)
    fixed = {"first_name": settings.first_name_m, "last_name": settings.last_name_m}
    fixed_m = np.array([fixed.get(name) or np.nan for name in names])

    def adjusted(estimate: em.Estimate) -> em.Estimate:
        capped = replace(estimate, m=estimate.m.clip(max=settings.highest_m))
        return em.adjust(capped, chance, settings.lowest_u, fixed_m)

    if estimator != "review":
        keys = estimation_keys(records, settings)
        pairs, answers = fitting.sample(keys)
        patterns = tally(comparing.agreements(records, pairs), answers)
        estimate = em.fit_em(patterns) if len(pairs) >= FEWEST_FOR_EM else None
        if estimate and _finds_people(estimate, names):
            source = describe(Pass(keys)) if keys else "the blocking passes"
            fitting.notes.append(f"EM was fitted on {len(pairs):,} pairs from {source}.")
            if estimator == "em":
                return adjusted(estimate), patterns, ()
            fields = _interacting(settings, names)
            model = dependence.fit_interactions(patterns, fields, estimate)
            return adjusted(model.estimate), patterns, (Joint(tuple(fields), model.corrections()),)
        cause = (
            "EM found households or places instead of people"
            if estimate
            else f"There are only {len(pairs)} pairs for EM"
        )
        fitting.warnings.append(f"{cause}, so m was estimated by repeated linking instead.")

    pairs, answers = fitting.sample()
    patterns = tally(comparing.agreements(records, pairs), answers)

    def link(log_odds: Floats) -> Flags:
        linked = (log_odds > 0) & (answers != 0)
        linked[linked] = best_first(pairs.take(linked).having(weight=log_odds[linked]))
        return linked

    estimate = em.fit_by_review(patterns, chance.clip(min=settings.lowest_u), link)
    return estimate if estimator == "review" else adjusted(estimate), patterns, ()


def _chance_agreement(records: Records, comparing: Comparer) -> Floats:
    everyone = np.arange(len(records.survey))
    pairs = random_pairs(chance_blocks(records), everyone, CHANCE_PAIRS, np.random.default_rng(0))
    agreements = comparing.agreements(records, pairs)
    agreeing, present = (agreements > 0).sum(axis=0), (agreements != MISSING).sum(axis=0)
    # In tiny files most pairs are matches; a few imagined pairs keep chance from being certainty.
    return ((agreeing + 5 * em.START_U) / (present + 5)).clip(max=1 - SMALLEST)


def _finds_people(estimate: em.Estimate, names: list[str]) -> bool:
    """Relatives share a surname and an address. Only one person has the same name and age."""
    personal = np.isin(names, PERSONAL)
    if not personal.any():
        return bool(estimate.m.sum() > estimate.u.sum())
    return bool(estimate.m[personal].mean() > max(0.6, estimate.u[personal].mean()))


def _interacting(settings: PublishedSettings, names: list[str]) -> list[int]:
    if unknown := set(settings.interaction_fields) - set(names):
        raise InputError(
            f"The interaction field “{min(unknown)}” is not compared. "
            f"Choose from: {', '.join(names)}."
        )
    chosen = settings.interaction_fields or INTERACTING
    return [place for place, name in enumerate(names) if name in chosen] or [0]


def _name_weights(records: Records, name: str, printed: bool) -> Floats:
    column = records.columns[name]
    in_census, in_survey = (
        np.bincount(codes[codes != MISSING], minlength=len(column.values) + 1)
        for codes in (column.census, column.survey)
    )
    ratios = frequency_ratios(in_census, in_survey)
    return frequency_weights(ratios, *FREQUENCY_CONSTANTS[name], printed)


def _with_refitted_curves(fitting: Fitting, comparing: Comparer) -> Comparer:
    """Refit on the labelled pairs, and on the rivals that the labelled matches rule out."""
    rivals, answers = fitting.sample()
    rivals = rivals.take((answers == 0) & (fitting.labels.locate(rivals) < 0))
    pairs = join([fitting.labels, rivals.having(match=np.zeros(len(rivals), bool))])
    fields = list(comparing.fields)
    for place, field in enumerate(fields):
        if not field.curve:
            continue
        similarity = comparing.similarity(fitting.records, field, pairs)
        curve: Piecewise | None = partial.refit(field.curve, similarity, pairs.facts["match"])
        fields[place] = replace(field, curve=curve or field.curve)
        fitting.notes.append(
            f"Piecewise constants refitted for {field.label}: a1 {curve.a1:g}, a2 {curve.a2:g}, "
            f"b1 {curve.b1:g}, b2 {curve.b2:g}."
            if curve
            else f"Too few labelled pairs have a similar {field.label} to refit its constants."
        )
    return replace(comparing, fields=tuple(fields))
