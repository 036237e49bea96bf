"""A case in a project of one file: a household's people beside their other records."""

import numpy as np
from django.utils.functional import cached_property
from django.utils.translation import gettext

from linkage.core.arrays import MISSING
from review.models.decisions import Label
from review.screens import household_rows
from review.screens.case_table import ANSWERED, CaseTable, likeliest_first
from review.screens.household_rows import MOST_ROWS, CaseRow, Section, State
from review.screens.question_limit import for_now
from review.screens.tags import Facts
from review.services.decisions.status import LINK, POSSIBLE, GroupStatuses
from review.services.storage.numbering import Nodes


class GroupTable(CaseTable):
    """The household is on the left. Each record of a group comes with its own household."""

    statuses: GroupStatuses

    @cached_property
    def facts(self) -> Facts:
        facts = super().facts
        for listing in (each for row in self.rows for each in row.listings if each):
            node = listing.person.node
            others = np.setdiff1d(self.statuses.records_of(node), [node])
            listing.same_person = ",".join(map(str, self.index.records[others]))
        return facts

    def _lay_out(self, members: Nodes, everyone: bool, kept: int) -> None:
        rows = for_now(self._pair_rows(), lambda row: row.left == kept or self._named(row))
        links, left_out = self._rest_of_groups(rows, everyone)
        rows += links
        self.sections = household_rows.arrange(
            self.index,
            members,
            [row for row in rows if row.left in members],
            lambda nodes: nodes[:0],
            everyone=everyone,
            first=next(iter(self.shown), MISSING),
            kept=kept,
        )
        self.sections.sort(key=lambda section: not any(row.in_question for row in section.rows))
        placed = {node for section in self.sections for row in section.rows for node in row.nodes}
        placed.update(node for row in rows for node in row.nodes)
        further: dict[tuple[int, int], Section] = {}
        for row in (row for row in rows if row.left not in members):
            ours, theirs = self.index.home[row.nodes].tolist()
            further.setdefault((ours, theirs), Section(theirs, [])).rows.append(row)
        for section in further.values():
            housemates = np.setdiff1d(self.index.members([section.home]), list(placed)).tolist()
            section.rows += [CaseRow(MISSING, node, State.ALONE) for node in housemates[:MOST_ROWS]]
            placed.update(housemates)
        self.sections += further.values()
        self.sections[-1].hidden += left_out

    def _pair_rows(self) -> list[CaseRow]:
        """The members' open and answered pairs, and any that the page's address names."""
        member, members = self.case.member, set(self.members.tolist())
        pairs = self.statuses.pairs_of(self.members)
        pairs = pairs.only((pairs.status == POSSIBLE) | (pairs.label != 0))
        rows: dict[frozenset[int], CaseRow] = {}

        def add(one: int, other: int, state: State) -> CaseRow:
            ends = (other, one) if one not in members and other in members else (one, other)
            return rows.setdefault(frozenset(ends), CaseRow(*ends, state))

        columns = (pairs.survey, pairs.census, pairs.status, pairs.label, pairs.clerk)
        for one, other, status, label, clerk in zip(*(c.tolist() for c in columns), strict=True):
            if status == LINK:
                add(one, other, State.MATCH if label == Label.MATCH else State.LINK)
                continue
            # A match that later answers have cut is a question again.
            again = label in (Label.MATCH, Label.REOPENED)
            row = add(one, other, State.QUESTION if again else ANSWERED.get(label, State.QUESTION))
            referred = row.state == State.UNSURE and member.is_manager and clerk != member.user_id
            row.in_question = (row.state == State.QUESTION or referred) and one in members
            row.remark = gettext("Reopened") if again else ""
        for one, other in self.dispute.unsettled_pairs(self.members) if self.dispute else ():
            row = add(one, other, self._state_of(one, other, State.NONMATCH))
            row.in_question, row.remark = True, gettext("Disputed")
        if len(set(self.shown)) == 2:
            one, other = self.shown
            add(one, other, self._state_of(one, other, State.CANDIDATE))
        return sorted(self._weighed(rows.values()), key=likeliest_first)

    def _state_of(self, one: int, other: int, apart: State) -> State:
        united = self.statuses.standing_for(one) == self.statuses.standing_for(other)
        return State.LINK if united else apart

    def _rest_of_groups(self, rows: list[CaseRow], everyone: bool) -> tuple[list[CaseRow], int]:
        """Links to the other records of the people on screen, and how many were left out."""
        joined = {row.right for row in rows if row.state in (State.LINK, State.MATCH)}
        people: dict[int, int] = {}
        for node in [*(r.left for r in rows), *self.members.tolist(), *(r.right for r in rows)]:
            people.setdefault(self.statuses.standing_for(node), node)
        paired, links, left_out = {frozenset(row.nodes) for row in rows}, [], 0
        for standing, node in people.items():
            others = [
                other
                for other in self.statuses.records_of(node).tolist()
                if other != node and other not in joined and frozenset((node, other)) not in paired
            ]
            others.sort(key=lambda other: other not in (standing, *self.shown))
            links += [
                CaseRow(node, other, State.LINK)
                for other in (others if everyone else others[:MOST_ROWS])
            ]
            left_out += 0 if everyone else len(others[MOST_ROWS:])
        return self._weighed(links), left_out

    def _choose_sweep(self) -> None:
        """One key accepts every question, as a person may have any number of records."""
        for row in self.questions:
            row.in_sweep = True
