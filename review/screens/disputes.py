"""A case on which two clerks disagreed, as the manager who settles it sees it."""

from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext

from linkage.core.arrays import MISSING
from review.models.decisions import Kind, Label
from review.screens.tags import Fact, Facts
from review.services.cases import second_review
from review.services.cases.saving import OpenedCase
from review.services.decisions.in_force import of_kind
from review.services.decisions.rule import labels_in
from review.services.decisions.status import Statuses
from review.services.runs.people import Person
from review.services.storage.numbering import Nodes


@dataclass(frozen=True)
class Difference:
    """Where a person stands now, and where the second clerk left them."""

    person: Person
    first: str
    second: str


class Dispute:
    def __init__(self, case: OpenedCase) -> None:
        assert case.review and case.review.second_clerk_id
        self.case, self.first = case, case.statuses
        self.second = second_review.second_statuses(
            self.first, case.review, case.review.second_clerk_id
        )
        self.nodes = second_review.disagreements(self.first, self.second, case.household)

    def unsettled_pairs(self, members: Nodes) -> list[tuple[int, int]]:
        """The pairs whose status differs, less those on which a manager has ruled."""
        people = members[np.isin(members, self.nodes)]
        differing = _open_or_linked(self.first, people) ^ _open_or_linked(self.second, people)
        index = self.first.index
        ends = np.array([node for pair in differing for node in pair[:2]], int)
        labels, _ = labels_in(index, self.first.in_force.about(index.records[ends]))
        own = labels.entries["clerk"] == self.case.member.user_id
        ruled = labels.entries["ruling"].astype(bool) | (own & (labels.label == Label.UNSURE))
        settled = set(zip(labels.record[ruled].tolist(), labels.other[ruled].tolist(), strict=True))
        # Ruling that one pair is a match settles its rivals too.
        linked = {
            node
            for pair in settled
            if self.first.of_node.partner[pair[0]] == pair[1]
            for node in pair
        }
        pairs = {(survey, census) for survey, census, _ in differing} - settled
        return sorted(pair for pair in pairs if linked.isdisjoint(pair))

    @property
    def differences(self) -> list[Difference]:
        """One line a person. A census record that differs only in its link is the survey's line."""
        index, nodes = self.first.index, self.nodes.tolist()
        first, second = Facts(self.first, nodes), Facts(self.second, nodes)
        return [
            Difference(first.people[node], _ending(first, node), _ending(second, node))
            for node in nodes
            if index.side(node) == "survey"
            or any(facts.of(node, Kind.OUTCOME) for facts in (first, second))
        ]

    @property
    def second_notes(self) -> list[tuple[Person, Fact]]:
        """The notes that the second clerk wrote, which are in force for nobody else."""
        first, second = (
            s.in_force.made_in([self.case.household]) for s in (self.first, self.second)
        )
        notes = of_kind(second, Kind.NOTE)
        nodes = self.second.index.nodes(notes["record"][~np.isin(notes["id"], first["id"])])
        nodes = nodes[nodes != MISSING].tolist()
        facts = Facts(self.second, nodes)
        return [(facts.people[node], note) for node in nodes for note in facts.of(node, Kind.NOTE)]


def _open_or_linked(statuses: Statuses, people: Nodes) -> set[tuple[int, int, int]]:
    pairs = statuses.pairs_of(people)
    pairs = pairs.only((pairs.label == 0) | np.isin(pairs.survey, people))
    rows = zip(pairs.survey.tolist(), pairs.census.tolist(), pairs.status.tolist(), strict=True)
    return {row for row in rows if row[2]}


def _ending(facts: Facts, node: int) -> str:
    if tags := facts.tags(node):
        return tags[0][0]
    return gettext("unsure") if facts.statuses.of_node.in_question[node] else gettext("no link")
