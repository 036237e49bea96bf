"""Outcomes from the field, and decisions made elsewhere: planning an import, and taking it back."""

import hashlib
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Count, QuerySet

from linkage.core.arrays import MISSING
from linkage.errors import InputError
from review.models import Action, DecisionEvent, Project
from review.models.decisions import Kind, Label
from review.services.decisions import rulings, write
from review.services.decisions.conflicts import find_conflicts, outdated_outcomes
from review.services.decisions.import_sheet import Sheet
from review.services.decisions.in_force import decisions_in_force
from review.services.decisions.reversal import reversal_of
from review.services.decisions.status import Statuses
from review.services.decisions.write import Change
from review.services.storage import activity

_PROVISIONAL = (Label.UNSURE, Label.REOPENED, Label.FOLLOW_UP, Label.UNRESOLVED)
_RULED = "a manager has ruled on this."


@dataclass(frozen=True)
class Overruling:
    """Which final decisions a file may replace."""

    clerks: bool = False
    rulings: bool = False


@dataclass(frozen=True)
class Plan:
    """What an import would do. `changes` has the sheet's row for each new answer.

    `everything` adds what must give way to those. `broken` has the links, as Record ids, that
    each answer ends, and `overruled` the answers that replace a person's final decision.
    """

    changes: dict[Change, int]
    everything: list[Change]
    broken: dict[Change, set[frozenset[int]]]
    overruled: set[Change]
    unchanged: int

    @property
    def digest(self) -> str:
        """The same for two plans only if they have the same effects."""
        effects = [
            (change, change in self.overruled, sorted(map(sorted, self.broken.get(change, ()))))
            for change in self.everything
        ]
        return hashlib.sha256(repr(effects).encode()).hexdigest()


def plan(sheet: Sheet, wanted: dict[Change, int], statuses: Statuses, may: Overruling) -> Plan:
    """Raises RowsError if any row goes against a decision that it may not overrule."""
    changes, replaced = _those_new(sheet.project, statuses, wanted)
    conflicts = dict(zip(changes, find_conflicts(statuses, list(changes)), strict=True))
    remedies = {c: [each.remedy for each in found if each.remedy] for c, found in conflicts.items()}
    giving_way = [remedy for own in remedies.values() for remedy in own]
    outdated = outdated_outcomes(statuses, list(changes))
    everything = [*outdated, *giving_way, *changes]

    # A ruling that sends a record to the field is there to be answered.
    sent = statuses.in_force.of_kind(Kind.OUTCOME, [Label.FOLLOW_UP])["record"].tolist()
    asking = {write.subject(Kind.OUTCOME, record, None) for record in sent}
    ruled = {
        c for c in rulings.overturning(statuses.in_force, everything) if c.subject not in asking
    }
    ruled_records = {change.record for change in ruled.intersection(outdated)}
    overruled = set()
    for change, row in changes.items():
        links_ruled = change.label == Label.MATCH and ruled_records & {change.record, change.other}
        if links_ruled or ruled.intersection([change, *remedies[change]]):
            allowed, reason = may.rulings, _RULED
        elif change in replaced:
            allowed, reason = may.clerks, f"it has already been decided as “{replaced[change]}”."
        elif remedies[change]:
            allowed = may.clerks
            reason = "one of these records already has another link or outcome."
        else:
            continue
        overruled.add(change)
        if not allowed:
            sheet.refuse(row, reason)
    sheet.raise_problems(overrulable=True)

    broken = {
        change: {frozenset((each.record, each.partner)) for each in found if each.partner}
        | _link_rejected(statuses, change)
        for change, found in conflicts.items()
    }
    return Plan(changes, everything, broken, overruled, len(wanted) - len(changes))


def _those_new(
    project: Project, statuses: Statuses, wanted: dict[Change, int]
) -> tuple[dict[Change, int], dict[Change, str]]:
    """The answers not held already, and the final answer that each of some would replace."""
    current = write.by_subject(statuses.in_force, write.named_records(wanted))
    written = DecisionEvent.objects.filter(decision__project=project, label=Label.TEXT)
    texts, new, replaced = dict(written.values_list("id", "text")), {}, {}
    for change, row in wanted.items():
        if (entry := current.get(change.subject)) is not None:
            label, text = Label(entry["label"]), texts.get(entry["id"], "")
            other = max(entry["other"], 0) or None
            if (label, other, text) == (change.label, change.other, change.text):
                continue
            if change.kind != Kind.NOTE and label not in _PROVISIONAL:
                replaced[change] = text or str(label.label)
        new[change] = row
    return new, replaced


def _link_rejected(statuses: Statuses, change: Change) -> set[frozenset[int]]:
    """The link that an answer other than "match" about its own pair ends, if there is one."""
    if change.kind != Kind.PAIR or change.label == Label.MATCH or change.other is None:
        return set()
    partner = statuses.of_node.partner[statuses.index.node(change.record)]
    linked = partner != MISSING and statuses.index.records[partner] == change.other
    return {frozenset((change.record, change.other))} if linked else set()


def carry_out(project: Project, user: User, name: str, planned: Plan) -> None:
    """Write a plan, under the same hold of the project's lock as it was made in."""
    action = write.new_action(project, user, Action.Cause.IMPORT)
    action.file_name = name
    write.append(action, decisions_in_force(project), planned.everything)
    facts = {"file": name, "changes": len(planned.changes), "overruled": len(planned.overruled)}
    activity.record(project, user, "decisions_imported", **facts)


def imports(project: Project) -> QuerySet[Action]:
    """The project's imports, the latest first, each with the number of decisions `written`."""
    made = project.actions.filter(cause=Action.Cause.IMPORT).select_related("user")
    return made.annotate(written=Count("events")).order_by("-id")


def take_back(project: Project, manager: User, action_id: int) -> tuple[int, int]:
    """Put back what an import replaced. Returns how many decisions went, and how many stayed.

    Those that have been changed since stay as they are. An earlier decision that would go
    against a later link is asked again instead of being restored.
    """
    with write.writing(project):
        standing = project.actions.filter(cause=Action.Cause.IMPORT, undone=False)
        if (imported := standing.filter(pk=action_id).first()) is None:
            raise InputError("That import has already been taken back.")
        reversal = reversal_of(decisions_in_force(project), [imported])
        for event in reversal.clashing:
            write.lapse(event)
        action = write.new_action(project, manager, Action.Cause.TAKE_BACK)
        action.save()
        # Links come last, as an earlier event may be what frees their records.
        for batch in write.batches(sorted(reversal.events, key=lambda e: e.label == Label.MATCH)):
            write.commit(action, batch)
        standing.filter(pk=action_id).update(undone=True)
        facts = {"file": imported.file_name, "decisions": len(reversal.events)}
        activity.record(project, manager, "import_taken_back", **facts)
        return len(reversal.events), reversal.overtaken
