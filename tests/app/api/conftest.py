import pytest
from django.test import Client

from review.services.projects import tokens


class Script:
    """A client that sends a token and JSON, and checks the status."""

    def __init__(self, user, prefix=""):
        self.secret = tokens.issue(user, f"script {tokens.live(user).count()}", 1)
        self.client = Client(enforce_csrf_checks=True, headers=self.headers)
        self.prefix = prefix

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.secret}"}

    def __call__(self, method, path, status=200, /, form=None, **body):
        options = {"data": form} if form else {"data": body, "content_type": "application/json"}
        response = getattr(self.client, method)(f"/api{self.prefix}{path}", **options)
        assert response.status_code == status, response.getvalue()
        is_json = response["Content-Type"].startswith("application/json") and status != 204
        return response.json() if is_json and not response.streaming else response.getvalue()


@pytest.fixture
def script_for(project):
    return lambda user: Script(user, f"/projects/{project.pk}")


@pytest.fixture
def script(script_for, manager):
    return script_for(manager)
