"""What a user can see of the stored project, and do in it, by its addresses and forms alone.

The released version was asked through this module too, so both versions answer the same questions.
"""

import csv
import html
import io
import json
import re
from itertools import count
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, Request, build_opener
from uuid import uuid4

PROJECT, PASSWORD = "/projects/1/", "correct horse battery"
TABLES = ("decisions", "survey", "census", "households", "pairs", "history", "model", "spec")
QUEUES = ("open", "wider", "second", "adjudication", "decided")
CASE_KEY = r"/review/cases/(-?\d+)/"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


class Visitor:
    """One signed-in browser. Addresses are relative to the project's overview."""

    def __init__(self, server, name=None):
        self.base, self.cookies = server.url + PROJECT, HTTPCookieProcessor()
        self.opener = build_opener(self.cookies)
        if name:
            self.get("/sign-in/")
            self.post("/sign-in/", username=name, password=PASSWORD)
            assert "sign-in" not in self.url, f"{name} could not sign in."

    def get(self, address, body=None, content_type="application/x-www-form-urlencoded"):
        """The text of the answer. `url` is then where it came from, after any redirects."""
        token = next((c.value for c in self.cookies.cookiejar if "csrf" in c.name), "")
        headers = {"X-CSRFToken": token, "Content-Type": content_type}
        try:
            with self.opener.open(Request(urljoin(self.base, address), body, headers)) as answer:
                self.url = answer.url
                return answer.read().decode("utf-8-sig", "replace")
        except HTTPError as error:
            raise AssertionError(f"{address}: {error.code} {error.read()[:300]}") from None

    def post(self, address, **fields):
        return self.get(address, urlencode(fields).encode())

    def send(self, address, **message):
        return self.get(address, json.dumps(message).encode(), "application/json")

    def export(self, table, release=""):
        return self.post("exports/", kind=table, format="csv", original="on", release=release)

    def cases(self, queue):
        """The keys of one queue's cases, from all of its pages."""
        keys = set()
        for number in count(1):
            listed = set(re.findall(CASE_KEY, self.get(f"review/?queue={queue}&page={number}")))
            if listed <= keys:
                return sorted(map(int, keys))
            keys |= listed

    def open_case_of(self, record):
        """The screen of the case that a record is in."""
        return self.get(f"review/records/{record}/")

    def key_of(self, record):
        self.open_case_of(record)
        return int(re.search(CASE_KEY, self.url)[1])

    def finish_case(self, survey, census, label):
        stamp = re.search('data-stamp="([^"]*)"', self.open_case_of(survey))[1]
        self.send(
            urljoin(self.url, "save/"),
            token=f"{uuid4().hex}-1",
            stamp=json.loads(html.unescape(stamp)),
            answers=[{"kind": "pair", "record": survey, "other": census, "label": label}],
            resolve=True,
            finish=True,
        )

    def finish_audit(self, answers):
        """`answers` has the census record, or None, for each item. Returns how many were asked."""
        left = dict(answers)
        while item := re.search(r'data-url="[^"]*/audit/(\d+)/"', self.get("review/audit/")):
            census = left.pop(item[1])
            verdict = "match" if census else "nobody"
            self.send(f"review/audit/{item[1]}/save/", verdict=verdict, census=census)
        return len(answers) - len(left)

    def percentages(self, address):
        """The rates on a page. They have two decimals, which the marks on its charts do not."""
        words = re.sub("<[^>]*>", "", self.get(address))
        return sorted(re.findall(r"\d+\.\d\d%", words))


def observe(manager):
    """The project as it stands: its tables as CSV text, its queues and its error rates."""
    # The queues come first: a manager who has exported the answers cannot review them blind.
    cases = {queue: manager.cases(queue) for queue in QUEUES}
    tables = {f"working/{table}": manager.export(table) for table in TABLES}
    tables |= {f"release/{table}": manager.export(table, 1) for table in TABLES}
    tables |= {f"audit/{n}": manager.post(f"accuracy/audits/{n}/frame/") for n in (1, 2)}
    measured = ("accuracy/audits/1/", "accuracy/audits/2/", "accuracy/truth/")
    return {
        "tables": tables,
        "cases": cases,
        "figures": {address: manager.percentages(address) for address in measured},
    }


def carry_on(server, plan):
    """Finish the case, the second review and the audit that were left in progress."""
    carl, dora, edith = (Visitor(server, name) for name in ("carl", "dora", "edith"))
    carl.finish_case(*plan["leased case"])
    dora.finish_case(*plan["second review"])
    assert edith.finish_audit(plan["audit answers"]) == len(plan["audit answers"])


def crawl(manager):
    """Follow every link, but only a few of each form. Returns the addresses that were opened."""
    waiting, opened, forms = [PROJECT], [], []
    while waiting:
        address = waiting.pop(0)
        form = re.sub(r"=[^&]*", "", re.sub(r"-?\d+", "0", address))
        if address in opened or forms.count(form) >= (5 if "/runs/" in address else 2):
            continue
        opened.append(address)
        forms.append(form)
        for link in re.findall(r'<a [^>]*href="([^"#]+)', manager.get(address)):
            target = urljoin(address, html.unescape(link))
            if target.startswith(PROJECT):
                waiting.append(target)
    return opened
