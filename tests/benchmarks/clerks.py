"""How long pages take while 50 clerks work on a million records, over HTTP.

    python -m tests.services python -m tests.benchmarks.clerks DATA_FOLDER [--files FOLDER]

`tests.services` supplies PostgreSQL and Redis; without it the embedded default is measured.
The first call links census.csv and survey.csv from `--files`, or else invented ones. Later calls
on the same database and data folder reuse the projects. Each call starts with half of the cases
decided, since pages must stay quick late in the work too.

Each clerk opens a case, answers its questions and finishes it, every `--pace` seconds on
average. One case in four has a search, and one in five a look at the queue. A tenth of cases
get a second review, and a manager tries new cutoffs every three seconds. Five other projects of
12,000 records each have two clerks at the same pace. The server has two web processes, one
for each core. With several `--servers`, each save is read back at once from another, to count
stale answers.
"""

import argparse
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import numpy as np

NAME, SMALL = "Clerks benchmark", 12_000
CLERKS_OF_ANOTHER = 2
TARGET = 100
ROWS = {
    "Next case": ["next-case"],
    "Case by its address": ["case"],
    "Save": ["save-case"],
    "Search": ["search", "find"],
    "Cutoff counts": ["cutoffs-preview"],
    "Queue": ["queue"],
}


def set_up(data):
    """Django on this data folder. Returns the manager of the benchmarks' projects."""
    os.environ.update(HEARTHLINK_DATA=str(data), DJANGO_SETTINGS_MODULE="review.settings")
    django.setup()
    from django.contrib.auth.models import User
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    return User.objects.get_or_create(username="benchmark")[0]


def finish_jobs():
    from review.models import Step
    from review.services.jobs import steps

    while step := Step.objects.filter(state=Step.State.QUEUED).order_by("pk").first():
        steps.run(step.pk)


def linked_project(name, manager, files, people, one_file=False):
    """The project of this name with no decisions, linked now unless an earlier call did so."""
    from linkage.simulate import simulate
    from review.models import Project
    from review.services import projects
    from review.services.workflow import starting
    from review.services.workflow.loading import add_file

    linked = Project.objects.filter(name=name).exclude(adopted_run=None)
    if not linked.exists():
        project = projects.create(name, manager)
        project.one_file = one_file
        project.save()
        with TemporaryDirectory() as folder:
            if files is None:
                simulate(files := Path(folder), people=people, seed=5)
            for side in project.sides:
                add_file(project, manager, side, files / f"{side}.csv")
        starting.start_run(project, manager)
        finish_jobs()
    linked.update(second_review_share=0.1)
    project = linked.get()
    for rows in (project.leases, project.decisions, project.actions):
        rows.all().delete()
    return project


def decide_half(project, manager):
    """Answer every other case, and as many questions of the wider search."""
    from review.models import Action
    from review.models.decisions import Kind, Label
    from review.services.cases import queue
    from review.services.decisions import status, write

    statuses = status.statuses_of(project)
    index, work = statuses.index, queue.queue_of(statuses)
    homes, possible, wider = work.open.home[::2], statuses.possible, work.wider[::-1]
    chosen = np.isin(index.home[possible.survey], homes)
    members = index.members(homes)
    likely = (possible.scores(index.probability) > 0.5) & index.assigned[possible.stored]
    pairs = zip(
        index.records[[*possible.survey[chosen], *wider.record[: len(homes)]]].tolist(),
        index.records[[*possible.census[chosen], *wider.other[: len(homes)]]].tolist(),
        [*likely[chosen], *[False] * len(homes)],
        strict=False,
    )
    changes = [
        write.Change(Kind.PAIR, survey, census, Label.MATCH if match else Label.NONMATCH)
        for survey, census, match in pairs
    ] + [
        write.Change(Kind.SEEN, record, None, Label.SEEN)
        for record in index.records[work.unmatched(members)].tolist()
    ]
    with write.writing(project):
        action = write.new_action(project, manager, Action.Cause.IMPORT)
        write.append(action, statuses.in_force, changes)


def work(clerk, witness, queries, pace, end):
    """Returns how many saves another server did not yet show."""
    chance, stale, due = random.Random(clerk.page), 0, time.monotonic()

    def think(share):
        """The shares of one case add up to 1. Waiting for the server does not slow the pace."""
        nonlocal due
        due += chance.uniform(0, 2 * share * pace)
        time.sleep(max(0, min(due, end) - time.monotonic()))
        return time.monotonic() < end

    think(0.5)  # A team is spread over its cases, and does not start each one in step.
    while think(0.2) and (case := clerk.next_case()):
        clerk.open(case.household)
        if chance.random() < 1 / 4 and think(0.2) and case.survey:
            clerk.ask("find", case.household, **{"for": case.survey[0]})
            clerk.ask("search", q=chance.choice(queries))
        # When time is up a clerk just stops, or they would all save in the same instant.
        if not think(0.6):
            break
        if labels := [(*pair, chance.choice(["match", "nonmatch"])) for pair in case.questions[:1]]:
            saved = clerk.send(case, clerk.message(case, labels))
            if saved and witness:
                stale += case.questions[0] in witness.open(case.household).questions
        if not think(0.15):
            break
        rest = [(*pair, "nonmatch") for pair in case.questions[1:]]
        clerk.send(case, clerk.message(case, rest, finish=True))
        if chance.random() < 1 / 5:
            clerk.ask("queue")
    return stale


def try_cutoffs(manager, run, end):
    chance = random.Random(1)
    while time.monotonic() < end:
        upper, lower = run.upper + chance.uniform(0, 3), run.lower - chance.uniform(0, 3)
        manager.ask("cutoffs-preview", upper=f"{upper:.2f}", lower=f"{lower:.2f}")
        time.sleep(3)


def typed_queries(run):
    """Names with a slip in them, and an age."""
    from review.services.runs import results

    survey = results.run_table(run, "survey").select(["first_name", "last_name", "age"])
    rows = np.random.default_rng(1).integers(len(survey), size=200)
    people = survey.take(rows).drop_null().to_pylist()
    return [
        f"{p['first_name']} {p['last_name'][:-2]}{p['last_name'][-1]} {p['age']}" for p in people
    ]


def warm_up(project, manager, server):
    """Ask once for each kind of page. Returns the times."""
    from tests.clerk_over_http import Clerk

    first = Clerk(project, manager, server)
    case = first.next_case()
    for name, query in (("search", {"q": "ann"}), ("queue", {}), ("cutoffs-preview", {})):
        first.ask(name, **query)
    first.ask("find", case.household, **{"for": case.survey[0]})
    return first.seconds


def team(project, size, servers):
    """Each clerk, a witness on another server if there is one, and what they search for."""
    from django.contrib.auth.models import User

    from tests.clerk_over_http import Clerk

    queries, clerks = typed_queries(project.adopted_run), []
    project.leases.all().delete()
    for number in range(size):
        user = User.objects.get_or_create(username=f"clerk{number} of {project.pk}")[0]
        project.members.get_or_create(user=user, role="clerk")
        own, other = (servers[(number + step) % len(servers)] for step in (0, 1))
        witness = own != other and Clerk(project, user, other)
        clerks.append((Clerk(project, user, own), witness, queries))
    return clerks


def print_row(label, clerks, names):
    times = np.array([1000 * s for clerk in clerks for name in names for s in clerk.seconds[name]])
    if len(times):
        figures = " | ".join(f"{ms:.0f}" for ms in np.percentile(times, [50, 95, 100]))
        print(f"| {label} | {len(times):,} | {figures} | {np.mean(times <= TARGET):.1%} |")


def measure(project, others, manager, servers, options):
    from tests.clerk_over_http import Clerk

    firsts = [warm_up(each, manager, server) for each in (project, *others) for server in servers]
    with ThreadPoolExecutor(8) as pool:  # Any of a server's processes may take a connection.
        for _ in range(options.web_processes - 1):
            list(pool.map(lambda server: warm_up(project, manager, server), servers * 8))
    ours = team(project, options.clerks, servers)
    theirs = [clerk for other in others for clerk in team(other, CLERKS_OF_ANOTHER, servers)]
    boss, end = Clerk(project, manager, servers[0]), time.monotonic() + options.seconds
    with ThreadPoolExecutor(len(ours + theirs) + 1) as pool:
        trying = pool.submit(try_cutoffs, boss, project.adopted_run, end)
        stale = sum(pool.map(lambda each: work(*each, options.pace, end), ours + theirs))
        trying.result()

    print(f"| Request | Count | Median, ms | 95th percentile | Slowest | Within {TARGET} ms |")
    print("|---|--:|--:|--:|--:|--:|")
    for label, names in ROWS.items():
        print_row(label, [boss, *(clerk for clerk, *_ in ours)], names)
    print_row("Save in the other projects", [clerk for clerk, *_ in theirs], ROWS["Save"])
    case, search = (firsts[0][name][0] for name in ("next-case", "search"))
    print(f"\nAfter a start, the first case took {case:.1f} s and the first search {search:.1f} s.")
    if len(servers) > 1:
        print(f"Stale answers from {len(servers)} servers: {stale}.")


def add_projects(parser):
    """The options that say where the projects are kept, and what they are made of."""
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", type=Path)
    parser.add_argument("--people", type=int, default=1_000_000, help="without --files")
    parser.add_argument("--small-files", type=Path, help=f"or else {SMALL:,} invented people")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_projects(parser)
    parser.add_argument("--clerks", type=int, default=50)
    parser.add_argument("--pace", type=float, default=10)
    parser.add_argument("--seconds", type=float, default=215, help="enough for 1,000 cases")
    parser.add_argument("--others", type=int, default=5, help="other active projects")
    parser.add_argument("--web-processes", type=int, default=2, help="of each server")
    parser.add_argument("--servers", type=int, default=1)
    options = parser.parse_args()
    manager = set_up(options.data)
    from tests.server import started

    project = linked_project(NAME, manager, options.files, options.people)
    decide_half(project, manager)
    others = [
        linked_project(f"{NAME}, other {number + 1}", manager, options.small_files, SMALL)
        for number in range(options.others)
    ]
    arguments = "--no-worker", "--web-processes", str(options.web_processes)
    with ExitStack() as stack:
        servers = [
            stack.enter_context(started(options.data, *arguments)).url
            for _ in range(options.servers)
        ]
        measure(project, others, manager, servers, options)
    print(f"Decisions in force at the end: {project.decisions.count():,}.")


if __name__ == "__main__":
    main()
