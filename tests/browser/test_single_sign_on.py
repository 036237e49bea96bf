"""To the provider and back in Chromium, which enforces the content security policy."""

from django.urls import reverse

from review.services.projects import invitations
from tests import provider
from tests.journey import click


def test_an_invited_clerk_joins_and_signs_in_again(
    transactional_db, project, live_server, open_page, settings, assert_accessible
):
    def as_nina():
        page.get_by_label("Name", exact=True).fill("nina@example.org")
        click(page, "Authorize")
        page.locator(".account summary", has_text="nina").wait_for()

    page = open_page(None)
    with provider.running(live_server.url) as settings.OIDC:
        secret = invitations.join_secret(project.members.get(), "clerk")
        page.goto(reverse("invitation", args=[secret]))
        assert_accessible(page)
        click(page, "Continue with Office ID")
        as_nina()
        assert page.locator("h1").inner_text() == project.name

        page.context.clear_cookies()
        page.goto(reverse("password"))
        assert_accessible(page)
        click(page, "Sign in with Office ID")
        as_nina()
        assert "You can sign in with Office ID" in page.locator("main").inner_text()
