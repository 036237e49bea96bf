"""Install from a wheel and from a git URL, away from the checkout, and use each installation.

Run by .ci/run as `python -m tests.installed`; it needs the package index, so pytest leaves it.
"""

import csv
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests import services
from tests.api_script import links_made_by_script
from tests.server import FirstAccount, started

CHECKOUT = Path(__file__).resolve().parent.parent


def use(hearthlink, folder):
    def run(*arguments):
        subprocess.run([hearthlink, *arguments], cwd=folder, check=True)

    run("simulate", "town", "--people", "500")
    run("link", "town/census.csv", "town/survey.csv", "--out", "decisions.csv")
    with (folder / "decisions.csv").open() as file:
        assert sum(row["decision"] == "link" for row in csv.DictReader(file)) > 350

    with started(folder / "data", command=[hearthlink], cwd=folder) as server:
        user = FirstAccount(server)
        overview = user.create_demo()
        services.wait_until(lambda: "Run 1 is adopted" in user.get(overview), pause=0.5)
        for asset in re.findall('"(/static/.*?)"', user.get(f"{overview}model/")):
            assert user.get(server.url + asset)


def use_by_script(hearthlink, folder):
    with services.running() as variables:
        options = {"command": [hearthlink], "cwd": folder, "env": os.environ | variables}
        with started(folder / "served", **options) as server:
            assert links_made_by_script(FirstAccount(server), folder / "town") > 350


def main():
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        subprocess.run([sys.executable, "-m", "build", "-q", "-o", root, CHECKOUT], check=True)
        subprocess.run([sys.executable, "-m", "venv", root / "venv"], check=True)
        pip = [root / "venv/bin/pip", "--quiet", "--disable-pip-version-check"]
        sources = {"wheel": next(root.glob("*.whl")), "git": f"git+{CHECKOUT.as_uri()}"}
        for name, source in sources.items():
            subprocess.run([*pip, "install", source], check=True)
            (root / name).mkdir()
            use(root / "venv/bin/hearthlink", root / name)
            if name == "wheel":
                use_by_script(root / "venv/bin/hearthlink", root / name)
            subprocess.run([*pip, "uninstall", "--yes", "hearthlink"], check=True)
            print(f"Installed from {name}: link and start work.")


if __name__ == "__main__":
    main()
