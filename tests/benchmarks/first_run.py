"""How long the demo takes on a new installation, where no kernel has been compiled yet.

    python -m tests.benchmarks.first_run [--wait SECONDS]

`hearthlink start` runs on a new data folder, with an empty cache of kernels. The demo is asked
for a minute later, which is about what it takes to make the first account and look around.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.server import FirstAccount, started
from tests.services import wait_until


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--wait", type=float, default=60)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        kernels, begun = Path(scratch, "kernels"), time.time()
        environment = os.environ | {"NUMBA_CACHE_DIR": str(kernels)}
        with started(Path(scratch, "data"), env=environment) as server:
            ready, user = time.time(), FirstAccount(server)
            time.sleep(max(0, begun + options.wait - time.time()))
            asked, overview = time.time(), user.create_demo()
            wait_until(lambda: "Run 1 is adopted" in user.get(overview), pause=0.1)
            linked = time.time()
            assert "<table" in user.get(f"{overview}review/next/")
            shown = time.time()
        compiled = [path.stat().st_mtime for path in kernels.rglob("*.nbc")]

    before = [when for when in compiled if when < asked]
    print("| On a new installation | Seconds |\n|---|--:|")
    print(f"| From the start until the pages answer | {ready - begun:.1f} |")
    last = max(before, default=begun) - begun
    print(f"| Until {len(before)} of {len(compiled)} kernels are compiled, unasked | {last:.1f} |")
    print(f"| **The demo, asked for after {options.wait:g} s** | **{linked - asked:.1f}** |")
    print(f"| Its first case | {shown - linked:.1f} |")


if __name__ == "__main__":
    main()
