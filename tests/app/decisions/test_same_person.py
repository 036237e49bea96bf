"""Being the same person is an equivalence, whoever says so and in whatever order."""

import numpy as np

from review.models.decisions import Kind, Label
from review.services.cases import queue
from review.services.decisions.primaries import follow
from review.services.decisions.write import Change
from review.services.exports.snapshots import snapshot


def primaries(office):
    rows = snapshot(office.project).records("census").to_pylist()
    return {r["census_id"]: r["primary_census_id"] for r in rows if r["primary_census_id"]}


def deny(office, user, record):
    office.save(user, record, [Change(Kind.SEEN, office.pk(record), None, Label.DISTINCT)])


def test_any_duplicates_lead_to_records_that_stand():
    random = np.random.default_rng(1)
    for _ in range(300):
        copies = random.permutation(12)[: random.integers(1, 13)]
        named = (copies + random.integers(1, 12, len(copies))) % 12
        onward = {}
        for copy, primary in zip(copies.tolist(), named.tolist(), strict=True):
            end = primary
            while end in onward:
                end = onward[end]
            if end != copy:
                onward[copy] = primary
        holds, standing = follow(copies, named)
        assert copies[holds].tolist() == list(onward)
        for end, found in zip(onward, standing.tolist(), strict=True):
            while end in onward:
                end = onward[end]
            assert found == end


def test_a_chain_is_followed_and_an_undo_closes_no_circle(office, clerk, add_clerk):
    office.run("s1 c1 9")
    office.outcome(clerk, "c7", Label.DUPLICATE, "c8")
    office.outcome(clerk, "c8", Label.DUPLICATE, "c9")
    assert primaries(office) == {"c7": "c9", "c8": "c9"}
    office.outcome(clerk, "c8", Label.WITHDRAWN)
    assert primaries(office) == {"c7": "c8"}
    office.outcome(add_clerk("dora"), "c9", Label.DUPLICATE, "c8")
    office.undo(clerk)
    assert primaries(office) == {"c7": "c8", "c9": "c8"}
    assert office.records("outcome")["c8"] == ""


def test_not_a_duplicate_is_answered_once(office, clerk):
    office.run("s1 c1 9", duplicates={"c7": "c8", "c8": "c7"})
    assert len(queue.queue_of(office.statuses()).open_duplicates()[0]) == 2
    deny(office, clerk, "c7")
    assert not len(queue.queue_of(office.statuses()).open_duplicates()[0])


def test_a_clerk_extends_or_overrules_a_settled_copy(office, clerk):
    office.run("s1 c1 9", duplicates={"c7": "c1"}, copies=["c7"])
    office.outcome(clerk, "c8", Label.DUPLICATE, "c7")
    assert primaries(office) == {"c7": "c1", "c8": "c1"}
    deny(office, clerk, "c7")
    assert primaries(office) == {"c8": "c7"}
    office.undo(clerk)
    assert primaries(office) == {"c7": "c1", "c8": "c1"}
