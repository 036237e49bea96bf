"""The model and each weight, term by term: prior, fields, home, household and rivals."""

from collections.abc import Sequence

import numpy as np

from linkage.blocking.keys import label
from linkage.core.arrays import Floats, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.methods.household.comparisons import Comparison, compare
from linkage.methods.household.estimate import MOST_DIFFERING
from linkage.methods.household.fitting import FEW_MATCHES, TOLERANCE, Fitted
from linkage.methods.household.levels import Closeness
from linkage.methods.household.overlap import pair_leaning
from linkage.methods.household.support import LABELS, Support
from linkage.methods.household.weigher import HouseholdWeigher, sums_of
from linkage.methods.household.weights import (
    BANDS,
    HOME,
    Chances,
    add_evidence,
    level_weights,
    log_odds,
    setting,
)
from linkage.results import Fit, Level, Term

BAND_LABELS = (
    *("nothing in common", "far apart", "apart", "little in common", "something in common"),
    *("close by, or partly the same", "much the same", "probably the same", "the same"),
)


def explain(weigher: HouseholdWeigher, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
    """(pairs, terms) levels and parts, in the order of `describe`'s terms."""
    parameters, sums, support = weigher.parameters, sums_of(pairs), pairs.facts["support"]
    compared = compare(records, weigher.comparisons, pairs)
    housemates = log_odds(parameters, sums, setting(parameters, sums[HOME], support))[1]
    none = np.full(len(pairs), -1, np.int8)
    levels: list[Ints] = [none]
    parts: list[Floats] = [parameters.prior + pair_leaning(records, parameters.leanings, pairs)]
    for row, comparison in enumerate(weigher.comparisons.each):
        if not comparison.home:
            table = level_weights(comparison, parameters.chances[row])
            arrays = compared.levels[row], compared.states[row], compared.rarities[row]
            match, shared = np.zeros((2, len(pairs)), np.float32)
            add_evidence(table, *arrays, match, shared)
            levels.append(compared.levels[row])
            parts.append(match - housemates * shared)
    homes = [row for row, comparison in enumerate(weigher.comparisons.each) if comparison.home]
    if homes:
        alone = setting(parameters, sums[HOME], Support.UNKNOWN)
        known = (compared.levels[homes] >= 0).any(axis=0)
        levels.append(np.where(known, alone.cell, -1))
        parts.append((alone.base + parameters.shift.take(alone.cell) - parameters.prior) * known)
    own = pairs.facts["own_weight"]
    if "correction" in pairs.facts:
        levels.append(none)
        parts.append(pairs.facts["correction"])
    levels += [support - 1, none]
    parts += [own - sum(parts), pairs.weight - own]
    return np.array(levels, np.int16).T, np.array(parts, np.float32).T


def describe(fitted: Fitted, labels: int = 0) -> Fit:
    parameters, each = fitted.weigher.parameters, fitted.weigher.comparisons.each
    fields = [
        (c, chances) for c, chances in zip(each, parameters.chances, strict=True) if not c.home
    ]
    terms = [
        Term("prior", "Prior: two unmatched records of their kind"),
        *(_field(*both) for both in fields),
    ]
    home = [label(comparison.name) for comparison in each if comparison.home]
    settings = (fitted.settings + 0.5)[:, Support.ALONE :]
    if home:
        matches, others = (fitted.settings + 0.5).sum(1)
        weights = np.log(matches / others) - parameters.prior
        levels = _levels(BAND_LABELS, settings.sum(1), weights)
        terms.append(Term("home", f"Home ({', '.join(home)})", levels[:BANDS]))
    overall = np.log(settings[0].sum() / settings[1].sum())
    gains = np.log(settings[0].sum(1) / settings[1].sum(1)) - overall
    supports = _levels([LABELS[level] for level in Support if level], settings.sum(2), gains)
    terms += [Term("labels", "Clerks' labels")] if labels else []
    terms += [Term("household", "Household", supports), Term("rivals", "Rival candidates")]

    notes = [
        f"{label(c.name).capitalize()} is weighed given {label(each[parent].name)}, so that what "
        "they have in common counts once."
        for c in each
        for parent in c.parents
        if each[parent].kind != "words"
    ]
    notes += [f"The model is fitted with {labels:,} labels."] if labels else []
    converged = fitted.changes[-1] < TOLERANCE
    return Fit(
        terms=tuple(terms),
        changes=fitted.changes,
        converged=converged,
        warnings=_warnings(fitted, fields, converged),
        notes=tuple(notes),
    )


def _levels(labels: Sequence[str], counts: Floats, weights: Floats) -> tuple[Level, ...]:
    matches, others = counts
    rows = zip(labels, weights, matches / matches.sum(), others / others.sum(), strict=True)
    return tuple(Level(text, float(weight), float(m), float(u)) for text, weight, m, u in rows)


def _field(comparison: Comparison, chances: Chances) -> Term:
    """A field's levels, averaged over its parent's states as they occur among matches."""
    m, u, shared = (
        chances.states @ c for c in (chances.match, chances.strangers, chances.housemates)
    )
    rows = zip(comparison.specs, np.log(m / u), m, u, shared, strict=True)
    levels = tuple(Level(spec.label, *map(float, numbers)) for spec, *numbers in rows)
    return Term(comparison.name, label(comparison.name).capitalize(), levels)


def _warnings(
    fitted: Fitted, fields: list[tuple[Comparison, Chances]], converged: bool
) -> tuple[str, ...]:
    warnings = []
    if not converged:
        warnings.append(
            f"EM was still moving after {len(fitted.changes)} steps, when it stopped. Check the "
            "error rates on a sample before relying on them."
        )
    if fitted.settings[0].sum() < FEW_MATCHES:
        warnings.append(
            "There are too few matches to learn from, so the weights rest mostly on usual values."
        )
    held = [
        label(comparison.name)
        for comparison, chances in fields
        if (chances.states @ chances.match)[comparison.closeness[:-1] == Closeness.DIFFER].sum()
        > 0.95 * MOST_DIFFERING.get(comparison.name, np.inf)
    ]
    if held:
        warnings.append(
            f"The likeliest pairs often differ on {' and '.join(held)}, as relatives or strangers "
            "would. The files may share few people, or a column may have the wrong role."
        )
    return tuple(warnings)
