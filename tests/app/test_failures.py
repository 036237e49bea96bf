"""What people are told, and what the log is not, when the server itself fails."""

import errno
import logging

import pytest
from django.db import OperationalError, connection, transaction
from django.urls import reverse

from review.models import Event
from review.screens.links import invitation_path
from review.server.logs import PrivateFormatter
from review.services.jobs import faults
from review.services.projects import invitations
from review.services.storage import tables
from review.services.workflow import starting

NAME = "Dolores Quimby"


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(PrivateFormatter())
    caplog.set_level(logging.WARNING)
    return caplog


def failing(error):
    def fail(*args, **kwargs):
        raise error

    return fail


def test_a_failed_page_is_logged_without_its_address_or_values(
    project, manager_client, monkeypatch, log
):
    link = invitation_path(invitations.join_secret(project.members.get(), "clerk"))
    monkeypatch.setattr(invitations, "find", failing(KeyError(NAME)))
    manager_client.raise_request_exception = False
    page = manager_client.get(link, {"q": NAME})
    assert page.status_code == 500
    assert "500 at /welcome/<str:secret>/" in log.text
    assert "KeyError" in log.text
    assert "Quimby" not in log.text + page.text
    assert link.split("/")[-2] not in log.text


def test_a_failed_job_is_logged_without_values(linked_project, finish_jobs, monkeypatch, log):
    monkeypatch.setattr(tables, "save_table", failing(ValueError(NAME)))
    starting.start_run(linked_project, None)
    finish_jobs()
    assert "ValueError" in log.text
    assert "Quimby" not in log.text


def test_a_wrong_sign_in_logs_no_name(db, client, log):
    for _ in range(6):
        client.post(reverse("sign-in"), {"username": NAME, "password": "wrong"})
    assert "Quimby" not in log.text


def test_a_full_disk_is_named_and_changes_nothing(project, manager_client, monkeypatch):
    monkeypatch.setattr(Event, "save", failing(OSError(errno.ENOSPC, "No space left")))
    manager_client.raise_request_exception = False
    form = {"name": "New", "second_review_share": 0}
    page = manager_client.post(reverse("project-settings", args=[project.pk]), form)
    assert (page.status_code, "disk is full" in page.text) == (507, True)
    project.refresh_from_db()
    assert project.name == "Test project"


def test_a_page_says_when_memory_ran_out(project, manager_client, monkeypatch):
    monkeypatch.setattr(Event, "save", failing(OSError(errno.ENOMEM, "No memory")))
    manager_client.raise_request_exception = False
    page = manager_client.post("/", {"name": "New"})
    assert (page.status_code, "give it more memory" in page.text) == (503, True)


def test_the_database_s_own_word_for_a_full_disk_is_known(transactional_db):
    with pytest.raises(OperationalError) as caught, transaction.atomic():
        if connection.vendor == "sqlite":
            connection.cursor().execute("PRAGMA max_page_count=1")
            Event.objects.create(kind="large", data={"text": "x" * 50_000_000})
        else:
            connection.cursor().execute("DO $$BEGIN RAISE disk_full; END$$")
    connection.close()
    assert faults.disk_is_full(caught.value)
