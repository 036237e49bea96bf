import pytest
from django.test import Client


@pytest.fixture
def client_for():
    def signed_in(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def manager_client(client_for, manager):
    return client_for(manager)


@pytest.fixture
def clerk_client(client_for, clerk):
    return client_for(clerk)
