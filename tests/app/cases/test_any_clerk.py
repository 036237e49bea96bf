"""On a real run, a clerk who answers at random is always shown why a case is one, and finishes."""

import random
import re

from linkage.results import Cutoffs
from review.services.accuracy import cutoffs
from review.services.decisions import status
from tests.screens import Tab, Town


def test_the_screens_and_the_queue_agree_to_the_end(linked_project, manager, clerk_client):
    run, chance = linked_project.adopted_run, random.Random(1)
    cutoffs.set_cutoffs(run, manager, Cutoffs(run.upper + 7, run.lower - 5))
    town = Town.of(linked_project)
    tab, cases = Tab(town, clerk_client), 0
    while (screen := tab.next()).focus:
        assert screen.data["reason"], screen.text
        while tab.screen.questions:
            pair = chance.choice(tab.screen.questions)
            primary, copy = pair.split()
            flagged = re.search(f'{town.key(pair)}"[^>]* data-flagged="(\\d+)', tab.screen.html)
            if not flagged:
                saved = tab.label(pair, chance.choice(["match", "nonmatch"]), resolve=True)
            elif chance.random() < 0.5:
                saved = tab.answer("outcome", "duplicate", f"{copy} {primary}", resolve=True)
            else:
                saved = tab.answer("seen", "seen", town.named(flagged[1]))
            assert saved.status_code == 200, saved.text
        tab.finish()
        cases += 1
        assert cases < 200
    assert cases > 5
    assert status.statuses_of(linked_project).counts.possible == 0
