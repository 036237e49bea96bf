"""The script of docs/api.md, run against a real server."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[1] / "docs" / "api.md"


def links_made_by_script(user, folder):
    """Run it as a `FirstAccount`, beside two files. Returns how many links it exported."""
    page = f"{user.server.url}/tokens/"
    token = re.search(r"hl_[\w-]+", user.post(page, page, name="Test", days=1).read().decode())[0]
    (script,) = re.findall("```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    variables = os.environ | {"HEARTHLINK_URL": user.server.url, "HEARTHLINK_TOKEN": token}
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=variables, check=True)
    with (folder / "decisions.csv").open(encoding="utf-8-sig") as file:
        return sum(row["decision"] == "link" for row in csv.DictReader(file))
