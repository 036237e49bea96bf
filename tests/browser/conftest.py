"""Chromium on the application, with a real Celery worker behind it."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.screens import PAIRS, Town

# Playwright runs an event loop in this thread, which Django mistakes for an async server.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
# A page may be waiting for a worker that is still starting.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def worker(start_worker):
    """Ask for this if the pages under test submit jobs."""
    return start_worker()


@pytest.fixture
def open_page(chromium, live_server):
    """Call with a user (or None) for a 1366 by 768 page of their own, signed in.

    The test fails if a page throws an error or breaks the content security policy.
    """
    contexts, errors = [], []

    def watch(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_as(user, scheme="light"):
        context = chromium.new_context(
            base_url=live_server.url, viewport={"width": 1366, "height": 768}, color_scheme=scheme
        )
        contexts.append(context)
        if user:
            client = Client()
            client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
            name = settings.SESSION_COOKIE_NAME
            cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
            context.add_cookies([cookie])
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", watch)
        return page

    yield open_as
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(open_page, manager):
    return open_page(manager)


@pytest.fixture
def town(transactional_db, project, manager, tmp_path):
    town = Town(project, manager, tmp_path)
    town.run(*PAIRS)
    return town


@pytest.fixture
def sit(town, open_page):
    """Call with a user for their page at the next case, or at a record's."""

    def at_case(user, record=None, query=""):
        page = open_page(user)
        url = town.url("record-case", town.pk(record)) if record else town.url("next-case")
        page.goto(url + query, wait_until="networkidle")
        return page

    return at_case


@pytest.fixture(scope="session")
def assert_accessible():
    """Call with a page to hold it, in light and in dark, to no serious or critical violation."""
    axe = Axe()

    def check(page):
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            found = [
                (
                    page.url,
                    scheme,
                    violation["id"],
                    [node["html"] for node in violation["nodes"][:3]],
                )
                for violation in axe.run(page).response["violations"]
                if violation["impact"] in ("serious", "critical")
            ]
            assert not found

    return check
