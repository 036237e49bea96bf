"""What has been decided about some people, in the words that a screen shows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.contrib.auth.models import User

from linkage.core.arrays import MISSING
from review.models import DecisionEvent
from review.models.decisions import Kind, Label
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
        return self.text or str(self.label.label)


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
        copies, primaries = statuses.copies
        here = np.isin(copies, own)
        self.primaries = dict(zip(copies[here].tolist(), primaries[here].tolist(), strict=True))
        named = [fact.other for node in own.tolist() for fact in self.of(node, Kind.OUTCOME)]
        named += self.primaries.values()
        everyone = np.concatenate([own, statuses.partner[own], np.array(named, np.int64)])
        self.people = people.load(index, np.setdiff1d(everyone, [MISSING]))

    def of(self, node: int, kind: Kind) -> list[Fact]:
        return [fact for fact in self.facts.get(node, ()) if fact.kind == kind]

    def partner(self, node: int) -> Person | None:
        return self.people.get(int(self.statuses.partner[node]))

    def tags(self, node: int, beside: int = MISSING) -> list[tuple[str, str]]:
        """Short facts, each with its tone. A link to the person `beside` goes without saying."""
        tags = []
        if (partner := self.partner(node)) and partner.node != beside:
            tags.append((f"linked to {partner.name}", "good"))
        for fact in self.of(node, Kind.OUTCOME):
            primary = self.people.get(fact.other)
            tags.append((f"duplicate of {primary.source_id}" if primary else fact.wording, "info"))
        if primary := self.people.get(self.primaries.get(node, MISSING)):
            tags.append((f"duplicate of {primary.source_id}", "info"))
        if self.statuses.index.too_little[node]:
            tags.append(("too little to identify", "warn"))
        if self.people[node].corrected:
            tags.append(("changed since the run", "warn"))
        return tags
