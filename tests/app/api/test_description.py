"""Seeded requests made from the API's own description get the answers that it describes."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, given, settings
from schemathesis import checks
from schemathesis.generation import GenerationMode

CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def application():
    """The application, leaving the test's connection open as Django's own client does."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_every_operation_answers_as_described(linked_project, script, application):
    schema = schemathesis.openapi.from_wsgi("/api/openapi.json", application)
    known = {"project_id": linked_project.pk, "number": 1, "job_id": linked_project.jobs.last().pk}
    statuses = set()

    def try_out(operation, mode):
        @settings(
            max_examples=8, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
        )
        @given(operation.as_strategy(generation_mode=mode))
        def send(case):
            case.path_parameters = {
                name: known.get(name, value) for name, value in (case.path_parameters or {}).items()
            }
            with transaction.atomic():
                response = case.call_and_validate(headers=script.headers, checks=CHECKS)
                transaction.set_rollback(True)
            statuses.add(response.status_code)

        send()

    operations = [each.ok() for each in schema.get_all_operations()]
    # Deleting removes the project's files, which a rollback does not bring back.
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        try_out(operation, GenerationMode.POSITIVE)
        if operation.body:
            try_out(operation, GenerationMode.NEGATIVE)
    assert statuses >= {200, 201, 202, 204, 400, 404, 409}
