"""From estimates to weights: the weigher of one of the six strategies, for two files."""

from dataclasses import replace

import numpy as np

from linkage.core.arrays import Floats
from linkage.core.pairs import Pairs, join
from linkage.core.records import Records
from linkage.core.sides import SIDES
from linkage.methods.labels import known_answers
from linkage.methods.published import partial
from linkage.methods.published.agreement import Comparer, make_comparer
from linkage.methods.published.catalogue import STRATEGIES
from linkage.methods.published.dependence import joint_corrections
from linkage.methods.published.estimation import Estimation, estimate, sample_pairs
from linkage.methods.published.frequency import frequency_ratios, frequency_weights
from linkage.methods.published.weigher import Joint, StrategyWeigher, log_ratios
from linkage.results import Fit
from linkage.spec import Spec

FREQUENCY_CONSTANTS = {"last_name": (0.03125, 0.5), "first_name": (0.0625, 0.7)}
MAJOR = ("first_name", "last_name", "house_number", "street", "phone", "age", "birth_year")
JOINT = ("first_name", "sex", "age", "birth_year")


def fit_weigher(records: Records, spec: Spec, labels: Pairs) -> tuple[StrategyWeigher, Fit]:
    strategy, settings = STRATEGIES[spec.method], spec.published
    comparer, notes = make_comparer(records, strategy.comparator, settings), list[str]()
    if settings.refit_piecewise:
        comparer, notes = _with_refitted_curves(records, spec, labels, comparer)
    # Fixed points need no estimates, but the direct rule and the model page do.
    estimator = settings.estimator or strategy.estimator
    found = estimate(records, spec, labels, comparer, estimator or "review")

    m, u = found.estimate.m, found.estimate.u
    agree, disagree = log_ratios(m, u)
    if estimator is None:
        agree = np.where(np.isin(comparer.names, MAJOR), 2.0, 1.0)
        disagree = -agree
    useless = m <= u
    if useless.any():
        unused = ", ".join(comparer.fields[place].label for place in np.flatnonzero(useless))
        notes.append(f"Matches agree no more than other pairs on these, which weigh 0: {unused}.")
    agree[useless] = disagree[useless] = 0

    by_name = {
        name: _name_weights(records, name, settings.frequency_form == "printed")
        for name in FREQUENCY_CONSTANTS
        if strategy.frequencies and name in comparer.names
    }
    wanted = settings.joint_adjustment
    adjusting = strategy.joint_adjustment if wanted is None else wanted
    joints = found.joints or (_joint_adjustment(found, comparer.names) if adjusting else ())
    weigher = StrategyWeigher(
        comparer, np.maximum(m, u), u, agree, disagree, by_name, joints, estimator is None
    )

    changes, converged = found.estimate.changes, found.estimate.converged
    unsettled = f"The estimates were still changing after {len(changes):,} steps, and are rough."
    return weigher, Fit(
        terms=weigher.terms(),
        changes=changes,
        converged=converged,
        warnings=found.warnings if converged else (*found.warnings, unsettled),
        notes=(*found.notes, *notes),
    )


def _joint_adjustment(found: Estimation, names: list[str]) -> tuple[Joint, ...]:
    fields = [place for place, name in enumerate(names) if name in JOINT]
    if len(fields) < 2:
        return ()
    chance = found.raw.match_chance(found.patterns)
    return (Joint(tuple(fields), joint_corrections(found.patterns, chance, fields)),)


def _name_weights(records: Records, name: str, printed: bool) -> Floats:
    column = records.columns[name]
    ratios = frequency_ratios(*(np.append(column.counts(side), 0) for side in SIDES))
    return frequency_weights(ratios, *FREQUENCY_CONSTANTS[name], printed)


def _with_refitted_curves(
    records: Records, spec: Spec, labels: Pairs, comparer: Comparer
) -> tuple[Comparer, list[str]]:
    """Refit on the labelled pairs, and on the rivals that the labelled matches rule out."""
    rivals = sample_pairs(records, spec.passes)
    rivals = rivals.take((known_answers(rivals, labels) == 0) & (labels.locate(rivals) < 0))
    pairs = join([labels, rivals.having(match=np.zeros(len(rivals), bool))])
    fields, notes = list(comparer.fields), []
    for place, field in enumerate(fields):
        if not field.curve:
            continue
        similarity = comparer.similarity(records, field, pairs)
        curve = partial.refit(field.curve, similarity, pairs.facts["match"])
        fields[place] = replace(field, curve=curve or field.curve)
        notes.append(
            f"Piecewise constants refitted for {field.label}: a1 {curve.a1:g}, a2 {curve.a2:g}, "
            f"b1 {curve.b1:g}, b2 {curve.b2:g}."
            if curve
            else f"Too few labelled pairs have a similar {field.label} to refit its constants."
        )
    return replace(comparer, fields=tuple(fields)), notes
