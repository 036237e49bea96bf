"""From resolved pairs to the report of a `Result`."""

from collections.abc import Sequence

import numpy as np

from linkage.blocking.keys import describe
from linkage.checks.probe import Probe, measure_loss
from linkage.core.arrays import Flags, Ints, Positions
from linkage.core.gathering import taken
from linkage.core.pairs import Pairs
from linkage.core.sides import SIDES, BySide, opposite
from linkage.deciding.rule import Ruling, Status, decide
from linkage.methods.model import Known, Model
from linkage.prepare import Prepared
from linkage.reading.garbled import GARBLED
from linkage.results import WEIGHT_DECIMALS, Cutoffs, PassYield, Report
from linkage.spec import Rule

LIKELY = 0.5
NOTABLE_LOSS = 0.005  # The share of the matches, lost or underrated, from which a run warns.
FEWEST_BARRED, NOTABLY_BARRED = 5, 0.05  # A rule that undoes more of the links may be a mistake.
MOST_POSSIBLE = 5  # A record's possible links. Past so many, a clerk can only guess.


def finalise(pairs: Pairs, duplicates: BySide[Positions], known: Known) -> Pairs:
    """Round the weights, and send a likely match with either of two duplicates to a clerk."""
    assigned, review = pairs.facts["assigned"], pairs.facts["needs_review"].copy()
    likely = assigned & (pairs.facts["probability"] > LIKELY)
    for side in SIDES:
        duplicate, own, other = duplicates[side], pairs[side], pairs[opposite(side)]
        involved = np.flatnonzero(taken(duplicate, own) >= 0)
        chosen = involved[likely[involved]]
        # There is nothing to choose if a rule bars the copy.
        ends = {side: duplicate[own[chosen]], opposite(side): other[chosen]}
        chosen = chosen[known.answers(Pairs.of(ends["census"], ends["survey"])) >= 0]
        copies = duplicate[own[chosen]].astype(np.int64) << 32 | other[chosen]
        review[chosen] = True
        review[involved] |= np.isin(own[involved].astype(np.int64) << 32 | other[involved], copies)
    for name in ("weight", "own_weight"):
        rounded = pairs.facts[name].astype(np.float64)
        rounded.round(WEIGHT_DECIMALS, out=rounded)
        rounded += 0.0  # No weight is shown as -0.
        pairs = pairs.having(**{name: rounded})
    return pairs.having(needs_review=_best_few(pairs, review))


def _best_few(pairs: Pairs, review: Flags) -> Flags:
    """`review`, less the pairs that are not among the MOST_POSSIBLE best of both their records."""
    tied, kept = np.flatnonzero(review), review.copy()
    assigned = pairs.facts["assigned"]
    untied = np.flatnonzero(assigned & ~review)
    tied = tied[np.lexsort((-pairs.weight[tied], ~assigned[tied]))]
    for side in SIDES:
        # A record's assigned pair has a place, whether it is tied or not.
        held = np.zeros(pairs[side].max(initial=0) + 1, bool)
        held[pairs[side].take(untied)] = True
        holding = held[pairs[side][tied]]
        order = np.argsort(pairs[side][tied], kind="stable")
        own, rank = pairs[side][tied[order]], np.empty(len(tied), int)
        rank[order] = np.arange(len(own)) - np.searchsorted(own, own)
        kept[tied[rank + holding >= MOST_POSSIBLE]] = False
    return kept


def report(
    prepared: Prepared, model: Model, pairs: Pairs, compared: Sequence[int], probe: Probe
) -> Report:
    spec, fit, probability = prepared.spec, model.describe(), pairs.facts["probability"]
    *matches, others = np.roll(np.bincount(pairs.found_by + 1, probability, len(compared) + 1), -1)
    yields = [
        PassYield(describe(blocking_pass), count, round(float(found), 1))
        for blocking_pass, count, found in zip(spec.passes, compared, matches, strict=True)
    ]
    if added := int(np.sum(pairs.found_by < 0)):
        label = "rules, and " * bool(spec.rules) + "other members of linked households"
        yields.append(PassYield(label, added, round(float(others), 1)))
    ruled = pairs.facts["ruling"] == Ruling.LINK
    proposed, cutoff_notes = model.cutoffs(pairs.take(~ruled) if ruled.any() else pairs, spec)
    upper, lower = (round(float(c), WEIGHT_DECIMALS) for c in (proposed.upper, proposed.lower))
    expected, statuses = float(probability.sum()), decide(pairs.facts, Cutoffs(upper, lower))
    loss = measure_loss(prepared.records, probe, spec.passes, pairs, statuses != Status.NONLINK)
    foreseen = float(probability[statuses == Status.NONLINK].sum())
    underrated = max(0.0, loss.rejected - foreseen) if loss and probe.foreign else 0.0
    notable = max(1, NOTABLE_LOSS * expected)

    garbled = tuple(note for note in prepared.notes if GARBLED in note)
    notes = tuple(note for note in prepared.notes if note not in garbled)
    warnings = [*garbled, *fit.warnings]
    warnings += _sweeping_rules(spec.rules, pairs, statuses, upper)
    if not sum(compared) and not ruled.any():
        warnings.append("No pair of records agrees on the keys of any blocking pass: no links.")
    elif Status.LINK not in statuses:
        warnings.append(
            "No pair is sure enough to link without a clerk. The files may share nobody, or "
            "have too few records or fields to tell people apart."
        )
    if loss and loss.unreached > notable:
        warnings.append(
            f"About {loss.unreached:,.0f} matches may lie outside every blocking pass. "
            "Add a pass on other fields to reach them."
        )
    if underrated > notable:
        warnings.append(
            f"About {underrated + foreseen:,.0f} matches were compared but are left as non-links. "
            "The household method with its proposed passes would find most of them."
        )
    return Report(
        spec=spec,
        fit=fit,
        cutoffs=Cutoffs(upper, lower),
        passes=tuple(yields),
        pairs_compared=sum(compared) + added,
        expected_matches=expected,
        lost_to_blocking=loss.unreached if loss else None,
        underrated=underrated,
        set_aside=sum(len(aside.rows) for aside in prepared.aside),
        warnings=tuple(warnings),
        notes=notes + fit.notes + cutoff_notes,
    )


def _sweeping_rules(rules: Sequence[Rule], pairs: Pairs, statuses: Ints, upper: float) -> list[str]:
    """A warning for each rule that takes away a large share of the model's links."""
    placed = np.unique(pairs.survey[statuses != Status.NONLINK]) if rules else ()
    barred = pairs.take(
        (pairs.facts["ruling"] == Ruling.NEVER) & (pairs.facts["own_weight"] > upper)
    )
    barred = barred.take(~np.isin(barred.survey, placed))
    own = (barred.survey[barred.facts["rules"] >> n & 1 > 0] for n in range(len(rules)))
    return [
        f"The rule “{rule}” leaves {count:,} survey records without the link that the model would "
        "give them. Check that it says what you mean, and that both files write its values alike."
        for rule, count in zip(rules, (len(np.unique(each)) for each in own), strict=True)
        if count > max(FEWEST_BARRED, NOTABLY_BARRED * len(placed))
    ]
