"""Undo, which adds events that put back what an action replaced."""

from linkage.errors import InputError
from review.models import Action, DecisionEvent, Member
from review.models.decisions import Label
from review.services.cases import second_review
from review.services.cases.saving import OpenedCase
from review.services.decisions import write
from review.services.decisions.conflicts import claimed
from review.services.decisions.in_force import InForce, decisions_in_force

Cause = Action.Cause
_OVERTAKEN = "Your last decision cannot be undone, because someone has changed it since."
_COPIED = (
    *("kind", "record_id", "other_id", "label", "text"),
    *("clerk_id", "household", "run_id", "record_digest", "other_digest"),
)


def undo(member: Member, token: str) -> Action:
    """Undo the member's last decision, and return the action that did so.

    Moving on from a case is undone along with the decision before it.
    """
    project = member.project
    with write.writing(project):
        if done := project.actions.filter(token=token).first():
            return done
        mine = project.actions.filter(user=member.user_id, undone=False)
        actions = list(mine.filter(cause__in=[Cause.REVIEW, Cause.FINISH]).order_by("-id")[:2])
        if not actions:
            raise InputError("There is nothing to undo.")
        last, before = actions[0], actions[-1]
        together = (last.cause, before.cause) == (Cause.FINISH, Cause.REVIEW)
        if not together or (last.household, last.blind) != (before.household, before.blind):
            actions = [last]

        assert last.household is not None
        case = OpenedCase(member, last.household)
        if last.blind != case.blind or not case.may_decide:
            raise InputError("That case has had its second review, so it cannot be undone.")
        events = _reversal(
            case.statuses.in_force if last.blind else decisions_in_force(project), actions
        )
        action = project.actions.create(
            user=member.user,
            token=token,
            cause=Cause.UNDO,
            household=last.household,
            blind=last.blind,
        )
        write.commit(action, events)
        project.actions.filter(pk__in=[undone.pk for undone in actions]).update(undone=True)
        if not last.blind:
            second_review.take_back(case.review)
        return action


def _reversal(in_force: InForce, actions: list[Action]) -> list[DecisionEvent]:
    events = DecisionEvent.objects.filter(action__in=actions).select_related("replaces")
    first: dict[write.Subject, DecisionEvent] = {}
    last: dict[write.Subject, DecisionEvent] = {}
    for event in events.order_by("id"):
        subject = write.subject(event.kind, event.record_id, event.other_id)
        first.setdefault(subject, event)
        last[subject] = event
    entries = write.by_subject(in_force, [event.record_id for event in last.values()])
    current = DecisionEvent.objects.in_bulk([int(entry["id"]) for entry in entries.values()])

    reversal = []
    for subject, event in last.items():
        now = current[int(entries[subject]["id"])] if subject in entries else None
        expected = None if event.label == Label.WITHDRAWN else event.pk
        if (now and (now.restores_id or now.pk)) != expected:
            raise InputError(_OVERTAKEN)
        earlier = first[subject].replaces
        undoing = DecisionEvent(**{name: getattr(earlier or event, name) for name in _COPIED})
        undoing.replaces = now
        if earlier:
            undoing.restores_id = earlier.restores_id or earlier.pk
        else:
            undoing.label, undoing.text = Label.WITHDRAWN, ""
        reversal.append(undoing)
    _refuse_contradiction(in_force, reversal)
    return reversal


def _refuse_contradiction(in_force: InForce, reversal: list[DecisionEvent]) -> None:
    """Refuse an undo that clashes with a link or an outcome that someone has made since."""
    wanted = {pk for e in reversal for pk in claimed(e.label, e.record_id, e.other_id)}
    replaced = {event.replaces_id for event in reversal}
    for pk, *entry in in_force.about(list(wanted))[["id", "label", "record", "other"]].tolist():
        if pk not in replaced and wanted.intersection(claimed(*entry)):
            raise InputError(_OVERTAKEN)
