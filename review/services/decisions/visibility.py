"""What a member may see: answers that await a blind second review are hidden from clerks."""

from collections.abc import Iterable

from linkage.results import Cutoffs
from review.models import Member, SecondReview
from review.services.decisions.in_force import HiddenCase, decisions_in_force, without
from review.services.decisions.status import Statuses, adopted_run, derive
from review.services.runs.index import index_of


def statuses_for(member: Member, cutoffs: Cutoffs | None = None) -> Statuses:
    """The adopted run's statuses, less any answers that are hidden from this member."""
    run = adopted_run(member.project)
    # Decisions are read first: a case drawn in between then hides too much, not too little.
    in_force = decisions_in_force(member.project)
    if not member.is_manager:
        in_force = without(member.project, in_force, hidden_cases(member))
    return derive(index_of(run), in_force, cutoffs or run.cutoffs)


def hidden_cases(member: Member) -> tuple[HiddenCase, ...]:
    """The cases that this member could still be asked to review blind."""
    waiting = SecondReview.objects.filter(project=member.project, state=SecondReview.State.WAITING)
    rows = list(waiting.order_by("id").values_list("household", "first_action", "seen_by"))
    seen = {household for household, _, user in rows if user == member.user_id}
    return tuple({key: first for key, first, _ in rows if key not in seen}.items())


def reveal(member: Member, households: Iterable[int | None]) -> None:
    """Note that a member has been shown hidden answers, and so cannot review them blind."""
    waiting = member.project.second_reviews.filter(state=SecondReview.State.WAITING)
    for review in waiting.filter(household__in=[key for key in households if key is not None]):
        review.seen_by.add(member.user_id)
