import io
import json
import os
import random
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import F
from django.urls import reverse

from linkage.errors import InputError
from review.models import Job, Pair, Project, Record
from review.services import jobs, projects
from review.services.accuracy import audits
from review.services.exports.snapshots import snapshot
from review.services.files import records, versions
from review.services.projects.archive import contents, restoring, writing
from review.services.projects.archive.restoring import restore
from review.services.projects.archive.writing import write_archive
from tests.server import HEARTHLINK
from tests.stored.work import decide, exports, pairs_of, work_on

STORED = Path(__file__).parents[1] / "stored"
LEFT_BEHIND = {
    "Member": "travels as an account in the manifest",
    **dict.fromkeys(["Identity", "Token"], "is a way in, like a password"),
    "Pair": "is rebuilt from each run's table",
    **dict.fromkeys(["Job", "Step", "Worker", "Upload", "Lease", "Invitation"], "is passing"),
}


def restored(user, path):
    project = projects.create("Empty", user)
    return project, restore(project, user, path, "a.zip")


def decisions(project, folder, release=None):
    snapshot(project, release).write("decisions", folder / "decisions.csv", False)
    return (folder / "decisions.csv").read_text()


def test_no_model_is_left_out(project):
    models = set(apps.get_app_config("review").get_models(include_auto_created=True))
    archived = contents.archived_models()
    assert {model.__name__ for model in models - set(archived)} == set(LEFT_BEHIND)
    for model in archived:
        contents.rows_of(model, project).count()
        for field in set(model._meta.concrete_fields) - set(contents.fields_of(model)):
            assert field.null, f"{field} needs a model that stays behind"


def test_a_project_restores_whole_beside_itself(
    linked_project, manager, clerk, simulated_files, tmp_path
):
    original = linked_project
    work_on(original, manager, clerk, simulated_files, tmp_path)
    write_archive(original, tmp_path / "a.zip")
    before = exports(original, tmp_path)
    copy, team = restored(manager, tmp_path / "a.zip")

    assert team == {"new": [], "excluded": []}
    assert copy.members.get(user=clerk).role == "clerk"
    for model in contents.archived_models():
        plain = [
            field.attname for field in contents.fields_of(model) if not contents.target_of(field)
        ]
        old, new = (list(contents.rows_of(model, p).values("pk", *plain)) for p in (original, copy))
        assert old, f"work_on makes no {model.__name__}, so its restoring is not tested"
        assert not {row.pop("pk") for row in old} & {row.pop("pk") for row in new}
        assert new[: len(old)] == old
    assert Pair.objects.filter(run=copy.adopted_run).count() == original.adopted_run.pairs.count()

    projects.delete(original, manager)
    assert exports(copy, tmp_path) == before
    survey = versions.current_file(copy, "survey")
    last = records.records_by_pk(versions.record_pks(survey)[-1:]).popitem()[1]
    assert (last.project, last.source_id) == (copy, "L1")
    assert audits.next_item(copy, manager).survey.project == copy
    decide(copy, manager, pairs_of(copy)[50])


def test_the_stored_archive_restores(project, manager, tmp_path):
    team = restore(project, manager, STORED / "archive.zip", "archive.zip")
    assert team == {"new": ["carl"], "excluded": []}
    assert not User.objects.get(username="carl").has_usable_password()
    assert project.name == "Stored project"
    assert decisions(project, tmp_path) == (STORED / "decisions.csv").read_text()
    release = project.releases.get()
    assert decisions(project, tmp_path, release) == (STORED / "release.csv").read_text()


@pytest.mark.parametrize("namesake", [None, "maria"])
def test_rulings_in_an_archive_of_0_1_0_are_marked(outsider, namesake):
    if namesake:
        User.objects.create_user(namesake)
    project, _ = restored(outsider, STORED / "0.1.0" / "archive.zip")
    rulings = project.decisions.filter(event__ruling=True)
    settled = project.second_reviews.get(state="adjudicated").household
    found = rulings.values_list("event__clerk__username", "event__household")
    assert list(found) == [("maria", settled)]
    projects.delete(project, outsider)


def embedded_decisions(folder, *first):
    """The export of another installation, on SQLite, after it has run one command."""
    environment = os.environ | {"HEARTHLINK_DATA": str(folder), "DATABASE_URL": ""}
    for command in (first, ["export", "Stored project", "--out", folder / "out.csv"]):
        subprocess.run([*HEARTHLINK, *command], env=environment, check=True)
    return (folder / "out.csv").read_text()


def test_the_stored_database_opens(tmp_path):
    zipfile.ZipFile(STORED / "database.zip").extractall(tmp_path)
    assert embedded_decisions(tmp_path, "migrate") == (STORED / "decisions.csv").read_text()


def test_a_project_moves_to_sqlite_and_back(project, manager, tmp_path):
    """With `tests.services`, that is from PostgreSQL to SQLite and back to PostgreSQL."""
    restore(project, manager, STORED / "archive.zip", "archive.zip")
    write_archive(project, tmp_path / "a.zip")
    moved = embedded_decisions(tmp_path / "new", "restore", tmp_path / "a.zip")
    assert moved == (STORED / "decisions.csv").read_text()

    environment = os.environ | {"HEARTHLINK_DATA": str(tmp_path / "new"), "DATABASE_URL": ""}
    backup = [*HEARTHLINK, "backup", "Stored project", "--out", tmp_path / "b.zip"]
    subprocess.run(backup, env=environment, check=True)
    back, team = restored(manager, tmp_path / "b.zip")
    assert team == {"new": [], "excluded": []}
    assert decisions(back, tmp_path) == moved
    assert decisions(back, tmp_path, back.releases.get()) == (STORED / "release.csv").read_text()


def test_a_namesake_is_not_let_in(project, outsider):
    namesake = User.objects.create_user("carl")
    copy, team = restored(outsider, STORED / "archive.zip")
    assert sorted(team["excluded"]) == ["carl", "maria"]
    assert [member.user for member in copy.members.all()] == [outsider]
    assert copy.actions.filter(user=namesake).exists()


def test_commands(project, manager, tmp_path):
    with pytest.raises(CommandError, match="--manager"):
        call_command("restore", STORED / "archive.zip")
    assert Project.objects.count() == 1
    said = io.StringIO()
    call_command("restore", STORED / "archive.zip", manager="maria", stdout=said)
    assert "no password yet: carl" in said.getvalue()
    call_command("backup", "Stored project", out=tmp_path / "again.zip")
    copy, _ = restored(manager, tmp_path / "again.zip")
    assert decisions(copy, tmp_path) == (STORED / "decisions.csv").read_text()
    with pytest.raises(CommandError, match="cannot be written"):
        call_command("backup", str(copy.pk), out=tmp_path / "absent" / "a.zip")


def test_pages(project, manager_client, clerk_client, finish_jobs):
    with (STORED / "archive.zip").open("rb") as file:
        assert clerk_client.post(reverse("restore"), {"file": file}).status_code == 403
        file.seek(0)
        progress = manager_client.post(reverse("restore"), {"file": file}).url
    finish_jobs()
    assert "The project is restored" in manager_client.get(progress).text
    copy = Project.objects.get(name="Stored project")
    manager_client.post(reverse("archive", args=[copy.pk]))
    finish_jobs()
    download = reverse("download-archive", args=[copy.pk, Job.objects.get(kind="archive").pk])
    assert download in manager_client.get(reverse("archive", args=[copy.pk])).text
    assert clerk_client.get(download).status_code == 404
    body = io.BytesIO(b"".join(manager_client.get(download).streaming_content))
    assert json.loads(zipfile.ZipFile(body).read("manifest.json"))["format"] == 1
    assert copy.events.order_by("pk").last().kind == "archive_downloaded"

    refused = manager_client.post(reverse("restore"), {"file": io.BytesIO(b"id,name\n")})
    assert "is not a Hearthlink archive" in refused.text
    assert Project.objects.count() == 2


def restore_by_page(client, path):
    with path.open("rb") as file:
        return client.post(reverse("restore"), {"file": file}).url


@pytest.mark.parametrize("watched", [True, False])
def test_a_failed_restore_leaves_nothing(project, manager_client, finish_jobs, tmp_path, watched):
    progress = restore_by_page(manager_client, changed(tmp_path, without("pairs.arrow")))
    finish_jobs()
    assert [each.project for each in manager_client.get("/").context["memberships"]] == [project]
    folder = Job.objects.get().project.folder
    if watched:
        assert "damaged" in manager_client.get(progress, follow=True).text
    else:
        Job.objects.update(finished=F("finished") - restoring.FAILURE_KEPT_FOR)
        restoring.discard_unseen_failures()
    assert list(Project.objects.all()) == [project]
    assert not default_storage.exists(folder)


def test_restored_projects_can_be_told_apart(project, manager_client, finish_jobs):
    for _ in range(2):
        restore_by_page(manager_client, STORED / "archive.zip")
        finish_jobs()
    call_command("restore", STORED / "archive.zip", manager="maria", stdout=io.StringIO())
    names = Project.objects.exclude(pk=project.pk).order_by("pk").values_list("name", flat=True)
    assert list(names) == [f"Stored project{end}" for end in ("", " (restored)", " (restored 2)")]


def test_archive_pressed_twice_at_once_makes_one(transactional_db, project, manager, monkeypatch):
    def slowly(*args, submit=jobs.submit):
        time.sleep(0.2)
        return submit(*args)

    def press(_):
        with closing(connection):
            return writing.begin(project, manager).pk

    monkeypatch.setattr(jobs, "submit", slowly)
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(press, range(2))) == {Job.objects.get().pk}


def changed(folder, change):
    with zipfile.ZipFile(STORED / "archive.zip") as stored:
        parts = {name: stored.read(name) for name in stored.namelist()}
    change(parts)
    with zipfile.ZipFile(folder / "changed.zip", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return folder / "changed.zip"


def in_manifest(**values):
    def change(parts):
        parts["manifest.json"] = json.dumps(json.loads(parts["manifest.json"]) | values)

    return change


def in_table(model, column, values):
    """Replace a column by `values(column)`, or drop it if that is None."""

    def change(parts):
        name = contents.table_name(f"review.{model}")
        columns = pq.read_table(io.BytesIO(parts[name])).to_pydict()
        columns[column] = values(columns.get(column, columns["id"]))
        kept = pa.table({key: cells for key, cells in columns.items() if cells is not None})
        pq.write_table(kept, written := io.BytesIO())
        parts[name] = written.getvalue()

    return change


def every(value):
    return lambda cells: [value] * len(cells)


def other_peoples_records(parts):
    name = next(name for name in parts if name.endswith("records.arrow"))
    table = pa.ipc.open_file(parts[name]).read_all()
    table = table.set_column(1, "record", pc.add(table["record"], 10_000))
    with pa.ipc.new_file(written := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    parts[name] = written.getvalue()


def without(ending):
    return lambda parts: parts.pop(next(name for name in parts if name.endswith(ending)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (in_manifest(format=2), "later Hearthlink"),
        (in_manifest(tables={"review.hologram": 1}), "later Hearthlink"),
        (in_table("action", "mood", every(1)), "later Hearthlink"),
        (in_manifest(files=["../../elsewhere"]), "damaged"),
        (in_manifest(files=[]), "damaged"),
        (in_manifest(tables={}), "damaged"),
        (in_manifest(accounts=[]), "damaged"),
        (without("manifest.json"), "damaged"),
        (without("pairs.arrow"), "damaged"),
        (without("decision.parquet"), "damaged"),
        (in_table("decisionevent", "record", every(10_000)), "damaged"),
        (in_table("event", "project", every(None)), "damaged"),
        (in_table("event", "data", every("{")), "damaged"),
        (in_table("record", "id", every(1)), "damaged"),
        (in_table("run", "report", every("{}")), "damaged"),
        (in_table("truthfile", "checksum", every("../../1/truth/other")), "damaged"),
        (other_peoples_records, "damaged"),
    ],
)
def test_a_malformed_archive_changes_nothing(project, manager, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        restore(project, manager, changed(tmp_path, change), "a.zip")
    assert not Record.objects.exists()
    assert Project.objects.get().name == "Test project"
    assert list(User.objects.all()) == [manager]
    assert [path.name for path in Path(default_storage.path(project.folder)).rglob("*")] == ["tmp"]


def test_damaged_bytes_are_refused_or_harmless(project, manager, tmp_path):
    chance, whole = random.Random(1), (STORED / "archive.zip").read_bytes()
    for _ in range(12):
        at = chance.randrange(len(whole))
        rest = chance.choice([b"", bytes([whole[at] ^ 1]) + whole[at + 1 :]])
        (tmp_path / "a.zip").write_bytes(whole[:at] + rest)
        try:
            copy, _ = restored(manager, tmp_path / "a.zip")
        except InputError:
            continue
        assert decisions(copy, tmp_path) == (STORED / "decisions.csv").read_text()


def test_a_field_added_since_takes_its_default(project, manager, tmp_path):
    older = changed(tmp_path, in_table("record", "present", lambda cells: None))
    restore(project, manager, older, "a.zip")
    assert set(project.records.values_list("present", flat=True)) == {True}


def test_only_an_empty_project_is_restored_into(project, manager):
    restore(project, manager, STORED / "archive.zip", "a.zip")
    with pytest.raises(InputError, match="has files already"):
        restore(project, manager, STORED / "archive.zip", "a.zip")
    assert versions.source_table(versions.current_file(project, "census")).data.num_rows
