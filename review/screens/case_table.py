"""What the case screen shows of one household: its rows, and the questions among them."""

from collections.abc import Iterable, Sequence

import numpy as np
from django.utils.functional import cached_property

from linkage.core.arrays import MISSING, Ints
from review.models.decisions import Kind, Label
from review.screens import household_rows
from review.screens.disputes import Dispute
from review.screens.household_rows import Row, Seat, Section, State
from review.screens.tags import Facts
from review.services.cases.queue import Reason, queue_of
from review.services.cases.saving import Desk
from review.services.decisions.status import LINK, POSSIBLE

_STATES = {Label.MATCH: State.MATCH, Label.NONMATCH: State.NONMATCH, Label.UNSURE: State.UNSURE}
_LEFTOVER = (State.SUGGESTION, State.CANDIDATE)


class Board:
    """`asked` is a pair to put as a question; `shown` a pair, or one person, to bring into focus.

    Both are nodes, the survey's first. The people shown may be of any household.
    """

    def __init__(
        self,
        desk: Desk,
        asked: Sequence[int] = (),
        shown: Sequence[int] = (),
        everyone: bool = False,
    ) -> None:
        self.desk, self.standing, self.graph = desk, desk.standing, desk.graph
        self.queue, self.asked, self.shown = queue_of(self.standing), list(asked), list(shown)
        self.dispute = Dispute(desk) if desk.disputed and desk.member.is_manager else None
        members = self.graph.members([desk.home])
        self.members = members[members >= self.graph.census_size]
        self.unseen = self.queue.unseen_members(self.members)
        outcomes = self.standing.outcomes
        self.reopened = np.intersect1d(outcomes.record[outcomes.label == Label.REOPENED], members)

        paired = self._pair_rows()
        own = [row for row in paired if row.left in self.members]
        aside = [row for row in own if row.state == State.NONMATCH and not self._wanted(row)]
        self.sections = household_rows.arrange(
            self.graph,
            self.members,
            [row for row in own if row not in aside],
            lambda nodes: nodes[self.queue.unmatched(nodes)],
            rejected=aside,
            homes=[] if len(self.members) else [desk.home],
            everyone=everyone,
            first=next(iter(shown), MISSING),
        )
        duplicates = self._duplicates(members)
        self.sections = (
            self.sections + duplicates if len(self.members) else duplicates + self.sections
        )
        self.sections += [Section(MISSING, [row]) for row in paired if row.left not in self.members]
        self.rows = [row for section in self.sections for row in section.rows]
        self._ask_about_leftovers()
        self.questions = [row for row in self.rows if row.in_question]
        self._choose_sweep()

    @cached_property
    def facts(self) -> Facts:
        """Reading this fills in the rows' values."""
        facts = Facts(self.standing, {node for row in self.rows for node in row.nodes})
        household_rows.seat(self.graph, self.sections, facts.people)
        for row in self.rows:
            labels = [f for f in facts.of(row.left, Kind.PAIR) if f.other == row.right]
            row.by = labels[0].clerk if labels else ""
            for seat, beside in zip(row.seats, (row.right, row.left), strict=True):
                if seat:
                    seat.tags = facts.tags(seat.person.node, beside)
                    for note in facts.of(seat.person.node, Kind.NOTE):
                        seat.note, seat.note_by = note.text, note.clerk
        return facts

    @property
    def title(self) -> str:
        people = self.facts.people.values()
        person = next(each for each in people if self.graph.home[each.node] == self.desk.home)
        label = person.texts.get("household")
        return f"Household {label}" if label else person.home

    @property
    def noted(self) -> list[Seat]:
        seats = (seat for row in self.rows for seat in row.seats if seat and seat.note)
        return list({seat.person.node: seat for seat in seats}.values())

    @property
    def focus(self) -> Row:
        wanted = set(self.shown)
        showing = (row for row in self.rows if wanted and wanted.issubset(row.nodes))
        reopened = (row for row in self.rows if row.nodes[0] in self.reopened)
        unmatched = (row for row in self.rows if row.left in self.unseen)
        decided = (row for row in self.rows if row.state in _STATES.values())
        return [
            *showing,
            *sorted(self.questions, key=lambda row: not row.in_sweep),
            *reopened,
            *unmatched,
            *decided,
            *self.rows,
        ][0]

    @cached_property
    def reason(self) -> Reason | None:
        """Why the case is still open, if it is."""
        if self.desk.blind:
            return Reason.SECOND
        if self.desk.disputed:
            return Reason.DISPUTED
        reasons = [self._reason_for(row) for row in self.questions]
        reasons += [Reason.REOPENED] if len(self.reopened) else []
        reasons += [Reason.HOUSEHOLD] if len(self.unseen) else []
        reasons += [Reason.UNSURE for row in self.rows if row.state == State.UNSURE]
        return min(reasons, default=None)

    def _reason_for(self, row: Row) -> Reason:
        if row.duplicate:
            return Reason.DUPLICATE
        if row.remark:
            return Reason.REOPENED
        if row.state == State.QUESTION:
            return Reason.WIDER if row.nodes == self.asked else Reason.POSSIBLE
        return Reason.UNSURE if row.state == State.UNSURE else Reason.HOUSEHOLD

    def _wanted(self, row: Row) -> bool:
        return row.in_question or row.nodes in (self.asked, self.shown)

    def _pair_rows(self) -> list[Row]:
        graph, standing, member = self.graph, self.standing, self.desk.member
        named = [
            n for n in (self.asked, self.shown) if [*map(graph.side, n)] == ["survey", "census"]
        ]
        people = np.union1d(self.members, [nodes[0] for nodes in named]).astype(int)
        stored = graph.pairs_of(people)
        stored = stored[standing.pair_statuses[stored] > 0]
        pairs, rows = standing.pairs(stored, np.isin(standing.labels.record, people)), {}
        columns = (pairs.survey, pairs.census, pairs.status, pairs.label, pairs.clerk)
        for left, right, status, label, clerk in zip(*(c.tolist() for c in columns), strict=True):
            if [left, right] not in named and left not in self.members:
                continue
            row = Row(left, right, State.LINK if status == LINK else State.QUESTION)
            row.state = _STATES.get(label, row.state) if status else State.NONMATCH
            row.remark = "Reopened" if label == Label.REOPENED and status == POSSIBLE else ""
            referred = row.state == State.UNSURE and member.is_manager and clerk != member.user_id
            waiting = (row.state == State.QUESTION or referred) and left in self.members
            row.in_question = waiting and not self.queue.set_aside[[left, right]].any()
            if status or label == Label.NONMATCH:
                rows[left, right] = row
        for left, right in named:
            asking = [left, right] == self.asked and self.queue.unmatched(
                np.array(self.asked)
            ).all()
            state = State.QUESTION if asking else State.CANDIDATE
            rows.setdefault((left, right), Row(left, right, state, in_question=bool(asking)))
        for pair in self.dispute.unsettled_pairs(self.members) if self.dispute else ():
            row = rows.setdefault(pair, Row(*pair, State.NONMATCH))
            row.in_question, row.remark = True, "Disputed"
        return sorted(self._weighed(rows.values()), key=_likeliest_first)

    def _weighed(self, rows: Iterable[Row]) -> list[Row]:
        rows = list(rows)
        stored = self.graph.pairs_between([r.left for r in rows], [r.right for r in rows])
        for row, pair in zip(rows, stored.tolist(), strict=True):
            row.weight = None if pair == MISSING else float(self.graph.weight[pair])
        return rows

    def _duplicates(self, members: Ints) -> list[Section]:
        """Flagged pairs among the people on screen. The copy is the one that has no link.

        The question waits while either is in an open pair, which may show them to be two people.
        """
        graph, queue, partner = self.graph, self.queue, self.standing.partner
        shown = [node for section in self.sections for row in section.rows for node in row.nodes]
        flagged, original = graph.duplicates
        here = np.isin(flagged, [*members, *shown]) | np.isin(original, shown)
        waiting, _, homes = queue.open_duplicates()
        ours = set(waiting[homes == self.desk.home].tolist())
        here |= np.isin(flagged, list(ours))
        outcomes = self.standing.outcomes
        marked = set(outcomes.record[outcomes.label == Label.DUPLICATE].tolist())
        rows = (row for section in self.sections for row in section.rows if row.in_question)
        undecided = {node for row in rows for node in row.nodes}
        sections: dict[tuple[int, int], Section] = {}
        pairs = dict(zip(flagged[here].tolist(), original[here].tolist(), strict=True))
        for copy, primary in pairs.items():
            if pairs.get(primary) == copy and (primary in ours, primary) > (copy in ours, copy):
                continue  # Each is flagged as a copy of the other, which is one question.
            row = Row(primary, copy, State.QUESTION, duplicate=True, in_question=copy in ours)
            row.flagged = int(graph.records[copy])
            if primary in marked or partner[copy] != MISSING:
                row.left, row.right = copy, primary
            if marked.intersection(row.nodes):
                row.state = State.MATCH
            elif queue.seen[copy]:
                row.state = State.NONMATCH
            elif copy not in ours or undecided.intersection(row.nodes):
                continue
            key = int(graph.home[row.left]), int(graph.home[row.right])
            sections.setdefault(key, Section(key[1], [])).rows.append(row)
        return list(sections.values())

    def _ask_about_leftovers(self) -> None:
        """Until a case is finished, a row of two linked households' leftovers is a question."""
        partners = self.standing.partner[self.members]
        linked_homes = self.graph.home[partners[partners != MISSING]]
        for row in self._weighed(row for row in self.rows if row.state in _LEFTOVER):
            at_home = row.left in self.unseen and self.graph.home[row.right] in linked_homes
            row.in_question = at_home and bool(self.queue.unmatched(np.array(row.nodes)).all())

    def _choose_sweep(self) -> None:
        """What one key accepts: the likeliest pair of each person, of one kind at a time.

        The computer's pairs come first, then those that are merely alike, then duplicates.
        """
        pairs = [row for row in self.questions if not row.duplicate]
        pairs = [row for row in pairs if row.state not in _LEFTOVER] or pairs
        taken: set[int] = set()
        for row in sorted(pairs or self.questions, key=_likeliest_first):
            row.in_sweep = taken.isdisjoint(row.nodes)
            if row.in_sweep:
                taken.update(row.nodes)


def _likeliest_first(row: Row) -> float:
    return np.inf if row.weight is None else -row.weight
