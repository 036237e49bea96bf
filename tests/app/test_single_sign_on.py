"""Single sign-on, against an OpenID provider on loopback."""

import re
from urllib.parse import urljoin

import pytest
import requests
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from review.models import Invitation
from review.screens.links import invitation_path
from review.services.projects import invitations
from tests import provider
from tests.services import free_port

PASSWORD = "correct horse battery"


@pytest.fixture(scope="module")
def office():
    with provider.running() as running:
        yield running


@pytest.fixture(autouse=True)
def configured(db, office, settings):
    settings.OIDC = office


@pytest.fixture
def invite(project):
    return lambda: invitations.join_secret(project.members.get(role="manager"), "clerk")


def departure(client, **form):
    return client.post(reverse("sso"), form, HTTP_HOST="localhost").context["url"]


def way_back(url, sub):
    """Sign in at the provider. Returns the address to which it sends the browser."""
    with requests.Session() as browser:
        onward = browser.post(browser.get(url).url, {"sub": sub}, allow_redirects=False)
        back = browser.get(urljoin(url, onward.headers["Location"]), allow_redirects=False)
    return back.headers["Location"]


def through_provider(subject, client=None, **form):
    """The page at which the browser arrives."""
    client = client or Client()
    return client.get(way_back(departure(client, **form), sub=subject), follow=True)


def who(page):
    return page.wsgi_request.user.username


def test_an_invitation_makes_the_account_that_signing_in_then_opens(project, invite):
    assert "No account here is yours" in through_provider("nina@example.org").text
    secret = invite()
    assert who(through_provider("nina@example.org", secret=secret)) == "nina"
    assert project.members.get(user__username="nina").role == "clerk"
    assert not User.objects.get(username="nina").has_usable_password()
    assert Client().post(reverse("sso"), {"secret": secret}).status_code == 404

    page = through_provider("nina@example.org", next=project.get_absolute_url())
    assert (who(page), page.request["PATH_INFO"]) == ("nina", project.get_absolute_url())
    assert through_provider("nina@example.org", next="//localhost/").redirect_chain == [("/", 302)]
    User.objects.filter(username="nina").update(is_active=False)
    assert who(through_provider("nina@example.org")) == ""


def test_a_name_or_an_address_opens_no_account(manager, invite):
    User.objects.update(email="maria@example.org")
    assert who(through_provider("maria@example.org")) == ""
    assert who(through_provider("maria@example.org", secret=invite())) == "maria-2"


def test_the_same_subject_at_another_provider_is_someone_else(manager):
    manager.identities.create(issuer="https://other.example.org", subject="nina")
    assert "No account here is yours" in through_provider("nina").text


def test_an_owner_connects_an_account_with_its_password(manager_client, clerk_client):
    assert manager_client.post(reverse("sso"), {"connect": 1, "password": "no"}).status_code == 302
    through_provider("m-1", manager_client, connect=1, password=PASSWORD)
    taken = through_provider("m-1", clerk_client, connect=1, password=PASSWORD)
    assert "another account" in taken.text
    assert who(through_provider("m-1")) == "maria"


def test_a_reset_link_replaces_every_way_in(project, manager, clerk, clerk_client):
    for subject in ("old", "new"):
        secret = invitations.reset_secret(manager.memberships.get(), clerk)
        assert who(through_provider(subject, secret=secret)) == "carl"
    assert who(through_provider("old")) == ""
    assert clerk_client.get("/").status_code == 302
    assert (
        not Client()
        .post(reverse("sign-in"), {"username": "carl", "password": PASSWORD})
        .has_header("Location")
    )


def test_with_passwords_off_only_the_provider_lets_in(settings):
    settings.PASSWORDS = False
    secret = invitations.first_account_secret()
    form = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    assert 'type="password"' not in Client().post(invitation_path(secret), form).text
    assert not User.objects.exists()
    assert through_provider("first", secret=secret).wsgi_request.user.is_superuser

    User.objects.create_user("carl", password=PASSWORD)
    page = Client().post(
        reverse("sign-in"), {"username": "carl", "password": PASSWORD}, follow=True
    )
    assert (who(page), 'type="password"' in page.text) == ("", False)


def test_an_answer_counts_only_in_the_browser_that_asked_and_for_its_nonce(invite):
    through_provider("nina", secret=invite())
    asker, other = Client(), Client()
    back = way_back(departure(asker), sub="nina")
    assert who(other.get(back, follow=True)) == ""
    departure(other)
    assert who(other.get(back, follow=True)) == ""
    altered = re.sub("nonce=[^&]*", "nonce=another", departure(asker))
    assert "not accepted" in asker.get(way_back(altered, sub="nina")).text


def test_a_link_withdrawn_meanwhile_makes_no_account(invite):
    url = departure(client := Client(), secret=invite())
    Invitation.objects.all().delete()
    assert client.get(way_back(url, sub="nina")).status_code == 404
    assert User.objects.count() == 1


def test_a_refusal_and_a_provider_that_is_down_are_explained(client, office, settings):
    departure(client)
    assert "or refused" in client.get(reverse("sso-return"), {"error": "access_denied"}).text
    settings.OIDC = office._replace(issuer=f"http://127.0.0.1:{free_port()}")
    assert "could not be reached" in client.post(reverse("sso")).text
