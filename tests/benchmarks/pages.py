"""The CPU time and the queries of each page of the review, on a small project and a large one.

    python -m tests.services python -m tests.benchmarks.pages DATA_FOLDER [--files FOLDER]

The projects are those of `clerks.py`, with half of their cases decided; `--one-file` takes the
census files alone. A decision is saved before every request, so that no page is answered from
what the last one left in the cache. The first request to a page also builds what the process
keeps for the run, and is given apart. The database's own CPU time is not counted.
"""

import argparse
import cProfile
import pstats
import time
from contextlib import nullcontext
from itertools import count
from statistics import median
from uuid import uuid4

import numpy as np
from django.conf import settings

from tests.benchmarks.clerks import (
    NAME,
    SMALL,
    add_projects,
    decide_half,
    finish_jobs,
    linked_project,
    set_up,
)

REPEATS, IMPORTED = 3, 1_000


class Work:
    """A project with an audit and a second review under way, and its manager's browser."""

    def __init__(self, project, manager):
        from django.contrib.auth.models import User
        from django.test import Client

        from review.services.accuracy import audits
        from review.services.decisions import status
        from review.services.projects import tokens

        project.audits.all().delete()
        tokens.live(manager).delete()
        decide_half(project, manager)
        self.project, self.run, self.statuses = (
            project,
            project.adopted_run,
            status.statuses_of(project),
        )
        self.manager = manager
        self.turns = count(1)
        self.pairs = np.argsort(np.abs(self.statuses.index.weight - self.run.upper))[:3]
        self.audit = audits.draw(project, manager, 200, 100, seed=1)
        clerk = User.objects.get_or_create(username=f"clerk0 of {project.pk}")[0]
        self.clerk = project.members.get_or_create(user=clerk, role="clerk")[0]
        headers = {"Authorization": f"Bearer {tokens.issue(manager, 'benchmark', 1)}"}
        self.client = Client(HTTP_HOST="localhost", headers=headers)
        self.client.force_login(manager, backend="django.contrib.auth.backends.ModelBackend")

    def case(self, place):
        """For one of the most doubtful pairs, its case's key and its two Record ids."""
        index, pair = self.statuses.index, self.pairs[place]
        nodes = [index.survey[pair], index.census[pair]]
        return int(index.keys[index.home[nodes[0]]]), *index.records[nodes].tolist()

    def decide(self):
        from review.models.decisions import Kind, Label
        from review.services.cases import saving
        from review.services.decisions.write import Change

        turn = next(self.turns)
        household, survey, census = self.case(1 + turn % 2)
        change = Change(Kind.PAIR, survey, census, Label.UNSURE if turn % 4 < 2 else Label.NONMATCH)
        saving.save(self.clerk, household, [change], token=uuid4().hex, resolve=True)

    def bring_in(self):
        """Import outcomes for some unmatched records, through the preview, and take them back."""
        from review.services.cases import follow_up
        from review.services.decisions import import_job, importing

        index, path = self.statuses.index, settings.FILE_UPLOAD_TEMP_DIR / "outcomes.csv"
        nodes = follow_up.unmatched(self.statuses)[:IMPORTED]
        ids = index.standardised("survey", "id", nodes).to_pylist()
        path.write_text("survey_id,outcome\n" + "".join(f"{each},unresolved\n" for each in ids))
        import_job.begin(self.project, self.manager, path, path.name, importing.Overruling())
        finish_jobs()
        import_job.confirm(import_job.in_hand(self.project, self.manager))
        finish_jobs()
        assert "imported" in import_job.in_hand(self.project, self.manager).result
        importing.take_back(self.project, self.manager, importing.imports(self.project)[0].pk)

    def requests(self):
        """The address of each page."""
        from django.urls import reverse

        from review.navigation import NEEDS_SURVEY

        household, survey, census = self.case(0)
        cutoffs = f"upper={self.run.upper + 1}&lower={self.run.lower - 1}"
        pages = {
            "Next case": ("next-case", [], ""),
            "Case": ("case", [household], ""),
            "Pair in focus": ("detail", [household], f"of={survey},{census}"),
            "People alike": ("find", [household], f"for={survey}"),
            "Search": ("search", [], "q=maria+smith+34"),
            "Queue": ("queue", [], ""),
            "Queue by name grade": ("queue", [], "grade=3"),
            "Wider search": ("next-case", [], "queue=wider"),
            "Second reviews": ("queue", [], "queue=second"),
            "Adjudication": ("queue", [], "queue=adjudication"),
            "Decided cases": ("queue", [], "queue=decided"),
            "Record's history": ("record-history", [survey], ""),
            "Overview": ("overview", [], ""),
            "Cutoffs": ("cutoffs", [], ""),
            "Cutoff counts": ("cutoffs-preview", [], cutoffs),
            "Progress": ("dashboard", [], ""),
            "Areas": ("areas", [], ""),
            "Follow-up and imports": ("follow-up", [], ""),
            "Leftovers by surname": ("leftovers", [], ""),
            "Leftovers by address": ("leftovers", [], "side=census&order=address"),
            "Contradictions": ("contradictions", [], ""),
            "Planning an audit": ("audits", [], ""),
            "Audit's results": ("audit", [self.audit.number], ""),
            "Audit case": ("audit-case", [], ""),
            "Coverage": ("coverage", [], ""),
            "Activity log": ("history", [], ""),
        }
        addresses = {
            label: f"{reverse(name, args=[self.project.pk, *arguments])}?{query}"
            for label, (name, arguments, query) in pages.items()
            if not (self.project.one_file and name in NEEDS_SURVEY)
        }
        api = f"/api/projects/{self.project.pk}"
        return addresses | {"API: project": api, "API: cutoffs": f"{api}/cutoffs"}

    def get(self, address):
        response = self.client.get(address, headers={"X-Screen": "1"}, follow=True)
        assert response.status_code == 200, (address, response.status_code)


def cost(action, watching=None):
    """Milliseconds of CPU, and queries."""
    from django.db import connection

    queries = []

    def counted(execute, sql, *arguments):
        queries.append(sql)
        return execute(sql, *arguments)

    start = time.process_time()
    with connection.execute_wrapper(counted), watching or nullcontext():
        action()
    return 1000 * (time.process_time() - start), len(queries)


def measure(work, profiled):
    """For each page, its first cost, its usual cost and its queries."""
    found = {}
    for label, address in work.requests().items():
        costs, profile = [], cProfile.Profile() if label in profiled else None
        for repeat in range(1 + REPEATS):
            work.decide()
            costs.append(cost(lambda address=address: work.get(address), repeat and profile))
        found[label] = costs[0][0], median(ms for ms, _ in costs[1:]), costs[-1][1]
        if profile:
            pstats.Stats(profile).sort_stats("cumulative").print_stats("review|linkage", 30)
    actions = {"Save, without its page": (work.decide, 21)}
    if not work.project.one_file:
        actions[f"Importing {IMPORTED:,} outcomes, and taking them back"] = work.bring_in, 1
    for label, (action, times) in actions.items():
        costs = [cost(action) for _ in range(times)]
        found[label] = costs[0][0], *map(median, zip(*costs, strict=True))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_projects(parser)
    parser.add_argument("--one-file", action="store_true")
    parser.add_argument("--profile", action="append", default=[], metavar="PAGE")
    options = parser.parse_args()
    manager, name = set_up(options.data), NAME + ", one file" * options.one_file
    small = linked_project(
        f"{name}, other 1", manager, options.small_files, SMALL, options.one_file
    )
    large = linked_project(name, manager, options.files, options.people, options.one_file)
    small, large = measure(Work(small, manager), []), measure(Work(large, manager), options.profile)
    print("| Page | Small, ms | Large, ms | Large, first time | Queries, small | Queries, large |")
    print("|---|--:|--:|--:|--:|--:|")
    for label, (first, usual, queries) in large.items():
        figures = small[label][1], usual, first, small[label][2], queries
        print(f"| {label} | {' | '.join(f'{figure:,.0f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
