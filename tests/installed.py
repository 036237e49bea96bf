"""Install from a wheel and from a git URL, away from the checkout, and use each installation.

Run by .ci/run as `python -m tests.installed`; it needs the package index, so pytest leaves it.
"""

import csv
import http.cookiejar
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

from tests.server import started
from tests.services import wait_until

CHECKOUT = Path(__file__).resolve().parent.parent
PASSWORD = "plum trombone harbour"


def use(hearthlink, folder):
    def run(*arguments):
        subprocess.run([hearthlink, *arguments], cwd=folder, check=True)

    run("simulate", "town", "--people", "500")
    run("link", "town/census.csv", "town/survey.csv", "--out", "decisions.csv")
    with (folder / "decisions.csv").open() as file:
        assert sum(row["decision"] == "link" for row in csv.DictReader(file)) > 350

    with started(folder / "data", command=[hearthlink], cwd=folder) as server:
        browser = build_opener(HTTPCookieProcessor(http.cookiejar.CookieJar()))

        def get(url):
            return browser.open(url).read().decode()

        def post(page, url, **fields):
            token = re.search('name="csrf-token" content="(.*?)"', get(page))[1]
            return browser.open(url, urlencode(fields | {"csrfmiddlewaretoken": token}).encode())

        link = server.first_account_link
        post(link, link, username="first", password1=PASSWORD, password2=PASSWORD)
        overview = post(server.url, f"{server.url}/demo/").url
        wait_until(lambda: "Run 1 is adopted" in get(overview))
        for asset in re.findall('"(/static/.*?)"', get(f"{overview}model/")):
            assert get(server.url + asset)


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
            subprocess.run([*pip, "uninstall", "--yes", "hearthlink"], check=True)
            print(f"Installed from {name}: link and start work.")


if __name__ == "__main__":
    main()
