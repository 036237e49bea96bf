"""Decisions that a run other than the one they were made under would not have made."""

from dataclasses import dataclass

import numpy as np

from linkage.arrays import MISSING
from review.models import Project, Run
from review.models.decisions import CLOSING_OUTCOMES, Label
from review.services import status
from review.services.status import Decided, Standing


@dataclass(frozen=True)
class Contradiction:
    """A decision about `record` and `other`, and the link that the run makes in spite of it.

    All four are Record ids. The decision stands; making it again accepts the contradiction.
    """

    label: Label
    clerk: int
    record: int
    other: int | None
    survey: int
    census: int
    weight: float


def contradictions(project: Project, run: Run) -> list[Contradiction]:
    """The strongest first."""
    return contradicted(status.standing(project, run=run))


def contradicted(standing: Standing) -> list[Contradiction]:
    labels, outcomes, computer = standing.labels, standing.outcomes, standing.computer_partner
    agrees = computer[labels.record] == labels.other
    displaces = (labels.label == Label.MATCH) & ~agrees
    found = [
        *_found(standing, labels, (labels.label == Label.NONMATCH) & agrees, labels.record),
        *_found(standing, labels, displaces, labels.record),
        *_found(standing, labels, displaces & (computer[labels.record] == MISSING), labels.other),
        *_found(standing, outcomes, np.isin(outcomes.label, CLOSING_OUTCOMES), outcomes.record),
    ]
    return sorted(found, key=lambda contradiction: -contradiction.weight)


def _found(
    standing: Standing, decided: Decided, suspect: np.ndarray, nodes: np.ndarray
) -> list[Contradiction]:
    graph, partners = standing.graph, standing.computer_partner[nodes]
    chosen = suspect & (partners != MISSING) & (decided.entries["run"] != graph.run.pk)
    survey, census = np.maximum(nodes, partners)[chosen], np.minimum(nodes, partners)[chosen]
    return [
        Contradiction(Label(label), clerk, record, other if other > 0 else None, *link)
        for (label, clerk, record, other), *link in zip(
            decided.entries[["label", "clerk", "record", "other"]][chosen].tolist(),
            graph.records[survey].tolist(),
            graph.records[census].tolist(),
            graph.weight[graph.pairs_between(survey, census)].tolist(),
            strict=True,
        )
    ]
