"""Every page in Chromium, with markup in all that its users have typed."""

from django.urls import reverse

from tests.pages import MARKUP


def test_every_page_is_accessible_and_shows_markup_as_text(
    transactional_db, addresses, page, assert_accessible
):
    seen = set()
    for name, address in addresses.items():
        answer = page.request.get(address)
        if answer.ok and answer.url not in seen and answer.body().startswith(b"<!doctype html>"):
            seen.add(answer.url)
            page.goto(address)
            assert page.locator("x-mark").count() == 0, name
            assert page.evaluate("document.documentElement.scrollWidth") <= 1366, name
            assert_accessible(page)
    assert len(seen) > 30
    page.goto(addresses["overview"])
    assert page.locator("h1").inner_text() == f"Town {MARKUP}"


def test_a_double_click_sends_a_form_once(page, project):
    page.goto(reverse("projects"))
    sent = []
    # An empty answer leaves the page in place for the second click, as a slow server would.
    page.route("**/*", lambda route: (sent.append(route.request.method), route.fulfill(status=204)))
    page.get_by_label("Project name").fill("Town")
    page.get_by_role("button", name="Create project").dblclick(delay=100)
    page.wait_for_timeout(100)
    assert sent.count("POST") == 1


def test_the_pages_of_the_signed_out_are_accessible(manager, open_page, assert_accessible):
    page = open_page(None)
    page.goto(reverse("invitation", args=["spent"]))
    assert_accessible(page)
    page.goto("/")
    page.get_by_label("Username").fill("maria")
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    assert "correct username and password" in page.get_by_role("alert").inner_text()
    assert_accessible(page)
