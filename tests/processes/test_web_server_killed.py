"""The web server is killed while 20 clerks save, on whichever database the tests use."""

import http.client
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings

from review.models import Decision, DecisionEvent
from review.models.decisions import Label
from review.services.decisions import in_force, status
from review.services.decisions.status_tables import pairs_table
from tests.clerk_over_http import Clerk
from tests.server import started
from tests.services import wait_until

CLERKS, KILLS, SAVES_BETWEEN = 20, 2, 40


def save_until_cut_off(clerk, household, contested, acknowledged, unanswered):
    """Every clerk goes for the same few census records, so that their links collide."""
    chance = random.Random(household + clerk.saves)
    try:
        while True:
            if clerk not in unanswered:
                case = clerk.open(household)
                label = chance.choice(["match", "match", "nonmatch"])
                answer = chance.choice(case.survey), chance.choice(contested), label
                unanswered[clerk] = case, clerk.message(case, [answer])
            # What had no answer is sent again, as the page does.
            if clerk.send(*unanswered[clerk]):
                acknowledged.append(unanswered[clerk][1])
            del unanswered[clerk]
    except (OSError, http.client.HTTPException):
        return


def test_every_acknowledged_decision_is_there_and_no_record_has_two_links(
    process_environment, linked_project, add_clerk
):
    project, acknowledged, unanswered = linked_project, [], {}
    index = status.statuses_of(project).index
    households = index.keys[sorted({*index.home[index.span("survey")]})[:CLERKS]].tolist()
    contested = index.records[:30].tolist()
    clerks = [Clerk(project, add_clerk(f"clerk{n}"), "http://127.0.0.1") for n in range(CLERKS)]

    for _ in range(KILLS):
        with (
            started(settings.DATA_DIR, "--no-worker", env=process_environment) as server,
            ThreadPoolExecutor(CLERKS) as pool,
        ):
            working, enough = [], len(acknowledged) + SAVES_BETWEEN
            try:
                for clerk, household in zip(clerks, households, strict=True):
                    clerk.connect(server.url)
                    job = (clerk, household, contested, acknowledged, unanswered)
                    working.append(pool.submit(save_until_cut_off, *job))
                wait_until(lambda enough=enough: len(acknowledged) >= enough, 60)
            finally:
                server.process.kill()
            for clerk in working:
                clerk.result()
    assert unanswered, "No save was under way when the server was killed."

    events = DecisionEvent.objects.values_list("action__token", "record", "other", "label")
    saved = Counter((*event[:3], Label(event[3]).code) for event in events)
    for message in acknowledged:
        (answer,) = message["answers"]
        assert saved[message["token"], answer["record"], answer["other"], answer["label"]] == 1
    assert not project.actions.filter(events=None), "A save was kept in part."

    held = in_force.decisions_in_force(project).entries["id"].tolist()
    assert sorted(held) == sorted(Decision.objects.values_list("pk", flat=True))
    links = [
        p for p in pairs_table(status.statuses_of(project)).to_pylist() if p["decision"] == "link"
    ]
    assert any(link["decided_by"] != "computer" for link in links)
    assert len({link["survey"] for link in links}) == len(links)
    assert len({link["census"] for link in links}) == len(links)
