"""Undo, which adds events that put back what an action replaced."""

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext

from linkage.errors import InputError
from review.models import Action, DecisionEvent, Member
from review.services.cases import second_review
from review.services.cases.saving import OpenedCase
from review.services.decisions import write
from review.services.decisions.in_force import decisions_in_force
from review.services.decisions.reversal import reversal_of

Cause = Action.Cause


def undo(member: Member, token: str) -> Action:
    """Undo the member's last decision, and return the action that did so."""
    project = member.project
    with write.writing(project):
        if done := project.actions.filter(token=token).first():
            return done
        actions = _last_step(member)
        last = actions[0]
        assert last.household is not None
        case = OpenedCase(member, last.household)
        if last.blind != case.blind or not case.may_decide or second_review.compared(actions[-1]):
            raise InputError(
                gettext("That case has had its second review, so it cannot be undone.")
            )
        in_force = case.statuses.in_force if last.blind else decisions_in_force(project)
        reversal = reversal_of(in_force, actions)
        if reversal.overtaken or reversal.clashing:
            raise InputError(
                gettext(
                    "Your last decision cannot be undone, because someone has changed it since."
                )
            )
        if review := second_review.settled_by(last):
            second_review.dispute_again(review)
        action = project.actions.create(
            user=member.user,
            token=token,
            cause=Cause.UNDO,
            household=last.household,
            blind=last.blind,
        )
        write.commit(action, reversal.events)
        project.actions.filter(pk__in=[undone.pk for undone in actions]).update(undone=True)
        if not last.blind:
            second_review.take_back(case.review)
        return action


def _last_step(member: Member) -> list[Action]:
    """What one undo takes back, the newest first.

    Moving on from a case goes with the decision before it. Steps that changed nothing are
    passed over, so that an undo always has an effect.
    """
    mine = member.project.actions.filter(
        user=member.user_id, undone=False, cause__in=[Cause.REVIEW, Cause.FINISH]
    ).annotate(wrote=Exists(DecisionEvent.objects.filter(action=OuterRef("pk"))))
    for last in mine.order_by("-id").iterator(20):
        step: list[Action] = [last]
        if last.cause == Cause.FINISH:
            before = mine.filter(id__lt=last.pk).order_by("-id").first()
            same_case = before and (before.household, before.blind) == (last.household, last.blind)
            if before and same_case and before.cause == Cause.REVIEW and before.wrote:
                return [last, before]
            if last.blind or second_review.settled_by(last):
                return step
        if last.wrote:
            return step
    raise InputError(gettext("There is nothing to undo."))
