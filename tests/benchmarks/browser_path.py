"""From choosing the two files in Chromium to the first case on screen, leg by leg.

    python -m tests.benchmarks.browser_path FOLDER [--services] [--peer COMMAND]

FOLDER holds census.csv and survey.csv. `hearthlink start` runs on a new data folder: on the
embedded default, or with --services on a PostgreSQL and a Redis of its own. The clock starts once
its worker is ready, as it would be by the time someone had chosen their files. COMMAND is a batch
job to time afterwards, such as Splink linking the same files. Disk use is what the project adds,
once its pairs are stored, for each million records of both files together.
"""

import argparse
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psycopg2
from playwright.sync_api import sync_playwright

from tests import journey, services
from tests.server import started

WARMING_SECONDS = 10
"""For the worker to load the kernels of large files, which it does in a lull."""


def disk_use(data, database_url):
    """The bytes of the data folder's files, and of the database without its log."""
    files = sum(path.stat().st_size for path in Path(data, "files").rglob("*") if path.is_file())
    if database_url:
        database, size = psycopg2.connect(database_url), "pg_database_size(current_database())"
    else:
        database = sqlite3.connect(Path(data, "hearthlink.sqlite3"))
        size = "page_count * page_size FROM pragma_page_count, pragma_page_size"
    with closing(database):
        (cursor := database.cursor()).execute(f"SELECT {size}")
        return np.array([files, cursor.fetchone()[0]])


def walk(server, folder, measure_disk):
    """Each leg's seconds, those until the pairs are stored, the stages, and bytes a record."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        journey.create_first_account(page, server.first_account_link)
        # The demo ends only when the worker has started and loaded its compiled kernels.
        journey.click(page, "Create the demo project")
        page.get_by_text("Run 1 is adopted").wait_for()
        time.sleep(WARMING_SECONDS)
        page.goto(server.url)
        journey.create_project(page, "Benchmark")
        runs = page.url.replace("/files/", "/runs/1/")

        before, legs, clock = measure_disk(), {}, time.perf_counter()
        for leg in journey.upload_to_first_case(page, folder):
            legs[leg] = time.perf_counter() - clock - sum(legs.values())
        page.goto(runs)
        page.get_by_text("All the pairs kept").wait_for()
        stored = time.perf_counter() - clock
        page.reload()
        counts = re.findall(r"([\d,]+) records", page.locator(".facts").inner_text())
        added = (measure_disk() - before) / sum(int(count.replace(",", "")) for count in counts)
        rows = page.locator("section:has-text('Where the time went') tbody tr").all_inner_texts()
        return legs, stored, [row.split("\t") for row in rows], added


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--services", action="store_true")
    parser.add_argument("--peer", type=shlex.split)
    options = parser.parse_args()
    with (
        services.running() if options.services else nullcontext({}) as variables,
        TemporaryDirectory() as data,
        started(data, env=os.environ | variables) as server,
    ):
        measure_disk = partial(disk_use, data, variables.get("DATABASE_URL"))
        legs, stored, stages, (files, database) = walk(server, options.folder, measure_disk)

    print("| Leg | Seconds |\n|---|--:|")
    for leg, seconds in legs.items():
        print(f"| {leg} | {seconds:.1f} |")
        for stage, *_, took in stages if leg == "Run" else ():
            print(f"| · {stage} | {took} |")
    total = sum(legs.values())
    print(f"| **Upload to first case** | **{total:.1f}** |")
    print(f"| Upload until every pair is in the database | {stored:.1f} |")
    if options.peer:
        clock = time.perf_counter()
        subprocess.run(options.peer, check=True, capture_output=True)
        peer = time.perf_counter() - clock
        print(f"| The peer's batch job | {peer:.1f} |\n| Ratio | {total / peer:.2f} |")
    print(f"\nA million records take {files:.0f} MB of files and {database:.0f} MB of database.")


if __name__ == "__main__":
    main()
