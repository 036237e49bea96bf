"""A stored installation, unpacked into a data folder and a database of its own."""

import json
import os
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

RELEASED = Path(__file__).parent / "0.1.0"
VENDOR = "postgresql" if os.environ.get("DATABASE_URL", "").startswith("postgres") else "sqlite"


def psql(url, *arguments):
    options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--output", os.devnull]
    subprocess.run(["psql", *options, *arguments, url], check=True)


@contextmanager
def empty(data):
    """Yield the environment of a new installation, on the kind of database that the tests use."""
    environment = os.environ | {"HEARTHLINK_DATA": str(data), "DATABASE_URL": "", "REDIS_URL": ""}
    if VENDOR == "sqlite":
        yield environment
        return
    server, name = os.environ["DATABASE_URL"], f"stored_{uuid4().hex}"
    psql(server, "--command", f"CREATE DATABASE {name}")
    try:
        yield environment | {"DATABASE_URL": urlsplit(server)._replace(path=name).geturl()}
    finally:
        psql(server, "--command", f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def unpacked(data):
    """Yield the environment of the installation as the released version left it."""
    with zipfile.ZipFile(RELEASED / f"{VENDOR}.zip") as stored:
        stored.extractall(data)
    with empty(data) as environment:
        if VENDOR == "postgresql":
            psql(environment["DATABASE_URL"], "--single-transaction", "--file", data / "dump.sql")
        yield environment


def expected(vendor=VENDOR):
    """What the released version showed. The two databases' projects differ in their times."""
    with zipfile.ZipFile(RELEASED / f"{vendor}-expected.zip") as stored:
        return json.loads(stored.read("expected.json"))
