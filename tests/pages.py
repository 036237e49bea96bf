"""Every URL, and a project with something on every page and markup in all of its users' text."""

import csv
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLResolver, get_resolver, reverse

from review.models import Invitation
from review.models.decisions import Kind, Label
from review.screens.links import invitation_path
from review.services.accuracy import audits
from review.services.cases import saving
from review.services.decisions.write import Change
from review.services.exports import downloads, snapshots
from review.services.projects import invitations

MARKUP = "\"'><x-mark>"
MARKED_COLUMNS = ("id", "first_name", "last_name", "street", "cluster", "relationship")
NOTE = f"Ask the neighbour {MARKUP}"


def routes(patterns=None, parameters=()):
    """The name of each URL, with the names of its parameters."""
    found = {}
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if getattr(each, "namespace", None) == "api":  # See `api_operations`.
            continue
        names = (*parameters, *each.pattern.regex.groupindex)
        found |= (
            routes(each.url_patterns, names) if type(each) is URLResolver else {each.name: names}
        )
    return found


def api_operations():
    """The method and the address's pattern of each of the API's operations, by function."""
    from review.api.urls import api

    return {
        operation["operationId"]: (method, address)
        for address, methods in api.get_openapi_schema()["paths"].items()
        for method, operation in methods.items()
    }


def marked_up(source, folder):
    """A copy of the simulated files, with markup in values, a header and the files' names."""
    paths = []
    for name in ("census", "survey", "truth"):
        with (source / f"{name}.csv").open(newline="") as file:
            header, *rows = csv.reader(file)
        marked = [name == "truth" or column in MARKED_COLUMNS for column in header]
        rows = [
            [value + MARKUP * mark for value, mark in zip(row, marked, strict=True)] for row in rows
        ]
        paths.append(folder / f"{name}{MARKUP}.csv")
        with paths[-1].open("w", newline="") as file:
            header = [column.replace("marital_status", f"status {MARKUP}") for column in header]
            csv.writer(file).writerows([header, *rows])
    return paths


def furnish(project, client, clerk, truth, finish_jobs):
    """Use each feature of a linked project once. Returns the address of each URL, by name."""

    def post(name, /, **form):
        response = client.post(reverse(name, args=[project.pk]), form)
        assert response.status_code == 302, name
        finish_jobs()

    post(
        "project-settings",
        name=f"Town {MARKUP}",
        clerks_set_cutoffs="on",
        second_review_share=100,
        outcome_codes=MARKUP,
    )
    pair = project.adopted_run.pairs.order_by("weight", "id").last()
    changes = [
        Change(Kind.PAIR, pair.survey_id, pair.census_id, Label.MATCH),
        Change(Kind.NOTE, pair.survey_id, None, Label.TEXT, NOTE),
    ]
    member = clerk.memberships.get()
    saving.save(member, pair.household, changes, token=uuid4().hex, resolve=True, finish=True)
    post("truth", file=SimpleUploadedFile(truth.name, truth.read_bytes()))
    post("audits", links=10, unmatched=10)
    post("releases", name=MARKUP, note=MARKUP, provisional="on")
    post("archive")
    export = downloads.submit(snapshots.snapshot(project), clerk, "decisions", "csv", True)
    client.get(reverse("setup", args=[project.pk]))
    finish_jobs()
    link = invitation_path(
        invitations.join_secret(project.members.get(role="manager"), "clerk", MARKUP)
    )

    item = audits.next_item(project, clerk)
    words = "side=census&q=x+mark"
    queries = {
        "setup-values": "?field=relationship",
        "search": f"?{words}",
        "detail": f"?of={pair.survey_id},{pair.census_id}",
        "find": f"?for={pair.survey_id}&{words}",
        "audit-detail": f"?of={item.survey_id},{pair.census_id}",
        "audit-find": f"?for={item.survey_id}&{words}",
    }
    values = {
        "project_id": project.pk,
        "secret": link.split("/")[-2],
        "side": "census",
        "number": 1,
        "job_id": export.pk,
        "member_id": member.pk,
        "user_id": clerk.pk,
        "invitation_id": Invitation.objects.get().pk,
        "item_id": item.pk,
        "token_id": 1,
        "record_id": pair.survey_id,
        "household": pair.household,
    }
    special = {"download-archive": {"job_id": project.jobs.get(kind="archive").pk}}
    return {
        name: reverse(name, kwargs={key: values[key] for key in keys} | special.get(name, {}))
        + queries.get(name, "")
        for name, keys in routes().items()
    }
