"""Everything that was ever decided about one record, as far as a member may see it."""

from dataclasses import dataclass

import pyarrow.compute as pc
from django.db.models import Q

from linkage.core.sides import SIDES
from linkage.deciding.rule import Status, decide
from review.models import DecisionEvent, Member, Record, Run, SecondReview
from review.services.decisions import visibility
from review.services.runs.results import pairs_holding


@dataclass(frozen=True)
class Proposal:
    """What one run, at its own cutoffs, makes of a record. `other` is None if it offers no one."""

    run: Run
    other: Record | None = None
    weight: float | None = None
    decision: str = "nonlink"


def events_about(record: Record, member: Member) -> list[DecisionEvent]:
    """The decision events that name a record, the newest first.

    A clerk is shown no hidden answer, and no second clerk's unfinished one. A manager is shown
    all, and so can no longer be the case's blind reviewer.
    """
    about = DecisionEvent.objects.filter(Q(record=record) | Q(other=record))
    related = about.select_related("action__user", "clerk", "record", "other", "run")
    events = list(related.order_by("-id"))
    if member.is_manager:
        visibility.reveal(member, {event.household for event in events})
        return events
    # Read after the events, so that no event is newer than the reviews that might hide it.
    hidden = dict(visibility.hidden_cases(member))
    waiting = member.project.second_reviews.filter(state=SecondReview.State.WAITING)
    unfinished = dict(waiting.values_list("household", "first_action"))

    def visible(event: DecisionEvent) -> bool:
        action, firsts = event.action, unfinished if event.action.blind else hidden
        if action.user_id == member.user_id or event.household not in firsts:
            return True
        return action.pk < firsts[event.household]

    return [event for event in events if visible(event)]


def proposals(record: Record) -> list[Proposal]:
    """What each finished run proposes for a record, the newest run first."""
    side = SIDES[record.side != "census"]
    finished = Run.objects.filter(project=record.project_id, state=Run.State.FINISHED)
    offered: dict[Run, list[tuple[int, float, str]]] = {}
    for run in finished.select_related("census_file", "survey_file").order_by("-number"):
        pairs = pairs_holding(run, side, [record.pk])
        pairs = pairs.filter(pc.or_(pairs["assigned"], pairs["needs_review"]))
        pairs = pairs.sort_by([("weight", "descending")])
        verdicts = [Status(each).name.lower() for each in decide(pairs, run.cutoffs)]
        offered[run] = [
            (pair["survey" if pair["census"] == record.pk else "census"], pair["weight"], said)
            for pair, said in zip(pairs.to_pylist(), verdicts, strict=True)
        ]
    others = Record.objects.in_bulk([pk for own in offered.values() for pk, *_ in own])
    found = []
    for run, own in offered.items():
        found += [Proposal(run, others[pk], weight, said) for pk, weight, said in own]
        if not own:
            found.append(Proposal(run))
    return found
