"""The queues that a member sees, filtered, and handing out the next case from one."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from linkage.core.arrays import MISSING, Flags, Ints
from linkage.names.as_compared import grade_pairs
from linkage.names.grades import Grade
from linkage.names.texts import NAME_PARTS
from review.models import Member, SecondReview
from review.models.decisions import Kind
from review.services.cases import assignments, leases, wider
from review.services.cases.queue import Cases, Reason, queue_of
from review.services.cases.worked import answers_in, cases_of, worked
from review.services.decisions import visibility
from review.services.runs.areas import areas_of, listed
from review.services.runs.lookup import among, distinct
from review.services.runs.name_grades import named


class List(StrEnum):
    OPEN = "open"
    WIDER = "wider"
    SECOND = "second"
    ADJUDICATION = "adjudication"
    DECIDED = "decided"


@dataclass(frozen=True)
class Filters:
    """Which cases to list. Weight and name grade are those of a case's leading pair.

    `cluster` lists areas. Without it or `everywhere`, new cases are those of the member's own.
    """

    queue: List = List.OPEN
    reason: Reason | None = None
    cluster: str = ""
    lowest: float | None = None
    highest: float | None = None
    grade: Grade | None = None
    clerk: int | None = None
    everywhere: bool = False


@dataclass(frozen=True)
class Progress:
    decided: int
    left: int

    @property
    def total(self) -> int:
        return self.decided + self.left


class Worklists:
    def __init__(self, member: Member) -> None:
        # Read first: whoever finishes a case after this is still seen to hold it.
        self.holders = leases.holders(member.project)
        self.member, sight = member, visibility.Sight.of(member)
        self.statuses = sight.statuses(whole=member.is_manager)
        self.index, self.queue = self.statuses.index, queue_of(self.statuses)
        self.hidden = self._homes([household for household, _ in sight.hidden_cases])

    @cached_property
    def assigned(self) -> dict[int, tuple[str, ...]]:
        return assignments.by_member(self.member.project)

    def kept_to(self, filters: Filters) -> tuple[str, ...]:
        """The member's own areas, if the list keeps to them.

        Second reviews never do, since an area's only clerk cannot review their own answers.
        """
        if filters.queue not in (List.OPEN, List.WIDER) or filters.everywhere or filters.cluster:
            return ()
        return self.assigned.get(self.member.user_id, ())

    def unassigned(self, cases: Cases) -> Flags:
        """Whether each case is outside everyone's areas."""
        return ~self._inside(cases, {area for own in self.assigned.values() for area in own})

    def _inside(self, cases: Cases, typed: Collection[str]) -> Flags:
        areas = areas_of(self.index)
        return areas.inside(typed)[areas.of_home[cases.home]]

    def cases(self, filters: Filters) -> Cases:
        cases = self.whole(filters.queue)
        if filters.reason is not None:
            cases = cases[cases.reason == filters.reason]
        if self.member.sees_weights and filters.lowest is not None:
            cases = cases[cases.weight >= filters.lowest]
        if self.member.sees_weights and filters.highest is not None:
            cases = cases[cases.weight <= filters.highest]
        if filters.clerk is not None:
            entries = self.statuses.in_force.entries
            theirs = entries["clerk"] == filters.clerk
            in_hand = self._homes([key for key, by in self.holders.items() if by == filters.clerk])
            answered = cases_of(self.index, entries.compress(theirs))
            cases = cases[np.isin(cases.home, np.concatenate([answered, in_hand]))]
        if areas := listed(filters.cluster) or self.kept_to(filters):
            cases = cases[self._inside(cases, areas)]
        if filters.grade is not None:
            cases = cases[(self.grades(cases) == filters.grade).any(axis=0)]
        return cases

    def whole(self, name: List) -> Cases:
        if name == List.SECOND:
            return self._households(Reason.SECOND, self.hidden)
        if name == List.ADJUDICATION:
            return self._for_adjudication()
        if name == List.WIDER:
            cases = wider.questions(self.statuses)
        else:
            cases = self._decided() if name == List.DECIDED else self.queue.open
        hidden = among(cases.home, distinct(self.hidden))
        return cases[~hidden] if hidden.any() else cases

    def progress(self) -> Progress:
        """Counts `decided_homes` without listing them."""
        waiting, done = self.whole(List.OPEN).home, worked(self.index, self.statuses.in_force)
        decided = done.cases + np.count_nonzero(done.answers[self.hidden] == 0)
        return Progress(int(decided - np.count_nonzero(done.answers[waiting])), len(waiting))

    def decided_homes(self, waiting: Ints) -> Ints:
        """The households that have been worked, less those still `waiting`."""
        decided = worked(self.index, self.statuses.in_force).answers.whole > 0
        decided[self.hidden], decided[waiting] = True, False
        return np.flatnonzero(decided)

    def next_case(
        self, filters: Filters, current: int | None = None, skipped: Collection[int] = ()
    ) -> Cases | None:
        """Lease the first free case. The lease on `current`, the case on screen, is kept.

        Clerks get second reviews before new cases, so that few answers stay hidden for long.
        Whoever is not kept to areas gets the cases that are nobody's first.
        """
        cases = self.cases(filters)
        if self.assigned and not self.kept_to(filters):
            cases = cases[np.argsort(~self.unassigned(cases), kind="stable")]
        unfiltered = replace(filters, everywhere=False) == Filters()
        if len(self.hidden) and unfiltered and not self.member.is_manager:
            cases = Cases.join(self.whole(List.SECOND), cases)
        leases.keep_only(self.member, current)
        keys = self.index.keys[cases.home]
        passed = np.array([*skipped, *([] if current is None else [current])], np.int64)
        held = np.array(
            [k for k, by in self.holders.items() if by != self.member.user_id], np.int64
        )
        for place in np.flatnonzero(~among(keys, distinct(passed, held))):
            if leases.take(self.member, int(keys[place]), ahead=current is not None):
                return self._as_first_asked(cases[place : place + 1])
        if current is None and leases.release_ahead(self.member, {*keys.tolist()} - {*skipped}):
            return Worklists(self.member).next_case(filters, current, skipped)
        return None

    def _as_first_asked(self, case: Cases) -> Cases:
        """The case for a second clerk: its wider-search question, if it has no other."""
        if case.reason[0] != Reason.SECOND or case.home[0] in self.queue.open.home:
            return case
        question = wider.question(self.statuses, int(case.home[0]))
        return question if len(question) else case

    def grades(self, cases: Cases) -> Ints:
        """The first and last names' grades of each leading pair: shape (2, cases), -1 for none."""
        middle = self.index.census_size
        paired = (cases.record >= middle) & (cases.other != MISSING)
        paired &= self.index.one_file | (cases.other < middle)
        grades = np.full((2, len(cases)), MISSING)
        if paired.any():
            survey = named(self.index, "survey", cases.record[paired])
            census = named(self.index, "census", cases.other[paired])
            grades[:, paired] = [grade_pairs(survey, census, part).grades for part in NAME_PARTS]
        return grades

    def _homes(self, keys: Collection[int] | Ints) -> Ints:
        homes = self.index.homes(np.asarray(keys, np.int64))
        return homes[homes != MISSING]

    def _households(self, reason: Reason, homes: Ints) -> Cases:
        """Cases that name only a member, and so give away nothing of what was decided."""
        first = np.cumsum(self.index.household_sizes(homes)) - self.index.household_sizes(homes)
        return self.queue.cases(reason, self.index.members(homes)[first], np.full(len(homes), -1))

    def _for_adjudication(self) -> Cases:
        if not self.member.is_manager:
            return self.queue.open[:0]
        reviews = self.member.project.second_reviews.order_by("id")
        disputed = reviews.filter(state=SecondReview.State.DISPUTED)
        homes = self._homes(list(disputed.values_list("household", flat=True)))
        waiting = reviews.filter(state=SecondReview.State.WAITING)
        later = self._homes(list(waiting.values_list("household", flat=True)))
        unsure = self.queue.unsure[~np.isin(self.queue.unsure.home, [*homes, *later])]
        return Cases.join(self._households(Reason.DISPUTED, homes), unsure)

    def _decided(self) -> Cases:
        """Households with decisions and no open question, the latest first."""
        entries = answers_in(self.statuses.in_force.entries)[::-1]
        record, other = self.index.nodes(entries["record"]), self.index.nodes(entries["other"])
        home = self.index.homes(entries["household"])
        home = np.where(home == MISSING, self.index.home[record], home)
        kept = np.flatnonzero((record != MISSING) & ~np.isin(home, self.queue.open.home))
        # A label says more of a case than the mark that its other members were seen.
        kept = kept[np.argsort(entries["kind"][kept] == Kind.SEEN, kind="stable")]
        kept = np.sort(kept[np.unique(home[kept], return_index=True)[1]])
        return self.queue.cases(Reason.DECIDED, record[kept], other[kept], home[kept])
