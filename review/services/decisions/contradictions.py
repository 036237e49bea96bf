"""Decisions that were made under one run, and with which another run disagrees."""

from dataclasses import dataclass

import numpy as np
from django.contrib.auth.models import User

from linkage.core.arrays import MISSING, Flags
from linkage.deciding.rule import decide
from review.models import Action, DecisionEvent, Project, Run
from review.models.decisions import CLOSING_OUTCOMES, Label
from review.services.decisions import status, write
from review.services.decisions.status import NONLINK, Decided, Statuses
from review.services.runs.results import pairs_holding
from review.services.storage.numbering import Nodes


@dataclass(frozen=True)
class Contradiction:
    """A decision, by its event's id, and the run's pair of nodes that goes against it.

    Either the run `links` that pair in spite of the decision, or the pair is a clerk's match
    that the earlier run put forward and this one rejects. The decision stands all the same.
    """

    event: int
    survey: int
    census: int
    links: bool
    weight: float


def contradictions(project: Project, run: Run) -> list[Contradiction]:
    return contradicted(status.statuses_of(project, run=run))


def contradicted(statuses: Statuses) -> list[Contradiction]:
    """Links against a decision, the heaviest first, and then rejected matches."""
    if statuses.index.one_file:
        return []
    labels, outcomes, partner = statuses.labels, statuses.outcomes, statuses.computer_partner
    agrees = partner[labels.record] == labels.other
    displaces = (labels.label == Label.MATCH) & ~agrees
    linked = [
        *_linked(statuses, labels, (labels.label == Label.NONMATCH) & agrees, labels.record),
        *_linked(statuses, labels, displaces, labels.record),
        *_linked(statuses, labels, displaces & (partner[labels.record] == MISSING), labels.other),
        *_linked(statuses, outcomes, np.isin(outcomes.label, CLOSING_OUTCOMES), outcomes.record),
    ]
    unlinked = displaces & (partner[labels.record] == MISSING) & (partner[labels.other] == MISSING)
    return sorted(linked, key=lambda found: -found.weight) + _rejected(statuses, unlinked)


def keep(project: Project, manager: User, events: list[int]) -> int:
    """Confirm these decisions under the adopted run, still credited to their clerks."""
    with write.writing(project):
        open_ = {found.event for found in contradicted(status.statuses_of(project))}
        kept = list(DecisionEvent.objects.filter(pk__in=open_.intersection(events)))
        for event in kept:
            event.replaces_id, event.restores_id = event.pk, event.restores_id or event.pk
            event.pk, event.run_id = None, project.adopted_run_id
        if kept:
            action = write.new_action(project, manager, Action.Cause.KEEP)
            action.save()
            write.commit(action, kept)
        return len(kept)


def _linked(
    statuses: Statuses, decided: Decided, suspect: Flags, nodes: Nodes
) -> list[Contradiction]:
    index, partners = statuses.index, statuses.computer_partner[nodes]
    chosen = suspect & (partners != MISSING) & (decided.entries["run"] != index.run_id)
    survey, census = np.maximum(nodes, partners)[chosen], np.minimum(nodes, partners)[chosen]
    weights = index.weight[index.pairs_between(survey, census)]
    columns = decided.entries["id"][chosen], survey, census, np.ones(len(survey), bool), weights
    return list(map(Contradiction, *(column.tolist() for column in columns)))


def _rejected(statuses: Statuses, suspect: Flags) -> list[Contradiction]:
    """Clerks' matches that the earlier run proposed and this one rejects."""
    index, labels, stored = statuses.index, statuses.labels, statuses.stored
    suspect = suspect & (labels.entries["run"] != index.run_id)
    suspect[stored != MISSING] &= statuses.computer[stored[stored != MISSING]] == NONLINK
    entries = labels.entries[suspect]
    runs = Run.objects.in_bulk(np.unique(entries["run"]).tolist())
    put_forward = set()
    for run in runs.values():
        pairs = pairs_holding(run, "survey", entries["record"].tolist())
        pairs = pairs.filter(decide(pairs, run.cutoffs) != NONLINK).select(["survey", "census"])
        put_forward |= {(run.pk, pair["survey"], pair["census"]) for pair in pairs.to_pylist()}
    return [
        Contradiction(event, survey, census, False, np.nan if at == MISSING else index.weight[at])
        for event, pair, survey, census, at in zip(
            entries["id"].tolist(),
            entries[["run", "record", "other"]].tolist(),
            labels.record[suspect].tolist(),
            labels.other[suspect].tolist(),
            stored[suspect].tolist(),
            strict=True,
        )
        if pair in put_forward
    ]
