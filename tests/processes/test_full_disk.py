"""The data folder on a small disk of its own, which really fills."""

import shlex
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError

import pytest

from tests.server import HEARTHLINK, FirstAccount, started
from tests.services import wait_until


def on_a_small_disk(folder):
    """The command, in a namespace that takes the disk away with it."""
    script = f'mount -t tmpfs -o size=200m tmpfs {shlex.quote(str(folder))} && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *HEARTHLINK]


def fill(path, spare):
    with path.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        file.truncate(file.tell() - spare)


@pytest.mark.parametrize("embedded", [True, False], ids=["embedded", "services"])
def test_a_full_disk_is_named_and_harms_nothing(embedded, process_environment, tmp_path):
    environment = process_environment | {"HEARTHLINK_LEASE_SECONDS": "2"}
    if embedded:
        del environment["DATABASE_URL"], environment["REDIS_URL"]
    with started(tmp_path, command=on_a_small_disk(tmp_path), env=environment) as server:
        user = FirstAccount(server)
        project = user.create_demo()
        wait_until(lambda: "Run 1 is adopted" in user.get(project), pause=0.2)

        def decisions():
            return user.post(project, f"{project}exports/", kind="decisions", format="csv").read()

        def run_to_its_end():
            try:
                page = user.post(project, f"{project}runs/start/").url
                wait_until(lambda: "Running" not in user.get(page), seconds=60, pause=0.2)
                return user.get(page)
            except HTTPError as error:
                return error.read().decode()

        before = decisions()
        filler = Path(f"/proc/{server.process.pid}/root{tmp_path}/filler")
        for spare in (0, 1_000_000):
            fill(filler, spare)
            assert "disk is full" in run_to_its_end()
            filler.unlink()
            wait_until(lambda: "Running" not in user.get(f"{project}runs/"), pause=0.2)
            assert decisions() == before
        assert "Candidate" in run_to_its_end()
