"""What an undo took back, for the remark that follows it."""

from dataclasses import dataclass

from linkage.core.arrays import MISSING
from review.models import Action, DecisionEvent
from review.models.decisions import Kind, Label
from review.services.runs import people
from review.services.runs.index import RunIndex


@dataclass(frozen=True)
class Undone:
    """The chief decision undone, the Record ids that it named, and how many were like it."""

    kind: Kind = Kind.SEEN
    label: Label = Label.SEEN
    records: tuple[int, ...] = ()
    count: int = 0

    def names(self, index: RunIndex) -> list[str]:
        nodes = index.nodes(self.records)
        return [person.name for person in people.load(index, nodes[nodes != MISSING]).values()]


def undone_by(action: Action) -> Undone:
    """The chief decision is the last written: those before it only made way for it."""
    events = list(action.events.select_related("replaces").order_by("id"))
    answers = [e for e in events if e.kind != Kind.SEEN and (e.replaces or e.restores_id)]
    if not events:
        return Undone()
    chief = (answers or events)[-1]

    def answer(event: DecisionEvent) -> Label:
        return Label(event.replaces.label) if event.replaces else Label.WITHDRAWN

    count = sum(answer(event) == answer(chief) for event in answers)
    records = tuple(pk for pk in (chief.record_id, chief.other_id) if pk)
    return Undone(Kind(chief.kind), answer(chief), records, count)
