"""Time and peak memory of `hearthlink export`, as whole processes, beside pandas.

    python tests/benchmarks/exports.py DATA_FOLDER [--people N] [--formats csv parquet ...]

The first call links an invented census and survey into DATA_FOLDER; later calls reuse them.
The peer only reads the finished table from Parquet and writes it with pandas.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

NAME = "Export benchmark"
PEER = {
    "csv": "frame.to_csv(out, index=False)",
    "parquet": "frame.to_parquet(out)",
    "xlsx": "frame.head(1_048_575).to_excel(out, index=False)",
    "dta": "frame.to_stata(out, write_index=False, version=118)",
}


def prepare(people):
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
    django.setup()
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from linkage.simulate import simulate
    from review.models import Project, Step
    from review.services import projects, runs, steps
    from review.services.loading import add_file

    call_command("migrate", verbosity=0)
    if Project.objects.filter(name=NAME).exclude(adopted_run=None).exists():
        return
    user = User.objects.create_user("benchmark")
    project = projects.create(NAME, user)
    with TemporaryDirectory() as folder:
        simulate(Path(folder), people=people, seed=5)
        for side in ("census", "survey"):
            add_file(project, user, side, Path(folder) / f"{side}.csv")
    runs.start_run(project, user)
    while step := Step.objects.filter(state=Step.State.QUEUED).order_by("pk").first():
        steps.run(step.pk)


def measure(*arguments):
    """Seconds by the clock and of processor time, and peak megabytes, less mapped files (Linux)."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        private = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = max(peak, int(private[1]) if private else 0)
        time.sleep(0.02)
    _, status, usage = ended
    if status:
        sys.exit(f"Failed: {arguments}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="*", default=["csv", "parquet", "dta", "sav", "xlsx"])
    parser.add_argument("--tables", nargs="*", default=["decisions"])
    parser.add_argument("--with-fields", action="store_true")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    os.environ["HEARTHLINK_DATA"] = str(options.data)
    prepare(options.people)

    print("| Table | Format | Seconds (processor) | Peak MB | pandas: seconds, peak MB |")
    print("|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for table in options.tables:
            export = ["-m", "review", "export", NAME, "--table", table]
            export += ["--with-fields"] * options.with_fields
            if not options.no_peer:
                measure(*export, "--out", f"{folder}/ready.parquet")
            for ending in options.formats:
                out, peer = f"{folder}/out.{ending}", ""
                seconds, processor, peak = measure(*export, "--out", out)
                if ending in PEER and not options.no_peer:
                    theirs = measure(
                        "-c",
                        f"import pandas; frame = pandas.read_parquet({folder + '/ready.parquet'!r});"
                        "text = frame.select_dtypes('str'); frame[text.columns] = text.fillna('');"
                        f"out = {out!r}; {PEER[ending]}",
                    )
                    peer = f"{theirs[0]:.1f}, {theirs[2]:,.0f}"
                print(
                    f"| {table} | {ending} | {seconds:.1f} ({processor:.1f}) | {peak:,.0f} | {peer} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
