"""From choosing the two files in Chromium to the first case on screen, leg by leg.

    python -m tests.benchmarks.browser_path FOLDER [--services] [--peer COMMAND]

FOLDER holds census.csv and survey.csv. `hearthlink start` runs on a new data folder: on the
embedded default, or with --services on a PostgreSQL and a Redis of its own. The clock starts once
its worker is ready, as it would be by the time someone had chosen their files. COMMAND is a batch
job to time afterwards, such as Splink linking the same files.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests import journey, services
from tests.server import started


def walk(server, folder):
    """The seconds of each leg, and the run page's own table of its stages."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        journey.create_first_account(page, server.first_account_link)
        # The demo ends only when the worker has started and loaded its compiled kernels.
        journey.click(page, "Create the demo project")
        page.get_by_text("Run 1 is adopted").wait_for()
        page.goto(server.url)
        journey.create_project(page, "Benchmark")
        runs = page.url.replace("/files/", "/runs/1/")

        legs, clock = {}, time.perf_counter()
        for leg in journey.upload_to_first_case(page, folder):
            legs[leg] = time.perf_counter() - clock - sum(legs.values())
        page.goto(runs)
        rows = page.locator("section:has-text('Where the time went') tbody tr").all_inner_texts()
        return legs, [row.split("\t") for row in rows]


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
        legs, stages = walk(server, options.folder)

    print("| Leg | Seconds |\n|---|--:|")
    for leg, seconds in legs.items():
        print(f"| {leg} | {seconds:.1f} |")
        for stage, *_, took in stages if leg == "Run" else ():
            print(f"| · {stage} | {took} |")
    total = sum(legs.values())
    print(f"| **Upload to first case** | **{total:.1f}** |")
    if options.peer:
        clock = time.perf_counter()
        subprocess.run(options.peer, check=True, capture_output=True)
        peer = time.perf_counter() - clock
        print(f"| The peer's batch job | {peer:.1f} |\n| Ratio | {total / peer:.2f} |")


if __name__ == "__main__":
    main()
