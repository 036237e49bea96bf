"""A team's work in any order, checked after each step against the review's promises.

`test_against_a_model` checks the statuses. Here the model is what each person has been promised:
rulings, hidden notes, leases and the agreement rate. Any step may be refused, but then whole.
"""

import random
from contextlib import suppress

import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.reading import ReadOptions, SourceTable
from review.models import Decision, DecisionEvent, Lease
from review.models.decisions import Kind, Label
from review.services.cases import pace, second_review
from review.services.cases.saving import OpenedCase
from review.services.cases.worklists import Filters, Worklists
from review.services.decisions import importing, in_force
from review.services.decisions.import_sheet import Sheet
from review.services.workflow import reopening

PAIRS = [("s4", "c4"), ("s5", "c5"), ("s5", "c4"), ("s6", "c6"), ("s6", "c5")]
STEPS = {"label": 8, "finish": 8, "note": 3, "outcome": 2, "undo": 3, "next_case": 3}
STEPS |= {"import_rows": 2, "void": 1, "correct": 1, "drop": 0.5}


class Team:
    def __init__(self, office, clerks, seed):
        self.office, self.project, self.chance = office, office.project, random.Random(seed)
        self.clerks, self.manager, self.on_screen = clerks, office.manager, {}

    def step(self):
        (name,) = self.chance.choices(list(STEPS), list(STEPS.values()))
        user, pair = self.chance.choice([*self.clerks, self.manager]), self.chance.choice(PAIRS)
        before, rulings, compared = self.standing(), self.standing(ruling=True), self.compared()
        try:
            getattr(self, name)(user, pair)
        except InputError:
            assert self.standing() == before, "A refused step changes nothing."
        if name not in ("void", "correct") and (user != self.manager or name == "import_rows"):
            assert rulings <= self.standing(ruling=True), "Only a manager changes a ruling."
        if name == "undo" and user != self.manager:
            assert compared <= self.compared(), "What was compared cannot be undone."
        self.check_history()
        self.check_leases()

    def standing(self, **conditions):
        events = DecisionEvent.objects.filter(decision__project=self.project, **conditions)
        return set(events.values_list("kind", "record", "other", "label", "text", "clerk"))

    def compared(self):
        finished = self.project.second_reviews.exclude(state="waiting")
        return set(finished.filter(first_action__undone=False).values_list("id", flat=True))

    def label(self, user, pair):
        label = self.chance.choice([Label.MATCH, Label.NONMATCH, Label.UNSURE])
        case = OpenedCase(self.office.member(user), self.office.household(pair[0]))
        blind, before = case.blind, self.standing()
        self.office.label(user, *pair, label)
        assert not blind or self.standing() == before, "A second clerk's answer changes nothing."

    def outcome(self, user, pair):
        self.office.outcome(user, pair[0], self.chance.choice([Label.NO_MATCH, Label.FOLLOW_UP]))

    def finish(self, user, pair):
        self.office.finish(user, pair[0])
        if self.on_screen.get(user) == self.office.household(pair[0]):
            del self.on_screen[user]

    def note(self, user, pair):
        """A note and then an answer: whoever has the case blind can read neither."""
        self.office.note(user, pair[0], "mine")
        note = DecisionEvent.objects.latest("id")
        with suppress(InputError):
            self.label(user, pair)
        review = second_review.open_review(self.project, note.household)
        for other in self.clerks if review and review.first_clerk == user else ():
            case = OpenedCase(self.office.member(other), note.household)
            assert not case.blind or note.pk not in case.statuses.in_force.entries["id"]

    def undo(self, user, pair):
        counts = self.project.decisionevent_set.count(), pace.agreement(self.project)
        settled = self.project.second_reviews.filter(state="adjudicated").count()
        self.office.undo(user)
        reopened = settled > self.project.second_reviews.filter(state="adjudicated").count()
        assert reopened or self.project.decisionevent_set.count() > counts[0]
        assert pace.agreement(self.project) == counts[1]

    def next_case(self, user, pair):
        """As a page does: take a case, or move to the one fetched ahead, and fetch another."""
        lists = Worklists(self.office.member(user))
        ahead = Lease.objects.filter(holder=user, ahead=True).first()
        self.on_screen.pop(user, None)
        if ahead:
            self.on_screen[user] = ahead.household
        elif found := lists.next_case(Filters()):
            self.on_screen[user] = int(lists.index.keys[found.home[0]])
        if user in self.on_screen:
            lists.next_case(Filters(), self.on_screen[user])

    def import_rows(self, user, pair):
        """Half of the imports are taken back at once, which must leave no trace."""
        answer = self.chance.choice(["match", "non-match"])
        rows = pa.table({"survey_id": [pair[0]], "census_id": [pair[1]], "decision": [answer]})
        statuses, before = self.office.statuses(), self.standing()
        sheet = Sheet(self.project, statuses.index, SourceTable("rows", rows, ReadOptions(), ()))
        plan = importing.plan(sheet, sheet.changes(), statuses, importing.Overruling(clerks=True))
        if any(c.kind == Kind.OUTCOME for c in plan.everything) and self.standing(ruling=True):
            return  # An import may answer a manager's request for follow-up.
        importing.carry_out(self.project, self.manager, "rows", plan)
        assert (self.office.pairs().get(" ".join(pair)) == "link") == (answer == "match")
        if self.chance.random() < 0.5:
            importing.take_back(self.project, self.manager, importing.imports(self.project)[0].pk)
            assert self.standing() == before

    def void(self, user, pair):
        reopening.void_clerk(self.project, user, self.manager)
        self.on_screen.pop(user, None)
        assert not self.standing(clerk=user)
        assert not [
            names for names in pace.agreement_by_pair(self.project) if user.username in names
        ]

    def correct(self, user, pair):
        self.office.correct(pair[1], age=str(100 + self.project.files.count()))
        answers = self.standing(other=self.office.pk(pair[1]), kind=Kind.PAIR)
        assert {label for _, _, _, label, *_ in answers} <= {Label.REOPENED}

    def drop(self, user, pair):
        before = self.standing()
        second_review.drop(self.project, self.manager, second_review.waiting(self.project))
        assert (self.standing(), second_review.waiting(self.project).count()) == (before, 0)

    def check_history(self):
        held = sorted(in_force.decisions_in_force(self.project).entries["id"].tolist())
        assert held == sorted(Decision.objects.values_list("pk", flat=True))

    def check_leases(self):
        assert len(set(self.on_screen.values())) == len(self.on_screen), "Two have one case."


@pytest.mark.parametrize("seed", range(4))
def test_the_promises_hold_whatever_the_team_does(office, clerk, dora, seed):
    office.configure(second_review_share=1)
    office.run("s4 c4 9", "s5 c5 3", "s6 c6 2", "s6 c5 1 rival")
    team = Team(office, [clerk, dora], seed)
    for _ in range(60):
        team.step()
