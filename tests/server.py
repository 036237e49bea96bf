"""`hearthlink start` as a real process."""

import re
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

HEARTHLINK = (sys.executable, "-m", "review")


class Server(NamedTuple):
    process: subprocess.Popen
    url: str
    first_account_link: str | None


@contextmanager
def started(data, *options, command=HEARTHLINK, **popen):
    """Start on a free port, in a process group of its own, and wait until it is ready."""
    arguments = [*command, "start", "--port", "0", "--data", data, *options]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, text=True, start_new_session=True, **popen
    ) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = process.stdout.readline()
                assert line, "The server stopped."
                printed += line
            url, *links = re.findall(r"https?://\S+", printed)
            yield Server(process, url.rstrip("/"), links[0] if links else None)
        finally:
            process.terminate()


class FirstAccount:
    """Creates a new server's first account, then uses its pages without a browser."""

    def __init__(self, server):
        self.server, self.opener = server, build_opener(HTTPCookieProcessor())
        link, password = server.first_account_link, "plum trombone harbour"
        self.post(link, link, username="first", password1=password, password2=password)

    def get(self, url):
        return self.opener.open(url).read().decode()

    def post(self, page, url, **fields):
        token = re.search('name="csrf-token" content="(.*?)"', self.get(page))[1]
        return self.opener.open(url, urlencode(fields | {"csrfmiddlewaretoken": token}).encode())

    def create_demo(self):
        """The address of the new project's overview."""
        return self.post(self.server.url, f"{self.server.url}/demo/").url
