"""Whether review is finished. The overview, exports and releases all ask here."""

from dataclasses import dataclass

from review.models import Project, SecondReview
from review.services.cases import follow_up, queue
from review.services.decisions.status import Statuses
from review.services.files import versions


@dataclass(frozen=True)
class WorkLeft:
    """`possible` leaves out the possible links of records that have an outcome, as answered."""

    possible: int
    cases: int
    second_reviews: int
    follow_up: int
    changed_sides: list[str]

    @property
    def finished(self) -> bool:
        return not any(vars(self).values())


def work_left(project: Project, statuses: Statuses) -> WorkLeft:
    files = [statuses.index.files[side] for side in project.sides]
    return WorkLeft(
        possible=int(queue.queue_of(statuses).asked.sum()),
        cases=queue.workload(statuses).total,
        second_reviews=project.second_reviews.filter(state__in=SecondReview.UNSETTLED).count(),
        follow_up=len(follow_up.awaiting(statuses)),
        changed_sides=[f.side for f in files if versions.current_file(project, f.side) != f],
    )
