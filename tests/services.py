"""A private PostgreSQL and Redis on loopback, for tests and benchmarks.

`python -m tests.services COMMAND...` runs a command with DATABASE_URL and REDIS_URL set to them.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import redis

FOLDER = "HEARTHLINK_TEST_SERVICES"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=180, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(pause)
    return outcome


class Services:
    """The servers that an environment from `running` names."""

    def __init__(self, environment):
        self.folder = Path(environment[FOLDER])
        self.postgres_port = urlsplit(environment["DATABASE_URL"]).port
        self.redis_port = urlsplit(environment["REDIS_URL"]).port

    def postgres(self, program, *arguments):
        # Debian keeps these off the PATH, and PostgreSQL will not run as root.
        path = shutil.which(program) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        subprocess.run(
            [path, "-D", self.folder / "postgres", *arguments],
            user="postgres" if os.geteuid() == 0 else None,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def start_postgres(self):
        options = (
            f"-p {self.postgres_port} -k {self.folder} -c listen_addresses=127.0.0.1 "
            "-c shared_buffers=1GB -c max_wal_size=8GB"
        )
        self.postgres("pg_ctl", "start", "-w", "-l", self.folder / "postgres.log", "-o", options)

    def crash_postgres(self):
        self.postgres("pg_ctl", "stop", "-m", "immediate")

    def start_redis(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.redis_port)]
        options = ["--save", "", "--daemonize", "yes", "--pidfile", self.folder / "redis.pid"]
        subprocess.run([*command, *options], cwd=self.folder, stdout=subprocess.DEVNULL, check=True)
        wait_until(self._redis_answers)

    def crash_redis(self):
        self._redis().shutdown(nosave=True)

    def _redis(self):
        return redis.Redis("127.0.0.1", self.redis_port, retry=None)

    def _redis_answers(self):
        with suppress(redis.ConnectionError):
            return self._redis().ping()


@contextmanager
def running():
    """Start both, and yield the environment variables that point to them."""
    with tempfile.TemporaryDirectory(prefix="hearthlink-services-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        environment = {
            FOLDER: folder,
            "DATABASE_URL": f"postgres://postgres@127.0.0.1:{free_port()}/postgres",
            "REDIS_URL": f"redis://127.0.0.1:{free_port()}/0",
        }
        services = Services(environment)
        services.postgres("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync")
        services.start_postgres()
        try:
            services.start_redis()
            yield environment
        finally:
            services.crash_postgres()
            services.crash_redis()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with running() as variables:
        status = subprocess.call(sys.argv[1:], env=os.environ | variables)
    sys.exit(status)
