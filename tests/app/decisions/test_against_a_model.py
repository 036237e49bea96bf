"""Random histories of work, checked after each step against the rules written the slow way."""

import copy
from contextlib import contextmanager

import pytest
from django.db import transaction
from django.db.models import Q
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from linkage.errors import InputError
from review.models import Decision
from review.models.decisions import Label
from review.services.decisions import in_force
from tests.app.decisions.test_by_parts import assert_as_from_scratch

HOMES = {"s1": "A", "s2": "A", "s4": "B", "s5": "B", "s6": "C"}
CENSUS = {"c1": "X", "c2": "X", "c4": "Y", "c5": "Y", "c6": "Z"}
surveys, censuses = st.sampled_from(list(HOMES)), st.sampled_from(list(CENSUS))
labels = st.sampled_from([Label.MATCH, Label.NONMATCH, Label.UNSURE])
users = st.sampled_from(["carl", "dora", "maria"])


@st.composite
def runs(draw):
    """Each pair's weight, whether it is assigned, one to one, and whether it is a tie."""
    pairs = draw(st.lists(st.tuples(surveys, censuses), unique=True, min_size=4, max_size=12))
    weights, taken, run = draw(st.permutations(range(-2, 12))), set(), {}
    for pair, weight in sorted(zip(pairs, weights, strict=False), key=lambda each: -each[1]):
        run[pair] = (weight, taken.isdisjoint(pair), draw(st.integers(0, 7)) == 7)
        taken |= set(pair) if run[pair][1] else set()
    return run


class Model:
    """`decisions` maps a pair, or a record, to its label and who gave it."""

    def __init__(self):
        self.decisions, self.run, self.upper, self.lower = {}, {}, 5, 0

    def label(self, subject):
        return self.decisions.get(subject, (None,))[0]

    def computer(self, pair):
        weight, assigned, tie = self.run.get(pair, (0, False, False))
        if tie or (assigned and self.lower <= weight <= self.upper):
            return "possible"
        return "link" if assigned and weight > self.upper else None

    def pairs(self):
        everything = {*self.run, *(each for each in self.decisions if isinstance(each, tuple))}
        settled = {r for pair in everything if self.label(pair) == Label.MATCH for r in pair}
        settled |= {record for record in HOMES if self.label(record) == Label.NO_MATCH}
        status = {}
        for pair in everything:
            if self.label(pair) == Label.MATCH:
                status[pair] = "link"
            elif settled.isdisjoint(pair) and self.label(pair) != Label.NONMATCH:
                status[pair] = "possible" if self.label(pair) else self.computer(pair)
        taken = settled | {r for pair in status if status[pair] == "link" for r in pair}
        freed = {
            r for pair in self.run if self.computer(pair) and not status.get(pair) for r in pair
        }
        for record in freed - taken:
            candidates = [
                (weight, pair)
                for pair, (weight, _, _) in self.run.items()
                if record in pair and taken.isdisjoint(pair) and weight >= self.lower
                if self.label(pair) != Label.NONMATCH
            ]
            if candidates:
                status[max(candidates)[1]] = "possible"
        return {pair: decision for pair, decision in status.items() if decision}

    def cases(self):
        """The survey households with a possible link to answer, or unmatched on both sides."""
        pairs = self.pairs()
        links = [pair for pair in pairs if pairs[pair] == "link"]
        asked = [pair for pair in pairs if pairs[pair] == "possible"]
        homes = {HOMES[pair[0]] for pair in asked if self.label(pair) != Label.UNSURE}
        answered = {record for pair in links for record in pair}
        answered |= {record for record in HOMES if self.label(record) == Label.NO_MATCH}
        waiting = {HOMES[s] for s in HOMES.keys() - answered - {pair[0] for pair in asked}}
        unmatched = {CENSUS[census] for census in CENSUS.keys() - answered}
        return homes | {
            HOMES[s] for s, c in links if HOMES[s] in waiting and CENSUS[c] in unmatched
        }

    def changes(self, subject, label):
        """A decision, and what has to give way to it."""
        changes = {subject: label}
        records = set(subject) if isinstance(subject, tuple) else {subject}
        if label in (Label.MATCH, Label.NO_MATCH):
            for other, (held, _) in self.decisions.items():
                if other != subject and held == Label.MATCH and records.intersection(other):
                    changes[other] = Label.NONMATCH
                elif other != subject and other in records:
                    changes[other] = None
        return changes

    def consistent(self):
        claims = [
            record
            for subject, (label, _) in self.decisions.items()
            for record in {Label.MATCH: subject, Label.NO_MATCH: [subject]}.get(label, [])
        ]
        return len(claims) == len(set(claims))


class Work(RuleBasedStateMachine):
    def __init__(self, office, accounts):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.office, self.accounts, self.model = office, accounts, Model()
        self.undoable = {name: [] for name in accounts}
        self.seen, self.steps = set(), 0

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)
        self.office.project.refresh_from_db()

    def apply(self, name, changes):
        """Each decision remembers the step that made it, to tell it from a later one alike."""
        self.steps += 1
        before = {subject: self.model.decisions.get(subject) for subject in changes}
        after = {s: label and (label, (name, self.steps)) for s, label in changes.items()}
        self.undoable[name].append((before, after))
        self.put(self.model, after)

    def ruled(self, changes):
        """Whether the manager's rulings stand in a clerk's way. She alone can have made them."""
        made = self.office.project.decisionevent_set.filter(ruling=True, action__undone=False)
        assert {event.clerk.username for event in made} <= {"maria"}
        ruled = {
            (event.record.source_id, event.other.source_id)
            if event.other
            else event.record.source_id
            for event in made.filter(Q(decision__isnull=False) | Q(label=Label.WITHDRAWN))
            if event.label != Label.WITHDRAWN or changes.get(event.record.source_id)
        }
        return not ruled.isdisjoint(changes)

    @contextmanager
    def unless_ruled(self, name, changes):
        if name != "maria" and self.ruled(changes):
            with pytest.raises(InputError, match="only a manager"):
                yield
        else:
            yield
            self.apply(name, changes)

    @staticmethod
    def put(model, decisions):
        merged = model.decisions | decisions
        model.decisions = {subject: held for subject, held in merged.items() if held}

    @initialize(run=runs())
    def first_run(self, run):
        self.run_again(run)

    @rule(run=runs())
    def run_again(self, run):
        self.model.run, self.model.upper, self.model.lower = run, 5, 0
        self.office.run(
            *(
                f"{survey} {census} {weight}{' rival' * (not assigned)}{' tie' * tie}"
                for (survey, census), (weight, assigned, tie) in run.items()
            )
        )

    @rule(ends=st.lists(st.integers(-3, 12), min_size=2, max_size=2).map(sorted))
    def move_cutoffs(self, ends):
        self.model.lower, self.model.upper = ends
        self.office.set_cutoffs(self.model.upper, self.model.lower)

    @rule(name=users, label=labels, data=st.data())
    def label(self, name, label, data):
        known = st.sampled_from(sorted(self.model.pairs() or self.model.run))
        pair = data.draw(known | st.tuples(surveys, censuses))
        with self.unless_ruled(name, self.model.changes(pair, label)):
            self.office.label(self.accounts[name], *pair, label)

    @rule(name=users, survey=surveys)
    def find_nobody(self, name, survey):
        with self.unless_ruled(name, self.model.changes(survey, Label.NO_MATCH)):
            self.office.outcome(self.accounts[name], survey, Label.NO_MATCH)

    @precondition(lambda self: any(self.undoable.values()))
    @rule(data=st.data())
    def undo(self, data):
        name = data.draw(st.sampled_from([name for name, own in self.undoable.items() if own]))
        before, after = self.undoable[name][-1]
        undone = copy.deepcopy(self.model)
        self.put(undone, before)
        if undone.consistent() and all(self.model.decisions.get(s) == after[s] for s in after):
            self.office.undo(self.accounts[name])
            self.model = undone
            self.undoable[name].pop()
        else:
            with pytest.raises(InputError, match="cannot be undone"):
                self.office.undo(self.accounts[name])

    @rule(survey=surveys, census=censuses, first=labels, second=labels, ruling=labels)
    def review_twice_and_adjudicate(self, survey, census, first, second, ruling):
        """The second clerk's answer never counts; the manager's ruling does."""
        office, pair = self.office, (survey, census)
        if any(self.ruled(self.model.changes(pair, label)) for label in (first, second)):
            return
        office.configure(second_review_share=1)
        office.label(self.accounts["carl"], *pair, first)
        office.configure(second_review_share=0)
        self.apply("carl", self.model.changes(pair, first))
        office.project.leases.all().delete()
        office.label(self.accounts["dora"], *pair, second)
        self.statuses_and_cases_are_the_models()
        office.finish(self.accounts["dora"], survey)
        review = office.project.second_reviews.latest("id")
        if (first == Label.MATCH) != (second == Label.MATCH):
            assert review.state == "disputed"
        if review.state == "disputed":
            with pytest.raises(InputError, match="with a manager"):
                office.label(self.accounts["carl"], *pair, ruling)
            office.label(self.accounts["maria"], *pair, ruling, finish=True)
            self.apply("maria", self.model.changes(pair, ruling))
            self.seen.add(HOMES[survey])
        assert not office.project.second_reviews.filter(state__in=["waiting", "disputed"])
        # Answers are final once compared, and undo does not reach past them.
        for own in self.undoable.values():
            own.clear()

    @invariant()
    def statuses_and_cases_are_the_models(self):
        expected = {" ".join(pair): decision for pair, decision in self.model.pairs().items()}
        assert self.office.pairs() == expected
        linked = [
            record for pair in expected if expected[pair] == "link" for record in pair.split()
        ]
        assert len(linked) == len(set(linked))
        assert {r for r, is_ in self.office.records("decision").items() if is_ == "link"} == {
            *linked
        }
        cases = {HOMES[record] for record, _ in self.office.cases()}
        # The model does not follow which members a finished case has marked as seen.
        assert cases - self.seen == self.model.cases() - self.seen

    @invariant()
    def statuses_and_queues_made_from_earlier_steps_are_those_of_a_new_process(self):
        kept = self.office.statuses()
        assert_as_from_scratch(kept)

    @invariant()
    def the_in_force_is_the_table_of_decisions_and_the_history_replayed(self):
        project = self.office.project
        held = sorted(in_force.decisions_in_force(project).entries["id"].tolist())
        assert held == sorted(Decision.objects.values_list("pk", flat=True))
        replayed = in_force.EMPTY.after(project.decisionevent_set.filter(action__blind=False))
        assert held == sorted(replayed.entries["id"].tolist())


def test_any_history_ends_as_the_model_says(office, clerk, dora, manager):
    for record in ("s3", "s7", "c3", "c7", "c8", "c9"):
        office.correct(record)
    accounts = {user.username: user for user in (clerk, dora, manager)}
    run_state_machine_as_test(
        lambda: Work(office, accounts),
        settings=settings(
            max_examples=20,
            stateful_step_count=20,
            deadline=None,
            derandomize=True,
            suppress_health_check=list(HealthCheck),
        ),
    )
