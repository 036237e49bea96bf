"""Everything that was ever decided about one record, as far as a member may see it."""

from dataclasses import dataclass

from django.db.models import Q

from linkage.core.sides import SIDES
from linkage.deciding.rule import Status, decide
from review.models import DecisionEvent, Member, Pair, Record, Run, SecondReview
from review.services.decisions import visibility
from review.services.runs.results import pair_ids, run_table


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
    side, other = SIDES if record.side == "census" else SIDES[::-1]
    finished = Run.objects.filter(project=record.project_id, state=Run.State.FINISHED)
    runs = list(finished.select_related("census_file", "survey_file"))
    ids = [pk for run in runs for pk in pair_ids(run, side, [record.pk])]
    forward = Pair.objects.filter(Q(assigned=True) | Q(needs_review=True), pk__in=ids)
    pairs = list(forward.select_related(other).order_by("-weight"))
    found = []
    for run in sorted(runs, key=lambda run: -run.number):
        own = [pair for pair in pairs if pair.run_id == run.pk]
        for pair in own:
            partner = pair.survey if pair.census_id == record.pk else pair.census
            found.append(Proposal(run, partner, pair.weight, computer(pair, run).name.lower()))
        if not own:
            found.append(Proposal(run))
    return found


def computer(pair: Pair, run: Run) -> Status:
    """What a run's cutoffs and rules make of one of its stored pairs."""
    return Status(decide(run_table(run, "pairs").slice(pair.row, 1), run.cutoffs)[0])
