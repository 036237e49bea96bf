"""What the spec's rules made of a pair, in the words that a screen shows."""

from linkage.core.arrays import MISSING
from linkage.deciding.rule import Ruling
from review.services.runs.index import RunIndex

HEADINGS = {
    Ruling.LINK: "Linked by a rule",
    Ruling.NEVER: "Barred by a rule",
    Ruling.REVIEW: "A rule asks for a clerk",
    Ruling.CONFLICT: "The rules conflict",
}


def ruling_of(index: RunIndex, stored: int) -> tuple[str, list[str]] | None:
    """A heading and its reasons, if a rule applies to this stored pair."""
    if stored == MISSING or not index.ruling[stored]:
        return None
    ruling, bits = Ruling(index.ruling[stored]), index.pairs["rules"][stored].as_py()
    rules = [rule for number, rule in enumerate(index.report.spec.rules) if bits >> number & 1]
    reasons = [f"{rule}." for rule in rules]
    if ruling == Ruling.CONFLICT and all(rule.then == "link" for rule in rules):
        reasons.append("That would give one of these records two links.")
    return HEADINGS[ruling], reasons
