"""Take the demo from start to export to deletion with Windows' Python, under Wine.

Run as `python -m tests.windows [FOLDER]`, as root on Debian, with micromamba. It installs Wine,
Python and the requirements' Windows wheels. A FOLDER keeps those for the next time.
"""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from tests.server import FirstAccount, started
from tests.services import wait_until

CHECKOUT = Path(__file__).resolve().parent.parent
PYTHON = "3.12"
LINKER = "x86_64-w64-mingw32-ld"
# pip judges markers by the machine that it runs on, so it would leave out what only Windows needs.
WINDOWS = {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"}
NEEDED_BY_REQUIREMENTS = ["colorama", "tzdata"]


def run(*command):
    subprocess.run(command, check=True)


def install(folder):
    """The path of python.exe, which has Hearthlink and its requirements."""
    if not (shutil.which("wine") and shutil.which(LINKER)):
        run("apt-get", "update", "-qq")
        packages = ("wine", "wine64", "binutils-mingw-w64-x86-64")
        run("apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages)
    home = folder / "python"
    if not home.exists():
        platform = ("--platform", "win-64", "--channel", "conda-forge")
        run("micromamba", "create", "-yq", "--prefix", home, *platform, f"python={PYTHON}")
    # Wine lacks the service that this asks for the system's version; Python does without it.
    (home / "DLLs/_wmi.pyd").unlink(missing_ok=True)
    # Wine 8 lacks the library from which Rust's extensions, such as pydantic's, get random bytes.
    (folder / "random.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    run(LINKER, "--shared", "-e0", "-o", home / "bcryptprimitives.dll", folder / "random.def")
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    listed = (Requirement(line.partition("#")[0]) for line in lines)
    wanted = [
        str(each).partition(";")[0]
        for each in listed
        if not each.marker or each.marker.evaluate(WINDOWS)
    ]
    site, receipt = home / "Lib/site-packages", folder / "installed.txt"
    pip = (sys.executable, "-m", "pip", "install", "-q", "-U", "--no-compile", "--target", site)
    if not receipt.exists() or receipt.read_text() != str(wanted):
        run(
            *pip,
            *("--platform", "win_amd64", "--python-version", PYTHON, "--only-binary", ":all:"),
            *(*wanted, *NEEDED_BY_REQUIREMENTS),
        )
        receipt.write_text(str(wanted))
    run(*pip, "--no-deps", CHECKOUT)
    return home / "python.exe"


def use(python, data):
    command = ("wine", python, "-m", "review")
    # Under Wine, Python cannot start with a file as a standard stream.
    relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=sys.stderr)
    pipes = {"stdin": subprocess.PIPE, "stderr": relay.stdin}
    with started(
        f"Z:{data}", "--web-processes=2", command=command, cwd=data.parent, **pipes
    ) as server:
        user = FirstAccount(server)
        overview = user.create_demo()

        def page_with(text, url):
            def ready():
                page = user.get(url)
                assert "failed</h2>" not in page, re.search("failed</h2>.*", page)[0]
                return text in page and page

            return wait_until(ready, seconds=600, pause=1)

        page_with("Run 1 is adopted", overview)
        print("The demo is linked.", flush=True)
        assert "<table" in user.get(f"{overview}review/next/")

        exports = f"{overview}exports/"
        sent = user.post(exports, exports, kind="decisions", format="csv")
        rows = list(csv.DictReader(io.StringIO(sent.read().decode("utf-8-sig"))))
        assert sum(row["decision"] == "link" for row in rows) > 1000
        print(f"Exported {len(rows)} decisions.", flush=True)

        user.post(overview, f"{overview}archive/")
        page_with("The archive is ready", f"{overview}archive/")

        settings = f"{overview}settings/"
        said = user.post(settings, f"{settings}delete/", name="Demo town").read().decode()
        assert "is deleted" in said
        wait_until(lambda: not list(data.glob("files/projects/*")), seconds=60, pause=1)
        print("The project is deleted, and none of its files is left.", flush=True)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        python = install(folder)
        for name in ("DATABASE_URL", "REDIS_URL", "PYTHONPATH"):
            os.environ.pop(name, None)
        os.environ.update(
            WINEPREFIX=str(folder / "wine"),
            WINEDEBUG="-all",
            # Wine's own C library lacks functions that NumPy calls.
            WINEDLLOVERRIDES="ucrtbase=n,b",
            NUMBA_CACHE_DIR=f"Z:{folder}/kernels",
        )
        try:
            use(python, Path(scratch, "data"))
        finally:
            subprocess.run(["wineserver", "--kill"])  # Only the programs of this WINEPREFIX.


if __name__ == "__main__":
    main()
