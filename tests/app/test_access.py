"""Every URL, as anonymous, outsider, clerk and manager. A new URL fails until it has a rule."""

import re
from itertools import product

import pytest
from django.db import transaction
from django.test import Client

from review.middleware import CONTENT_SECURITY_POLICY
from review.models import Event, Invitation, Job, Member
from review.services.exports import downloads, snapshots
from review.services.projects import tokens
from review.services.workflow import loading, starting
from tests import pages

RULES = {
    "anyone": "sign-in sso sso-return sign-out invitation health language script-messages",
    "any account": "projects tokens revoke-token password",
    "any manager": "create-demo restore restore-piece",
    "members": """
        overview cutoffs cutoffs-preview leftovers record-history search
        queue next-case record-case case detail find save-case undo
        audit-case save-audit
    """,
    "the clerk who holds it": "audit-item audit-detail audit-find",
    "managers": """
        history project-settings delete-project team change-member withdraw-invitation
        files files-progress upload upload-piece upload-options accept-uploads discard-upload
        archive download-archive restored disk-use
        setup setup-check setup-date-order setup-census setup-survey setup-values setup-blocking
        setup-keys setup-rules setup-method setup-reset download-spec load-spec
        job cancel-job runs start-run run run-storing adopt-run run-changes model run-model
        compare-methods
        dashboard areas void-clerk contradictions follow-up follow-up-list
        drop-reviews answer-import take-back-import
        accuracy audits audit close-audit audit-again audit-frame truth remove-truth learn
        exports download-export releases compare-releases report population
        coverage save-coverage coverage-totals
    """,
}
RULE_OF = {name: rule for rule, names in RULES.items() for name in names.split()}
API_RULES = {
    "any account": "list_projects",
    "any manager": "create_project",
    "members": "read_project read_cutoffs set_cutoffs",
    "managers": """
        read_job cancel_job list_files upload_file read_upload read_upload_again accept_upload
        discard_upload read_spec set_spec check_spec list_runs start_run read_run adopt_run
        upload_import read_import accept_import discard_import list_imports take_back_import
        list_releases sign_off start_export download_export delete_run delete_project
        read_coverage_choices set_coverage_choices
    """,
}
API_RULE_OF = {name: rule for rule, names in API_RULES.items() for name in names.split()}
IN, SIGN_IN = "let in", "sent to sign in"
VISITORS = ("anonymous", "outsider", "clerk", "manager")
EXPECTED = {
    "anyone": (IN, IN, IN, IN),
    "any account": (SIGN_IN, IN, IN, IN),
    "any manager": (SIGN_IN, IN, 403, IN),
    "members": (SIGN_IN, 404, IN, IN),
    "the clerk who holds it": (SIGN_IN, 404, IN, 404),
    "managers": (SIGN_IN, 404, 403, IN),
}


def visit(client, method, address, *body):
    """The response, with whatever the request did to the database undone."""
    cookies = client.cookies.copy()
    with transaction.atomic():
        response = getattr(client, method)(address, *body)
        transaction.set_rollback(True)
    client.cookies.update(cookies)
    return response


def outcome(response):
    if response.get("Location", "").startswith("/sign-in/?next="):
        return SIGN_IN
    refused = response.status_code in (401, 403, 404) or response.status_code >= 500
    return response.status_code if refused else IN


def test_every_url_has_a_rule():
    assert set(pages.routes()) == set(RULE_OF)
    assert set(pages.api_operations()) == set(API_RULE_OF)


def test_every_url_lets_in_only_those_whom_its_rule_names(
    addresses, outsider, clerk, manager, client_for
):
    clients = [Client(), *map(client_for, (outsider, clerk, manager))]
    wrong = []
    for (name, address), method in product(addresses.items(), ("get", "post")):
        rule = "any manager" if (name, method) == ("projects", "post") else RULE_OF[name]
        responses = [visit(client, method, address) for client in clients]
        for visitor, response, expected in zip(VISITORS, responses, EXPECTED[rule], strict=True):
            assert response["Content-Security-Policy"] == CONTENT_SECURITY_POLICY
            assert "no-store" in response["Cache-Control"]
            # Refusing the method, whoever asks, gives nothing away.
            if response.status_code != 405 and outcome(response) != expected:
                wrong.append(f"{method} {name} as {visitor}: {outcome(response)}")
    assert not wrong, "\n".join(wrong)


def test_every_operation_of_the_api_lets_in_only_those_whom_its_rule_names(
    linked_project, outsider, clerk, manager
):
    secrets = ["wrong", *(tokens.issue(user, "Test", 1) for user in (outsider, clerk, manager))]
    clients = [Client(headers={"Authorization": f"Bearer {secret}"}) for secret in secrets]
    linked_project.uploads.create(side="census")
    export = downloads.submit(snapshots.snapshot(linked_project), manager, "model", "csv", False)
    values = {"project_id": linked_project.pk, "side": "census", "number": 1, "job_id": export.pk}
    values["import_id"] = 1
    linked_project.jobs.create(kind="import", user=manager, args={"token": "none"})
    operations, wrong = pages.api_operations(), []
    for name, rule in API_RULE_OF.items():
        method, pattern = operations[name]
        for visitor, client, expected in zip(VISITORS, clients, EXPECTED[rule], strict=True):
            address = pattern.format(**values)
            body = ({"name": "New"}, "application/json") * (method != "get")
            response = visit(client, method, address, *body)
            assert "no-store" in response["Cache-Control"]
            if outcome(response) != (401 if expected == SIGN_IN else expected):
                wrong.append(f"{name} as {visitor}: {outcome(response)}")
    assert not wrong, "\n".join(wrong)


def test_one_project_s_address_opens_nothing_of_another_s(
    addresses, project, outsider, client_for, simulated_files, finish_jobs
):
    own = outsider.memberships.get().project
    for side in ("census", "survey"):
        loading.add_file(own, outsider, side, simulated_files / f"{side}.csv")
    starting.start_run(own, outsider)
    finish_jobs()

    def state():
        rows = (Member, Invitation, Job, Event)
        return [list(model.objects.exclude(**theirs[model]).values()) for model in rows]

    theirs = {model: {"project": own} for model in (Member, Job, Event)}
    theirs[Invitation] = {"issuer__project": own}
    client, before = client_for(outsider), state()
    for name, address in addresses.items():
        if address.startswith(project.get_absolute_url()):
            address = address.replace(project.get_absolute_url(), own.get_absolute_url())
            for response in (client.get(address), client.post(address, {"action": "remove"})):
                assert b"x-mark" not in response.getvalue(), name
    assert state() == before


def test_no_page_shows_an_answer_that_awaits_a_blind_review(
    addresses, clerk_client, add_clerk, client_for
):
    def pages_with_the_answer(client):
        found = {
            name: visit(client, "get", address).getvalue() for name, address in addresses.items()
        }
        return {name for name, page in found.items() if pages.NOTE[:17].encode() in page}

    assert pages_with_the_answer(clerk_client) >= {"case", "record-history"}
    assert not pages_with_the_answer(client_for(add_clerk("dora")))


def test_no_url_takes_a_post_from_another_site(addresses, manager_client):
    manager_client.handler.enforce_csrf_checks = True
    assert {manager_client.post(address).status_code for address in addresses.values()} == {403}


def test_markup_stays_text_on_every_page(addresses, manager_client):
    shown = set()
    for name, address in addresses.items():
        response = visit(manager_client, "get", address)
        if response.get("Content-Type", "").startswith("text/html"):
            assert "<x-mark" not in response.text.lower(), name
            if "x-mark" in "".join(re.findall("<main.*</main>", response.text, re.DOTALL)):
                shown.add(name)
    assert "<x-mark" not in manager_client.get(addresses["search"], {"q": pages.MARKUP}).text
    assert shown >= {"files", "setup", "history", "team", "releases", "report", "case", "search"}


@pytest.mark.parametrize("prefix", ["/", "/static/", "/media/", "/files/", "/static/../"])
def test_stored_files_have_no_address(linked_project, manager_client, prefix):
    stored = f"{linked_project.adopted_run.census_file.folder}/values.arrow"
    assert manager_client.get(prefix + stored).status_code == 404
