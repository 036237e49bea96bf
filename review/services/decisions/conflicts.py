"""Checking changes before they are saved, and finding what stands in their way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.translation import gettext

from linkage.core.arrays import MISSING
from linkage.errors import InputError
from linkage.names.codes import CODES
from linkage.standardise.movers import Mover
from review.models import Project
from review.models.decisions import CLOSING_OUTCOMES, OUTCOMES, PAIR_KINDS, PAIR_LABELS, Kind, Label
from review.services.decisions import groups
from review.services.decisions.in_force import NONE
from review.services.decisions.status import GroupStatuses, Statuses
from review.services.decisions.write import Change, by_subject, named_records
from review.services.runs.index import RunIndex

LONGEST_NOTE = 2_000
_LABELS = {
    Kind.PAIR: PAIR_LABELS,
    Kind.OUTCOME: (*OUTCOMES, Label.TEXT),
    Kind.SEEN: (Label.SEEN, Label.DISTINCT),
    Kind.STANDING: (Label.STANDS,),
}


@dataclass(frozen=True)
class Conflict:
    """A link to `partner`, or else an outcome, that `record` would have to give up.

    `remedy` gives it up. A computer link needs none: a clerk's decision suppresses it. In one
    file it can also be the answer that the two are different people: `outcome` is then NONMATCH.
    """

    record: int
    partner: int | None = None
    outcome: Label | None = None
    clerk: int | None = None
    remedy: Change | None = None


def check(project: Project, index: RunIndex, change: Change) -> None:
    """Refuse a change that makes no sense, whatever has been decided so far."""
    record = index.node(change.record)
    other = MISSING if change.other is None else index.node(change.other)
    if record == MISSING or (change.other is not None and other == MISSING):
        raise InputError(gettext("That record is not in the adopted run."))
    if change.label not in (Label.WITHDRAWN, *_LABELS.get(change.kind, (Label.TEXT,))):
        raise InputError(gettext("That answer does not fit the question."))
    if change.kind in ((Kind.OUTCOME, Kind.SEEN) if index.one_file else (Kind.STANDING,)):
        raise InputError(gettext("That answer does not fit this kind of project."))
    if change.kind in PAIR_KINDS and index.one_file:
        if other in (MISSING, record):
            raise InputError(gettext("A pair is two different records."))
    elif change.kind in PAIR_KINDS:
        if other == MISSING or (index.side(record), index.side(other)) != ("survey", "census"):
            raise InputError(gettext("A pair is one survey record and one census record."))
    elif change.label == Label.DUPLICATE:
        if other in (MISSING, record) or index.side(other) != index.side(record):
            raise InputError(
                gettext("A duplicate needs a primary: another record of the same file.")
            )
    elif other != MISSING:
        raise InputError(gettext("Only a pair or a duplicate names a second record."))
    if change.kind == Kind.MOVER_STATUS and index.side(record) != "survey":
        raise InputError(gettext("Only a survey record has a mover status."))
    if len(change.text) > LONGEST_NOTE or "\0" in change.text:
        raise InputError(
            gettext("A note is plain text of at most %(number)s characters.")
            % {"number": intcomma(LONGEST_NOTE)}
        )
    choices = {
        Kind.OUTCOME: project.outcome_codes,
        Kind.MOVER_STATUS: [each.code for each in Mover],
        Kind.FIRST_NAME_CODE: map(str, CODES["first"]),
        Kind.LAST_NAME_CODE: map(str, CODES["last"]),
    }
    if change.label == Label.TEXT and change.text not in choices.get(change.kind, [change.text]):
        raise InputError(gettext("That code is not one of this project's."))


def find_conflicts(statuses: Statuses, changes: Sequence[Change]) -> list[list[Conflict]]:
    """For each change, the links and outcomes in its way that no other change deals with."""
    if statuses.index.one_file:
        # What is in the way may be so only for several changes together, so the first takes all.
        return [_against_answers(statuses, changes), *([] for _ in changes[1:])][: len(changes)]
    claims = Counter(record for change in changes for record in _claimed(change))
    if any(count > 1 for count in claims.values()):
        raise InputError(
            gettext("One person cannot be linked twice, or be both linked and unmatched.")
        )
    current = by_subject(statuses.in_force, named_records(changes))
    labels = {subject: Label(entry["label"]) for subject, entry in current.items()}
    addressed = {change.subject: change.label for change in changes}
    labels |= addressed
    index = statuses.index

    def in_the_way(record: int) -> Conflict | None:
        node = index.node(record)
        if (linked := statuses.of_node.partner[node]) != MISSING:
            partner = int(index.records[linked])
            pair = (record, partner) if index.side(node) == "survey" else (partner, record)
            remedy = Change(Kind.PAIR, *pair, Label.NONMATCH)
            if remedy.subject in addressed:
                return None
            if remedy.subject not in current:
                return Conflict(record, partner)
            clerk = current[remedy.subject]["clerk"]
            return Conflict(record, partner, clerk=int(clerk), remedy=remedy)
        remedy = Change(Kind.OUTCOME, record, None, Label.WITHDRAWN)
        if labels.get(remedy.subject) in CLOSING_OUTCOMES and remedy.subject not in addressed:
            clerk = current[remedy.subject]["clerk"]
            by = None if clerk == NONE else int(clerk)
            return Conflict(record, outcome=labels[remedy.subject], clerk=by, remedy=remedy)
        return None

    for change in changes:
        primary = (Kind.OUTCOME, change.other or 0, None)
        if change.label == Label.DUPLICATE and labels.get(primary) == Label.DUPLICATE:
            raise InputError(
                gettext("The primary record is itself marked as a duplicate. Choose another.")
            )
    return [
        [found for record in _claimed(change) if (found := in_the_way(record))]
        for change in changes
    ]


def _against_answers(statuses: Statuses, changes: Sequence[Change]) -> list[Conflict]:
    """The earlier answers about one file that cannot hold together with these changes."""
    firm, addressed = groups.FIRM, {change.subject for change in changes}
    new = [
        groups.Answer(change.record, change.other, change.label == Label.MATCH)
        for change in changes
        if change.other and change.label in firm
    ]
    if groups.contradicted(new):
        raise InputError(gettext("Two records cannot be both one person and two people."))
    near = groups.answers_around(statuses.in_force, named_records(changes))
    clerks = {
        answer: clerk
        for answer, clerk in zip(groups.answers_in(near), near["clerk"].tolist(), strict=True)
        if (Kind.PAIR, answer.record, answer.other) not in addressed
    }
    return [
        Conflict(
            answer.record,
            answer.other,
            None if answer.same else Label.NONMATCH,
            clerks[answer],
            Change(Kind.PAIR, answer.record, answer.other, Label.WITHDRAWN),
        )
        for answer in groups.contradicted([*new, *clerks])
    ]


def outdated_outcomes(statuses: Statuses, changes: Sequence[Change]) -> list[Change]:
    """Changes that withdraw the provisional outcomes of people who are getting a link.

    In one file, they withdraw the earlier choice of a record to stand for the same person.
    """
    if isinstance(statuses, GroupStatuses):
        index = statuses.index
        return [
            Change(Kind.STANDING, record, None, Label.WITHDRAWN)
            for change in changes
            if change.label == Label.STANDS
            for record in index.records[statuses.records_of(index.node(change.record))].tolist()
        ]
    linked = named_records(change for change in changes if change.label == Label.MATCH)
    entries = statuses.in_force.about(linked)
    waiting, records = (Label.FOLLOW_UP, Label.UNRESOLVED, Label.REOPENED), set(linked)
    return [
        Change(Kind.OUTCOME, record, None, Label.WITHDRAWN)
        for kind, record, label in entries[["kind", "record", "label"]].tolist()
        if kind == Kind.OUTCOME and label in waiting and record in records
    ]


def claimed(label: int, record: int, other: int | None) -> tuple[int, ...]:
    """The records that can have no other link while this decision stands."""
    if label == Label.MATCH and other is not None:
        return record, other
    return (record,) if label in CLOSING_OUTCOMES else ()


def _claimed(change: Change) -> tuple[int, ...]:
    return claimed(change.label, change.record, change.other)
