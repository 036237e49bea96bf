"""A linked project whose true matches are known, worked by id."""

import csv
import io
from uuid import uuid4

import pytest
from django.urls import reverse

from review.models.decisions import Kind, Label
from review.services.accuracy import audits
from review.services.cases import queue, saving
from review.services.decisions import status
from review.services.decisions.write import Change


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


class Study:
    def __init__(self, project, manager, client, folder, finish_jobs):
        self.finish_jobs = finish_jobs
        self.project, self.manager, self.client, self.folder = project, manager, client, folder

    @property
    def truth(self):
        """The census id of each survey id that has one."""
        rows = csv_rows((self.folder / "truth.csv").read_bytes())
        return {row["survey_id"]: row["census_id"] for row in rows}

    @property
    def statuses(self):
        self.project.refresh_from_db()
        return status.statuses_of(self.project)

    def url(self, name, *args):
        return reverse(name, args=[self.project.pk, *args])

    def record(self, side, source_id):
        return self.project.records.get(side=side, source_id=source_id)

    def save(self, change, user=None, finish=False):
        index = self.statuses.index
        household = int(index.keys[index.home[index.node(change.record)]])
        member = self.project.members.get(user=user or self.manager)
        saving.save(member, household, [change], token=uuid4().hex, resolve=True, finish=finish)

    def label(self, survey_id, census_id, label=Label.MATCH, **options):
        survey, census = self.record("survey", survey_id), self.record("census", census_id)
        self.save(Change(Kind.PAIR, survey.pk, census.pk, label), **options)

    def outcome(self, side, source_id, label, primary=None):
        other = primary and self.record(side, primary).pk
        self.save(Change(Kind.OUTCOME, self.record(side, source_id).pk, other, label))

    def download(self, kind="decisions", ending="csv", **options):
        return self.client.post(self.url("exports"), {"kind": kind, "format": ending, **options})

    def rows(self, kind="decisions", **options):
        return csv_rows(self.download(kind, **options).getvalue())

    def with_decision(self, decision):
        return [row for row in self.rows() if row["decision"] == decision]

    def finish_review(self):
        """Answer every possible link from the truth, and close every other case."""
        truth, member = self.truth, self.project.members.get(user=self.manager)
        while possible := self.with_decision("possible"):
            for row in possible:
                right = truth.get(row["survey_id"]) == row["census_id"]
                self.label(
                    row["survey_id"], row["census_id"], Label.MATCH if right else Label.NONMATCH
                )
        while len(homes := queue.queue_of(self.statuses).open.home):
            household = int(self.statuses.index.keys[homes[0]])
            saving.save(member, household, [], token=uuid4().hex, finish=True)

    def answer_audit(self, user, limit=10_000):
        truth = self.truth
        while limit and (item := audits.next_item(self.project, user)):
            found = truth.get(item.survey.source_id)
            audits.answer(
                item, user, "match" if found else "nobody", found and self.record("census", found)
            )
            limit -= 1


@pytest.fixture
def unlinked_study(project, manager, manager_client, simulated_files, finish_jobs):
    return Study(project, manager, manager_client, simulated_files, finish_jobs)


@pytest.fixture
def study(unlinked_study, linked_project):
    return unlinked_study
