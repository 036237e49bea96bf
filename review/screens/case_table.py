"""What the case screen shows of one household: its rows, and the questions among them."""

from collections.abc import Iterable, Sequence

import numpy as np
from django.utils.functional import cached_property
from django.utils.translation import gettext, gettext_lazy

from linkage.core.arrays import MISSING
from review.models.decisions import Kind, Label
from review.screens import household_rows
from review.screens.disputes import Dispute
from review.screens.household_rows import CaseRow, Listing, Section, State
from review.screens.question_limit import for_now
from review.screens.tags import Facts
from review.services.cases.queue import Reason, queue_of
from review.services.cases.saving import OpenedCase
from review.services.decisions.status import LINK, POSSIBLE
from review.services.storage.numbering import Nodes

ANSWERED = {Label.MATCH: State.MATCH, Label.NONMATCH: State.NONMATCH, Label.UNSURE: State.UNSURE}
REASONS = {
    Reason.REOPENED: gettext_lazy("Reopened"),
    Reason.POSSIBLE: gettext_lazy("Possible link"),
    Reason.HOUSEHOLD: gettext_lazy("Unmatched members"),
    Reason.DUPLICATE: gettext_lazy("Likely duplicate"),
    Reason.WIDER: gettext_lazy("Wider search"),
    Reason.UNSURE: gettext_lazy("Unsure"),
    Reason.DISPUTED: gettext_lazy("Clerks disagree"),
    Reason.SECOND: gettext_lazy("Second review"),
    Reason.DECIDED: gettext_lazy("Decided"),
}
_LEFTOVER = (State.SUGGESTION, State.CANDIDATE)


class CaseTable:
    """A case's rows. `asked` is a pair to put as a question, `shown` one or two people to focus on.

    Both are nodes, the survey's first. The people shown may be of any household. `kept` is the
    person on whom the clerk is working, whose row must not be left out.
    """

    def __init__(
        self,
        case: OpenedCase,
        asked: Sequence[int] = (),
        shown: Sequence[int] = (),
        everyone: bool = False,
        kept: int = MISSING,
    ) -> None:
        self.case, self.statuses, self.index = case, case.statuses, case.index
        self.queue, self.asked, self.shown = queue_of(self.statuses), list(asked), list(shown)
        self.dispute = Dispute(case) if case.disputed and case.member.is_manager else None
        members = self.index.members([case.home])
        self.members = members[members >= self.index.census_size]
        self.unseen = self.queue.unseen_members(self.members)
        self.reopened = members[self.statuses.have_outcome(members, Label.REOPENED)]
        self._lay_out(members, everyone, kept)
        self.rows = [row for section in self.sections for row in section.rows]
        self._ask_about_leftovers()
        self.questions = [row for row in self.rows if row.in_question]
        self._choose_sweep()

    def _lay_out(self, members: Nodes, everyone: bool, kept: int) -> None:
        """Make the `sections`."""
        case, shown, every = self.case, self.shown, self._pair_rows()
        paired = for_now(every, lambda row: row.left == kept or self._named(row))
        later = np.setdiff1d([row.left for row in every], [row.left for row in paired])
        own = [row for row in paired if row.left in self.members]
        aside = [row for row in own if row.state == State.NONMATCH and not self._wanted(row)]
        self.sections = household_rows.arrange(
            self.index,
            np.setdiff1d(self.members, later).astype(int),
            [row for row in own if row not in aside],
            self.queue.unmatched,
            rejected=aside,
            homes=[] if len(self.members) else [case.home],
            everyone=everyone,
            first=next(iter(shown), MISSING),
            kept=kept,
            unseen=[*self.unseen.tolist(), *self.reopened.tolist()],
        )
        if len(later):
            self.sections[0].hidden += len(later)
            self.sections[0].unchecked += len(later)
        duplicates = self._duplicates(members)
        self.sections = (
            self.sections + duplicates if len(self.members) else duplicates + self.sections
        )
        self.sections += [Section(MISSING, [row]) for row in paired if row.left not in self.members]

    @property
    def nodes(self) -> set[int]:
        """Everyone who has a row."""
        return {node for row in self.rows for node in row.nodes}

    @cached_property
    def facts(self) -> Facts:
        """What is decided about the people shown. Reading it also fills in the rows' values."""
        facts = Facts(self.statuses, self.nodes)
        household_rows.fill_in(self.index, self.sections, facts.people)
        for row in self.rows:
            labels = [f for f in facts.of(row.left, Kind.PAIR) if f.other == row.right]
            row.by = labels[0].clerk if labels else ""
            row.ruled = any(fact.ruling for fact in labels)
            for listing, beside in zip(row.listings, (row.right, row.left), strict=True):
                if listing:
                    listing.tags = facts.tags(listing.person.node, beside)
                    for note in facts.of(listing.person.node, Kind.NOTE):
                        listing.note, listing.note_by = note.text, note.clerk
        return facts

    @property
    def title(self) -> str:
        people = self.facts.people.values()
        person = next(each for each in people if self.index.home[each.node] == self.case.home)
        label = person.texts.get("household")
        return gettext("Household %(label)s") % {"label": label} if label else person.home

    @property
    def noted(self) -> list[Listing]:
        listings = (
            listing for row in self.rows for listing in row.listings if listing and listing.note
        )
        return list({listing.person.node: listing for listing in listings}.values())

    @property
    def focus(self) -> CaseRow:
        wanted = set(self.shown)
        showing = (row for row in self.rows if wanted and wanted.issubset(row.nodes))
        reopened = (row for row in self.rows if row.nodes[0] in self.reopened)
        unmatched = (row for row in self.rows if row.left in self.unseen)
        decided = (row for row in self.rows if row.state in ANSWERED.values())
        return [
            *sorted(showing, key=lambda row: row.state == State.NONMATCH),
            *sorted(self.questions, key=lambda row: not row.in_sweep),
            *reopened,
            *unmatched,
            *decided,
            *self.rows,
        ][0]

    @property
    def chosen(self) -> int | None:
        """The Record id of the one person whom the page was asked to show."""
        return int(self.index.records[self.shown[0]]) if len(self.shown) == 1 else None

    @cached_property
    def reason(self) -> Reason | None:
        """Why the case is still open, if it is."""
        if self.case.blind:
            return Reason.SECOND
        if self.case.disputed:
            return Reason.DISPUTED
        reason = self.queue.reason(self.case.home)
        # The queue does not know of a wider-search question: it comes in the page's address.
        asking = any(row.nodes == self.asked for row in self.questions)
        return Reason.WIDER if asking and reason in (None, Reason.UNSURE) else reason

    @property
    def reason_label(self) -> str:
        return (
            gettext("Nothing left to decide") if self.reason is None else str(REASONS[self.reason])
        )

    def _all_unmatched(self, nodes: list[int]) -> bool:
        return bool(self.queue.needs_match(np.array(nodes)).all())

    def _wanted(self, row: CaseRow) -> bool:
        return row.in_question or row.nodes in (self.asked, self.shown)

    def _named(self, row: CaseRow) -> bool:
        """Whether the page's address names everyone in a row, or the one person shown is in it."""
        return any(nodes and set(nodes) <= set(row.nodes) for nodes in (self.asked, self.shown))

    def _pair_rows(self) -> list[CaseRow]:
        index, statuses, member = self.index, self.statuses, self.case.member
        named = [
            n for n in (self.asked, self.shown) if [*map(index.side, n)] == ["survey", "census"]
        ]
        people = np.union1d(self.members, [nodes[0] for nodes in named]).astype(int)
        pairs, rows = statuses.survey_pairs(people), {}
        columns = (pairs.survey, pairs.census, pairs.status, pairs.label, pairs.clerk)
        for left, right, status, label, clerk in zip(*(c.tolist() for c in columns), strict=True):
            if [left, right] not in named and left not in self.members:
                continue
            row = CaseRow(left, right, State.LINK if status == LINK else State.QUESTION)
            row.state = ANSWERED.get(label, row.state) if status else State.NONMATCH
            row.remark = (
                gettext("Reopened") if label == Label.REOPENED and status == POSSIBLE else ""
            )
            referred = row.state == State.UNSURE and member.is_manager and clerk != member.user_id
            waiting = (row.state == State.QUESTION or referred) and left in self.members
            row.in_question = waiting and not self.queue.set_aside(np.array([left, right])).any()
            if status or label == Label.NONMATCH:
                rows[left, right] = row
        for left, right in named:
            asking = [left, right] == self.asked and self._all_unmatched(self.asked)
            state = State.QUESTION if asking else State.CANDIDATE
            rows.setdefault((left, right), CaseRow(left, right, state, in_question=bool(asking)))
        for pair in self.dispute.unsettled_pairs(self.members) if self.dispute else ():
            row = rows.setdefault(pair, CaseRow(*pair, State.NONMATCH))
            row.in_question, row.remark = True, gettext("Disputed")
        return sorted(self._weighed(rows.values()), key=likeliest_first)

    def _weighed(self, rows: Iterable[CaseRow]) -> list[CaseRow]:
        rows = list(rows)
        stored = self.index.pairs_between([r.left for r in rows], [r.right for r in rows])
        for row, pair in zip(rows, stored.tolist(), strict=True):
            row.weight = None if pair == MISSING else float(self.index.weight[pair])
            if pair != MISSING and self.index.ruling[pair] and row.state == State.LINK:
                row.remark = row.remark or gettext("By rule")
        return rows

    def _duplicates(self, members: Nodes) -> list[Section]:
        """Flagged pairs among the people on screen. The copy is the one that has no link.

        The question waits while either is in an open pair, which may show them to be two people.
        """
        index, queue, partner = self.index, self.queue, self.statuses.of_node.partner
        shown = [node for section in self.sections for row in section.rows for node in row.nodes]
        waiting = queue.open_duplicates(members)[0]
        near = queue.flags_naming(np.concatenate([members, waiting, np.array(shown, int)]))
        if not len(near):
            return []
        flagged, original = (column[near] for column in index.duplicates)
        here = np.isin(flagged, [*members, *shown, *waiting]) | np.isin(original, shown)
        ours, both = set(waiting.tolist()), np.append(flagged, original)
        told_apart = set(flagged[queue.told_apart(near)].tolist())
        marked = set(both[self.statuses.have_outcome(both, Label.DUPLICATE)].tolist())
        rows = (row for section in self.sections for row in section.rows if row.in_question)
        undecided = {node for row in rows for node in row.nodes}
        sections: dict[tuple[int, int], Section] = {}
        pairs = dict(zip(flagged[here].tolist(), original[here].tolist(), strict=True))
        for copy, primary in pairs.items():
            if pairs.get(primary) == copy and (primary in ours, primary) > (copy in ours, copy):
                continue  # Each is flagged as a copy of the other, which is one question.
            row = CaseRow(primary, copy, State.QUESTION, duplicate=True, in_question=copy in ours)
            row.flagged = int(index.records[copy])
            if primary in marked or partner[copy] != MISSING:
                row.left, row.right = copy, primary
            if marked.intersection(row.nodes):
                row.state = State.MATCH
            elif copy in told_apart:
                row.state = State.NONMATCH
            elif copy not in ours or undecided.intersection(row.nodes):
                continue
            key = int(index.home[row.left]), int(index.home[row.right])
            sections.setdefault(key, Section(key[1], [])).rows.append(row)
        every = [row for section in sections.values() for row in section.rows]
        now = {id(row) for row in for_now(every, self._named)}
        for section in sections.values():
            section.rows = [row for row in section.rows if id(row) in now]
        return [section for section in sections.values() if section.rows]

    def _ask_about_leftovers(self) -> None:
        """Mark as questions the rows that pair unmatched members of two linked households."""
        partners = self.statuses.of_node.partner[self.members]
        linked_homes = self.index.home[partners[partners != MISSING]]
        for row in self._weighed(row for row in self.rows if row.state in _LEFTOVER):
            at_home = row.left in self.unseen and self.index.home[row.right] in linked_homes
            row.in_question = at_home and self._all_unmatched(row.nodes)

    def _choose_sweep(self) -> None:
        """What one key accepts: the likeliest pair of each person, of one kind at a time.

        The computer's pairs come first, then those that are merely alike, then duplicates.
        """
        pairs = [row for row in self.questions if not row.duplicate]
        pairs = [row for row in pairs if row.state not in _LEFTOVER] or pairs
        taken: set[int] = set()
        for row in sorted(pairs or self.questions, key=likeliest_first):
            row.in_sweep = taken.isdisjoint(row.nodes)
            if row.in_sweep:
                taken.update(row.nodes)


def likeliest_first(row: CaseRow) -> float:
    return np.inf if row.weight is None else -row.weight
