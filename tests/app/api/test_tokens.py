import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from review.models import Token


def status_with(secret):
    return Client().get("/api/projects", headers={"Authorization": f"Bearer {secret}"}).status_code


@pytest.fixture
def secret(manager_client):
    page = manager_client.post("/tokens/", {"name": "Laptop", "days": 2})
    return re.search(r"hl_[\w-]+", page.text)[0]


def test_a_token_is_shown_once_and_stored_hashed(secret, manager_client):
    assert status_with(secret) == 200
    assert status_with(secret[:-1]) == 401
    assert secret[3:] not in str(Token.objects.values().get())
    assert "hl_" not in manager_client.get("/tokens/").text
    reloaded = manager_client.post("/tokens/", {"name": "Laptop", "days": 2}).text
    assert "already have a token" in reloaded
    assert "hl_" not in reloaded
    assert status_with(secret) == 200


def test_only_its_owner_revokes_a_token(secret, manager_client, clerk_client):
    address = f"/tokens/{Token.objects.get().pk}/revoke/"
    assert "Laptop" not in clerk_client.post(address, follow=True).text
    assert status_with(secret) == 200
    manager_client.post(address)
    assert status_with(secret) == 401


@pytest.mark.parametrize("ending", ["time", "password", "closing"])
def test_a_token_ends(secret, manager, ending):
    if ending == "time":
        Token.objects.update(expires=timezone.now() - timedelta(seconds=1))
    if ending == "password":
        manager.set_password("another long password")
    manager.is_active = ending != "closing"
    manager.save()
    assert status_with(secret) == 401


def test_a_session_does_not_open_the_api_nor_a_token_the_pages(secret, manager_client):
    assert manager_client.get("/api/projects").json()["code"] == "unauthenticated"
    assert (
        Client().get("/tokens/", headers={"Authorization": f"Bearer {secret}"}).status_code == 302
    )
