"""`hearthlink start` on the embedded default, and the command's other promises."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from tests.server import HEARTHLINK, started
from tests.services import wait_until


@pytest.fixture(autouse=True)
def embedded(monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.delenv("REDIS_URL", raising=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("start") / "data"


def worker_pids(data):
    with closing(sqlite3.connect(data / "hearthlink.sqlite3")) as database:
        names = database.execute("SELECT name FROM review_worker").fetchall()
    return {int(name.rpartition(":")[2]) for (name,) in names}


def hearthlink(*arguments, **environment):
    command = [*HEARTHLINK, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_a_first_start_is_private_and_offers_the_first_account(data):
    with started(data) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert urlopen(f"{server.url}/healthz").status == 200
        assert b"Create the first account" in urlopen(server.first_account_link).read()
        assert not [path for path in (data, *data.iterdir()) if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "terminated", "killed"],
)
def test_stopping_leaves_no_process(data, send, number):
    with started(data, "--web-processes", "2", stderr=subprocess.PIPE) as server:
        wait_until(lambda: worker_pids(data))
        send(server.process.pid, number)
        # The pipes close only when the other processes, which share them, have gone too.
        _, errors = server.process.communicate(timeout=20)
    assert errors == ""
    assert server.process.returncode == (-number if number == signal.SIGKILL else 0)
    assert not worker_pids(data)


def test_a_worker_that_dies_is_replaced(data):
    with started(data):
        (first,) = wait_until(lambda: worker_pids(data))
        os.kill(first, signal.SIGKILL)
        assert wait_until(lambda: worker_pids(data) - {first})


def test_another_web_process_answers_and_is_replaced_if_it_dies(data):
    def others():
        threads = Path(f"/proc/{server.process.pid}/task").glob("*/children")
        children = [pid for thread in threads for pid in thread.read_text().split()]
        return {int(n) for n in children if "spawn_main" in Path(f"/proc/{n}/cmdline").read_text()}

    with started(data, "--no-worker", env=os.environ | {"HEARTHLINK_WEB_PROCESSES": "2"}) as server:
        (second,) = others()
        os.kill(second, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{second}").exists())
        wait_until(others)
        server.process.send_signal(signal.SIGSTOP)
        try:
            assert urlopen(f"{server.url}/healthz", timeout=120).status == 200
        finally:
            server.process.send_signal(signal.SIGCONT)


def test_a_port_in_use_gets_a_plain_message(data):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = hearthlink("start", "--port", port, "--data", data)
    assert outcome.returncode == 1
    assert outcome.stderr.startswith(f"Port {port} is already in use.")
    assert outcome.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        ("strat", {}, "There is no command"),
        ("start --port x", {}, "invalid int value"),
        ("start --web-processes 0", {}, "must be from 1 to 64"),
        ("check", {"DATABASE_URL": "secret@db"}, "DATABASE_URL must be an address"),
        ("check", {"DATABASE_URL": "postgres://me:secret/x@127.0.0.1/db"}, "write / as %2F"),
        ("check", {"REDIS_URL": "redis://:12/secret@127.0.0.1/0"}, "write / as %2F"),
        ("check", {"HEARTHLINK_PASSWORDS": "off"}, "nobody could sign in"),
        ("check", {"HEARTHLINK_OIDC_CLIENT_SECRET": "secret"}, "needs HEARTHLINK_OIDC_ISSUER"),
        ("check", {"HEARTHLINK_IDLE_MINUTES": "0"}, "must be a number above 0"),
        ("check", {"HEARTHLINK_TIME_ZONE": "Mars"}, "must be a time zone"),
    ],
)
def test_a_mistake_gets_one_plain_line(arguments, environment, message):
    outcome = hearthlink(*arguments.split(), **environment)
    assert (outcome.returncode, outcome.stderr.count("\n")) == (1, 1)
    assert message in outcome.stderr
    assert "secret" not in outcome.stderr


def test_a_secret_key_may_start_with_a_dollar():
    assert "SECRET_KEY = '$abc'" in hearthlink("diffsettings", HEARTHLINK_SECRET_KEY="$abc").stdout


def test_a_large_request_is_spooled_only_in_the_data_folder(data, tmp_path):
    def spooled():
        with suppress(FileNotFoundError):
            files = Path(f"/proc/{server.process.pid}/fd").iterdir()
            opened = [file.readlink() for file in files if int(file.name) > 2]
            return [path.parent for path in opened if path.name.endswith("(deleted)")]

    with (
        started(data, "--no-worker", env=os.environ | {"TMPDIR": str(tmp_path)}) as server,
        socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as upload,
    ):
        head = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
        upload.sendall(head + bytes(2_000_000))
        assert wait_until(spooled, 30) == [data / "tmp"]


def test_the_https_set_up_passes_django_s_deployment_check():
    arguments = ("check", "--deploy", "--fail-level", "WARNING")
    # The browser's tests set the second variable for the whole process.
    outcome = hearthlink(
        *arguments, HEARTHLINK_URL="https://hearthlink.example.org", DJANGO_ALLOW_ASYNC_UNSAFE=""
    )
    assert outcome.returncode == 0, outcome.stderr


def test_the_engine_s_commands_do_not_import_django(tmp_path):
    script = (
        "import sys; from review.server.cli import main; assert main() == 0;"
        "assert not {'django', 'celery'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, "simulate", tmp_path, "--people", "50"], check=True
    )
