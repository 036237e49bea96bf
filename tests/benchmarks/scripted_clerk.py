"""A clerk who answers from the truth works a project in Chromium, by keyboard alone.

    python -m tests.benchmarks.scripted_clerk FOLDER [--cases 400] [--upper W] [--lower W]

FOLDER has census.csv, survey.csv and truth.csv. The clerk knows who is who but learns of people
only from the screen: the rows of the case, and the rivals listed beside the row in focus. They
work the queue, then the wider search until it stops paying or the cases are spent.
"""

import argparse
import csv
import os
import shutil
import statistics
import tempfile
from pathlib import Path

import django
from playwright.sync_api import sync_playwright

from tests.server import started

FRUITLESS = 40
"""The wider search stops after this many cases in a row without a match."""
SETTLED = "#workspace:not([aria-busy=true], :has(.behind, #saving[data-sending]))"
ROWS = """rows => rows.map(row => ({
    ids: row.dataset.row.split(",").map(Number), state: [...row.classList],
    sweep: "sweep" in row.dataset, duplicate: "flagged" in row.dataset}))"""
STOPWATCH = """
    window.waits = [];
    addEventListener("keydown", ({ key, timeStamp }) => {
        const household = () => document.querySelector(".case")?.dataset.household;
        const before = household();
        const look = () => household() === before
            ? performance.now() - timeStamp < 2000 && requestAnimationFrame(look)
            : waits.push(performance.now() - timeStamp);
        if (key === "Enter" && !document.querySelector("dialog[open]")) requestAnimationFrame(look);
    }, true);"""


class Clerk:
    def __init__(self, page, truth):
        self.page, self.truth = page, truth
        self.cases = self.keystrokes = self.matches = 0

    def press(self, *keys):
        for key in keys:
            self.keystrokes += 1
            self.page.keyboard.press(key)
            self.page.wait_for_selector(f"{SETTLED}, dialog[open]", state="attached")

    def rows(self):
        return self.page.eval_on_selector_all("[data-row]", ROWS)

    def go_to(self, row):
        rows = self.rows()
        here = next(place for place, each in enumerate(rows) if "focus" in each["state"])
        steps = [each["ids"] for each in rows].index(row["ids"]) - here
        self.press(*["ArrowDown" if steps > 0 else "ArrowUp"] * abs(steps))

    def right(self, row):
        """The truth names no duplicates, so two records of one file are two people."""
        return tuple(row["ids"]) in self.truth

    def match(self, key="m"):
        self.matches += 1
        self.press(key)
        if self.page.locator("#conflict[open]").count():
            self.press("y")

    def step(self):
        """Do the next thing that the screen calls for. Returns whether there was one."""
        rows = self.rows()
        questions = [row for row in rows if "open" in row["state"]]
        swept = [row for row in questions if row["sweep"]]
        linked = [row for row in rows if {"link", "match"}.intersection(row["state"])]
        pairs = [row for row in rows if len(row["ids"]) == 2 and row not in linked]
        if wrong := [row for row in linked if not self.right(row)]:
            self.go_to(wrong[0])
            self.press("n")
        elif swept and all(map(self.right, swept)):
            self.match("a")
        elif right := [row for row in pairs if self.right(row)]:
            self.go_to(right[0])
            self.match()
        else:
            taken = {record for row in linked for record in row["ids"]}
            return self.show_a_rival() or self.link_by_hand(rows, taken) or self.reject(questions)
        return True

    def show_a_rival(self):
        rivals = self.page.eval_on_selector_all(".rival", "all => all.map(b => b.dataset.pair)")
        on_screen = [row["ids"] for row in self.rows()]
        for key, pair in enumerate(([*map(int, pair.split(","))] for pair in rivals), start=1):
            if tuple(pair) in self.truth and pair not in on_screen:
                self.press(str(key))
                return True
        return False

    def link_by_hand(self, rows, taken):
        """Two people who are both on screen, but not on one row."""
        people = {record for row in rows for record in row["ids"]} - taken
        for survey, census in ((s, c) for s in people for c in people if (s, c) in self.truth):
            row = next(row for row in rows if survey in row["ids"])
            self.go_to(row)
            self.press(*["ArrowRight"] * row["ids"].index(survey), "l")
            self.page.wait_for_selector("[data-found].selected")
            listed = "all => all.map(row => +row.dataset.found)"
            place = self.page.eval_on_selector_all("[data-found]", listed).index(census)
            self.press(*["ArrowDown"] * place, "Enter")
            self.page.wait_for_selector(f'.focus[data-row="{survey},{census}"]')
            self.page.wait_for_selector(SETTLED, state="attached")
            return True
        return False

    def reject(self, questions):
        if questions:
            self.press("r")
        return bool(questions)

    def work(self, url, most, patience):
        self.page.goto(url, wait_until="networkidle")
        fruitless = 0
        while self.cases < most and fruitless < patience and (case := self.on_screen()):
            self.cases, before = self.cases + 1, self.matches
            while self.on_screen() == case and self.step():
                pass
            if self.on_screen() == case:
                self.press("Enter")
            fruitless = 0 if self.matches > before else fruitless + 1
        return self.page.evaluate("waits")

    def on_screen(self):
        """The case and its wider-search question: a non-match to that moves on by itself."""
        return self.page.evaluate("""() => {
            const { household, url } = document.querySelector("#screen > *").dataset;
            return household && [household, new URL(url, location).searchParams.get("ask")];
        }""")


def prepare(folder):
    """A linked project, its one user's session, and the truth as pairs of Record ids."""
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from review.models import Step
    from review.services import projects
    from review.services.jobs import steps
    from review.services.workflow import loading, starting

    call_command("migrate", verbosity=0)
    user = User.objects.create_user("clerk")
    project = projects.create(folder.name, user)
    for side in ("census", "survey"):
        loading.add_file(project, user, side, folder / f"{side}.csv")
    starting.start_run(project, user)
    while step := Step.objects.filter(state=Step.State.QUEUED).order_by("pk").first():
        steps.run(step.pk)
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    pks = {(s, i): pk for s, i, pk in project.records.values_list("side", "source_id", "id")}
    with (folder / "truth.csv").open(newline="") as file:
        rows = csv.DictReader(file)
        truth = {(pks["survey", r["survey_id"]], pks["census", r["census_id"]]) for r in rows}
    return project, client.cookies["hearthlink"].value, truth


def report(stage, clerk, project):
    from review.services.decisions import status

    project.refresh_from_db()
    statuses = status.statuses_of(project)
    records, partners = statuses.index.records.tolist(), statuses.partner.tolist()
    survey = range(statuses.index.census_size, statuses.index.size)
    links = {(records[node], records[partners[node]]) for node in survey if partners[node] >= 0}
    right, matches = len(links & clerk.truth), len(clerk.truth)
    print(
        f"| {stage} | {clerk.cases} | {clerk.keystrokes} | {len(links) - right} "
        f"| {matches - right} | {right / len(links):.3%} | {right / matches:.3%} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int, default=400, help="the most cases to work")
    parser.add_argument("--upper", help="set UPPER on the cutoffs page first")
    parser.add_argument("--lower", help="set LOWER on the cutoffs page first")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        os.environ.update(
            HEARTHLINK_DATA=data,
            DJANGO_SETTINGS_MODULE="review.settings",
            DJANGO_ALLOW_ASYNC_UNSAFE="1",
        )
        django.setup()
        project, session, truth = prepare(options.folder)
        with started(data) as server, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.context.add_cookies([{"name": "hearthlink", "value": session, "url": server.url}])
            page.add_init_script(STOPWATCH)
            run(Clerk(page, truth), project, f"{server.url}/projects/{project.pk}", options)


def run(clerk, project, url, options):
    print("| After | Cases | Keystrokes | False links | Missed | Precision | Recall |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    report("The run", clerk, project)
    if cutoffs := {name: w for name in ("upper", "lower") if (w := getattr(options, name))}:
        clerk.page.goto(f"{url}/cutoffs/")
        for name, weight in cutoffs.items():
            clerk.page.locator(f"input[type=number][name={name}]").fill(weight)
        with clerk.page.expect_navigation():
            clerk.page.get_by_role("button", name="Save").first.click()
        report("Moving the cutoffs", clerk, project)
    waits = clerk.work(f"{url}/review/next/", options.cases, options.cases)
    report("The queue", clerk, project)
    clerk.work(f"{url}/review/next/?queue=wider", options.cases, FRUITLESS)
    report("The wider search", clerk, project)
    cuts = statistics.quantiles(waits, n=20)
    print(f"\nFrom Enter to the next case: median {cuts[9]:.0f} ms, 95% within {cuts[18]:.0f} ms.")


if __name__ == "__main__":
    main()
