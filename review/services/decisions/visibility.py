"""What a member may see, and what they have seen, so that blind work stays blind.

Answers that await a second review are hidden from whoever could still give it. A manager's
counts, lists of pairs and exports must be whole, so reading those passes the manager over.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from linkage.results import Cutoffs
from review.models import AuditItem, Member, Project, SecondReview
from review.services.decisions.in_force import HiddenCase, InForce, decisions_in_force, without
from review.services.decisions.status import Statuses, adopted_run, derive, statuses_of
from review.services.runs.index import index_of
from review.services.storage.queries import rows_of

_UNSETTLED = """
    SELECT household, first_action_id, state = 'waiting' AND NOT EXISTS (
        SELECT 1 FROM review_secondreview_seen_by WHERE secondreview_id = r.id AND user_id = %s
    )
    FROM review_secondreview r WHERE project_id = %s AND state IN ('waiting', 'disputed')
    ORDER BY id
"""
_AUDIT_CASES = """
    SELECT i.id, i.survey_id, i.linked_id
    FROM review_audititem i JOIN review_audit a ON a.id = i.audit_id
    WHERE a.project_id = %s AND a.closed IS NULL AND i.clerk_id = %s
"""


@dataclass(frozen=True)
class Sight:
    """One reading of a project's decisions, and of the cases that are hidden from a member.

    `in_review` has the keys of all cases whose second review is waiting or disputed.
    """

    project: Project
    everything: InForce
    hidden_cases: tuple[HiddenCase, ...]
    in_review: frozenset[int]

    @classmethod
    def of(cls, member: Member) -> "Sight":
        # Decisions are read first: a case drawn in between then hides too much, not too little.
        return cls(member.project, decisions_in_force(member.project), *_reviews(member))

    @property
    def in_force(self) -> InForce:
        return without(self.project, self.everything, self.hidden_cases)

    def statuses(self, cutoffs: Cutoffs | None = None, whole: bool = False) -> Statuses:
        """The statuses without the hidden answers, or with them if `whole`."""
        run, in_force = adopted_run(self.project), self.everything if whole else self.in_force
        return derive(index_of(run), in_force, cutoffs or run.cutoffs, self.project.seeks_in_movers)


def statuses_for(member: Member, cutoffs: Cutoffs | None = None) -> Statuses:
    """The statuses to count by, which for a manager take in every answer."""
    if member.is_manager:
        return statuses_of(member.project, cutoffs=cutoffs)
    return statuses_to_show(member, cutoffs)


def statuses_to_show(member: Member, cutoffs: Cutoffs | None = None) -> Statuses:
    """The statuses to put beside people's names, less any answers hidden from this member."""
    return Sight.of(member).statuses(cutoffs)


def hidden_cases(member: Member) -> tuple[HiddenCase, ...]:
    """The cases that this member could still be asked to review blind."""
    return _reviews(member)[0]


def _reviews(member: Member) -> tuple[tuple[HiddenCase, ...], frozenset[int]]:
    rows = rows_of(_UNSETTLED, member.user_id, member.project_id)
    hidden = tuple((key, first) for key, first, unseen in rows if unseen)
    return hidden, frozenset(key for key, *_ in rows)


def reveal(member: Member, households: Iterable[int | None]) -> None:
    """Note that a member has been shown hidden answers, and so cannot review them blind."""
    waiting = member.project.second_reviews.filter(state=SecondReview.State.WAITING)
    shown, seen_by = set(households), SecondReview.seen_by.through
    seen_by.objects.bulk_create(
        (
            seen_by(secondreview_id=pk, user_id=member.user_id)
            for pk, household in waiting.values_list("id", "household")
            if household in shown
        ),
        ignore_conflicts=True,
    )


def reveal_about(member: Member, records: Iterable[int]) -> None:
    """Note that a member has been shown whatever is decided about these Record ids."""
    reveal(member, decisions_in_force(member.project).about(list(records))["household"].tolist())


def reveal_all(member: Member) -> None:
    """Note that a member has been given every link, as in an export."""
    reveal(member, [household for household, _ in hidden_cases(member)])
    theirs = AuditItem.objects.filter(audit__project=member.project, clerk=member.user_id)
    pass_over_auditor(member, theirs.values_list("survey", flat=True))


def pass_over_auditor(member: Member, records: Iterable[int]) -> None:
    """Take from a member any audit case of theirs whose link a page is about to show them.

    An answer already given stands, but can no longer be changed. Someone who works alone is
    not passed over, as nobody else could answer.
    """
    shown = set(records)
    held = rows_of(_AUDIT_CASES, member.project_id, member.user_id)
    if not (known := [pk for pk, *people in held if shown.intersection(people)]):
        return
    theirs = AuditItem.objects.filter(pk__in=known).exclude(passed_over=member.user_id)
    known = list(theirs.values_list("id", flat=True))
    if known and member.project.members.count() > 1:
        for item in AuditItem.objects.filter(pk__in=known):
            item.passed_over.add(member.user_id)
        AuditItem.objects.filter(pk__in=known, answered=None).update(clerk=None, leased_until=None)
