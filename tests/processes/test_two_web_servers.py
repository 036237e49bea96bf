"""Two web processes, each with caches of its own, on whichever database the tests use."""

import csv
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.core.management import call_command
from django.urls import reverse

from tests.clerk_over_http import Clerk
from tests.server import started

CLERKS, ROUNDS = 6, 8


@pytest.fixture
def servers(process_environment, linked_project):
    with (
        started(settings.DATA_DIR, "--no-worker", env=process_environment) as one,
        started(settings.DATA_DIR, "--no-worker", env=process_environment) as other,
    ):
        yield one.url, other.url


def at_once(work, *arguments):
    """Call `work` in one thread for each set of arguments, all let go together."""
    line = Barrier(len(arguments[0]))

    def go(*each):
        line.wait(60)
        return work(*each)

    with ThreadPoolExecutor(line.parties) as pool:
        return list(pool.map(go, *arguments))


def post(user, name, *args, **form):
    """Send a form to the server that `user` is connected to."""
    headers = user.headers | {"Content-Type": "application/x-www-form-urlencoded"}
    url = reverse(name, args=[user.project.pk, *args])
    user.connection.request("POST", url, urlencode(form), headers)
    response = user.connection.getresponse()
    text = response.read().decode("utf-8-sig")
    assert response.status == (200 if name == "exports" else 302), (url, response.status)
    return text


def decisions(manager):
    exported = post(manager, "exports", kind="decisions", format="csv")
    return list(csv.DictReader(exported.splitlines()))


def agreed(managers):
    """The decisions, which must be the same whichever process is asked."""
    one, other = map(decisions, managers)
    assert one == other
    return one


def review_everything(manager):
    """Raise UPPER above every weight."""
    manager.project.refresh_from_db()
    run = manager.project.adopted_run
    post(manager, "cutoffs", upper=500, lower=run.lower)


def test_saves_cutoffs_and_adoption_in_one_process_show_in_the_other(
    servers, project, manager, finish_jobs
):
    one, other = managers = [Clerk(project, manager, server) for server in servers]

    def links():
        return [row["decided_by"] for row in agreed(managers) if row["decision"] == "link"]

    assert len(links()) > 400
    review_everything(one)
    assert links() == []

    for saved, (writer, reader) in enumerate([(one, other), (other, one)], 1):
        case = writer.next_case()
        stale, question = reader.open(case.household), case.questions[0]
        assert writer.send(case, writer.message(case, [(*question, "match")]))
        assert not reader.send(stale, reader.message(stale, [(*question, "nonmatch")]))
        assert question not in reader.open(case.household).questions
        assert links() == ["maria"] * saved

    post(other, "start-run")
    finish_jobs()
    stale = one.next_case()
    post(other, "adopt-run", 2)
    assert not one.send(stale, one.message(stale, [(*stale.questions[0], "match")]))
    assert len(links()) > 400
    assert links().count("maria") == 2


def test_clerks_at_both_share_no_case_and_give_no_record_two_links(
    servers, project, manager, add_clerk, tmp_path
):
    managers = [Clerk(project, manager, server) for server in servers]
    clerks = [Clerk(project, add_clerk(f"clerk{n}"), servers[n % 2]) for n in range(CLERKS)]
    review_everything(managers[0])

    def finish(clerk, case, census):
        return clerk.send(case, clerk.message(case, [(case.survey[0], census, "match")], True))

    for _ in range(ROUNDS):
        cases = at_once(Clerk.next_case, clerks)
        assert len({case.household for case in cases}) == CLERKS
        contested = cases[0].census[0]
        assert any(at_once(finish, clerks, cases, [contested] * CLERKS))

        links = [row for row in agreed(managers) if row["decision"] == "link"]
        for side in ("census_id", "survey_id"):
            assert len({link[side] for link in links}) == len(links)
        wanted = project.records.get(pk=contested).source_id
        assert [link["census_id"] for link in links].count(wanted) == 1

    call_command("export", str(project.pk), out=tmp_path / "fresh.csv")
    fresh = (tmp_path / "fresh.csv").read_text("utf-8-sig")
    assert list(csv.DictReader(fresh.splitlines())) == agreed(managers)
