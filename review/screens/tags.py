"""What has been decided about some people, in the words that a screen shows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from django.contrib.auth.models import User
from django.utils.translation import gettext

from linkage.core.arrays import MISSING
from linkage.standardise.movers import Mover
from review.languages import isolated
from review.models import DecisionEvent
from review.models.decisions import PAIR_KINDS, Kind, Label
from review.screens.stored_words import translated
from review.services.decisions.in_force import NONE
from review.services.decisions.status import Statuses
from review.services.runs import people
from review.services.runs.people import Person


@dataclass(frozen=True)
class Fact:
    """A decision in force about one record."""

    kind: Kind
    label: Label
    text: str
    other: int
    clerk: str
    ruling: bool

    @property
    def wording(self) -> str:
        return self.text or translated(str(self.label.label))


class Facts:
    """The links, outcomes and notes of some people."""

    def __init__(self, statuses: Statuses, nodes: Iterable[int]) -> None:
        index, self.statuses = statuses.index, statuses
        own = np.fromiter(nodes, np.int64)
        entries = statuses.in_force.about(index.records[own])
        clerks = User.objects.filter(pk__in=np.setdiff1d(entries["clerk"], [NONE]).tolist())
        self.clerks = dict(clerks.values_list("id", "username"))
        written = DecisionEvent.objects.filter(
            pk__in=entries["id"][entries["label"] == Label.TEXT].tolist()
        )
        texts = dict(written.values_list("id", "text"))
        self.facts: dict[int, list[Fact]] = {}
        columns = entries[["id", "kind", "record", "other", "label", "clerk", "ruling"]].tolist()
        for event, kind, record, other, label, clerk, ruling in columns:
            name, text = self.clerks.get(clerk, ""), texts.get(event, "")
            fact = Fact(Kind(kind), Label(label), text, index.node(other), name, bool(ruling))
            self.facts.setdefault(index.node(record), []).append(fact)
            if index.one_file and kind in PAIR_KINDS:
                mirrored = replace(fact, other=index.node(record))
                self.facts.setdefault(fact.other, []).append(mirrored)
        found, nodes = statuses.of_node, own.tolist()
        named = found.partner[own], found.standing[own]
        self.partners, self.primaries, self.movers = (
            dict(zip(nodes, column.tolist(), strict=True)) for column in (*named, found.mover[own])
        )
        everyone = np.concatenate([own, *named])
        self.people = people.load(index, np.setdiff1d(everyone, [MISSING]))

    def of(self, node: int, kind: Kind) -> list[Fact]:
        return [fact for fact in self.facts.get(node, ()) if fact.kind == kind]

    def partner(self, node: int) -> Person | None:
        return self.people.get(self.partners[node])

    def tags(self, node: int, beside: int = MISSING) -> list[tuple[str, str]]:
        """Short facts about one of the people, each with its tone.

        A link to the person `beside` goes without saying.
        """
        tags = []
        partner, primary = self.partner(node), self.primaries[node]
        if primary not in (node, MISSING):
            source_id = self.people[primary].source_id
            tags.append((gettext("duplicate of %(id)s") % {"id": source_id}, "info"))
        elif partner and self.statuses.index.one_file:
            tags.append((gettext("stands for the person"), "good"))
        elif partner and partner.node != beside:
            tags.append((gettext("linked to %(name)s") % {"name": isolated(partner.name)}, "good"))
        for fact in self.of(node, Kind.OUTCOME):
            if fact.label != Label.DUPLICATE or primary == MISSING:
                tags.append((fact.wording, "info"))
        mover = self.movers[node]
        if mover > Mover.NON_MOVER or self.of(node, Kind.MOVER_STATUS):
            tags.append((translated(Mover(mover).label), "info"))
        if self.statuses.index.too_little[node]:
            tags.append((gettext("too little to identify"), "warn"))
        if self.people[node].corrected:
            tags.append((gettext("changed since the run"), "warn"))
        return tags
