"""A project of one file, from upload to archive."""

import csv

import pytest
from django.urls import reverse

import linkage
from linkage.duplicates.people import people_table
from linkage.spec import Role
from review.models import AuditItem, SecondReview
from review.navigation import NEEDS_SURVEY
from review.screens.pair_detail import PairDetail
from review.services.accuracy import audit_results, audits
from review.services.decisions.status import statuses_of
from review.services.exports import releases
from review.services.exports.snapshots import ONE_FILE_KINDS, snapshot
from review.services.workflow import setup, starting
from review.services.workflow.loading import add_file
from review.templatetags.stale import fingerprint
from tests.app.api.conftest import Script
from tests.app.test_archive import restored, write_archive
from tests.one_file import with_copies, write_people
from tests.screens import Tab, Town


@pytest.fixture(scope="module")
def file(simulated_files, tmp_path_factory):
    path = tmp_path_factory.mktemp("one") / "people.csv"
    write_people(path, with_copies(simulated_files / "census.csv"))
    return path


@pytest.fixture
def town(project, manager, file, finish_jobs):
    project.one_file = True
    project.save()
    add_file(project, manager, "census", file)
    run = starting.start_run(project, manager)
    finish_jobs()
    run.refresh_from_db()
    assert run.finished, run.job.error
    project.refresh_from_db()
    town = Town.of(project)
    town.manager = manager
    return town


def persons(town, release=None):
    table = snapshot(town.project, release).rows("people")[0].read_all()
    return dict(zip(table["id"].to_pylist(), table["person"].to_pylist(), strict=True))


def strangers(town, count):
    """People with one record each, all of different households."""
    statuses = statuses_of(town.project)
    index = statuses.index
    alone = {index.home[node]: node for node in range(index.size) if statuses.partner[node] < 0}
    return [town.source_ids[index.records[node]] for node in list(alone.values())[:count]]


def test_a_script_gets_the_command_line_s_people(manager, project, file, finish_jobs):
    made = Script(manager)("post", "/projects", 201, name="Register", one_file=True)
    script = Script(manager, f"/projects/{made['id']}")
    with file.open("rb") as sent:
        script("post", "/uploads/survey", 409, form={"file": sent})
    with file.open("rb") as sent:
        upload = script("post", "/uploads/census", 202, form={"file": sent})
    finish_jobs()
    script("post", "/uploads/census/accept", 202, job=upload["job"]["id"])
    finish_jobs()
    script("post", "/spec/check")
    finish_jobs()
    assert script("post", "/spec/check")["problem"] is None
    script("post", "/runs", 202)
    finish_jobs()
    script("post", "/exports", 409, table="survey")
    job = script("post", "/exports", 202)
    finish_jobs()
    rows = list(csv.DictReader(script("get", f"/exports/{job['id']}").decode().splitlines()))

    expected = people_table(linkage.dedupe(file))
    assert list(rows[0]) == [*expected.column_names, "review"]
    assert [row["person"] for row in rows] == expected["person"].to_pylist()
    assert sum(row["stands"] == "0" for row in rows) > 20


def test_a_clerk_joins_splits_and_chooses_who_stands(town, clerk_client, manager):
    a, b, c = strangers(town, 3)
    tab = Tab(town, clerk_client)
    tab.open(a)
    assert tab.label(f"{a} {b}").status_code == tab.label(f"{c} {a}").status_code == 200
    assert tab.screen.rows[f"{a} {b}"] == tab.screen.rows[f"{a} {c}"] == "match"
    for chosen in (a, c, b):
        tab.answer("standing", "stands", chosen)
        assert {persons(town)[record] for record in (a, b, c)} == {chosen}
    tab.undo()
    assert persons(town)[a] == c
    release = releases.sign_off(snapshot(town.project), manager, "First")

    refused = tab.label(f"{b} {c}", "nonmatch")
    assert refused.status_code == 409
    assert "is already linked to" in refused.text
    tab.label(f"{b} {c}", "nonmatch", resolve=True)
    assert persons(town)[b] == persons(town)[a] != persons(town)[c]
    assert "is told apart from" in tab.label(f"{a} {c}").text
    tab.undo()
    assert persons(town) == persons(town, release)
    assert tab.label(f"{a} {a}").status_code == 422

    copy, stands = next((k, v) for k, v in persons(town).items() if v not in (k, c))
    tab.open(copy)
    assert any({copy, stands} == set(row.split()) for row in tab.screen.rows)
    tab.label(f"{copy} {stands}", "nonmatch")
    assert persons(town)[copy] != persons(town)[stands]


def test_an_undo_cannot_contradict_later_answers(town, clerk_client, client_for, add_clerk):
    a, b, c = strangers(town, 3)
    first, second = Tab(town, clerk_client), Tab(town, client_for(add_clerk("dora")))
    first.open(a)
    first.label(f"{a} {b}", "nonmatch")
    first.label(f"{a} {b}")
    second.open(c)
    assert second.label(f"{c} {a}").status_code == second.label(f"{c} {b}").status_code == 200
    assert "cannot be undone" in first.undo().text
    assert persons(town)[a] == persons(town)[b] == persons(town)[c]
    second.undo()
    first.undo()
    assert persons(town)[c] == persons(town)[a] != persons(town)[b]


def test_a_corrected_file_loses_no_answer_unseen(town, clerk_client, manager, file, tmp_path):
    a, gone, b, apart = strangers(town, 4)
    copy = next(record for record, person in persons(town).items() if record != person)
    tab = Tab(town, clerk_client)
    tab.open(gone)
    for other, label in ((a, "match"), (b, "match"), (apart, "nonmatch")):
        assert tab.label(f"{gone} {other}", label).status_code == 200
    tab.open(copy)
    tab.answer("standing", "stands", copy)

    with file.open(newline="") as source:
        rows = {row["id"]: row for row in csv.DictReader(source) if row["id"] != gone}
    rows[copy]["first_name"] += "a"
    write_people(tmp_path / "corrected.csv", list(rows.values()))
    add_file(town.project, manager, "census", tmp_path / "corrected.csv")
    assert persons(town)[copy] == copy
    assert "the file has changed since the run" in snapshot(town.project).unfinished
    asked = snapshot(town.project).statuses
    ends = asked.index.records[[asked.possible.survey, asked.possible.census]].T
    pairs = [{town.source_ids[pk] for pk in pair} for pair in ends.tolist()]
    assert {a, b} in pairs
    assert {a, apart} in pairs or {b, apart} in pairs


def test_a_person_s_own_records_are_no_rivals(town):
    statuses = statuses_of(town.project)
    for node in (statuses.partner >= 0).nonzero()[0][:20].tolist():
        rivals = PairDetail(statuses.index, [node], statuses).rivals
        found = [statuses.standing_for(each) for each in (node, *(r.person.node for r in rivals))]
        assert len(found) == len(set(found))


def test_cutoffs_make_cases_which_are_reviewed_twice(town, clerk_client, client_for, add_clerk):
    before = persons(town)
    town.set_cutoffs(1000, town.project.adopted_run.upper + 0.01)
    town.configure(second_review_share=1)
    assert len(set(persons(town).values())) > len(set(before.values()))
    first, second = Tab(town, clerk_client), Tab(town, client_for(add_clerk("dora")))
    questions = first.next().questions
    for question in questions:
        first.label(question)
    first.finish()
    assert second.next().questions == questions
    for question in questions:
        second.label(question, "nonmatch")
    second.finish()
    assert town.project.second_reviews.get().state == SecondReview.State.DISPUTED

    manager = Tab(town, client_for(town.manager))
    assert manager.next(queue="adjudication").questions == questions
    manager.finish()
    one, other = questions[0].split()
    assert persons(town)[one] == persons(town)[other]
    assert first.open(one) and first.label(questions[0], "nonmatch").status_code == 422


def test_an_audit_and_every_page(town, manager, manager_client, finish_jobs, tmp_path):
    project = town.project
    audit = audits.draw(project, manager, 12, 12, seed=1)
    assert "have another record?" in manager_client.get(town.url("audit-case")).text
    for item in AuditItem.objects.all():
        audits.answer(item, manager, "match" if item.linked else "nobody", item.linked)
    findings = audit_results.Findings(audit)
    assert findings.accuracy and not any(map(len, findings.errors().values()))

    record = project.records.first().pk
    manager_client.get(town.url("setup"))
    finish_jobs()
    urls = [town.url("audit", 1), town.url("run", 1), town.url("record-history", record)]
    urls += [town.url("search") + "?q=maria", town.url("record-case", record)]
    pages = "overview files setup setup-census setup-keys setup-blocking setup-rules setup-method"
    pages += " runs model cutoffs queue dashboard accuracy audits exports releases history archive"
    barred = [town.url(name) for name in NEEDS_SURVEY - {"run-changes"}]
    for url in urls + [town.url(name) for name in pages.split()]:
        page = manager_client.get(url, follow=True)
        assert page.status_code == 200, url
        assert not [link for link in barred if f'href="{link}"' in page.text], url
    for url in [*barred, reverse("run-changes", args=[project.pk, 1])]:
        assert "This page needs a survey" in manager_client.get(url).text
    for kind in ONE_FILE_KINDS:
        snapshot(project).write(kind, tmp_path / f"{kind}.csv", fields=True)


def test_the_archive_keeps_the_people(town, manager, clerk_client, tmp_path):
    a, b, c = strangers(town, 3)
    tab = Tab(town, clerk_client)
    tab.open(a)
    for pair in (f"{a} {b}", f"{a} {c}", f"{b} {c}"):
        tab.label(pair)
    write_archive(town.project, tmp_path / "a.zip")
    copy, _ = restored(manager, tmp_path / "a.zip")
    copy.refresh_from_db()
    assert copy.one_file
    assert persons(Town.of(copy)) == persons(town)


def test_a_column_s_role_changes_on_both_sides(town, manager_client, finish_jobs):
    def post(page, change):
        manager_client.get(town.url(page))
        finish_jobs()
        shown = manager_client.get(town.url(page))
        form, seen = shown.context["form"], fingerprint(shown.wsgi_request.seen)
        data = {name: form[name].value() for name in form.fields} | change(form)
        data = {name: value for name, value in data.items() if value is not None}
        assert manager_client.post(town.url(page), data | {"seen": seen}).status_code == 302
        town.project.refresh_from_db()
        return setup.chosen_spec(town.project)

    def roles(form):
        place = {column.name: at for at, column in enumerate(form.columns)}
        return {f"role-{place['sex']}": "category", f"role-{place['relationship']}": ""}

    spec = post("setup-census", roles)
    assert spec.column(Role.CATEGORY, "survey") == "sex"
    assert not {Role.SEX, Role.RELATIONSHIP} & {field.role for field in spec.fields}
    spec = post("setup-keys", lambda form: {"cluster-census": ""})
    assert Role.CLUSTER not in {field.role for field in spec.fields}
    assert all(field.census == field.survey for field in spec.fields)
    assert town.project.files.count() == 1
