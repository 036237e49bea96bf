"""One member at one case: what they may see there, and saving what they decide."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext

from linkage.core.arrays import MISSING
from linkage.errors import InputError
from review.models import Action, Member, SecondReview
from review.models.decisions import Kind, Label
from review.services.cases import leases, second_review
from review.services.cases.queue import queue_of
from review.services.decisions import rulings, status, visibility, write
from review.services.decisions.conflicts import Conflict, check, find_conflicts, outdated_outcomes
from review.services.decisions.in_force import InForce
from review.services.decisions.write import Change
from review.services.runs.index import index_of
from review.services.runs.lookup import distinct
from review.services.storage.numbering import Nodes
from review.services.storage.queries import rows_of

State = SecondReview.State
LONGEST_PAUSE = 300
"""Seconds. A longer gap between two saves is a break, and is left out of the pace."""
_NEWER = """
    SELECT a.token, e.household, e.record_id, e.other_id
    FROM review_decisionevent e JOIN review_action a ON a.id = e.action_id
    WHERE e.project_id = %s AND e.id > %s AND (NOT a.blind OR a.user_id = %s)
"""
"""The events since a place that a member may know of."""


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


class OpenedCase:
    """A case as one member has it: blind for anyone who has not seen its hidden answers."""

    def __init__(self, member: Member, household: int) -> None:
        self.member, self.project, self.household = member, member.project, household
        self.index = index_of(status.adopted_run(self.project))
        self.home = int(self.index.homes([household])[0])
        if self.home == MISSING:
            raise InputError(gettext("That household is not in the adopted run."))

    @cached_property
    def sight(self) -> visibility.Sight:
        """One reading of the reviews decides both what is hidden and whether the case is blind."""
        return visibility.Sight.of(self.member)

    @cached_property
    def review(self) -> SecondReview | None:
        in_review = self.household in self.sight.in_review
        return second_review.open_review(self.project, self.household) if in_review else None

    @property
    def blind(self) -> bool:
        return self.review is not None and self.household in dict(self.sight.hidden_cases)

    @property
    def disputed(self) -> bool:
        return self.review is not None and self.review.state == State.DISPUTED

    @property
    def may_decide(self) -> bool:
        return self.member.is_manager or not self.disputed

    @cached_property
    def statuses(self) -> status.Statuses:
        in_force, cutoffs = self.sight.in_force, status.adopted_run(self.project).cutoffs
        if self.review and self.blind:
            in_force = second_review.with_blind_answers(in_force, self.review, self.member.user_id)
        return status.derive(self.index, in_force, cutoffs, self.project.seeks_in_movers)

    @cached_property
    def stamp(self) -> Stamp:
        latest = rows_of(
            "SELECT MAX(id) FROM review_datafile WHERE project_id = %s", self.project.pk
        )
        return Stamp(self.sight.everything.place, self.index.run_id, latest[0][0] or 0, self.blind)

    def closing_marks(self, shown: "Shown | None" = None) -> list[Change]:
        """What finishing the case records: its unmatched members and duplicates were seen.

        Only the nodes `shown` are marked, so the case stays open for any that were left out.
        """
        index, queue = self.index, queue_of(self.statuses)
        members = index.members([self.home])
        seen: Nodes = distinct(queue.open_duplicates(members)[0], queue.unseen_members(members))
        reopened = members[self.statuses.have_outcome(members, Label.REOPENED)]
        if shown is not None and len(seen) + len(reopened):
            on_screen = list(shown(self))
            seen, reopened = (nodes[np.isin(nodes, on_screen)] for nodes in (seen, reopened))
        return [
            Change(kind, record, None, label)
            for kind, label, nodes in (
                (Kind.SEEN, Label.SEEN, seen),
                (Kind.OUTCOME, Label.WITHDRAWN, reopened),
            )
            for record in index.records[nodes].tolist()
        ]


Shown = Callable[[OpenedCase], Collection[int]]
"""Gives the nodes on a case's screen."""


def save(
    member: Member,
    household: int,
    changes: Sequence[Change],
    *,
    token: str,
    stamp: Stamp | None = None,
    resolve: bool = False,
    finish: bool = False,
    shown: Shown | None = None,
) -> None:
    """Save one action whole or not at all. A token that is already saved does nothing.

    `resolve` gives up whatever conflicts with the changes; `finish` closes the case, for the
    nodes `shown` or else for everyone in it.
    """
    project = member.project
    changes = [change.in_order() if project.one_file else change for change in changes]
    try:
        with write.writing(project):
            if not project.actions.filter(token=token).exists():
                case = OpenedCase(member, household)
                marks = case.closing_marks(shown) if finish else []
                _refuse_if_stale(case, [*changes, *marks], stamp, token)
                # A bare finish is undone with the decision before it; one with an answer is not.
                ends_review = case.blind or case.disputed
                finishing = finish and (ends_review or not changes)
                action = Action(
                    project=project,
                    user_id=member.user_id,
                    token=token,
                    cause=Action.Cause.FINISH if finishing else Action.Cause.REVIEW,
                    household=household,
                    blind=case.blind,
                    seconds=_seconds_since_last(member),
                )
                _save(case, action, [*marks, *changes], resolve)
                (leases.release if finish else leases.renew)(member, household)
    except ConflictError as error:
        # The conflict may be with a hidden answer, which this shows.
        if not OpenedCase(member, household).blind:
            visibility.reveal_about(member, [conflict.record for conflict in error.conflicts])
        raise


def _save(case: OpenedCase, action: Action, changes: list[Change], resolve: bool) -> None:
    member, project, review = case.member, case.project, case.review
    for change in changes:
        check(project, case.index, change)
    if not case.may_decide:
        raise InputError(
            gettext("This case is with a manager, because two clerks disagreed on it.")
        )
    if case.blind and (holder := leases.holder(member, case.household)):
        raise InputError(gettext("%(holder)s is still working on this case.") % {"holder": holder})

    statuses = case.statuses if case.blind else case.sight.statuses(whole=True)
    conflicts = [conflict for found in find_conflicts(statuses, changes) for conflict in found]
    remedies = [conflict.remedy for conflict in conflicts if conflict.remedy]
    everything = [*outdated_outcomes(statuses, changes), *remedies, *changes]
    if not member.is_manager and rulings.overturning(statuses.in_force, everything):
        raise InputError(gettext("A manager has ruled on this, so only a manager can change it."))
    if conflicts and not resolve:
        raise ConflictError(conflicts)

    ruling = _rules(case, statuses.in_force, everything)
    answers = any(change.kind <= Kind.SEEN for change in changes)
    write.append(action, statuses.in_force, everything, ruling)
    finishing = action.cause == Action.Cause.FINISH
    if review is None and answers and not ruling and project.second_review_share > 0:
        second_review.draw(action)
    elif finishing and review and case.blind:
        second_review.conclude(review, status.statuses_of(project), member.user_id)
    elif finishing and review and case.disputed:
        second_review.settle(review, status.statuses_of(project), action)


def _rules(case: OpenedCase, in_force: InForce, changes: Sequence[Change]) -> bool:
    """Whether these are a manager's ruling, and not the work of a first or second clerk."""
    user = case.member.user_id
    if case.blind or not case.member.is_manager:
        return False
    others = case.project.actions.filter(household=case.household, undone=False).exclude(user=user)
    return others.exists() or rulings.overrules(in_force, changes, user)


def _refuse_if_stale(
    case: OpenedCase, changes: Sequence[Change], stamp: Stamp | None, token: str
) -> None:
    """Refuse a save if the case has changed since it was shown, other than by this page."""
    if stamp is None:
        return
    if stamp.run != case.stamp.run:
        raise StaleError(gettext("Another run was adopted after this case was shown."))
    if stamp.file != case.stamp.file:
        raise StaleError(gettext("A file was corrected after this case was shown."))
    if stamp.blind != case.blind or _overtaken(case, changes, stamp.place, token):
        raise StaleError(gettext("Someone changed this case after it was shown."))


def _overtaken(case: OpenedCase, changes: Sequence[Change], place: int, token: str) -> bool:
    """Whether the case, or the people that a save names, have been decided since `place`.

    A page knows of its own earlier saves. Its later ones come first only if this one was set
    aside, and they then stand for the people whom they name.
    """
    page, _, number = token.partition("-")
    records = set(write.named_records(changes))
    for its_token, household, *named in rows_of(
        _NEWER, case.project.pk, place, case.member.user_id
    ):
        its_page, _, its_number = its_token.partition("-")
        same_people = not records.isdisjoint(named)
        if its_page != page and (same_people or household == case.household):
            return True
        if its_page == page and same_people and int(its_number) > int(number):
            return True
    return False


def _seconds_since_last(member: Member) -> float:
    actions = member.project.actions.filter(user=member.user_id).order_by("-id")
    last = actions.values_list("created", flat=True).first()
    pause = (timezone.now() - last).total_seconds() if last else LONGEST_PAUSE
    return pause if pause < LONGEST_PAUSE else 0
