"""What version 0.1.0 stored, opened by today's commands and pages, on the database in use.

tests/stored/make_0_1_0.py says what the stored project holds. A column may be added to the
working copy's tables; nothing may be added to a release's.
"""

import json
import re
import subprocess
from collections import Counter
from contextlib import contextmanager

import pytest

from linkage import Spec, link
from tests.server import HEARTHLINK, FirstAccount, started
from tests.services import wait_until
from tests.stored import installation
from tests.stored.installation import RELEASED
from tests.stored.visitor import PASSWORD, Visitor, carry_on, crawl, observe, rows

STORED = installation.expected()
PLAN, BEFORE = STORED["plan"], STORED["before"]


@contextmanager
def upgraded(data, *options):
    """`hearthlink start`, which migrates, on a copy of the stored installation."""
    with (
        installation.unpacked(data) as environment,
        started(data, *options, env=environment) as server,
    ):
        yield server


def cells(text, columns):
    return [{column: row[column] for column in columns} for row in rows(text)]


def assert_same_table(name, found, expected):
    old = rows(expected)
    assert old, f"The stored {name} is empty."
    if name.startswith("release/"):
        assert rows(found) == old, name
    elif name == "working/spec":
        assert [row for row in old if row not in cells(found, old[0])] == [], name
    else:
        assert cells(found, old[0]) == old, name


def assert_same_figures(found, expected):
    for address, figures in expected.items():
        assert figures, f"No figure was stored for {address}."
        assert not Counter(figures) - Counter(found[address]), address


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    """A server on which nothing is decided, and what its manager saw on first signing in."""
    with upgraded(tmp_path_factory.mktemp("upgraded"), "--no-worker") as server:
        manager = Visitor(server, "maria")
        yield server, manager, observe(manager)


@pytest.mark.parametrize("name", BEFORE["tables"])
def test_each_table_has_the_same_rows(untouched, name):
    assert_same_table(name, untouched[2]["tables"][name], BEFORE["tables"][name])


def test_the_same_cases_are_open_under_the_same_keys(untouched):
    _, manager, seen = untouched
    assert seen["cases"] == BEFORE["cases"]
    assert {record: manager.key_of(record) for record in PLAN["keys"]} == PLAN["keys"]


def test_the_audits_and_the_truth_file_give_the_same_figures(untouched):
    assert_same_figures(untouched[2]["figures"], BEFORE["figures"])


def test_every_page_opens_at_its_old_address_and_from_todays_links(untouched):
    manager = untouched[1]
    for address in {*STORED["addresses"], *crawl(manager)}:
        manager.get(address)
        assert "sign-in" not in manager.url


def test_the_lease_still_holds(untouched):
    screen = Visitor(untouched[0], "edith").open_case_of(PLAN["leased case"][0])
    assert "carl is working on this case" in screen


def test_clerks_finish_the_case_the_second_review_and_the_audit(tmp_path):
    with upgraded(tmp_path, "--no-worker") as server:
        carry_on(server, PLAN)
        seen, after = observe(Visitor(server, "maria")), STORED["after"]
        assert seen["cases"] == after["cases"] != BEFORE["cases"]
        assert_same_figures(seen["figures"], after["figures"])
        for name in ("working/decisions", "working/survey", "audit/2", "release/decisions"):
            assert_same_table(name, seen["tables"][name], after["tables"][name])

        newcomer = Visitor(server)
        newcomer.get(PLAN["invitation"])
        newcomer.post(PLAN["invitation"], username="frank", password1=PASSWORD, password2=PASSWORD)
        assert "Stored town" in newcomer.get("review/")


def test_the_interrupted_run_ends_and_a_new_run_keeps_ids_keys_and_decisions(tmp_path):
    def wait_for_run(number):
        adopt = f"runs/{number}/adopt/"
        wait_until(lambda: adopt in manager.get(f"runs/{number}/"), 200, pause=0.3)
        return adopt

    def decided_by_people(text):
        chosen = cells(text, ("survey_id", "census_id", "decision", "decided_by"))
        return sorted(tuple(row.values()) for row in chosen if row["decided_by"] in people)

    people, tables = ("maria", "carl", "dora"), BEFORE["tables"]
    with upgraded(tmp_path) as server:
        manager = Visitor(server, "maria")
        wait_for_run(5)
        assert_same_table("decisions", manager.export("decisions"), tables["working/decisions"])

        manager.post("runs/start/")
        manager.post(wait_for_run(6))
        assert "runs/6/adopt/" not in manager.get("runs/6/")
        for side in ("census", "survey"):
            columns = (f"{side}_id", "household_number", "cluster")
            assert cells(manager.export(side), columns) == cells(tables[f"working/{side}"], columns)
        assert {record: manager.key_of(record) for record in PLAN["keys"]} == PLAN["keys"]
        decided = decided_by_people(tables["working/decisions"])
        assert decided and decided_by_people(manager.export("decisions")) == decided
        assert manager.cases("adjudication") == BEFORE["cases"]["adjudication"]
        assert_same_table("working/history", manager.export("history"), tables["working/history"])
        assert rows(manager.export("decisions", 1)) == rows(tables["release/decisions"])

        pending = re.search(r'name="preview" value="(\d+)"', manager.get("files/"))[1]
        manager.post("files/accept/", preview=pending)
        wait_until(lambda: "File appended" in manager.get("history/"), 60, pause=0.3)


def test_the_archive_restores_to_the_same_project(tmp_path):
    expected = installation.expected("sqlite")["before"]
    with (
        installation.empty(tmp_path) as environment,
        started(tmp_path, "--no-worker", env=environment) as server,
    ):
        account, manager = FirstAccount(server), Visitor(server)
        for cookie in next(h for h in account.opener.handlers if hasattr(h, "cookiejar")).cookiejar:
            manager.cookies.cookiejar.set_cookie(cookie)
        restore = [*HEARTHLINK, "restore", RELEASED / "archive.zip", "--manager", "first"]
        subprocess.run(restore, env=environment, check=True)
        seen = observe(manager)
    for name, table in expected["tables"].items():
        assert_same_table(name, seen["tables"][name], table)
    assert seen["cases"] == expected["cases"]
    assert_same_figures(seen["figures"], expected["figures"])


def holds(new, old):
    """Whether everything in one JSON value is in another, which may have more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", ["proposed", "custom", "published"])
def test_a_saved_spec_loads_whole_and_links_its_files(name):
    text = (RELEASED / f"spec-{name}.json").read_text()
    spec, saved = Spec.from_json(text), json.loads(text)
    del saved["format"]
    assert holds(json.loads(spec.to_json()), saved)
    assert len(link(RELEASED / "census.csv", RELEASED / "survey.csv", spec=spec).pairs) > 200
