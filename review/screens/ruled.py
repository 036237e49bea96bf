"""What the spec's rules made of a pair, in the words that a screen shows."""

from django.utils.translation import gettext, gettext_lazy

from linkage.core.arrays import MISSING
from linkage.deciding.rule import Ruling
from linkage.spec import Rule
from review.screens.stored_words import translated
from review.services.runs.index import RunIndex

HEADINGS = {
    Ruling.LINK: gettext_lazy("Linked by a rule"),
    Ruling.NEVER: gettext_lazy("Barred by a rule"),
    Ruling.REVIEW: gettext_lazy("A rule asks for a clerk"),
    Ruling.CONFLICT: gettext_lazy("The rules conflict"),
}


def ruling_of(index: RunIndex, stored: int) -> tuple[str, list[str]] | None:
    """A heading and its reasons, if a rule applies to this stored pair."""
    if stored == MISSING or not index.ruling[stored]:
        return None
    ruling, bits = Ruling(index.ruling[stored]), index.pairs["rules"][stored].as_py()
    rules = [rule for number, rule in enumerate(index.report.spec.rules) if bits >> number & 1]
    reasons = [f"{_in_words(rule)}." for rule in rules]
    if ruling == Ruling.CONFLICT and all(rule.then == "link" for rule in rules):
        reasons.append(gettext("That would give one of these records two links."))
    return str(HEADINGS[ruling]), reasons


def _in_words(rule: Rule) -> str:
    sentence = str(Rule(rule.then, "%(census)s", rule.test, "%(survey)s"))
    return translated(sentence) % {"census": rule.census, "survey": rule.survey}
