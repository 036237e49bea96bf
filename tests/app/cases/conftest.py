import pytest

from tests.screens import PAIRS, Tab, Town


@pytest.fixture
def town(project, manager, tmp_path):
    town = Town(project, manager, tmp_path)
    town.run(*PAIRS)
    return town


@pytest.fixture
def carl(town, clerk_client):
    return Tab(town, clerk_client)


@pytest.fixture
def dora(town, client_for, add_clerk):
    return Tab(town, client_for(add_clerk("dora")))


@pytest.fixture
def maria(town, manager_client):
    """The manager's tab."""
    return Tab(town, manager_client)
