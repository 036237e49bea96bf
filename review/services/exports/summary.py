"""How far the review had come, and how good the result was, at one moment."""

from collections import Counter

import msgspec
import numpy as np

from linkage.accuracy.intervals import Accuracy
from linkage.accuracy.risk import Figures
from linkage.coverage.choices import CoverageChoices
from linkage.coverage.measure import Treatment
from review.models import DecisionEvent, Project
from review.models.decisions import Kind, Label
from review.services.accuracy import audit_results, cutoffs, truth
from review.services.cases import pace
from review.services.cases.work_left import work_left
from review.services.decisions import status
from review.services.decisions.status import Counts, Statuses


class Audited(msgspec.Struct, frozen=True):
    """An audit's figures. `current` if nothing has changed since its draw."""

    number: int
    answered: int
    accuracy: Accuracy
    current: bool


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """A result in figures. `unfinished` has a phrase for each kind of work that was left.

    A release also keeps its coverage `choices` and, if they gave an estimate, its `treatment`.
    """

    counts: Counts
    computer_links: int
    computer_possible: int
    labels: dict[str, int]
    outcomes: dict[str, int]
    model: Figures
    unfinished: tuple[str, ...]
    reviewed_twice: int
    agreed: int
    audit: Audited | None = None
    exact: Figures | None = None
    choices: CoverageChoices = CoverageChoices()
    treatment: Treatment | None = None

    @property
    def agreement(self) -> float | None:
        return pace.Agreement(self.reviewed_twice, self.agreed).rate


def unfinished_work(project: Project, statuses: Statuses) -> tuple[str, ...]:
    """A phrase for each kind of work that is left, as exported files state it."""
    work = work_left(project, statuses)
    counts = {
        "possible link{s} undecided": work.possible,
        "case{s} open": work.cases,
        "second review{s} unsettled": work.second_reviews,
        "record{s} awaiting field follow-up": work.follow_up,
    }
    changed = ["file" if project.one_file else f"{side} file" for side in work.changed_sides]
    return (
        *(f"{n:,} {phrase.format(s='' if n == 1 else 's')}" for phrase, n in counts.items() if n),
        *(f"the {file} has changed since the run" for file in changed),
    )


def summarise(project: Project, statuses: Statuses, unfinished: tuple[str, ...]) -> Summary:
    def tally(labels: np.ndarray) -> dict[str, int]:
        names = dict(Label.choices)
        found = zip(*np.unique(labels, return_counts=True), strict=True)
        return {str(names[label]): int(count) for label, count in found}

    agreement, outcomes = pace.agreement(project), statuses.outcomes
    own = outcomes.label == Label.TEXT
    written = DecisionEvent.objects.filter(project=project, kind=Kind.OUTCOME, label=Label.TEXT)
    texts = dict(written.values_list("id", "text"))
    own_outcomes = Counter(texts[event] for event in outcomes.entries["id"][own].tolist())
    return Summary(
        counts=statuses.counts,
        computer_links=int(np.sum(statuses.computer == status.LINK)),
        computer_possible=int(np.sum(statuses.computer == status.POSSIBLE)),
        labels=tally(statuses.labels.label[statuses.labels.label != Label.MATCH]),
        outcomes=dict(Counter(tally(outcomes.label[~own])) + own_outcomes),
        model=cutoffs.risks(statuses).at(statuses.cutoffs).before_review,
        unfinished=unfinished,
        reviewed_twice=agreement.cases,
        agreed=agreement.agreed,
        audit=_audited(project, statuses),
        exact=_exact(statuses),
    )


def _audited(project: Project, statuses: Statuses) -> Audited | None:
    findings = audit_results.latest(project)
    if findings is None or findings.accuracy is None:
        return None
    current = findings.describes(statuses)
    return Audited(findings.audit.number, findings.answered, findings.accuracy, current)


def _exact(statuses: Statuses) -> Figures | None:
    if (known := truth.truth_for(statuses.index.run)) is None:
        return None
    errors = truth.errors(statuses, known)
    missed = errors.matches - errors.true_links
    return Figures.of(errors.links, len(errors.false), missed)
