"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile
from urllib.parse import urlsplit

os.environ["HEARTHLINK_DATA"] = tempfile.mkdtemp(prefix="hearthlink-tests-")
atexit.register(shutil.rmtree, os.environ["HEARTHLINK_DATA"], ignore_errors=True)

# Each of pytest-xdist's processes has its own Redis database, or it would take the others' tasks.
if (_process := os.environ.get("PYTEST_XDIST_WORKER")) and os.environ.get("REDIS_URL"):
    _number = _process.removeprefix("gw")
    os.environ["REDIS_URL"] = urlsplit(os.environ["REDIS_URL"])._replace(path=_number).geturl()

from review.settings import *  # noqa: E402, F403
from review.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # On disk, so that other threads and a worker process can open it.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "hearthlink.sqlite3")}
