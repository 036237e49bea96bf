"""A clerk who asks a real server for what the case screen's script would, without a browser."""

import html
import http.client
import json
import re
import time
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

from django.conf import settings
from django.test import Client
from django.urls import reverse


class Case(NamedTuple):
    """`questions` are the open pairs, and `survey` and `census` everyone shown, as Record ids."""

    household: int
    stamp: list
    questions: list[tuple[int, int]]
    survey: list[int]
    census: list[int]

    @classmethod
    def on(cls, screen):
        def attribute(name):
            return html.unescape(re.search(f'data-{name}="([^"]*)"', screen)[1])

        def people(side):
            return list(map(int, re.findall(rf'data-record="(\d+)" data-side="{side}"', screen)))

        if "data-household" not in screen:
            return None
        rows = re.findall(r' open" data-row="(\d+),(\d+)"(?![^>]*data-flagged)', screen)
        return cls(
            int(attribute("household")),
            json.loads(attribute("stamp")),
            [(int(survey), int(census)) for survey, census in rows],
            people("survey"),
            people("census"),
        )


class Clerk:
    """`seconds` has the time that each answer took to come, by the name of its URL."""

    def __init__(self, project, user, server):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        session, secret = client.cookies[settings.SESSION_COOKIE_NAME].value, uuid4().hex
        cookies = f"{settings.SESSION_COOKIE_NAME}={session}; {settings.CSRF_COOKIE_NAME}={secret}"
        self.headers = {"Cookie": cookies, "X-CSRFToken": secret, "X-Screen": "1"}
        self.project, self.page, self.saves = project, uuid4().hex, 0
        self.seconds = defaultdict(list)
        self.connect(server)

    def connect(self, server):
        self.connection = http.client.HTTPConnection(urlsplit(server).netloc, timeout=120)

    def ask(self, name, *args, body=None, **query):
        url = reverse(name, args=[self.project.pk, *args]) + "?" + urlencode(query)
        method, content = ("POST", json.dumps(body).encode()) if body else ("GET", None)
        start = time.perf_counter()
        self.connection.request(method, url, content, self.headers)
        response = self.connection.getresponse()
        text = response.read().decode()
        self.seconds[name].append(time.perf_counter() - start)
        assert response.status in (200, 204, 409, 422), (url, response.status)
        return response.status, text

    def next_case(self, **query):
        return Case.on(self.ask("next-case", **query)[1])

    def open(self, household):
        return Case.on(self.ask("case", household)[1])

    def message(self, case, labels=(), finish=False):
        """A save of (survey, census, label) answers, which gives up whatever is in their way."""
        self.saves += 1
        return {
            "token": f"{self.page}-{self.saves}",
            "stamp": case.stamp,
            "answers": [
                {"kind": "pair", "record": survey, "other": census, "label": label}
                for survey, census, label in labels
            ],
            "resolve": True,
            "finish": finish,
        }

    def send(self, case, message):
        """Whether the server acknowledged it. It refuses a screen that has gone stale."""
        return self.ask("save-case", case.household, body=message)[0] in (200, 204)
