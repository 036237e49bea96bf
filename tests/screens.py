"""The case screen as its script sees it, on a town whose pairs each test writes out."""

import re
from html import unescape
from itertools import count
from uuid import uuid4

import msgspec

from tests.app.decisions.conftest import COLUMNS, Office

PAIRS = ("s1 c1 4", "s2 c2 9", "s4 c4 9", "s5 c5 3", "s6 c6 2", "s6 c7 1 rival", "s7 c7 -3")
"""Three cases, in the order s1, s5, s6, and one wider-search question. s3 is like c3."""


class Town(Office):
    @classmethod
    def of(cls, project):
        """The same ways of naming things, for a project that already has its files."""
        town = cls.__new__(cls)
        town.project = project
        town.source_ids = dict(project.records.values_list("id", "source_id"))
        return town

    def upload(self, side):
        super().upload(side)
        self.source_ids = dict(self.project.records.values_list("id", "source_id"))

    def add(self, side, *rows):
        self.people[side] += [dict(zip(COLUMNS, row.split(","), strict=True)) for row in rows]
        self.upload(side)

    def key(self, records):
        """How a page names the row of "s1 c1"."""
        return ",".join(str(self.pk(record)) for record in records.split())

    def named(self, key):
        return " ".join(self.source_ids[int(pk)] for pk in key.split(","))


class Screen:
    def __init__(self, town, html):
        self.html, self.text = html, words(html)
        root = html[: html.index(">")]
        self.data = {k: unescape(v) for k, v in re.findall(r'data-([\w-]+)(?:="([^"]*)")?', root)}
        rows = re.findall(r'<tr class="([\w ]+)" data-row="([\d,]+)"( data-sweep)?', html)
        self.rows = {town.named(key): state for state, key, _ in rows}
        self.questions = [name for name, state in self.rows.items() if "open" in state]
        self.sweep = [town.named(key) for _, key, swept in rows if swept]
        self.focus = town.named(self.data["focus"]) if "focus" in self.data else None


class Tab:
    """One member's browser tab. `screen` is what it shows."""

    def __init__(self, town, client):
        self.town, self.client, self.screen = town, client, None
        self.tokens = (f"{name}-{number}" for name in [uuid4().hex] for number in count())

    def get(self, url, **query):
        return self.client.get(url, query or None, headers={"X-Screen": "1"}, follow=True)

    def post(self, url, **body):
        body = {"token": next(self.tokens)} | body
        return self.client.post(url, body, "application/json", headers={"X-Screen": "1"})

    def visit(self, url, **query):
        response = self.get(url, **query)
        assert response.status_code == 200, response.text
        self.screen = Screen(self.town, response.text)
        return self.screen

    def next(self, **query):
        return self.visit(self.town.url("next-case"), **query)

    def open(self, record, **query):
        return self.visit(self.town.url("case", self.town.household(record)), **query)

    def below(self, name):
        path, mark, query = self.screen.data["url"].partition("?")
        return f"{path}{name}/{mark}{query}"

    def save(self, *answers, **more):
        stamp = msgspec.json.decode(self.screen.data["stamp"])
        response = self.post(self.below("save"), stamp=stamp, answers=answers, **more)
        if response.status_code == 200:
            self.screen = Screen(self.town, response.text)
        return response

    def answer(self, kind, label, records, text="", **more):
        named = dict(zip(("record", "other"), map(self.town.pk, records.split()), strict=False))
        return self.save({"kind": kind, "label": label, "text": text, **named}, **more)

    def label(self, pair, label="match", **more):
        return self.answer("pair", label, pair, **more)

    def finish(self):
        assert self.save(finish=True).status_code == 204

    def undo(self):
        return self.post(self.town.url("undo"))

    def detail(self, records):
        return words(self.get(self.below("detail"), of=self.town.key(records)).text)

    def find(self, record, side="census", **query):
        html = self.get(
            self.below("find"), side=side, **{"for": self.town.pk(record)}, **query
        ).text
        return [self.town.named(pk) for pk in re.findall(r'data-found="(\d+)"', html)]


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", re.sub("</?mark>", "", html))).split())
