"""One member at one case: what they may see there, and saving what they decide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.utils import timezone
from django.utils.functional import cached_property

from linkage.core.arrays import MISSING
from linkage.errors import InputError
from review.models import Action, DecisionEvent, Member, SecondReview
from review.models.decisions import Kind, Label
from review.services.cases import leases, second_review
from review.services.cases.queue import queue_of
from review.services.decisions import status, write
from review.services.decisions.conflicts import Conflict, check, find_conflicts, outdated_outcomes
from review.services.decisions.in_force import Ledger, ledger_of, without
from review.services.decisions.write import Change
from review.services.runs.index import graph_of

State = SecondReview.State
LONGEST_PAUSE = 300
"""Seconds. A longer gap between two saves is a break, and is left out of the pace."""


class StaleError(InputError):
    """The screen was out of date, so nothing was saved."""


class ConflictError(InputError):
    def __init__(self, conflicts: list[Conflict]) -> None:
        super().__init__("Someone in this decision already has a link or an outcome.")
        self.conflicts = conflicts


@dataclass(frozen=True)
class Stamp:
    """What a screen was drawn from: the place in the history, the run, file and mode."""

    place: int
    run: int
    file: int
    blind: bool


class Desk:
    """A case is worked blind by anyone who has not seen its sealed answers, managers too."""

    def __init__(self, member: Member, household: int) -> None:
        self.member, self.project, self.household = member, member.project, household
        self.graph = graph_of(status.adopted_run(self.project))
        self.home = int(self.graph.homes([household])[0])
        if self.home == MISSING:
            raise InputError("That household is not in the adopted run.")

    @cached_property
    def _sight(self) -> tuple[Ledger, SecondReview | None, bool]:
        # One reading of the seals decides both what is hidden and whether the case is blind.
        everything = ledger_of(self.project)
        seals = status.seals(self.member)
        review = second_review.open_review(self.project, self.household)
        blind = review is not None and self.household in dict(seals)
        ledger = without(everything, seals if blind or not self.member.is_manager else ())
        if review and blind:
            ledger = second_review.with_blind_answers(ledger, review, self.member.user_id)
        return ledger, review, blind

    @property
    def review(self) -> SecondReview | None:
        return self._sight[1]

    @property
    def blind(self) -> bool:
        return self._sight[2]

    @property
    def disputed(self) -> bool:
        return self.review is not None and self.review.state == State.DISPUTED

    @property
    def may_decide(self) -> bool:
        return self.member.is_manager or not self.disputed

    @cached_property
    def standing(self) -> status.Standing:
        return status.derive(self.graph, self._sight[0], status.adopted_run(self.project).cutoffs)

    @cached_property
    def stamp(self) -> Stamp:
        latest = self.project.files.order_by("-id").values_list("id", flat=True).first()
        return Stamp(self.standing.place, self.graph.run.pk, latest or 0, self.blind)

    def closing_marks(self) -> list[Change]:
        """What finishing the case records: its unmatched members and duplicates were seen."""
        graph, queue, outcomes = self.graph, queue_of(self.standing), self.standing.outcomes
        flagged, _, homes = queue.open_duplicates()
        members = graph.members([self.home])
        seen = np.union1d(flagged[homes == self.home], queue.unseen_members(members))
        reopened = np.intersect1d(outcomes.record[outcomes.label == Label.REOPENED], members)
        return [
            Change(kind, record, None, label)
            for kind, label, nodes in (
                (Kind.SEEN, Label.SEEN, seen),
                (Kind.OUTCOME, Label.WITHDRAWN, reopened),
            )
            for record in graph.records[nodes].tolist()
        ]


def save(
    member: Member,
    household: int,
    changes: Sequence[Change],
    *,
    token: str,
    stamp: Stamp | None = None,
    resolve: bool = False,
    finish: bool = False,
) -> None:
    """Save one action whole or not at all. A token that is already saved does nothing.

    `resolve` gives up whatever conflicts with the changes; `finish` closes the case.
    """
    project = member.project
    try:
        with write.writing(project):
            if not project.actions.filter(token=token).exists():
                desk = Desk(member, household)
                changes = [*changes, *(desk.closing_marks() if finish else ())]
                _refuse_if_stale(desk, changes, stamp, token)
                _save(desk, changes, token, resolve, finish)
    except ConflictError as error:
        # The conflict may be with a sealed answer, which this shows.
        records = [conflict.record for conflict in error.conflicts]
        if not Desk(member, household).blind:
            entries = ledger_of(project).about(records)
            second_review.reveal(member, entries["household"].tolist())
        raise


def _save(desk: Desk, changes: list[Change], token: str, resolve: bool, finish: bool) -> None:
    member, project, review = desk.member, desk.project, desk.review
    for change in changes:
        check(project, desk.graph, change)
    if not desk.may_decide:
        raise InputError("This case is with a manager, because two clerks disagreed on it.")
    if desk.blind and (holder := leases.holder(member, desk.household)):
        raise InputError(f"{holder} is still working on this case.")

    standing = desk.standing if desk.blind else status.standing(project)
    conflicts = [conflict for found in find_conflicts(standing, changes) for conflict in found]
    if conflicts and not resolve:
        raise ConflictError(conflicts)
    remedies = [conflict.remedy for conflict in conflicts if conflict.remedy]

    first_review = review is None and project.second_review_share > 0 and _reviews(desk, changes)

    action = Action(
        project=project,
        user_id=member.user_id,
        token=token,
        cause=Action.Cause.FINISH if finish else Action.Cause.REVIEW,
        household=desk.household,
        blind=desk.blind,
        seconds=_seconds_since_last(member),
    )
    everything = [*outdated_outcomes(standing, changes), *remedies, *changes]
    write.append(action, standing.ledger, everything)
    if first_review:
        second_review.draw(action)
    elif finish and review and desk.blind:
        second_review.conclude(review, status.standing(project), member.user_id)
    elif finish and review and desk.disputed:
        project.second_reviews.filter(pk=review.pk).update(state=State.ADJUDICATED)
    (leases.release if finish else leases.renew)(member, desk.household)


def _reviews(desk: Desk, changes: Sequence[Change]) -> bool:
    """Whether this is a first review: neither a mere note nor a manager's ruling."""
    if not any(change.kind <= Kind.SEEN for change in changes):
        return False
    if not desk.member.is_manager:
        return True
    earlier = desk.project.actions.filter(household=desk.household)
    return not earlier.exclude(user=desk.member.user_id).exists()


def _refuse_if_stale(
    desk: Desk, changes: Sequence[Change], stamp: Stamp | None, token: str
) -> None:
    """A page may save again before it is redrawn, so saves with its own tokens do not count."""
    if stamp is None:
        return
    if stamp.run != desk.stamp.run:
        raise StaleError("Another run was adopted after this case was shown.")
    if stamp.file != desk.stamp.file:
        raise StaleError("A file was corrected after this case was shown.")
    newer = DecisionEvent.objects.filter(project=desk.project, id__gt=stamp.place)
    newer = newer.exclude(action__token__startswith=token.partition("-")[0] + "-")
    records = write.named_records(changes)
    # A filter on `id` alone keeps the database to the few events since the screen was drawn.
    touched = any(
        household == desk.household or record in records or other in records
        for household, record, other in newer.filter(action__blind=False).values_list(
            "household", "record", "other"
        )
    )
    if stamp.blind != desk.blind or touched:
        raise StaleError("Someone changed this case after it was shown.")


def _seconds_since_last(member: Member) -> float:
    actions = member.project.actions.filter(user=member.user_id).order_by("-id")
    last = actions.values_list("created", flat=True).first()
    pause = (timezone.now() - last).total_seconds() if last else LONGEST_PAUSE
    return pause if pause < LONGEST_PAUSE else 0
