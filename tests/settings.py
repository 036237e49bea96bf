"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["HEARTHLINK_DATA"] = tempfile.mkdtemp(prefix="hearthlink-tests-")
atexit.register(shutil.rmtree, os.environ["HEARTHLINK_DATA"], ignore_errors=True)

from review.settings import *  # noqa: E402, F403
from review.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # On disk, so that other threads and a worker process can open it.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "hearthlink.sqlite3")}
