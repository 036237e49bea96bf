"""Statuses and queues made from earlier ones equal those derived from scratch."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np
import pytest
from django.db import transaction

from linkage.results import Cutoffs
from linkage.standardise.movers import Mover
from review.models.decisions import OUTCOMES, PAIR_LABELS, Kind, Label
from review.services.cases import wider
from review.services.cases.queue import Queue
from review.services.cases.worked import cases_of, worked
from review.services.decisions import in_force, status
from review.services.decisions.write import Change, subject
from review.services.runs import patched
from review.services.runs.index import Flagged, RunIndex
from review.services.workflow import starting
from review.services.workflow.loading import add_file
from tests.one_file import with_copies, write_people


def assert_as_from_scratch(kept):
    index, everyone = kept.index, np.arange(kept.index.size)
    fresh = type(kept)(index, kept.in_force, kept.cutoffs, kept.seeks_in_movers)
    for findings in ("of_node", "of_pair"):
        for name, column in getattr(kept, findings)._asdict().items():
            expected = getattr(getattr(fresh, findings), name).base
            np.testing.assert_equal(column[np.arange(len(expected))], expected, name)
    assert kept.tally == fresh.tally
    carried, anew = Queue(kept), Queue(fresh)
    for find in (Queue.questions, Queue.wider_pairs, wider._without_candidates):
        expected = find(anew, everyone).ranked()
        np.testing.assert_equal(vars(carried.carried_over(find)), vars(expected), find.__name__)
    answers = np.bincount(cases_of(index, kept.in_force.entries), minlength=len(index.keys))
    done = worked(index, kept.in_force)
    np.testing.assert_equal(done.answers.whole, answers)
    assert done.cases == np.count_nonzero(answers)


class History:
    """Random decisions about a few neighbourhoods, so that they often bear on each other."""

    def __init__(self, index, random):
        self.index, self.random, self.last = index, random, 0
        doubtful = np.argsort(np.abs(index.weight - index.report.cutoffs.upper))[:8]
        homes = index.home[np.append(index.survey[doubtful], index.census[doubtful])]
        self.pairs = np.unique(index.pairs_of(index.members(homes)))
        self.nodes = np.union1d(index.survey[self.pairs], index.census[self.pairs])

    def neighbour(self, node, same_file):
        near = self.nodes[self.nodes != node]
        middle = self.index.census_size
        return self.random.choice(near[((near < middle) == (node < middle)) == same_file])

    def change(self):
        index, pick = self.index, self.random.choice
        pair, node = pick(self.pairs), pick(self.nodes)
        survey, label = index.survey[pair], pick([*PAIR_LABELS, Label.REOPENED])
        choices = [(Kind.PAIR, survey, index.census[pair], label, "")] * 4
        choices += [(Kind.PAIR, survey, self.neighbour(survey, index.one_file), label, "")]
        if index.one_file:
            choices += [(Kind.STANDING, node, None, Label.STANDS, "")]
        else:
            outcome = pick([*(set(OUTCOMES) - {Label.DUPLICATE}), Label.REOPENED])
            choices += [
                (Kind.OUTCOME, node, None, outcome, ""),
                (Kind.OUTCOME, node, self.neighbour(node, True), Label.DUPLICATE, ""),
                (Kind.SEEN, node, None, pick([Label.SEEN, Label.DISTINCT]), ""),
                (Kind.MOVER_STATUS, survey, None, Label.TEXT, Mover(pick(4)).code),
            ]
        return choices[pick(len(choices))]

    def after(self, known):
        """One more event, which withdraws a decision or makes one. No record gets two links."""
        index, entries = self.index, known.entries
        kind, node, other, label, text = self.change()
        record, other = index.records[node], None if other is None else index.records[other]
        if index.one_file and other is not None:
            record, other = max(record, other), min(record, other)
        rows = entries[["id", "kind", "record", "other"]].tolist()
        replaces = {subject(*key): pk for pk, *key in rows}.get(subject(kind, record, other))
        linked = (known.about([record, other or 0])["label"] == Label.MATCH).any()
        if label == Label.MATCH and linked and not index.one_file:
            label = Label.NONMATCH
        if len(entries) and self.random.random() < 0.2:
            label, replaces = Label.WITHDRAWN, self.random.choice(entries["id"])
        self.last = pk = known.place + 1
        household = self.random.choice([None, index.keys[index.home[node]]])
        row = pk, pk, kind, record, other, label, 1, household, 1, replaces, 0, text
        return replace(known, place=pk)._after([row])._tidied()


@pytest.mark.parametrize("one_file", [False, True])
def test_any_history_by_parts_ends_as_from_scratch(
    project, manager, simulated_files, load_files, finish_jobs, tmp_path, monkeypatch, one_file
):
    if one_file:
        project.one_file = True
        project.save()
        write_people(tmp_path / "people.csv", with_copies(simulated_files / "census.csv"))
        add_file(project, manager, "census", tmp_path / "people.csv")
    else:
        load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    run = starting.start_run(project, manager)
    finish_jobs()
    run.refresh_from_db()
    monkeypatch.setattr(patched, "LONGEST_PATCH", 60)
    monkeypatch.setattr(in_force, "MOST_RECENT", 15)

    for seed in range(3):
        index, random = RunIndex(run), np.random.default_rng(seed)
        index.created = seed  # Each is a run of its own to the cache.
        history, states, cutoffs = History(index, random), [in_force.EMPTY], run.cutoffs
        if not one_file:
            flagged = np.unique(random.choice(history.nodes, 25)).astype(np.int32)
            originals = np.array([history.neighbour(node, True) for node in flagged])
            index.flagged = Flagged(flagged, originals, random.random(len(flagged)) < 0.5)
        for _ in range(80):
            if random.random() < 0.1:  # A rollback, after which ids are given out again.
                del states[max(1, len(states) - random.integers(1, 4)) :]
            if random.random() < 0.15:
                cutoffs = Cutoffs(*sorted(random.uniform(-12, 12, 2), reverse=True))
            states.append(history.after(history.after(states[-1])))
            hidden = random.choice(history.last, 3) if random.random() < 0.2 else np.empty(0, int)
            statuses = status.derive(index, states[-1].less(hidden), cutoffs, False)
            if random.random() < 0.7:  # Otherwise the queues fall several steps behind.
                assert_as_from_scratch(statuses)
        assert len(statuses.of_node.partner.places), "Nothing was derived by parts."
        with ThreadPoolExecutor(4) as pool:  # Each starts from whatever another has just left.
            made = pool.map(partial(status.derive, index), states[::-6], repeat(cutoffs))
            list(pool.map(assert_as_from_scratch, made))


def test_a_save_derives_only_the_records_tied_to_it(office, clerk):
    office.run("s1 c1 3", "s1 c2 2 rival", "s2 c2 9", "s4 c4 3", "s5 c5 9", "s6 c1 -4 rival")
    before = office.statuses()
    office.label(clerk, "s1", "c1", Label.NONMATCH)
    assert office.ids(office.statuses().changed_since(before)) == ["c1", "c2", "s1", "s2"]
    assert before.counts.possible == 2


def test_outcomes_for_unpaired_relatives_close_the_linked_household(office, clerk):
    office.run("s1 c1 9")
    assert office.cases() == [("s2", "household")]
    for relative in ("c2", "c3"):
        office.outcome(clerk, relative, Label.NO_MATCH)
    assert office.cases() == []


def test_a_save_that_is_rolled_back_leaves_no_trace(office, clerk):
    office.run("s1 c1 3", "s4 c4 3")
    with transaction.atomic():
        office.label(clerk, "s1", "c1")
        assert office.pairs() == {"s1 c1": "link", "s4 c4": "possible"}
        transaction.set_rollback(True)
    office.label(clerk, "s4", "c4")
    assert office.pairs() == {"s1 c1": "possible", "s4 c4": "link"}


def test_a_rolled_back_save_that_is_sent_again_hides_no_other_from_a_process(office, clerk):
    def send():
        pairs = [(office.pk("s1"), office.pk("c1")), (office.pk("s2"), office.pk("c2"))]
        changes = [Change(Kind.PAIR, *pair, Label.MATCH) for pair in pairs]
        office.save(clerk, "s1", changes, token="sent twice")

    office.run("s1 c1 3", "s2 c2 3", "s4 c4 3")
    readings = in_force._readings(office.project)
    with transaction.atomic():
        send()
        office.pairs()
        in_this_process = readings[:]
        transaction.set_rollback(True)
    office.label(clerk, "s4", "c4")
    send()
    readings[:] = in_this_process  # Another process took those two requests.
    assert office.pairs() == dict.fromkeys(["s1 c1", "s2 c2", "s4 c4"], "link")
